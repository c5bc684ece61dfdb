// topk, sort, argsort and sort_with_index on a GPU.
#pragma once

#include "tensor/problem.hpp"
#include "warpfold/explain.hpp"

namespace warpfold::cuda::sort {

/// Queues the work on `options.stream`. The problem has at least one result.
void run(const Problem& problem, const Options& options);

/// Leaves the problem's description, and the bytes of the input and outputs, to the caller.
Explanation explain(const Problem& problem, const Options& options);

}  // namespace warpfold::cuda::sort
