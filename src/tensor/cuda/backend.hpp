// The CUDA back end.
#pragma once

#include "tensor/cuda/plan.hpp"
#include "tensor/problem.hpp"
#include "warpfold/explain.hpp"

namespace warpfold::cuda {

/// Queues the work on `options.stream`. The problem has at least one output.
void run(const Problem& problem, const Options& options);

/// Queues the plan's launches. `merger` serves `plan.merges`, and is null if there are none.
void launch(const Problem& problem, const Plan& plan, const gpu::Kernel& kernel,
            const gpu::Kernel* merger, Stream stream);

/// Leaves the problem's description, and the bytes of the input and outputs, to the caller.
Explanation explain(const Problem& problem, const Options& options);

}  // namespace warpfold::cuda
