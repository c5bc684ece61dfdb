// The CPU back end.
#pragma once

#include <string>
#include <vector>

#include "tensor/problem.hpp"
#include "warpfold/explain.hpp"

namespace warpfold::cpu {

/// The problem has at least one output.
void run(const Problem& problem, const Options& options);

/// Leaves the problem's description, and the bytes of the input and outputs, to the caller.
Explanation explain(const Problem& problem, const Options& options);

/// The SIMD targets that were compiled and that this CPU can run, the best first.
std::vector<std::string> simd_targets();

/// The target in use: the best one, unless WARPFOLD_SIMD or `use_simd_target` names another.
std::string simd_target();

/// For tests. Throws ValueError if `name` is not among `simd_targets()`.
void use_simd_target(const std::string& name);

}  // namespace warpfold::cpu
