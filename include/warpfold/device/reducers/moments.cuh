// var, std, var_mean and describe.
#pragma once

#include "warpfold/device/math.cuh"
#include "warpfold/device/reducers/extremum.cuh"

namespace warpfold::device {

/// Whether a float32 sum of a pack's squares has neither overflowed nor lost a term to underflow.
WARPFOLD_INLINE bool squares_are_sound(float squares) {
  return squares >= 0x1p-80F && squares < highest<float>();
}

/// Sums of deviations from a pivot that lies among the elements, so a large mean cancels nothing.
/// Elements are first cast to Term. Up to float32, a pack is summed in float32 about its own first
/// element, and merging needs no division: it moves one side's sums to the other's pivot.
template <class T, class Term>
struct Moments {
  using Input = T;
  struct alignas(16) State {
    double count;
    double pivot;  ///< Always finite.
    double sum;
    double squares;
  };

  static WARPFOLD_INLINE State identity() { return {0, 0, 0, 0}; }

  static WARPFOLD_INLINE State map(T value, int64) {
    State state = identity();
    add(state, term(value));
    return state;
  }

  static WARPFOLD_INLINE State map_first(const Pack<T>& pack, int count, int64) {
    constexpr int kSize = Pack<T>::kSize;
    if constexpr (sizeof(Term) <= 4) {
      const float pivot = term(pack[0]);
      float sum = 0;
      float squares = pivot - pivot;  // NaN unless the pivot is finite.

      WARPFOLD_UNROLL
      for (int i = 1; i < kSize; ++i) {
        const float deviation = i < count ? term(pack[i]) - pivot : 0;
        sum = i == 1 ? deviation : sum + deviation;
        squares = fused(deviation, deviation, squares);
      }
      if (squares_are_sound(squares) || (squares == 0 && is_uniform(pack, count))) [[likely]] {
        return {static_cast<double>(count), pivot, sum, squares};
      }
    }
    State state = identity();
    for_each_element<sizeof(Term) == 8>(pack, count, [&](T value) { add(state, term(value)); });
    return state;
  }

  static WARPFOLD_INLINE State merge(State a, State b) {
    const double pivot = a.count == 0 ? b.pivot : a.pivot;
    const State moved = about(pivot, b);
    const State both{a.count + b.count, pivot, a.sum + moved.sum, a.squares + moved.squares};
    if constexpr (sizeof(Term) == 8) {
      // An outlying pivot costs up to log2(count) bits, which float64 input cannot spare.
      const double nearer = pivot + both.sum * (1 / static_cast<float>(both.count));
      if (a.count != 0 && b.count != 0 && is_finite(nearer)) return about(nearer, both);
    }
    return both;
  }

  static WARPFOLD_INLINE void add(State& state, double value) {
    if (state.count == 0 && is_finite(value)) state.pivot = value;
    const double deviation = value - state.pivot;
    state = {state.count + 1, state.pivot, state.sum + deviation,
             fused(deviation, deviation, state.squares)};
  }

  static WARPFOLD_INLINE double mean(State state) { return state.pivot + state.sum / state.count; }

  static WARPFOLD_INLINE double variance(State state, double correction) {
    const double spread = state.squares - state.sum * (state.sum / state.count);
    return (spread < 0 ? 0 : spread) / greater(state.count - correction, 0.0);
  }

 private:
  static WARPFOLD_INLINE Wide<Term> term(T value) { return widen(cast<Term>(value)); }

  // Tells a pack without any spread from one whose squares have all underflowed.
  static WARPFOLD_INLINE bool is_uniform(const Pack<T>& pack, int count) {
    const Pack<T> whole = pack.filled_from(count, pack[0]);
    return extreme_of<true, T>(whole) == extreme_of<false, T>(whole);
  }

  static WARPFOLD_INLINE State about(double pivot, State state) {
    const double shift = state.pivot - pivot;
    const double sum = fused(state.count, shift, state.sum);
    return {state.count, pivot, sum, fused(shift, state.sum + sum, state.squares)};
  }
};

/// Deviations of float64 elements can overflow. A scaled sum beside them still gives the mean, and
/// tells an infinite spread from an infinite element.
struct DoubleMoments {
  using Plain = Moments<double, double>;
  using Input = double;
  struct State : Plain::State {
    double scaled;
  };

  static WARPFOLD_INLINE State identity() { return {Plain::identity(), 0}; }
  static WARPFOLD_INLINE State map(double value, int64) {
    return {Plain::map(value, 0), value * 0x1p-64};
  }
  static WARPFOLD_INLINE State map_first(const Pack<double>& pack, int count, int64) {
    State state = identity();
    for_each_element<true>(pack, count, [&](double value) { add(state, value); });
    return state;
  }
  static WARPFOLD_INLINE State merge(State a, State b) {
    return {Plain::merge(a, b), a.scaled + b.scaled};
  }

  static WARPFOLD_INLINE void add(State& state, double value) {
    Plain::add(state, value);
    state.scaled += value * 0x1p-64;
  }
  static WARPFOLD_INLINE double mean(State state) {
    return is_finite(state.squares) ? Plain::mean(state) : state.scaled / state.count * 0x1p64;
  }
  static WARPFOLD_INLINE double variance(State state, double correction) {
    const bool overflowed = !is_finite(state.squares) && is_finite(state.scaled);
    return overflowed ? highest<double>() : Plain::variance(state, correction);
  }
};

template <class T, class Term>
using MomentsOf = If<kSame<T, double> && kSame<Term, double>, DoubleMoments, Moments<T, Term>>;

enum class Spread { kVariance, kDeviation, kVarianceAndMean };

template <class T, class Result, Spread kSpread>
struct Variance : MomentsOf<T, Result> {
  double correction;

  WARPFOLD_INLINE auto finish(typename Variance::State state, int64) const {
    const double variance = this->variance(state, correction);
    if constexpr (kSpread == Spread::kVarianceAndMean) {
      return Results<Result, Result>(cast<Result>(variance), cast<Result>(this->mean(state)));
    } else {
      return cast<Result>(kSpread == Spread::kDeviation ? square_root(variance) : variance);
    }
  }
};

/// The range, mean and deviation of the finite elements, and how many others there are.
template <class T>
struct Describe {
  using Input = T;
  using Finite = MomentsOf<T, If<kIsFloating<T>, T, double>>;
  struct State {
    typename Finite::State finite;
    Wide<T> least;
    Wide<T> most;
    int64 nans;
  };

  static WARPFOLD_INLINE State identity() {
    return {Finite::identity(), widen(highest<T>()), widen(lowest<T>()), 0};
  }

  static WARPFOLD_INLINE State map(T value, int64) {
    State state = identity();
    add(state, value);
    return state;
  }

  static WARPFOLD_INLINE State map_first(const Pack<T>& pack, int count, int64) {
    const Pack<T> whole = count < Pack<T>::kSize ? pack.filled_from(count, pack[0]) : pack;
    const Wide<T> least = extreme_of<false, T>(whole);
    const Wide<T> most = extreme_of<true, T>(whole);
    if (counts(least) && counts(most)) [[likely]] {
      return {Finite::map_first(pack, count, 0), least, most, 0};
    }
    State state = identity();
    for_each_element<false>(pack, count, [&](T value) { add(state, value); });
    return state;
  }

  static WARPFOLD_INLINE State merge(State a, State b) {
    return {Finite::merge(a.finite, b.finite), extreme<false>(a.least, b.least),
            extreme<true>(a.most, b.most), a.nans + b.nans};
  }

  static WARPFOLD_INLINE auto finish(State state, int64 count) {
    const auto finite = static_cast<int64>(state.finite.count);
    const T none = kIsFloating<T> ? not_a_number<T>() : T{};
    return Results<int64, T, T, double, double, int64, int64>(
        count, select(finite > 0, cast<T>(state.least), none),
        select(finite > 0, cast<T>(state.most), none), Finite::mean(state.finite),
        square_root(Finite::variance(state.finite, 0)), state.nans, count - finite - state.nans);
  }

 private:
  static WARPFOLD_INLINE bool counts(Wide<T> value) {
    if constexpr (kIsFloating<T>) return is_finite(value);
    return true;
  }

  static WARPFOLD_INLINE void add(State& state, T element) {
    const Wide<T> value = widen(element);
    state.nans += is_nan(value) ? 1 : 0;
    if (!counts(value)) return;
    Finite::add(state.finite, static_cast<double>(value));
    state.least = extreme<false>(state.least, value);
    state.most = extreme<true>(state.most, value);
  }
};

}  // namespace warpfold::device
