// The plan of a reduction: a plain value, from a pure function of the problem and the card.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "gpu/device.hpp"
#include "gpu/kernel.hpp"
#include "tensor/cuda/reducers.hpp"
#include "warpfold/device/kernels/settings.cuh"

namespace warpfold::cuda {

/// A launch that merges partial results: each block takes `fan_in` of the `earlier_parts`.
struct MergeLaunch {
  std::int64_t earlier_parts;
  std::int64_t fan_in;
  std::int64_t parts;
  std::int64_t scratch_offset;  ///< Of the partial results that it writes.
};

/// For a softmax whose rows do not fit on chip: the launch that reads them again and writes.
struct BroadcastLaunch {
  std::int64_t parts;
  std::int64_t steps;
  std::int64_t scratch_offset;  ///< Of the rows' scales.
};

struct Plan {
  Tuning tuning;  ///< With every field set. Forcing it gives the same plan again.
  std::string_view reason;
  ReducerChoice reducer;
  device::Settings settings;

  std::int64_t tiles;  ///< Groups of outputs; each has `tuning.split` blocks.
  std::int64_t steps;
  gpu::LaunchShape shape;
  bool leaves_room;

  std::vector<MergeLaunch> merges;  ///< Only the iterative and two-pass strategies have any.
  std::optional<BroadcastLaunch> broadcast;

  std::int64_t scratch_bytes;
};

/// Throws ValueError if a choice in `options.tuning` cannot serve the problem on this card.
Plan make_plan(const Problem& problem, const gpu::DeviceLimits& limits, const Options& options);

/// The card that plans are explained for where there is none.
const gpu::DeviceLimits& h100_limits();

}  // namespace warpfold::cuda
