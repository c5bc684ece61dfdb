// Unsigned keys that ascend in the order of a sort's output. NaN is the largest value, and the two
// zeros have one key.
#pragma once

#include "warpfold/device/order.cuh"
#include "warpfold/device/pack.cuh"

namespace warpfold::device {

template <class T>
using SortKey = If<sizeof(T) == 8, uint64, uint32>;

/// Has no more bits than T.
template <bool kDescending, class T>
WARPFOLD_INLINE SortKey<T> sort_key(T value) {
  constexpr auto kOnes = static_cast<SortKey<T>>(~0ULL >> (64 - 8 * sizeof(T)));
#ifdef __CUDA_ARCH__
  if constexpr (kSame<T, float>) {
    // On a GPU the addition turns -0 into +0, and also every NaN into 0x7fffffff.
    int32 bits;
    asm("add.rn.f32 %0, %1, 0f00000000;" : "=r"(bits) : "f"(value));
    return bits ^ (static_cast<uint32>(bits >> 31) | 0x80000000U) ^ (kDescending ? kOnes : 0);
  }
#endif
  SortKey<T> key;
  if constexpr (sizeof(T) >= 4) {
    key = winning_key<true>(value);
  } else if constexpr (kIsHalf<T>) {
    const uint32 size = value.bits & 0x7fffU;
    key = value.bits != size ? 0x8000 - size : 0x8000 + size;
    if (size > highest<T>().bits) key = kOnes;
  } else {
    key = widen(value) - widen(lowest<T>());
  }
  return kDescending ? key ^ kOnes : key;
}

/// A register value that has this key.
template <bool kDescending, class T>
WARPFOLD_INLINE T value_of_key(SortKey<T> key) {
  constexpr SortKey<T> kSignBit = SortKey<T>{1} << (8 * sizeof(T) - 1);
  if (kDescending) key = ~key;
  if constexpr (kIsFloating<T>) {
    return bit_cast<T>((key & kSignBit) != 0 ? key ^ kSignBit : ~key);
  } else {
    return static_cast<T>(kIsSigned<T> ? key ^ kSignBit : key);
  }
}

/// A value that none comes after.
template <bool kDescending, class T>
WARPFOLD_INLINE T last_value() {
  if constexpr (kIsFloating<T> && !kDescending) return not_a_number<T>();
  return kDescending ? lowest<T>() : highest<T>();
}

/// Of two register values, the one that comes first.
template <bool kDescending, class T>
WARPFOLD_INLINE T earlier_value(T left, T right) {
  if constexpr (kIsFloating<T> && !kDescending) {
    return right < left || is_nan(left) ? right : left;
  } else {
    return extreme<kDescending>(left, right);
  }
}

/// The element that comes first, as a register value.
template <bool kDescending, class T, int kCount>
WARPFOLD_INLINE Wide<T> earliest_of(const Vector<T, kCount>& vector) {
  if constexpr (kDescending && kCount == Pack<T>::kSize) {
    return extreme_of<true, T>(vector);
  } else {
    return pairwise<kCount>([&](int i) { return widen(vector[i]); },
                            [](Wide<T> a, Wide<T> b) { return earlier_value<kDescending>(a, b); });
  }
}

/// A key with the place that breaks its ties.
template <class Key, class Index>
struct alignas(sizeof(Key) + sizeof(Index) == 8 ? 8 : 16) Entry {
  Index place;
  Key key;

  /// Comes after every element's entry. Each small `number` gives another.
  static WARPFOLD_INLINE Entry none(uint32 number = 0) { return {~Index{number}, ~Key{0}}; }

  WARPFOLD_INLINE bool is_some() const { return place >> (8 * sizeof(Index) - 1) == 0; }

  WARPFOLD_INLINE bool operator<(const Entry& other) const {
    if constexpr (sizeof(Entry) == 8) {
      return (uint64{key} << 32 | place) < (uint64{other.key} << 32 | other.place);
    } else {
      return key < other.key || (key == other.key && place < other.place);
    }
  }
};

}  // namespace warpfold::device
