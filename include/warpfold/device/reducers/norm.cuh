// vector_norm. No order overflows or underflows where the result fits.
#pragma once

#include "warpfold/device/math.cuh"
#include "warpfold/device/reducers/adaptors.cuh"
#include "warpfold/device/reducers/count.cuh"
#include "warpfold/device/reducers/moments.cuh"
#include "warpfold/device/reducers/sum.cuh"

namespace warpfold::device {

/// A signed integer's magnitude is unsigned, so that the lowest one has one too.
struct Magnitude {
  template <class T>
  static WARPFOLD_INLINE If<kIsSigned<T>, BitsOf<T>, T> apply(T value) {
    const auto bits = bit_cast<BitsOf<T>>(value);
    if constexpr (kIsSigned<T>) {
      return value < 0 ? 0 - bits : bits;
    } else if constexpr (kIsFloating<T>) {
      return bit_cast<T>(static_cast<BitsOf<T>>(bits & bit_cast<BitsOf<T>>(not_a_number<T>())));
    } else {
      return value;
    }
  }
};

template <class T>
using MagnitudeOf = decltype(Magnitude::apply(T{}));

/// Casting to a narrower type can make an element zero.
template <class T, class Result>
struct NonzeroAs {
  static WARPFOLD_INLINE BitsOf<T> apply(T value) {
    return widen(cast<Result>(value)) != 0 ? 1 : 0;
  }
};

template <class T, class Result, class Index>
using ZeroNorm = Changed<T, NonzeroAs<T, Result>, CountNonzero<BitsOf<T>, Index, Result>>;

template <class T, class Result>
using OneNorm = Changed<T, Magnitude, Sum<MagnitudeOf<T>, Result>>;

/// The orders +inf and -inf.
template <class T, class Result, bool kLargest>
struct ExtremeNorm : Changed<T, Magnitude, Extremum<MagnitudeOf<T>, kLargest>> {
  static WARPFOLD_INLINE Result finish(typename ExtremeNorm::State state, int64 count) {
    if (count == 0) return kLargest ? Result{} : highest<Result>();
    return cast<Result>(state);
  }
};

/// Order two where float64 holds every square: for all but float64 input with a float64 result.
template <class T, class Result>
struct SquaresNorm {
  using Input = T;
  using State = double;
  static constexpr bool kCommutative = true;

  static WARPFOLD_INLINE T padding() { return T{}; }
  static WARPFOLD_INLINE State identity() { return 0; }
  static WARPFOLD_INLINE State map(T value, int64) {
    const double wide = term(value);
    return wide * wide;
  }
  static WARPFOLD_INLINE State merge(State a, State b) { return a + b; }
  static WARPFOLD_INLINE Result finish(State state, int64) {
    return cast<Result>(square_root(state));
  }

  static WARPFOLD_INLINE State map_pack(const Pack<T>& pack, int64) {
    constexpr int kSize = Pack<T>::kSize;
    if constexpr (sizeof(Result) <= 4) {
      float squares = term(pack[0]) * term(pack[0]);
      WARPFOLD_UNROLL
      for (int i = 1; i < kSize; ++i) squares = fused(term(pack[i]), term(pack[i]), squares);
      if (kSame<T, Half> || squares_are_sound(squares) || !has_nonzero<T>(pack)) [[likely]] {
        return squares;
      }
    }
    State state = 0;
    for_each_element<sizeof(Result) == 8>(pack, kSize, [&](T value) { state += map(value, 0); });
    return state;
  }

 private:
  static WARPFOLD_INLINE Wide<Result> term(T value) { return widen(cast<Result>(value)); }
};

/// Order two for float64: small, middling and large elements are summed apart, each at a scale at
/// which their squares fit.
struct ScaledSquaresNorm {
  using Input = double;
  struct State {
    double small;
    double middling;
    double large;
  };
  static constexpr bool kCommutative = true;
  static constexpr double kUp = 0x1p600;
  static constexpr double kDown = 0x1p-600;

  static WARPFOLD_INLINE State identity() { return {0, 0, 0}; }
  static WARPFOLD_INLINE State map(double value, int64) {
    const bool small = magnitude(value) < 0x1p-450;
    const bool large = magnitude(value) > 0x1p450;
    const double scaled = value * (small ? kUp : large ? kDown : 1);
    const double square = scaled * scaled;
    return {small ? square : 0, small || large ? 0 : square, large ? square : 0};
  }
  static WARPFOLD_INLINE State merge(State a, State b) {
    return {a.small + b.small, a.middling + b.middling, a.large + b.large};
  }
  static WARPFOLD_INLINE double finish(State state, int64) {
    if (state.large != 0) return square_root(state.large + state.middling * kDown * kDown) * kUp;
    if (state.middling != 0) return square_root(state.middling + state.small * kDown * kDown);
    return square_root(state.small) * kDown;
  }
};

template <class T, class Result>
using TwoNorm =
    If<kSame<T, double> && kSame<Result, double>, ScaledSquaresNorm, SquaresNorm<T, Result>>;

/// Any other finite order. Powers are taken relative to the element that weighs most: the largest
/// for a positive order, the smallest for a negative one.
template <class T, class Result, bool kPositive>
struct PowerNorm {
  using Input = T;
  using Real = Wide<Result>;
  struct alignas(16) State {
    double sum;
    Real scale;
  };

  double order;

  static WARPFOLD_INLINE State identity() { return {0, kPositive ? 0 : highest<Real>()}; }
  static WARPFOLD_INLINE State map(T value, int64) { return {1, term(value)}; }

  WARPFOLD_INLINE State map_first(const Pack<T>& pack, int count, int64) const {
    State state = identity();
    for_each_element<true>(pack, count,
                           [&](T x) { state.scale = extreme<kPositive>(state.scale, term(x)); });
    for_each_element<false>(pack, count, [&](T x) { state.sum += weight(term(x), state.scale); });
    return state;
  }

  WARPFOLD_INLINE State merge(State a, State b) const {
    const bool b_leads = beats<kPositive>(b.scale, a.scale);
    const State leader = select(b_leads, b, a);
    const State other = select(b_leads, a, b);
    return {leader.sum + other.sum * weight(other.scale, leader.scale), leader.scale};
  }

  WARPFOLD_INLINE Result finish(State state, int64) const {
    const double scale = state.scale;
    if (scale == 0 || !is_finite(scale)) return cast<Result>(scale);
    // In halves, since the root alone may overflow where the scale is tiny.
    const double half = binary_exp(binary_log(state.sum) / order / 2);
    const bool root_fits = half > 0x1p-500 && half < 0x1p500;
    return cast<Result>(root_fits ? scale * (half * half) : scale * half * half);
  }

 private:
  static WARPFOLD_INLINE Real term(T value) { return magnitude(widen(cast<Result>(value))); }

  // (value / scale) ^ order
  WARPFOLD_INLINE Real weight(Real value, Real scale) const {
    if (value == scale) return 1;
    const Real ratio = value / scale;
    const bool sound = ratio > static_cast<Real>(0x1p-120) && ratio < static_cast<Real>(0x1p120);
    const Real logarithm = sound ? binary_log(ratio) : binary_log(value) - binary_log(scale);
    return logarithm == 0 ? 1 : binary_exp(static_cast<Real>(order * logarithm));
  }
};

}  // namespace warpfold::device
