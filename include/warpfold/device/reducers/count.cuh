// any, all and count_nonzero. NaN is true, and both zeros are false.
#pragma once

#include "warpfold/device/reducer.cuh"

namespace warpfold::device {

/// The bits of word number `word` of a pack that can make an element non-zero.
template <class T>
WARPFOLD_INLINE constexpr uint32 value_bits(int word) {
  if (kIsHalf<T>) return 0x7fff7fffU;
  return kSame<T, float> || (kSame<T, double> && word % 2 == 1) ? 0x7fffffffU : ~0U;
}

template <class T>
WARPFOLD_INLINE bool has_nonzero(const Pack<T>& pack) {
  const auto bits = [&](int i) { return pack.words[i] & value_bits<T>(i); };
  return pairwise<4>(bits, [](uint32 a, uint32 b) { return a | b; }) != 0;
}

template <class T>
WARPFOLD_INLINE uint32 count_nonzero(const Pack<T>& pack) {
  const auto add = [](uint32 a, uint32 b) { return a + b; };
  if constexpr (sizeof(T) <= 2) {
    // Adding all ones to an element's low bits carries into its top bit unless they are zero.
    constexpr uint32 kOnes = sizeof(T) == 1 ? 0x01010101U : 0x00010001U;
    constexpr int kTop = 8 * sizeof(T) - 1;
    constexpr uint32 kLow = ~(kOnes << kTop);
    const auto flags = [&](int i) {
      const uint32 word = pack.words[i] & value_bits<T>(i);
      return (((word & kLow) + kLow) | word) >> kTop & kOnes;
    };
    return pairwise<4>(flags, add) * kOnes >> (31 - kTop);
  } else {
    return pairwise<Pack<T>::kSize>([&](int i) { return pack[i] != 0 ? 1U : 0U; }, add);
  }
}

template <class T, class Index, class Result = int64>
struct CountNonzero {
  using Input = T;
  using State = Index;
  static constexpr bool kCommutative = true;

  static WARPFOLD_INLINE T padding() { return T{}; }
  static WARPFOLD_INLINE State identity() { return 0; }
  static WARPFOLD_INLINE State map(T value, int64) { return widen(value) != 0 ? 1 : 0; }
  static WARPFOLD_INLINE State map_pack(const Pack<T>& pack, int64) {
    return count_nonzero<T>(pack);
  }
  static WARPFOLD_INLINE State merge(State a, State b) { return a + b; }
  static WARPFOLD_INLINE Result finish(State state, int64) { return cast<Result>(state); }

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  static WARPFOLD_DEVICE State merge_warp(State state) requires(sizeof(State) == 4) {
    return __reduce_add_sync(~0U, state);
  }
#endif
};

/// `all` if kAll, and otherwise `any`. The state says whether a deciding element was seen.
template <class T, bool kAll>
struct Truth {
  using Input = T;
  using State = uint32;
  static constexpr bool kCommutative = true;

  static WARPFOLD_INLINE T padding() { return cast<T>(kAll ? 1 : 0); }
  static WARPFOLD_INLINE State identity() { return 0; }
  static WARPFOLD_INLINE State map(T value, int64) { return (widen(value) != 0) != kAll; }
  static WARPFOLD_INLINE State map_pack(const Pack<T>& pack, int64) {
    return kAll ? count_nonzero<T>(pack) != Pack<T>::kSize : has_nonzero<T>(pack);
  }
  static WARPFOLD_INLINE State merge(State a, State b) { return a | b; }
  static WARPFOLD_INLINE Bool finish(State state, int64) { return cast<Bool>(state ^ kAll); }

#ifdef __CUDA_ARCH__
  static WARPFOLD_DEVICE State merge_warp(State state) { return __any_sync(~0U, state); }
#endif
};

}  // namespace warpfold::device
