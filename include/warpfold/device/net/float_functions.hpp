// The functions behind the f24 operators. Maths libraries differ in their last bits, so these use
// only IEEE's basic operations, in double precision, and round once to float. Special values give
// what C's functions give.
#pragma once

#include "warpfold/device/net/number.hpp"

// These are rare and long, so a kernel holds one copy of each.
#ifdef __CUDACC__
#define WARPFOLD_OUT_OF_LINE __host__ __device__ __noinline__ inline
#else
#define WARPFOLD_OUT_OF_LINE __attribute__((noinline)) inline
#endif

namespace warpfold::net {
namespace float_detail {

using device::bit_cast;

inline constexpr double kPi = 3.14159265358979323846;
inline constexpr double kLogOfTwo = 0.69314718055994530942;
inline constexpr uint32 kSignBit = 0x80000000;
inline constexpr uint32 kInfinityBits = 0x7F800000;
inline constexpr uint32 kOneBits = 0x3F800000;

/// A product that no compiler fuses with a following sum, which would round differently.
WARPFOLD_INLINE double times(double left, double right) {
#ifdef __CUDA_ARCH__
  return __dmul_rn(left, right);
#elif defined(__CUDACC__)
  return left * right;
#else
  double product = left * right;
  __asm__("" : "+r"(product));
  return product;
#endif
}

WARPFOLD_INLINE float square_root(float x) {
#ifdef __CUDA_ARCH__
  return __fsqrt_rn(x);
#else
  return __builtin_sqrtf(x);
#endif
}

WARPFOLD_INLINE uint32 magnitude_bits(float x) { return bit_cast<uint32>(x) & ~kSignBit; }
WARPFOLD_INLINE float magnitude(float x) { return bit_cast<float>(magnitude_bits(x)); }
WARPFOLD_INLINE bool is_negative(float x) { return (bit_cast<uint32>(x) & kSignBit) != 0; }
WARPFOLD_INLINE bool is_nan(float x) { return magnitude_bits(x) > kInfinityBits; }
WARPFOLD_INLINE bool is_finite(float x) { return magnitude_bits(x) < kInfinityBits; }
WARPFOLD_INLINE float infinity() { return bit_cast<float>(uint32{kInfinityBits}); }
WARPFOLD_INLINE float not_a_number() { return bit_cast<float>(uint32{0x7FC00000}); }

WARPFOLD_INLINE float rounded(double value, bool negate) {
  return static_cast<float>(negate ? -value : value);
}

WARPFOLD_INLINE double power_of_two(int exponent) {
  return bit_cast<double>(static_cast<uint64>(exponent + 1023) << 52);
}

/// A finite magnitude is `digits` times 2 to the `exponent`.
struct Parts {
  uint32 digits;
  int exponent;
};

WARPFOLD_INLINE Parts parts_of(float x) {
  const uint32 bits = magnitude_bits(x);
  if (bits < 0x800000) return {bits, -149};
  return {(bits & 0x7FFFFF) | 0x800000, static_cast<int>(bits >> 23) - 150};
}

/// 1 + s/3 + s^2/5 + ..., for |s| up to 0.04. It is atanh(t)/t at t^2, and atan(t)/t at -t^2.
WARPFOLD_INLINE double odd_series(double s) {
  double sum = 0;
  WARPFOLD_NO_UNROLL
  for (int divisor = 21; divisor > 0; divisor -= 2) sum = 1.0 / divisor + times(s, sum);
  return sum;
}

/// For a positive, finite `x`.
WARPFOLD_INLINE double logarithm(double x) {
  // The exponent is that of x times the root of 2, which leaves a factor from 0.707 to 1.415.
  const int exponent =
      static_cast<int>(bit_cast<uint64>(times(x, 1.4142135623730951)) >> 52) - 1023;
  const double factor = times(x, power_of_two(-exponent));
  const double t = (factor - 1) / (factor + 1);
  return times(exponent, kLogOfTwo) + times(t + t, odd_series(times(t, t)));
}

/// For |x| up to 200.
WARPFOLD_INLINE double exponential(double x) {
  const int exponent = static_cast<int>(x / kLogOfTwo + (x < 0 ? -0.5 : 0.5));
  const double rest = x - times(exponent, kLogOfTwo);
  double sum = 1;
  WARPFOLD_NO_UNROLL
  for (int term = 13; term > 0; --term) sum = 1 + times(rest / term, sum);
  return times(sum, power_of_two(exponent));
}

/// For `t` from 0 to 1.
WARPFOLD_INLINE double arctangent(double t) {
  // Turns back by the nearest of three angles, whose tangents are 0, 0.375 and 0.75.
  const double tangent = t < 0.19 ? 0 : t < 0.55 ? 0.375 : 0.75;
  const double angle = t < 0.19 ? 0 : t < 0.55 ? 0.35877067027057222040 : 0.64350110879328438680;
  const double rest = (t - tangent) / (1 + times(t, tangent));
  return angle + times(rest, odd_series(-times(rest, rest)));
}

/// For |x| up to pi/4: the cosine if `last` is 16, and the sine divided by x if it is 17.
WARPFOLD_INLINE double circular_series(double x, int last) {
  const double square = times(x, x);
  double sum = 1;
  WARPFOLD_NO_UNROLL
  for (int term = last; term > 1; term -= 2) sum = 1 - times(square / (term * (term - 1)), sum);
  return sum;
}

/// Bits `first` to `first + 31` after the point of 2/pi, counted from 0. `first` is -32 to 191.
WARPFOLD_INLINE uint64 bits_of_two_over_pi(int first) {
  // Overlapping windows, chosen without an array, which would give a kernel a stack frame.
  const uint64 window = first < 0     ? 0x00000000A2F9836E
                        : first < 32  ? 0xA2F9836E4E441529
                        : first < 64  ? 0x4E441529FC2757D1
                        : first < 96  ? 0xFC2757D1F534DDC0
                        : first < 128 ? 0xF534DDC0DB629599
                        : first < 160 ? 0xDB6295993C439041
                                      : 0x3C439041FE5163AB;
  return window << (first & 31) >> 32;
}

struct Direction {
  double sine;
  double cosine;
};

/// Of the magnitude of a finite angle.
WARPFOLD_INLINE Direction direction_of(float angle) {
  double rest = magnitude(angle);
  uint32 quarters = 0;
  if (rest > kPi / 4) {
    // Counts quarter turns in fixed point, with 2 bits before the point. Earlier bits of 2/pi add
    // only whole turns, and later ones nothing that a float could show.
    const Parts parts = parts_of(angle);
    const int first = parts.exponent - 2;
    const uint64 turns = (parts.digits * bits_of_two_over_pi(first) << 32) +
                         parts.digits * bits_of_two_over_pi(first + 32) +
                         (parts.digits * bits_of_two_over_pi(first + 64) >> 32);
    quarters = static_cast<uint32>((turns + (uint64{1} << 61)) >> 62);
    rest = times(static_cast<double>(static_cast<int64>(turns << 2)), kPi * 0x1p-65);
  }
  const double sine = times(rest, circular_series(rest, 17));
  const double cosine = circular_series(rest, 16);
  if (quarters == 0) return {sine, cosine};
  if (quarters == 1) return {cosine, -sine};
  if (quarters == 2) return {-sine, -cosine};
  return {-cosine, sine};
}

}  // namespace float_detail

/// Exact.
WARPFOLD_OUT_OF_LINE float float_fmod(float x, float y) {
  using namespace float_detail;
  if (!is_finite(x) || is_nan(y) || magnitude_bits(y) == 0) return not_a_number();
  if (magnitude_bits(x) < magnitude_bits(y)) return x;
  const Parts dividend = parts_of(x);
  const Parts divisor = parts_of(y);
  uint64 rest = dividend.digits;
  int shift = dividend.exponent - divisor.exponent;
  do {
    const int step = device::lesser(shift, 40);
    rest = (rest << step) % divisor.digits;
    shift -= step;
  } while (shift > 0);
  return rounded(times(static_cast<double>(rest), power_of_two(divisor.exponent)), is_negative(x));
}

WARPFOLD_OUT_OF_LINE float float_atan2(float y, float x) {
  using namespace float_detail;
  if (is_nan(x) || is_nan(y)) return not_a_number();
  const double rise = magnitude(y);
  const double run = magnitude(x);
  const bool steep = rise > run;
  const double slope = rise == 0 ? 0 : rise == run ? 1 : steep ? run / rise : rise / run;
  double angle = arctangent(slope);
  if (steep) angle = kPi / 2 - angle;
  if (is_negative(x)) angle = kPi - angle;
  return rounded(angle, is_negative(y));
}

WARPFOLD_OUT_OF_LINE float float_log(float x) {
  using namespace float_detail;
  if (magnitude_bits(x) == 0) return -infinity();
  if (is_nan(x) || is_negative(x)) return not_a_number();
  return is_finite(x) ? static_cast<float>(logarithm(x)) : x;
}

WARPFOLD_OUT_OF_LINE float float_pow(float x, float y) {
  using namespace float_detail;
  if (y == 0.5F && x > 0) return square_root(x);
  if (magnitude_bits(y) == 0 || bit_cast<uint32>(x) == kOneBits) return 1;
  if (is_nan(x) || is_nan(y)) return not_a_number();

  // From 2^24 on, every float is an even whole number.
  const bool huge = magnitude(y) >= 0x1p24F;
  const int32 truncated = huge ? 0 : static_cast<int32>(y);
  const bool whole = huge || static_cast<float>(truncated) == y;
  const bool negate = is_negative(x) && whole && (truncated & 1) != 0;

  if (magnitude_bits(x) == kOneBits && whole) return rounded(1, negate);
  if (magnitude_bits(x) == 0 || !is_finite(x) || !is_finite(y)) {
    const bool grows = (magnitude_bits(x) > kOneBits) != is_negative(y);
    return rounded(grows ? infinity() : 0, negate);
  }
  if (is_negative(x) && !whole) return not_a_number();

  // A small power of few digits is exact in a double. It may lie just between two floats, where
  // the slightest error would decide the rounding.
  if (whole && truncated > 0 && truncated <= 16) {
    double product = 1;
    WARPFOLD_NO_UNROLL
    for (int factor = 0; factor < truncated; ++factor) product = times(product, x);
    return static_cast<float>(product);
  }
  const double exponent = times(y, logarithm(magnitude(x)));
  return rounded(exponential(device::lesser(device::greater(exponent, -200.0), 200.0)), negate);
}

WARPFOLD_OUT_OF_LINE float float_sin(float x) {
  using namespace float_detail;
  return is_finite(x) ? rounded(direction_of(x).sine, is_negative(x)) : not_a_number();
}

WARPFOLD_OUT_OF_LINE float float_tan(float x) {
  using namespace float_detail;
  if (!is_finite(x)) return not_a_number();
  const Direction direction = direction_of(x);
  return rounded(direction.sine / direction.cosine, is_negative(x));
}

}  // namespace warpfold::net
