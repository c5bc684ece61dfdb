// The checks of choices that a caller forces. Each throws ValueError, with the remedy.
#pragma once

#include "base/text.hpp"
#include "gpu/device.hpp"
#include "tensor/problem.hpp"
#include "warpfold/error.hpp"

namespace warpfold::cuda {

inline constexpr int kMaxSplit = 1 << 24;

template <class... Parts>
[[noreturn]] void refuse(const Problem& problem, const Parts&... parts) {
  throw ValueError(concat(problem.name(), ": ", parts...));
}

/// Checks each field alone.
void check_forced_ranges(const Problem& problem, const Tuning& forced);

/// Checks that a complete Tuning of a reduction suits its strategy and the card.
void check_strategy(const Problem& problem, const Tuning& tuning, const gpu::DeviceLimits& limits);

}  // namespace warpfold::cuda
