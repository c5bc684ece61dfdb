// Sixteen bytes of elements in registers: the unit that kernels load and reducers take.
#pragma once

#include "warpfold/device/numeric.cuh"

namespace warpfold::device {

inline constexpr int kPackBytes = 16;

/// kCount elements in 32-bit words. To stay in registers it must be indexed by constants.
template <class T, int kCount>
struct Vector {
  static constexpr int kSize = kCount;
  static constexpr int kBytes = kCount * static_cast<int>(sizeof(T));
  static constexpr int kWords = (kBytes + 3) / 4;

  uint32 words[kWords];

  WARPFOLD_INLINE T operator[](int i) const {
    if constexpr (sizeof(T) == 8) {
      return bit_cast<T>(words[2 * i] | uint64{words[2 * i + 1]} << 32);
    } else {
      return bit_cast<T>(
          static_cast<BitsOf<T>>(words[i * sizeof(T) / 4] >> (i * sizeof(T) % 4 * 8)));
    }
  }

  /// The vector of `element(0)`, `element(1)` and so on.
  template <class Element>
  static WARPFOLD_INLINE Vector from(Element element) {
    Vector vector{};
    WARPFOLD_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const auto bits = bit_cast<BitsOf<T>>(static_cast<T>(element(i)));
      if constexpr (sizeof(T) == 8) {
        vector.words[2 * i] = static_cast<uint32>(bits);
        vector.words[2 * i + 1] = static_cast<uint32>(bits >> 32);
      } else {
        vector.words[i * sizeof(T) / 4] |= uint32{bits} << (i * sizeof(T) % 4 * 8);
      }
    }
    return vector;
  }

  /// A copy with `filler` in place of the elements from number `count` on.
  WARPFOLD_INLINE Vector filled_from(int count, T filler) const {
    Vector result = from([filler](int) { return filler; });
    WARPFOLD_UNROLL
    for (int i = 0; i < kWords; ++i) {
      const int kept_bytes = count * static_cast<int>(sizeof(T)) - 4 * i;
      uint32 kept = kept_bytes > 0 ? ~0U : 0;
      if (sizeof(T) < 4 && kept_bytes > 0 && kept_bytes < 4) kept = (1U << 8 * kept_bytes) - 1;
      result.words[i] = (words[i] & kept) | (result.words[i] & ~kept);
    }
    return result;
  }
};

template <class T>
using Pack = Vector<T, kPackBytes / sizeof(T)>;

/// Calls `visit` on each of the first `count` elements in turn. Unless kUnrolled, the pack is
/// shifted along by a loop, which keeps a rare path small.
template <bool kUnrolled, class T, int kSize, class Visit>
WARPFOLD_INLINE void for_each_element(Vector<T, kSize> pack, int count, const Visit& visit) {
  if constexpr (kUnrolled) {
    WARPFOLD_UNROLL
    for (int i = 0; i < kSize; ++i) {
      if (i < count) visit(pack[i]);
    }
  } else {
    WARPFOLD_NO_UNROLL
    for (int i = 0; i < count; ++i) {
      visit(pack[0]);
      pack = Vector<T, kSize>::from([&](int j) { return pack[(j + 1) % kSize]; });
    }
  }
}

/// The vector V of floats `value(0)`, `value(1)` and so on, each rounded to V's element type.
template <class V, class Value>
WARPFOLD_INLINE V narrow_all(const Value& value) {
  using T = decltype(V{}[0]);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (kIsHalf<T> && V::kSize > 1) {
    V vector;
    WARPFOLD_UNROLL
    for (int i = 0; i < V::kWords; ++i) {
      const float low = value(2 * i);
      const float high = value(2 * i + 1);
      if constexpr (kSame<T, Half>) {
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(vector.words[i]) : "f"(high), "f"(low));
      } else {
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(vector.words[i]) : "f"(high), "f"(low));
      }
    }
    return vector;
  }
#endif
  return V::from([&](int i) { return cast<T>(value(i)); });
}

/// Combines `item(kFirst)` and the kCount - 1 after it as an ascending tree.
template <int kCount, int kFirst = 0, class Item, class Combine>
WARPFOLD_INLINE auto pairwise(const Item& item, const Combine& combine) {
  if constexpr (kCount == 1) {
    return item(kFirst);
  } else {
    return combine(pairwise<kCount / 2, kFirst>(item, combine),
                   pairwise<kCount - kCount / 2, kFirst + kCount / 2>(item, combine));
  }
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
/// `extreme` on both halves of a word.
template <bool kLargest, class T>
WARPFOLD_DEVICE uint32 extreme_of_pairs(uint32 left, uint32 right) {
  if constexpr (kSame<T, Half> && kLargest) {
    asm("max.NaN.f16x2 %0, %0, %1;" : "+r"(left) : "r"(right));
  } else if constexpr (kSame<T, Half>) {
    asm("min.NaN.f16x2 %0, %0, %1;" : "+r"(left) : "r"(right));
  } else if constexpr (kLargest) {
    asm("max.NaN.bf16x2 %0, %0, %1;" : "+r"(left) : "r"(right));
  } else {
    asm("min.NaN.bf16x2 %0, %0, %1;" : "+r"(left) : "r"(right));
  }
  return left;
}
#endif

/// The largest (or smallest) element, by the rules of `extreme`.
template <bool kLargest, class T>
WARPFOLD_INLINE Wide<T> extreme_of(const Pack<T>& pack) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (kIsHalf<T>) {
    const auto both = [](uint32 a, uint32 b) { return extreme_of_pairs<kLargest, T>(a, b); };
    const uint32 pair = pairwise<4>([&](int i) { return pack.words[i]; }, both);
    return widen(T{static_cast<uint16>(both(pair, __byte_perm(pair, pair, 0x1032)))});
  }
#endif
  return pairwise<Pack<T>::kSize>([&](int i) { return widen(pack[i]); },
                                  [](Wide<T> a, Wide<T> b) { return extreme<kLargest>(a, b); });
}

/// The place of the first element that equals `value` or is NaN. There must be one.
template <class T>
WARPFOLD_INLINE int find_first(const Pack<T>& pack, Wide<T> value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if constexpr (kIsHalf<T>) {
    const uint32 pair = cast<T>(value).bits * 0x10001U;
    uint32 found = 0;  // Element i sets bit 15 - i of the low or the high half.
    WARPFOLD_UNROLL
    for (int i = 0; i < 4; ++i) {
      uint32 equal;
      uint32 nan;
      if constexpr (kSame<T, Half>) {
        asm("set.eq.u32.f16x2 %0, %2, %3; set.nan.u32.f16x2 %1, %2, %2;"
            : "=&r"(equal), "=r"(nan)
            : "r"(pack.words[i]), "r"(pair));
      } else {
        asm("set.eq.u32.bf16x2 %0, %2, %3; set.nan.u32.bf16x2 %1, %2, %2;"
            : "=&r"(equal), "=r"(nan)
            : "r"(pack.words[i]), "r"(pair));
      }
      found |= (equal | nan) & 0x40008000U >> 2 * i;
    }
    return __clz(found | found << 16);
  }
#endif
  int place = Pack<T>::kSize - 1;
  WARPFOLD_UNROLL
  for (int i = Pack<T>::kSize - 2; i >= 0; --i) {
    if (widen(pack[i]) == value || is_nan(widen(pack[i]))) place = i;
  }
  return place;
}

}  // namespace warpfold::device
