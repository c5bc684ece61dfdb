// The planner's judgement: which strategy and sizes suit a problem.
#pragma once

#include <string_view>

#include "gpu/device.hpp"
#include "tensor/cuda/layout.hpp"
#include "tensor/cuda/reducers.hpp"

namespace warpfold::cuda {

struct Choice {
  Tuning tuning;  ///< With every field set.
  std::string_view reason;
};

/// Completes `options.tuning`, whose non-zero fields are kept as they are.
Choice choose_tuning(const Problem& problem, const Layout& layout, const ReducerChoice& reducer,
                     const gpu::DeviceLimits& limits, const Options& options);

/// The neighbouring outputs that a thread serves in the column strategy.
int column_outputs(const Layout& layout, const ReducerChoice& reducer, int unroll);

/// Whether rows are copied to shared memory when each has one thread.
bool stages_rows(const Layout& layout);

}  // namespace warpfold::cuda
