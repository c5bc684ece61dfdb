// The CUDA back end.
#pragma once

#include "tensor/problem.hpp"
#include "warpfold/explain.hpp"

namespace warpfold::cuda {

/// Queues the work on `options.stream`. The problem has at least one output.
void run(const Problem& problem, const Options& options);

/// Leaves the problem's description, and the bytes of the input and outputs, to the caller.
Explanation explain(const Problem& problem, const Options& options);

}  // namespace warpfold::cuda
