// Reductions over clusters of a warp's lanes.
//
// A cluster has kSize members that lie kStride lanes apart: two lanes share one when their numbers
// differ only in the bits of (kSize - 1) * kStride. Members are combined as an ascending tree,
// ((0, 1), (2, 3)), with the lower member on the left, so every member gets the same bits.
#pragma once

#include "warpfold/device/platform.cuh"

namespace warpfold::device {

/// One bit for each lane of a warp.
using LaneMask = If<kWarpSize == 64, uint64, uint32>;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

/// For one-dimensional blocks.
WARPFOLD_DEVICE int lane_id() { return static_cast<int>(threadIdx.x % kWarpSize); }

namespace detail {

template <class T, class Move>
WARPFOLD_DEVICE T move_words(T value, Move move) {
  struct Words {
    uint32 words[(sizeof(T) + 3) / 4];
  };
  Words raw{};
  copy_bytes<sizeof(T)>(&raw, &value);
  WARPFOLD_UNROLL
  for (uint32& word : raw.words) word = move(word);
  copy_bytes<sizeof(T)>(&value, &raw);
  return value;
}

template <int kSize, int kStride>
WARPFOLD_DEVICE void check_cluster() {
  static_assert(is_power_of_two(kSize), "a cluster's size must be a power of two");
  static_assert(is_power_of_two(kStride), "a cluster's stride must be a power of two");
  static_assert(kSize == 1 || kSize * kStride <= kWarpSize,
                "a cluster's size times its stride must not exceed the warp's width");
}

// A functor with `kCommutative = true` gives the same bits either way round, which saves a swap.
template <class T, class Combine>
WARPFOLD_DEVICE T combine_in_order(const T& own, const T& other, bool own_is_upper,
                                   const Combine& combine) {
  if constexpr (requires { requires Combine::kCommutative; }) {
    return combine(own, other);
  } else {
    return combine(select(own_is_upper, other, own), select(own_is_upper, own, other));
  }
}

}  // namespace detail

/// The value of the lane whose number is this one's xor `bits`. Every lane must call it.
template <class T>
WARPFOLD_DEVICE T shuffle_xor(const T& value, int bits) {
  return detail::move_words(value,
                            [bits](uint32 word) { return __shfl_xor_sync(kAllLanes, word, bits); });
}

/// The value of lane `lane`. Every lane must call it.
template <class T>
WARPFOLD_DEVICE T shuffle(const T& value, int lane) {
  return detail::move_words(value,
                            [lane](uint32 word) { return __shfl_sync(kAllLanes, word, lane); });
}

/// Every lane must call this, and every lane gets its cluster's result.
template <int kSize, int kStride = 1, class T, class Combine>
WARPFOLD_DEVICE T cluster_reduce(T value, const Combine& combine) {
  detail::check_cluster<kSize, kStride>();
  WARPFOLD_UNROLL
  for (int bit = kStride; bit < kSize * kStride; bit *= 2) {
    value =
        detail::combine_in_order(value, shuffle_xor(value, bit), (lane_id() & bit) != 0, combine);
  }
  return value;
}

/// Reduces kCount values at once. At each step a lane keeps half of its values and sends the other
/// half, which takes far fewer shuffles than reducing each, and gives the same bits.
///
/// Every lane must call this. Afterwards `values[j]` of member m is the result for value number
/// (j * kSize + m) % kCount, for j below max(1, kCount / kSize); later entries mean nothing.
template <int kSize, int kStride = 1, class T, int kCount, class Combine>
WARPFOLD_DEVICE void cluster_reduce_scatter(T (&values)[kCount], const Combine& combine) {
  detail::check_cluster<kSize, kStride>();
  static_assert(is_power_of_two(kCount), "the number of values must be a power of two");
  constexpr int kHalved = lesser(kSize, kCount);
  WARPFOLD_UNROLL
  for (int step = 1; step < kHalved; step *= 2) {
    const bool upper = (lane_id() & (step * kStride)) != 0;
    WARPFOLD_UNROLL
    for (int j = 0; j < kCount / 2; ++j) {
      if (j >= kCount / step / 2) continue;
      const T kept = select(upper, values[2 * j + 1], values[2 * j]);
      const T sent = select(upper, values[2 * j], values[2 * j + 1]);
      values[j] = detail::combine_in_order(kept, shuffle_xor(sent, step * kStride), upper, combine);
    }
  }
  if constexpr (kSize > kHalved) {
    values[0] = cluster_reduce<kSize / kHalved, kStride * kHalved>(values[0], combine);
  }
}

}  // namespace warpfold::device
