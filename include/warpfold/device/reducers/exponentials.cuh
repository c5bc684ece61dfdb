// logsumexp, logprobs and softmax: sums of exponentials, kept relative to the largest element.
#pragma once

#include "warpfold/device/math.cuh"
#include "warpfold/device/reducer.cuh"

namespace warpfold::device {

/// With kEntropy, also the sum of the exponentials each times its exponent.
template <class T, class Result, bool kEntropy>
struct Exponentials {
  using Input = T;
  using Real = Wide<Result>;
  struct alignas(2 * sizeof(Real)) Sum {
    Real top;  ///< Where it is NaN or +inf, the sums mean nothing.
    Real sum;
  };
  struct WeightedSum {
    Real top;
    Real sum;
    Real weighted;
  };
  using State = If<kEntropy, WeightedSum, Sum>;
  static constexpr bool kCommutative = true;

  static WARPFOLD_INLINE T padding() requires(kIsFloating<T>) { return lowest<T>(); }

  static WARPFOLD_INLINE State identity() { return state_of(lowest<Real>(), 0, 0); }
  static WARPFOLD_INLINE State map(T value, int64) { return state_of(term(value), 1, 0); }

  static WARPFOLD_INLINE State map_pack(const Pack<T>& pack, int64) {
    constexpr int kSize = Pack<T>::kSize;
    // Casting keeps the order, so the largest element may be found before it.
    const Wide<T> largest = extreme_of<true, T>(pack);
    const Real top = kSame<T, Result> ? static_cast<Real>(largest) : widen(cast<Result>(largest));
    const Real base = top == lowest<Real>() ? 0 : top;
    Real exponents[kSize];
    Real terms[kSize];
    WARPFOLD_UNROLL
    for (int i = 0; i < kSize; ++i) {
      exponents[i] = finite_exponent(term(pack[i]) - base);
      terms[i] = exp_term(exponents[i]);
    }
    Real weighted = terms[0] * exponents[0];
    WARPFOLD_UNROLL
    for (int i = 1; i < kSize; ++i) weighted = fused(terms[i], exponents[i], weighted);
    const auto add = [](Real a, Real b) { return a + b; };
    return state_of(top, pairwise<kSize>([&](int i) { return terms[i]; }, add), weighted);
  }

  static WARPFOLD_INLINE State merge(State a, State b) {
    const State upper = select(b.top > a.top, b, a);
    const State lower = select(b.top > a.top, a, b);
    const Real drop = a.top == b.top ? 0 : finite_exponent(lower.top - upper.top);
    const Real factor = exp_term(drop);
    Real weighted = 0;
    if constexpr (kEntropy) {
      weighted = fused(fused(drop, lower.sum, lower.weighted), factor, upper.weighted);
    }
    return state_of(extreme<true>(a.top, b.top), fused(lower.sum, factor, upper.sum), weighted);
  }

  static WARPFOLD_INLINE Real term(T value) { return widen(cast<Result>(value)); }

  static WARPFOLD_INLINE Real logsumexp(State state) {
    return is_finite(state.top) ? state.top + natural_log(state.sum) : state.top;
  }

 private:
  static WARPFOLD_INLINE State state_of(Real top, Real sum, Real weighted) {
    if constexpr (kEntropy) {
      return {top, sum, weighted};
    } else {
      return {top, sum};
    }
  }

  // A term of zero must not be weighted by an infinite exponent.
  static WARPFOLD_INLINE Real finite_exponent(Real exponent) {
    return kEntropy ? extreme<true>(exponent, Real{-1000}) : exponent;
  }
};

template <class T, class Result>
struct LogSumExp : Exponentials<T, Result, false> {
  static WARPFOLD_INLINE Result finish(typename LogSumExp::State state, int64) {
    return cast<Result>(LogSumExp::logsumexp(state));
  }
};

template <class T, class Result>
struct Logprobs : Exponentials<T, Result, true> {
  static constexpr bool kTakesToken = true;

  /// `chosen` is null where the token is out of range.
  static WARPFOLD_INLINE auto finish(typename Logprobs::State state, int64,
                                     const T* chosen = nullptr) {
    const Result none = not_a_number<Result>();
    const Result log_sum = is_finite(state.top) ? natural_log(state.sum) : none;
    const Result logprob = chosen != nullptr ? Logprobs::term(*chosen) - state.top - log_sum : none;
    return Results<Result, Result, Result>(logprob, Logprobs::logsumexp(state),
                                           log_sum - state.weighted / state.sum);
  }
};

/// A reducer whose finished state is applied to every element of the row.
template <class T, class Result, bool kLog>
struct Softmax : Exponentials<T, Result, false> {
  using Real = Wide<Result>;
  using Output = Result;
  struct Scale {
    Real base;
    Real norm;  ///< The logarithm of the sum, or its reciprocal.
  };

  double safe;  ///< Zero or one.

  WARPFOLD_INLINE Scale finish(typename Softmax::State state, int64) const {
    if (state.top == lowest<Real>() && safe != 0) return {0, 0};
    if (!is_finite(state.top)) return {0, not_a_number<Real>()};
    return {state.top,
            kLog ? natural_log(state.sum) : (kIsHalf<Result> ? 0x1p-32F : 1) / state.sum};
  }

  static WARPFOLD_INLINE Real apply(Scale scale, T value) {
    const Real exponent = Softmax::term(value) - scale.base;
    if constexpr (kLog) {
      return exponent - scale.norm;
    } else if constexpr (kIsHalf<Result>) {
      // Raised by 2^32, so that subnormal results are not flushed. A half can spare the precision.
      return quick_binary_exp(fused(exponent, kLog2E, 32.0F)) * scale.norm;
    } else if constexpr (kSame<Result, float>) {
      return binary_exp(exponent * kLog2E) * scale.norm;
    } else {
      return exp_term(exponent) * scale.norm;
    }
  }

  /// What stands beyond a row's length.
  static WARPFOLD_INLINE Real absent() { return kLog ? lowest<Real>() : 0; }
};

}  // namespace warpfold::device
