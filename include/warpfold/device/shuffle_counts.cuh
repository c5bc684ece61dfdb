// How many shuffles it takes to reduce `words` 32-bit values in each lane over a cluster of `size`
// lanes, and which way is faster.
#pragma once

#include "warpfold/device/platform.cuh"

namespace warpfold::device {

/// Each value on its own.
WARPFOLD_INLINE constexpr int butterfly_shuffles(int words, int size) {
  int shuffles = 0;
  for (; size > 1; size /= 2) shuffles += words;
  return shuffles;
}

/// By halving, which leaves the results scattered. An odd value out takes a butterfly's step.
WARPFOLD_INLINE constexpr int scatter_shuffles(int words, int size) {
  int shuffles = 0;
  for (; size > 1; size /= 2) {
    words = (words + 1) / 2;
    shuffles += words;
  }
  return shuffles;
}

/// Bringing scattered results back to every lane.
WARPFOLD_INLINE constexpr int gather_shuffles(int words, int size) {
  int shuffles = 0;
  for (; size > 1; size /= 2) {
    shuffles += words / 2;
    words = (words + 1) / 2;
  }
  return shuffles;
}

/// Whether halving and gathering beats the butterfly. Each of their shuffles comes with two
/// selects, so they must save a third of the shuffles: saving a quarter (2 values over 4 lanes) is
/// a small loss on an H100. benchmarks/lanes times both ways on either side of this line.
WARPFOLD_INLINE constexpr bool halving_pays(int words, int size) {
  const int halving = scatter_shuffles(words, size) + gather_shuffles(words, size);
  return halving > 0 && 3 * halving <= 2 * butterfly_shuffles(words, size);
}

/// The faster way that leaves every result in every lane.
WARPFOLD_INLINE constexpr int every_lane_shuffles(int words, int size) {
  return halving_pays(words, size) ? scatter_shuffles(words, size) + gather_shuffles(words, size)
                                   : butterfly_shuffles(words, size);
}

}  // namespace warpfold::device
