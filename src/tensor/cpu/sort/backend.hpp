// topk, sort, argsort and sort_with_index on the CPU. docs/sorting.md describes the methods.
#pragma once

#include "tensor/problem.hpp"
#include "warpfold/explain.hpp"

namespace warpfold::cpu::sorting {

/// As cpu::run and cpu::explain, for Family::kSort.
void run(const Problem& problem, const Options& options);
Explanation explain(const Problem& problem, const Options& options);

}  // namespace warpfold::cpu::sorting
