// The one order of elements: NaN wins in either direction, and the two zeros are equal.
#pragma once

#include "warpfold/device/numeric.cuh"

namespace warpfold::device {

/// Whether `value` is strictly better than `other` as a maximum (or a minimum).
template <bool kLargest, class T>
WARPFOLD_INLINE bool beats(T value, T other) {
  return !(kLargest ? value <= other : value >= other) && !is_nan(other);
}

/// `beats` on both halves of a word, as a mask. Needs sm_90.
template <bool kLargest, class T>
WARPFOLD_INLINE uint32 pairs_beating([[maybe_unused]] uint32 values,
                                     [[maybe_unused]] uint32 others) {
  uint32 beyond = 0;
  uint32 number = 0;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  const uint32 upper = kLargest ? values : others;
  const uint32 lower = kLargest ? others : values;
  if constexpr (kSame<T, Half>) {
    asm("set.gtu.u32.f16x2 %0, %1, %2;" : "=r"(beyond) : "r"(upper), "r"(lower));
    asm("set.num.u32.f16x2 %0, %1, %1;" : "=r"(number) : "r"(others));
  } else {
    asm("set.gtu.u32.bf16x2 %0, %1, %2;" : "=r"(beyond) : "r"(upper), "r"(lower));
    asm("set.num.u32.bf16x2 %0, %1, %1;" : "=r"(number) : "r"(others));
  }
#endif
  return beyond & number;
}

/// An unsigned integer that is larger exactly when the register value `beats` another.
template <bool kLargest, class T>
WARPFOLD_INLINE BitsOf<T> winning_key(T value) {
  using Key = BitsOf<T>;
  constexpr Key kSignBit = Key{1} << (8 * sizeof(T) - 1);
  Key key;
  if constexpr (kIsFloating<T>) {
    key = bit_cast<Key>(value + T{0});  // The addition turns -0 into +0.
    key ^= (key & kSignBit) != 0 ? ~Key{0} : kSignBit;
  } else {
    key = static_cast<Key>(value) ^ (kIsSigned<T> ? kSignBit : 0);
  }
  if (is_nan(value)) return ~Key{0};
  return kLargest ? key : ~key;
}

}  // namespace warpfold::device
