// Element types as they lie in memory, and the types that arithmetic on them is done in.
#pragma once

#include "warpfold/device/platform.cuh"

namespace warpfold::device {

struct Half {
  uint16 bits;
};

struct BHalf {
  uint16 bits;
};

/// Any non-zero byte is true.
struct Bool {
  uint8 bits;
};

template <class T>
inline constexpr bool kIsHalf = kSame<T, Half> || kSame<T, BHalf>;
template <class T>
inline constexpr bool kIsFloating = kIsHalf<T> || kSame<T, float> || kSame<T, double>;
template <class T>
inline constexpr bool kIsSigned =
    kSame<T, int8> || kSame<T, int16> || kSame<T, int32> || kSame<T, int64> || kSame<T, long>;

/// The unsigned integer of T's size.
template <class T>
using BitsOf =
    If<sizeof(T) == 1, uint8, If<sizeof(T) == 2, uint16, If<sizeof(T) == 4, uint32, uint64>>>;

/// The register type that holds every value of T: 32 bits or more.
template <class T>
using Wide = If<sizeof(T) >= 4, T, If<kIsHalf<T>, float, If<kIsSigned<T>, int32, uint32>>>;

namespace detail {

WARPFOLD_INLINE float half_to_float(uint16 bits) {
#ifdef __CUDA_ARCH__
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
#else
  const uint32 magnitude = bits & 0x7fffU;
  const float value = magnitude >= 0x7c00 ? bit_cast<float>(0x7f800000U | magnitude << 13)
                                          : bit_cast<float>(magnitude << 13) * 0x1p112F;
  return (bits & 0x8000U) != 0 ? -value : value;
#endif
}

WARPFOLD_INLINE uint16 float_to_half(float value) {
#ifdef __CUDA_ARCH__
  uint16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  const uint32 sign = bit_cast<uint32>(value) >> 31 << 15;
  const uint32 magnitude = bit_cast<uint32>(value) & 0x7fffffffU;
  if (value != value) return 0x7fff;
  if (magnitude >= 0x47800000U) return sign | 0x7c00;
  // Below the least normal half, adding 0.5 leaves the rounded subnormal in the last bits.
  if (magnitude < 0x38800000U) {
    return sign | (bit_cast<uint32>(bit_cast<float>(magnitude) + 0.5F) - 0x3f000000U);
  }
  return sign | (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
#endif
}

WARPFOLD_INLINE uint16 float_to_bhalf(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  uint16 bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  const auto bits = bit_cast<uint32>(value);
  return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}

// Rounds to odd, after which rounding to a half gives what rounding straight to it would.
WARPFOLD_INLINE float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || value != value) return nearest;
  const bool outward = (nearest > value) == (value > 0);
  return bit_cast<float>((bit_cast<uint32>(nearest) - (outward ? 1 : 0)) | 1);
}

}  // namespace detail

template <class T>
WARPFOLD_INLINE Wide<T> widen(T value) {
  if constexpr (kSame<T, Half>) {
    return detail::half_to_float(value.bits);
  } else if constexpr (kSame<T, BHalf>) {
    return bit_cast<float>(uint32{value.bits} << 16);
  } else if constexpr (kSame<T, Bool>) {
    return value.bits != 0 ? 1 : 0;
  } else {
    return value;
  }
}

/// The largest value of T: infinity where there is one.
template <class T>
WARPFOLD_INLINE T highest() {
  if constexpr (kSame<T, Half>) {
    return {0x7c00};
  } else if constexpr (kSame<T, BHalf>) {
    return {0x7f80};
  } else if constexpr (kSame<T, float>) {
    return bit_cast<float>(0x7f800000U);
  } else if constexpr (kSame<T, double>) {
    return bit_cast<double>(0x7ffULL << 52);
  } else if constexpr (kSame<T, Bool>) {
    return {1};
  } else {
    return static_cast<T>(~0ULL >> (64 - 8 * sizeof(T) + (kIsSigned<T> ? 1 : 0)));
  }
}

template <class T>
WARPFOLD_INLINE T lowest() {
  if constexpr (kIsHalf<T>) {
    return {static_cast<uint16>(highest<T>().bits | 0x8000)};
  } else if constexpr (kIsFloating<T>) {
    return -highest<T>();
  } else if constexpr (kIsSigned<T>) {
    return static_cast<T>(-highest<T>() - 1);
  } else {
    return T{};
  }
}

template <class T>
WARPFOLD_INLINE T not_a_number() {
  return bit_cast<T>(static_cast<BitsOf<T>>(static_cast<BitsOf<T>>(~0ULL) >> 1));
}

/// Floats round to nearest; a float becomes an integer by truncation, saturating, and NaN gives
/// zero; integers wrap.
template <class To, class From>
WARPFOLD_INLINE To cast(From from) {
  if constexpr (kSame<To, From>) {
    return from;
  } else if constexpr (kSame<To, Bool>) {
    return {static_cast<uint8>(widen(from) != 0)};
  } else if constexpr (kIsHalf<To>) {
    float value;
    if constexpr (sizeof(From) <= 2 || kSame<From, float>) {
      value = static_cast<float>(widen(from));
    } else {
      value = detail::round_to_odd(static_cast<double>(from));
    }
    return {kSame<To, Half> ? detail::float_to_half(value) : detail::float_to_bhalf(value)};
  } else if constexpr (kIsFloating<From> && !kIsFloating<To>) {
    const auto value = widen(from);
    if (value >= static_cast<Wide<From>>(highest<To>())) return highest<To>();
    if (value <= static_cast<Wide<From>>(lowest<To>())) return lowest<To>();
    return value == value ? static_cast<To>(value) : To{};  // NOLINT(misc-redundant-expression)
  } else {
    return static_cast<To>(widen(from));
  }
}

template <class T>
WARPFOLD_INLINE bool is_nan(T value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

/// For float and double.
template <class T>
WARPFOLD_INLINE T magnitude(T value) {
#ifdef __CUDACC__
  return fabs(value);
#else
  return static_cast<T>(__builtin_fabs(value));
#endif
}

template <class T>
WARPFOLD_INLINE bool is_finite(T value) {
  return magnitude(value) < highest<T>();
}

/// a * b + c, rounded once.
template <class T>
WARPFOLD_INLINE T fused(T a, T b, T c) {
#ifdef __CUDACC__
  return fma(a, b, c);
#else
  if constexpr (kSame<T, float>) return __builtin_fmaf(a, b, c);
  return static_cast<T>(__builtin_fma(a, b, c));
#endif
}

/// The larger (or the smaller) of two register values. NaN wins, and +0 is above -0.
template <bool kLargest, class T>
WARPFOLD_INLINE T extreme(T left, T right) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (kSame<T, float>) {
    if constexpr (kLargest) {
      asm("max.NaN.f32 %0, %0, %1;" : "+f"(left) : "f"(right));
    } else {
      asm("min.NaN.f32 %0, %0, %1;" : "+f"(left) : "f"(right));
    }
    return left;
  }
#endif
  if constexpr (kIsFloating<T>) {
    const auto left_bits = bit_cast<BitsOf<T>>(left);
    const auto right_bits = bit_cast<BitsOf<T>>(right);
    if (left == right)
      return bit_cast<T>(kLargest ? left_bits & right_bits : left_bits | right_bits);
    if (is_nan(right)) return right;
  }
  return kLargest ? greater(left, right) : lesser(left, right);
}

}  // namespace warpfold::device
