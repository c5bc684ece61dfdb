// The row operations of LayoutRows without warpfold's reductions, to measure it against.
#pragma once

#include "softmax.cuh"

namespace attention {

/// Shuffles and register numbers written by hand.
template <int kDown, int kAcross>
struct HandWrittenRows {
  using Tile = Accumulators<kDown, kAcross>;
  using Values = float[2 * kDown];
  static constexpr int kScratchBytes = 0;

  static WARPFOLD_DEVICE void maxima(const Tile& tile, Values& values, char* /*scratch*/) {
    fold(tile, values, larger);
    butterfly(values, larger);
  }
  static WARPFOLD_DEVICE void partial_sums(const Tile& tile, Values& values) {
    fold(tile, values, sum);
  }
  static WARPFOLD_DEVICE void finish_sums(Values& values, char* /*scratch*/) {
    butterfly(values, sum);
  }
  template <class Change>
  static WARPFOLD_DEVICE void broadcast(const Values& values, Tile& tile, const Change& change) {
    WARPFOLD_UNROLL
    for (int i = 0; i < 4 * kDown * kAcross; ++i) {
      const int down = i / (4 * kAcross);
      float& element = tile[down][i / 4 % kAcross][i % 4];
      element = change(element, values[2 * down + i % 4 / 2]);
    }
  }

 protected:
  using Combine = float (*)(float, float);
  static WARPFOLD_DEVICE float larger(float a, float b) { return fmaxf(a, b); }
  static WARPFOLD_DEVICE float sum(float a, float b) { return a + b; }

  static WARPFOLD_DEVICE void fold(const Tile& tile, Values& values, Combine combine) {
    WARPFOLD_UNROLL
    for (int row = 0; row < 2 * kDown; ++row) {
      float parts[kAcross];
      WARPFOLD_UNROLL
      for (int i = 0; i < kAcross; ++i) {
        parts[i] = combine(tile[row / 2][i][row % 2 * 2], tile[row / 2][i][row % 2 * 2 + 1]);
      }
      WARPFOLD_UNROLL
      for (int step = 1; step < kAcross; step *= 2) {
        WARPFOLD_UNROLL
        for (int i = 0; i < kAcross; ++i) {
          if (i % (2 * step) == step) parts[i - step] = combine(parts[i - step], parts[i]);
        }
      }
      values[row] = parts[0];
    }
  }

  static WARPFOLD_DEVICE void butterfly(Values& values, Combine combine) {
    WARPFOLD_UNROLL
    for (float& value : values) {
      value = combine(value, __shfl_xor_sync(~0U, value, 1));
      value = combine(value, __shfl_xor_sync(~0U, value, 2));
    }
  }
};

struct alignas(16) FourFloats {
  float items[4];
};

/// The least that shared memory can be used: each lane folds its own registers, and only those
/// partial results pass through it, with no barrier beyond the warp.
template <int kDown, int kAcross>
struct SharedPartialRows : HandWrittenRows<kDown, kAcross> {
  using Base = HandWrittenRows<kDown, kAcross>;
  using typename Base::Tile;
  using typename Base::Values;
  static constexpr int kScratchBytes = 2 * kDown * kWarpSize * sizeof(float);

  static WARPFOLD_DEVICE void maxima(const Tile& tile, Values& values, char* scratch) {
    Base::fold(tile, values, Base::larger);
    exchange(values, scratch, Base::larger);
  }
  static WARPFOLD_DEVICE void finish_sums(Values& values, char* scratch) {
    exchange(values, scratch, Base::sum);
  }

 private:
  static WARPFOLD_DEVICE void exchange(Values& values, char* scratch,
                                       typename Base::Combine combine) {
    auto* rows = reinterpret_cast<FourFloats*>(scratch) + lane_id() / 4;
    __syncwarp();
    WARPFOLD_UNROLL
    for (int row = 0; row < 2 * kDown; ++row) rows[8 * row].items[lane_id() % 4] = values[row];
    __syncwarp();
    WARPFOLD_UNROLL
    for (int row = 0; row < 2 * kDown; ++row) {
      const FourFloats parts = rows[8 * row];
      values[row] =
          combine(combine(parts.items[0], parts.items[1]), combine(parts.items[2], parts.items[3]));
    }
  }
};

/// What a reduction that knows nothing of the layout must do: the scores go to shared memory, and
/// one lane reads each row. The sums are as in SharedPartialRows.
template <int kDown, int kAcross>
struct SharedScoreRows : SharedPartialRows<kDown, kAcross> {
  using Tile = Accumulators<kDown, kAcross>;
  using Values = float[2 * kDown];
  static_assert(kDown <= 2, "a warp has one lane for each row");

  // The padding holds the row's result, and spreads the rows over the banks.
  struct Row {
    FourFloats scores[2 * kAcross];
    FourFloats result;
  };
  static constexpr int kScratchBytes = 16 * kDown * sizeof(Row);

  static WARPFOLD_DEVICE void maxima(const Tile& tile, Values& values, char* scratch) {
    Row* rows = reinterpret_cast<Row*>(scratch);
    const int lane = lane_id();
    WARPFOLD_UNROLL
    for (int i = 0; i < 4 * kDown * kAcross; ++i) {
      const int down = i / (4 * kAcross);
      const int across = i / 4 % kAcross;
      Row& row = rows[16 * down + i % 4 / 2 * 8 + lane / 4];
      row.scores[2 * across + lane % 4 / 2].items[lane % 2 * 2 + i % 2] = tile[down][across][i % 4];
    }
    __syncwarp();
    if (lane < 16 * kDown) {
      float largest = lowest<float>();
      WARPFOLD_UNROLL
      for (const FourFloats four : rows[lane].scores) {
        largest = fmaxf(largest, fmaxf(fmaxf(four.items[0], four.items[1]),
                                       fmaxf(four.items[2], four.items[3])));
      }
      rows[lane].result.items[0] = largest;
    }
    __syncwarp();
    WARPFOLD_UNROLL
    for (int row = 0; row < 2 * kDown; ++row)
      values[row] = rows[8 * row + lane / 4].result.items[0];
  }
};

}  // namespace attention
