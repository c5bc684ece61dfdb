// Exponentials and logarithms of vectors. Unlike a C library's, they give the same bits everywhere.
#if defined(WARPFOLD_CPU_ELEMENTARY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPFOLD_CPU_ELEMENTARY_INL
#undef WARPFOLD_CPU_ELEMENTARY_INL
#else
#define WARPFOLD_CPU_ELEMENTARY_INL
#endif

#include <array>
#include <limits>
#include <numbers>

#include "tensor/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {

/// Fused multiply-adds round once, so they make results depend on the target.
template <bool kFused, class V>
HWY_INLINE V multiply_add(V left, V right, V addend) {
  return kFused ? hn::MulAdd(left, right, addend) : hn::Add(hn::Mul(left, right), addend);
}

/// The coefficients start with that of the lowest power. They are taken in pairs, which halves the
/// chain of operations that wait for each other.
template <bool kFused, class Real, std::size_t kCount>
HWY_INLINE Vector<Real> polynomial(Vector<Real> x, const std::array<Real, kCount>& coefficients) {
  const auto pair = [&](std::size_t i) WARPFOLD_INLINE_LAMBDA {
    if (2 * i + 1 == kCount) return splat(coefficients[2 * i]);
    return multiply_add<kFused>(x, splat(coefficients[2 * i + 1]), splat(coefficients[2 * i]));
  };
  const Vector<Real> square = hn::Mul(x, x);
  Vector<Real> value = pair((kCount - 1) / 2);
#pragma GCC unroll 8
  for (std::size_t i = (kCount - 1) / 2; i > 0; --i) {
    value = multiply_add<kFused>(value, square, pair(i - 1));
  }
  return value;
}

/// kSeries approximates (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2.
template <class Real>
struct ExpConstants;

template <>
struct ExpConstants<float> {
  static constexpr float kUnderflow = -104;
  static constexpr float kLn2High = 0x1.62e4p-1F;
  static constexpr float kLn2Low = 0x1.7f7d1cp-20F;
  // A minimax fit, which leaves the exponential a relative error of 3e-9.
  static constexpr std::array kSeries = {0.499999934F, 0.166665201F, 0.0416683942F, 0.00836878043F,
                                         0.00138144667F};
};

template <>
struct ExpConstants<double> {
  static constexpr double kUnderflow = -746;
  static constexpr double kLn2High = 0x1.62e42feep-1;
  static constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
  static constexpr std::array kSeries = [] {
    std::array<double, 12> taylor{};
    double factorial = 1;
    for (int power = 2; power < 14; ++power) taylor[power - 2] = 1 / (factorial *= power);
    return taylor;
  }();
};

/// The factor by which the results of `raised_exp` are too large.
inline constexpr float kExpRaise = 0x1p64F;

/// kExpRaise times e to the `x`, which is at most zero or NaN. The factor keeps every result
/// normal, and so accurate and quick to add. Exact for zero and -inf.
template <bool kFused, class V>
HWY_INLINE V raised_exp(V x) {
  using Real = hn::TFromV<V>;
  using Constants = ExpConstants<Real>;
  using Limits = std::numeric_limits<Real>;
  constexpr int kFractionBits = Limits::digits - 1;
  // Adding this rounds to an integer, and leaves the exponent field of its power in the low bits.
  constexpr Real kRounder = (std::int64_t{3} << (kFractionBits - 1)) + Limits::max_exponent + 63;

  const V rounded = multiply_add<kFused>(x, splat(std::numbers::log2e_v<Real>), splat(kRounder));
  const V twos = hn::Sub(rounded, splat(kRounder));
  // This product and the last are exact, so fusing them changes nothing.
  const V nearly = hn::MulAdd(twos, splat(-Constants::kLn2High), x);
  const V rest = multiply_add<kFused>(twos, splat(-Constants::kLn2Low), nearly);
  const auto bits = hn::BitCast(hn::RebindToUnsigned<Tag<Real>>(), rounded);
  const V power = hn::BitCast(Tag<Real>(), hn::ShiftLeft<kFractionBits>(bits));
  const V series = polynomial<kFused>(rest, Constants::kSeries);
  const V less_one = multiply_add<kFused>(series, hn::Mul(rest, rest), rest);
  return hn::IfThenZeroElse(hn::Lt(x, splat(Constants::kUnderflow)),
                            hn::MulAdd(less_one, power, power));
}

/// For `x` at most zero, or NaN.
HWY_INLINE Vector<double> exp_of(Vector<double> x) {
  return hn::Mul(raised_exp<false>(x), splat(1.0 / kExpRaise));
}

/// A logarithm, as `twos * ln(2) + rest`.
struct SplitLog {
  Vector<double> twos;
  Vector<double> rest;

  HWY_INLINE Vector<double> value() const {
    using Constants = ExpConstants<double>;
    return hn::Add(hn::Mul(twos, splat(Constants::kLn2High)),
                   multiply_add<false>(twos, splat(Constants::kLn2Low), rest));
  }
};

/// For positive and finite `x`.
HWY_INLINE SplitLog split_log(Vector<double> x) {
  // Of atanh(s) / s - 1, over the square of s.
  static constexpr std::array kSeries = [] {
    std::array<double, 10> taylor{};
    for (int i = 0; i < 10; ++i) taylor[i] = 1.0 / (2 * i + 3);
    return taylor;
  }();
  const Tag<double> doubles;
  const Tag<std::uint64_t> words;
  const auto is_tiny = hn::Lt(x, splat(std::numeric_limits<double>::min()));
  const auto bits = hn::BitCast(words, hn::IfThenElse(is_tiny, hn::Mul(x, splat(0x1p64)), x));
  // The significand is taken between the square roots of a half and of two.
  const auto least = hn::BitCast(words, splat(std::numbers::sqrt2 / 2));
  const auto shifted = hn::Add(bits, hn::Sub(hn::BitCast(words, splat(1.0)), least));
  const auto fraction = hn::And(shifted, splat((std::uint64_t{1} << 52) - 1));
  const auto significand = hn::BitCast(doubles, hn::Add(fraction, least));
  const auto field = hn::Or(hn::BitCast(doubles, hn::ShiftRight<52>(shifted)), splat(0x1p52));
  const auto bias = hn::IfThenElse(is_tiny, splat(0x1p52 + 1023 + 64), splat(0x1p52 + 1023));

  const auto s = hn::Div(hn::Sub(significand, splat(1.0)), hn::Add(significand, splat(1.0)));
  const auto square = hn::Mul(s, s);
  const auto atanh = multiply_add<false>(hn::Mul(s, square), polynomial<false>(square, kSeries), s);
  return {hn::Sub(field, bias), hn::Add(atanh, atanh)};
}

/// For finite `x` that is not negative, or NaN.
HWY_INLINE Vector<double> log_of(Vector<double> x) {
  const auto special = hn::IfThenElse(hn::Eq(x, x), splat(-kInfinity<double>), x);
  return hn::IfThenElse(hn::Gt(x, splat(0.0)), split_log(x).value(), special);
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
