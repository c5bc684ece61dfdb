// Sorting networks over unsigned words in registers.
#pragma once

#include "warpfold/device/lanes.cuh"

namespace warpfold::device {
namespace detail {

// Of the least power of two that is at least `count`.
WARPFOLD_INLINE constexpr int exponent_of(int count) {
  int exponent = 0;
  while (1 << exponent < count) ++exponent;
  return exponent;
}

template <class Word>
WARPFOLD_INLINE void order_pair(Word& low, Word& high) {
  const Word least = lesser(low, high);
  high = greater(low, high);
  low = least;
}

// Batcher's merge of the two sorted halves of every kStep-th word among kCount. Only the first
// kPresent exist; the others count as the largest.
template <int kCount, int kPresent, int kStep, class Word>
WARPFOLD_INLINE void merge_odd_even(Word* words) {
  if constexpr (kStep < kPresent && 2 * kStep < kCount) {
    merge_odd_even<kCount, kPresent, 2 * kStep>(words);
    merge_odd_even<kCount, kPresent - kStep, 2 * kStep>(words + kStep);
    WARPFOLD_UNROLL
    for (int i = kStep; i + kStep < kPresent; i += 2 * kStep)
      order_pair(words[i], words[i + kStep]);
  } else if constexpr (kStep < kPresent) {
    order_pair(words[0], words[kStep]);
  }
}

template <int kCount, class Word>
WARPFOLD_INLINE void sort_own(Word* words) {
  if constexpr (kCount > 1) {
    constexpr int kHalf = 1 << (exponent_of(kCount) - 1);
    sort_own<kHalf>(words);
    sort_own<kCount - kHalf>(words + kHalf);
    merge_odd_even<2 * kHalf, kCount, 1>(words);
  }
}

template <int kCount, class Word>
WARPFOLD_INLINE void sort_own_bitonic(Word* words) {
  if constexpr (kCount % 2 == 0) {
    WARPFOLD_UNROLL
    for (int i = 0; i < kCount / 2; ++i) order_pair(words[i], words[i + kCount / 2]);
    sort_own_bitonic<kCount / 2>(words);
    sort_own_bitonic<kCount / 2>(words + kCount / 2);
  } else {
    sort_own<kCount>(words);
  }
}

// Meets the thread whose number is this one's xor `bits`; the upper one keeps the larger words.
// With kMirrored, the first word of one meets the last of the other.
template <int kLanes, bool kMirrored, class Word, int kItems>
WARPFOLD_DEVICE void order_threads(Word (&words)[kItems], int bits, bool upper, Word* exchange) {
  const auto keep = [upper](Word& own, Word other) {
    if ((other < own) != upper) own = other;
  };
  if (kLanes > kWarpSize && bits >= kWarpSize) {
    __syncthreads();
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) exchange[i * kLanes + threadIdx.x] = words[i];
    __syncthreads();
    const Word* others = exchange + (threadIdx.x ^ bits);
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i)
      keep(words[i], others[(kMirrored ? kItems - 1 - i : i) * kLanes]);
  } else if constexpr (kMirrored && kItems > 1) {
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems / 2; ++i) {
      const Word first = shuffle_xor(words[i], bits);
      keep(words[i], shuffle_xor(words[kItems - 1 - i], bits));
      keep(words[kItems - 1 - i], first);
    }
  } else {
    WARPFOLD_UNROLL
    for (Word& word : words) keep(word, shuffle_xor(word, bits));
  }
}

}  // namespace detail

/// Sorts the words of each kLanes neighbouring threads: the first thread gets the kItems least, in
/// ascending order, and so on. Every lane must call it. More lanes than a warp has must be the
/// whole block, and need shared memory for all their words in `exchange`.
template <int kLanes, class Word, int kItems>
WARPFOLD_DEVICE void sort_words(Word (&words)[kItems], Word* exchange = nullptr) {
  static_assert(is_power_of_two(kLanes) && (kItems == 1 || kItems % 2 == 0));
  const auto halve = [&](int bit) {
    detail::order_threads<kLanes, false>(words, bit, (threadIdx.x & bit) != 0, exchange);
  };
  const auto mirror = [&](int half) {
    detail::order_threads<kLanes, true>(words, 2 * half - 1, (threadIdx.x & half) != 0, exchange);
  };
  detail::sort_own<kItems>(words);
  if constexpr (kItems <= 4 && kLanes <= kWarpSize) {
    WARPFOLD_UNROLL
    for (int half = 1; half < kLanes; half *= 2) {
      mirror(half);
      WARPFOLD_UNROLL
      for (int bit = kLanes / 4; bit > 0; bit /= 2) {
        if (bit < half) halve(bit);
      }
      detail::sort_own_bitonic<kItems>(words);
    }
  } else {
    // As loops, the merges fit the instruction cache and compile quickly.
    WARPFOLD_NO_UNROLL
    for (int half = 1; half < kLanes; half *= 2) {
      mirror(half);
      WARPFOLD_NO_UNROLL
      for (int bit = half / 2; bit > 0; bit /= 2) halve(bit);
      detail::sort_own_bitonic<kItems>(words);
    }
  }
}

}  // namespace warpfold::device
