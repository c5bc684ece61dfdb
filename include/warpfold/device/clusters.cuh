// Everything for reducing over clusters of lanes: lanes.cuh and combine.cuh, and with them partial
// warps, arrays and indices.
#pragma once

#include "warpfold/device/combine.cuh"
#include "warpfold/device/lanes.cuh"
#include "warpfold/device/shuffle_counts.cuh"

namespace warpfold::device {

/// The mask of lanes 0 to `count` - 1.
WARPFOLD_INLINE constexpr LaneMask first_lanes(int count) {
  return count >= kWarpSize ? kAllLanes : count <= 0 ? 0 : (LaneMask{1} << count) - 1;
}

/// Where `cluster_reduce_scatter` leaves results: entry `j` of this lane is for the value of this
/// number, if that is below the count of values. Each value has exactly one such entry in a
/// cluster.
template <int kSize, int kStride = 1>
WARPFOLD_DEVICE int scattered_number(int j) {
  return j * kSize + static_cast<int>(static_cast<uint32>(lane_id()) / kStride % kSize);
}

/// Follows `cluster_reduce_scatter`, and gives every member all the results. In between, a lane
/// may change the entries that it holds. Every lane must call this.
template <int kSize, int kStride = 1, class T, int kCount>
WARPFOLD_DEVICE void cluster_gather(T (&values)[kCount]) {
  detail::check_cluster<kSize, kStride>();
  constexpr int kHalved = detail::halved_members(kSize, kCount);
  WARPFOLD_UNROLL
  for (int step = kHalved / 2; step >= 1; step /= 2) {
    const int upper = lane_id() & (step * kStride);
    const int count = (kCount + step - 1) / step;
    if (count % 2 != 0) values[count - 1] = values[count / 2];
    WARPFOLD_UNROLL
    for (int j = kCount / 2 - 1; j >= 0; --j) {
      if (j >= count / 2) continue;
      const T own = values[j];
      const T other = shuffle_xor(own, step * kStride);
      values[2 * j] = detail::lane_select(upper, other, own);
      values[2 * j + 1] = detail::lane_select(upper, own, other);
    }
  }
}

namespace detail {

WARPFOLD_DEVICE int lowest_lane(LaneMask lanes) {
  if constexpr (kWarpSize == 64) return __ffsll(static_cast<int64>(lanes)) - 1;
  return __ffs(static_cast<int32>(lanes)) - 1;
}

// Combines words that hold kUsed values of the narrow type T each.
template <class T, int kUsed, class Combine>
struct CombineWords {
  static constexpr bool kCommutative = kCommutes<Combine>;
  const Combine& combine;
  T blank;  // Any value, since T need not have a default constructor.

  WARPFOLD_DEVICE uint32 operator()(uint32 left, uint32 right) const {
    if constexpr (requires { combine.template packed<T>(left, right); }) {
      return combine.template packed<T>(left, right);
    } else {
      uint32 word = 0;
      WARPFOLD_UNROLL
      for (int i = 0; i < kUsed; ++i) word |= place(combine(take(left, i), take(right, i)), i);
      return word;
    }
  }

  WARPFOLD_DEVICE T take(uint32 word, int i) const {
    const auto bits = static_cast<BitsOf<T>>(word >> (8 * sizeof(T) * i));
    T value = blank;
    copy_bytes<sizeof(T)>(&value, &bits);
    return value;
  }

  static WARPFOLD_DEVICE uint32 place(const T& value, int i) {
    return uint32{bit_cast<BitsOf<T>>(value)} << (8 * sizeof(T) * i);
  }
};

// Calls `reduce(values, combine)`, with narrow values packed into words. The last word is filled up
// with copies of the last value, so that a functor sees only values that it was given.
template <class T, int kCount, class Combine, class Reduce>
WARPFOLD_DEVICE void with_packing(T (&values)[kCount], const Combine& combine,
                                  const Reduce& reduce) {
  if constexpr (sizeof(T) > 2 || kCount == 1) {
    reduce(values, combine);
  } else {
    constexpr int kEach = lesser<int>(4 / sizeof(T), kCount);
    constexpr int kWords = (kCount + kEach - 1) / kEach;
    const CombineWords<T, kEach, Combine> on_words = {combine, values[0]};
    uint32 words[kWords] = {};
    WARPFOLD_UNROLL
    for (int i = 0; i < kWords * kEach; ++i) {
      words[i / kEach] |= on_words.place(values[lesser(i, kCount - 1)], i % kEach);
    }
    reduce(words, on_words);
    WARPFOLD_UNROLL
    for (int i = 0; i < kCount; ++i) values[i] = on_words.take(words[i / kEach], i % kEach);
  }
}

template <int kSize, int kStride>
struct AmongAll {
  template <class T, int kCount, class Combine>
  WARPFOLD_DEVICE void operator()(T (&values)[kCount], const Combine& combine) const {
    constexpr bool kQuickAlone = kSize == kWarpSize && requires { combine.whole_warp(values[0]); };
    if constexpr (halving_pays(kCount, kSize) && !kQuickAlone) {
      cluster_reduce_scatter<kSize, kStride>(values, combine);
      cluster_gather<kSize, kStride>(values);
    } else {
      WARPFOLD_UNROLL
      for (int i = 0; i < kCount; ++i)
        values[i] = cluster_reduce<kSize, kStride>(values[i], combine);
    }
  }
};

// The present members of each part of a cluster all hold that part's result, so a lane may read any
// of them in place of a partner that is absent.
template <int kSize, int kStride>
struct AmongMembers {
  LaneMask members;

  template <class T, int kCount, class Combine>
  WARPFOLD_DEVICE void operator()(T (&values)[kCount], const Combine& combine) const {
    check_cluster<kSize, kStride>();
    const int lane = lane_id();
    LaneMask part = 1;  // The lanes whose values lane 0 has combined so far.
    WARPFOLD_UNROLL
    for (int bit = kStride; bit < kSize * kStride; bit *= 2) {
      const LaneMask partners = members & part << ((lane ^ bit) & ~(bit - kStride));
      const int source = lane_select(partners != 0, lowest_lane(partners), lane);
      WARPFOLD_UNROLL
      for (int i = 0; i < kCount; ++i) {
        const T own = values[i];
        const T other =
            move_words(own, [&](uint32 word) { return __shfl_sync(members, word, source); });
        values[i] =
            lane_select(partners != 0, combine_in_order(own, other, lane & bit, combine), own);
      }
      part |= part << bit;
    }
    WARPFOLD_UNROLL
    for (int i = 0; i < kCount; ++i) settle(values[i], combine);
  }
};

}  // namespace detail

/// Reduces each of `values` in place, with the bits that reducing it alone would give. Values of
/// one or two bytes share shuffles, and halving is used where it is faster. Every lane must call
/// this.
template <int kSize, int kStride = 1, class T, int kCount, class Combine>
WARPFOLD_DEVICE void cluster_reduce(T (&values)[kCount], const Combine& combine) {
  detail::with_packing(values, combine, detail::AmongAll<kSize, kStride>{});
}

/// For a partial warp. Exactly the lanes of `members` must call this, all with the same mask, which
/// may have any shape. Each gets the result of the members in its cluster; no identity is needed.
template <int kSize, int kStride = 1, class T, class Combine>
WARPFOLD_DEVICE T cluster_reduce(T value, const Combine& combine, LaneMask members) {
  T values[1] = {value};
  detail::AmongMembers<kSize, kStride>{members}(values, combine);
  return values[0];
}

template <int kSize, int kStride = 1, class T, int kCount, class Combine>
WARPFOLD_DEVICE void cluster_reduce(T (&values)[kCount], const Combine& combine, LaneMask members) {
  detail::with_packing(values, combine, detail::AmongMembers<kSize, kStride>{members});
}

/// Argmax or argmin, by the rules of WithIndex. Every lane must call this, and gets the result.
template <int kSize, int kStride = 1, class T, class Index, class Kind>
WARPFOLD_DEVICE Indexed<T, Index> reduce_with_index(T value, Index index, Kind) {
  return cluster_reduce<kSize, kStride>(Indexed<T, Index>{value, index}, WithIndex<Kind>{});
}

template <int kSize, int kStride = 1, class T, class Index, class Kind>
WARPFOLD_DEVICE Indexed<T, Index> reduce_with_index(T value, Index index, Kind, LaneMask members) {
  return cluster_reduce<kSize, kStride>(Indexed<T, Index>{value, index}, WithIndex<Kind>{},
                                        members);
}

}  // namespace warpfold::device
