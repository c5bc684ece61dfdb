// The online softmax of attention, on accumulators that stay in their registers.
#pragma once

#include "warpfold/device/math.cuh"
#include "warpfold/device/tile.cuh"

namespace attention {

using namespace warpfold::device;

/// A warp's accumulators for 16 kDown rows and 8 kAcross columns.
template <int kDown, int kAcross>
using Accumulators = float[kDown][kAcross][4];

/// The row operations on such a tile, derived from its layout. A lane has a share in 2 kDown rows.
/// baselines.cuh has the same operations written in other ways.
template <int kDown, int kAcross>
struct LayoutRows {
  using Tile = Accumulators<kDown, kAcross>;
  using Reduction = TileReduction<mma_sync_layout(16 * kDown, 8 * kAcross), 1>;
  using Values = float[Reduction::kValues];
  static constexpr int kScratchBytes = 0;  ///< Of shared memory, for each warp.

  static WARPFOLD_DEVICE void maxima(const Tile& tile, Values& values, char* /*scratch*/) {
    Reduction::reduce(tile, values, MaxNumF{});
  }
  static WARPFOLD_DEVICE void partial_sums(const Tile& tile, Values& values) {
    Reduction::in_thread(tile, values, Add{});
  }
  static WARPFOLD_DEVICE void finish_sums(Values& values, char* /*scratch*/) {
    Reduction::across_lanes(values, Add{});
  }
  template <class Change>
  static WARPFOLD_DEVICE void broadcast(const Values& values, Tile& tile, const Change& change) {
    Reduction::broadcast(values, tile, change);
  }
};

/// Every lane of the warp must call the methods.
template <class ScoreRows, class OutputRows>
class OnlineSoftmax {
 public:
  WARPFOLD_DEVICE OnlineSoftmax(float scale, char* scratch)
      : binary_scale_(scale * kLog2E), scratch_(scratch) {
    WARPFOLD_UNROLL
    for (int row = 0; row < kRows; ++row) {
      peaks_[row] = kLowestFinite;
      sums_[row] = 0;
    }
  }

  /// Turns `scores` into weights, and rescales `output` if the weights need a new reference.
  WARPFOLD_DEVICE void update(typename ScoreRows::Tile& scores, typename OutputRows::Tile& output) {
    Values maxima;
    ScoreRows::maxima(scores, maxima, scratch_);
    bool outgrown = false;
    WARPFOLD_UNROLL
    for (int row = 0; row < kRows; ++row) {
      maxima[row] *= binary_scale_;
      outgrown |= maxima[row] - peaks_[row] > kHeadroom;
    }
    if (__any_sync(kAllLanes, outgrown)) raise_peaks(maxima, output);
    ScoreRows::broadcast(peaks_, scores, [scale = binary_scale_](float score, float peak) {
      return quick_binary_exp(fused(score, scale, -peak));
    });

    // The lanes of a row share its peak, so their sums need not meet until the end.
    Values added;
    ScoreRows::partial_sums(scores, added);
    WARPFOLD_UNROLL
    for (int row = 0; row < kRows; ++row) sums_[row] += added[row];
  }

  /// Divides `output` by the sums of the weights. A row with no weight at all stays zero.
  WARPFOLD_DEVICE void finish(typename OutputRows::Tile& output) {
    ScoreRows::finish_sums(sums_, scratch_);
    WARPFOLD_UNROLL
    for (float& sum : sums_) sum = sum == 0 ? 1 : __fdividef(1, sum);
    multiply(output, sums_);
  }

 private:
  using Values = typename ScoreRows::Values;
  static constexpr int kRows = sizeof(Values) / sizeof(float);
  // From here, unlike from minus infinity, a row that is masked so far gives zeros and not NaN.
  static constexpr float kLowestFinite = -0x1.fffffep127F;
  // Weights of up to 2^8 fit float16 well, and after its first keys a row seldom needs more.
  static constexpr float kHeadroom = 8;

  WARPFOLD_DEVICE void raise_peaks(const Values& maxima, typename OutputRows::Tile& output) {
    Values corrections;
    WARPFOLD_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const float peak = fmaxf(peaks_[row], maxima[row]);
      corrections[row] = quick_binary_exp(peaks_[row] - peak);
      sums_[row] *= corrections[row];
      peaks_[row] = peak;
    }
    multiply(output, corrections);
  }

  static WARPFOLD_DEVICE void multiply(typename OutputRows::Tile& output, const Values& factors) {
    OutputRows::broadcast(factors, output, [](float sum, float factor) { return sum * factor; });
  }

  float binary_scale_;
  char* scratch_;
  Values peaks_;  // Times binary_scale_; at most kHeadroom below the maxima so far.
  Values sums_;
};

}  // namespace attention
