// Reductions over clusters of a warp's lanes.
//
// A cluster has kSize members that lie kStride lanes apart: two lanes share one when their numbers
// differ only in the bits of (kSize - 1) * kStride. Members are combined as an ascending tree,
// ((0, 1), (2, 3)), with the lower member on the left, so every member gets the same bits.
//
// `combine(left, right)` is any functor. It may also declare:
// - `kCommutative = true`: it gives the same bits either way round, which saves two selects a step.
//   The compiler may fuse a plain `a + b` with a multiplication before it, so use `__fadd_rn`.
// - `whole_warp(value)`: a quicker way for a cluster that is the whole warp.
// - `settled(result)`: one form for results that differ with the order, such as NaNs' payloads.
#pragma once

#include "warpfold/device/platform.cuh"

namespace warpfold::device {

/// One bit for each lane of a warp.
using LaneMask = If<kWarpSize == 64, uint64, uint32>;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

// Code whose blocks all lie along x may define WARPFOLD_FLAT_BLOCKS, which lets the compiler see
// how a lane's number follows from threadIdx.x.
#if defined(__CUDA_ARCH__) && !defined(WARPFOLD_FLAT_BLOCKS)
WARPFOLD_DEVICE int lane_id() {
  int lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

WARPFOLD_DEVICE int warp_id() {
  return static_cast<int>((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) /
                          kWarpSize);
}
#else
WARPFOLD_DEVICE int lane_id() { return static_cast<int>(threadIdx.x % kWarpSize); }
WARPFOLD_DEVICE int warp_id() { return static_cast<int>(threadIdx.x / kWarpSize); }
#endif

namespace detail {

template <class T>
struct Words {
  uint32 words[(sizeof(T) + 3) / 4] = {};

  WARPFOLD_DEVICE explicit Words(const T& value) {
#ifdef __CUDA_ARCH__
    // Half arithmetic leaves its result in both halves of a register, so clearing one costs more.
    if constexpr (sizeof(T) == 2) {
      asm("mov.b32 %0, {%1, %1};" : "=r"(words[0]) : "h"(bit_cast<uint16>(value)));
      return;
    }
#endif
    copy_bytes<sizeof(T)>(words, &value);
  }
};

// Of a struct that has `move_members` only the members travel, and not its padding.
template <class T, class Move>
WARPFOLD_DEVICE T move_words(T value, Move move) {
  if constexpr (requires { value.move_members(move); }) {
    value.move_members(move);
  } else {
    Words<T> raw(value);
    WARPFOLD_UNROLL
    for (uint32& word : raw.words) word = move(word);
    copy_bytes<sizeof(T)>(&value, raw.words);
  }
  return value;
}

// `select` on a bit of the lane's number. Where that comes from %laneid, the compiler turns several
// of them into one branch around the shuffles between, which splits the warp; so hide them from it.
template <class T>
WARPFOLD_DEVICE T lane_select(int condition, T then, const T& otherwise) {
#if defined(__CUDA_ARCH__) && !defined(WARPFOLD_FLAT_BLOCKS)
  Words<T> chosen(then);
  const Words<T> other(otherwise);
  WARPFOLD_UNROLL
  for (int i = 0; i < static_cast<int>(sizeof(chosen) / 4); ++i) {
    asm("{.reg .pred p; setp.ne.u32 p, %3, 0; selp.b32 %0, %1, %2, p;}"
        : "=r"(chosen.words[i])
        : "r"(chosen.words[i]), "r"(other.words[i]), "r"(condition));
  }
  copy_bytes<sizeof(T)>(&then, chosen.words);
  return then;
#else
  return select(condition != 0, then, otherwise);
#endif
}

template <class Combine>
inline constexpr bool kCommutes = requires {
  requires Combine::kCommutative;
};

template <int kSize, int kStride>
WARPFOLD_DEVICE void check_cluster() {
  static_assert(is_power_of_two(kSize), "a cluster's size must be a power of two");
  static_assert(is_power_of_two(kStride), "a cluster's stride must be a power of two");
  static_assert(kSize == 1 || int64{kSize} * kStride <= kWarpSize,
                "a cluster's size times its stride must not exceed the warp's width");
}

template <class T, class Combine>
WARPFOLD_DEVICE T combine_in_order(const T& own, const T& other, int own_is_upper,
                                   const Combine& combine) {
  if constexpr (kCommutes<Combine>) {
    return combine(own, other);
  } else {
    return combine(lane_select(own_is_upper, other, own), lane_select(own_is_upper, own, other));
  }
}

template <class T, class Combine>
WARPFOLD_DEVICE void settle(T& value, const Combine& combine) {
  if constexpr (requires { combine.settled(value); }) value = combine.settled(value);
}

// The steps of halving that `count` values take in a cluster of `size` involve this many members.
WARPFOLD_INLINE constexpr int halved_members(int size, int count) {
  int members = 1;
  while (members < size && members < count) members *= 2;
  return members;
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

namespace detail {

// The lower lane of a pair gets the combined `even`, and the upper one the combined `odd`.
template <class T, class Combine>
WARPFOLD_DEVICE T halve(const T& even, const T& odd, int bit, int upper, const Combine& combine) {
  const T other = shuffle_xor(lane_select(upper, even, odd), bit);
  if constexpr (kCommutes<Combine>) {
    return combine(lane_select(upper, odd, even), other);
  } else {
    return combine(lane_select(upper, other, even), lane_select(upper, odd, other));
  }
}

}  // namespace detail

/// Every lane must call this, and every lane gets its cluster's result.
template <int kSize, int kStride = 1, class T, class Combine>
WARPFOLD_DEVICE T cluster_reduce(T value, const Combine& combine) {
  detail::check_cluster<kSize, kStride>();
  if constexpr (kSize == kWarpSize && requires { combine.whole_warp(value); }) {
    value = combine.whole_warp(value);
  } else if constexpr (kSize > 1) {
    WARPFOLD_UNROLL
    for (int bit = kStride; bit < kSize * kStride; bit *= 2) {
      value = detail::combine_in_order(value, shuffle_xor(value, bit), lane_id() & bit, combine);
    }
    detail::settle(value, combine);
  }
  return value;
}

/// Reduces kCount values at once. At each step a lane keeps half of its values and sends the other
/// half, which takes far fewer shuffles than reducing each, and gives the same bits.
///
/// Every lane must call this. Afterwards `values[j]` of member m is the result for value number
/// (j * kSize + m) % kCount, for j below max(1, kCount / kSize); later entries mean nothing.
/// Where kCount is not a power of two, only those with j * kSize + m below kCount mean something.
template <int kSize, int kStride = 1, class T, int kCount, class Combine>
WARPFOLD_DEVICE void cluster_reduce_scatter(T (&values)[kCount], const Combine& combine) {
  detail::check_cluster<kSize, kStride>();
  constexpr int kHalved = detail::halved_members(kSize, kCount);
  WARPFOLD_UNROLL
  for (int step = 1; step < kHalved; step *= 2) {
    const int upper = lane_id() & (step * kStride);
    const int count = (kCount + step - 1) / step;
    WARPFOLD_UNROLL
    for (int j = 0; j < kCount / 2; ++j) {
      if (j >= count / 2) continue;
      values[j] = detail::halve(values[2 * j], values[2 * j + 1], step * kStride, upper, combine);
    }
    if constexpr (!is_power_of_two(kCount)) {
      if (count % 2 == 0) continue;
      const T odd = values[count - 1];
      values[count / 2] =
          detail::combine_in_order(odd, shuffle_xor(odd, step * kStride), upper, combine);
    }
  }
  if constexpr (kSize > kHalved) {
    values[0] = cluster_reduce<kSize / kHalved, kStride * kHalved>(values[0], combine);
  } else if constexpr (kSize > 1 && requires { combine.settled(values[0]); }) {
    WARPFOLD_UNROLL
    for (int j = 0; j < (kCount + kSize - 1) / kSize; ++j) detail::settle(values[j], combine);
  }
}

}  // namespace warpfold::device
