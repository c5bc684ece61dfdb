// sum and mean. Each element is cast to the result type, and then added in a wider one.
#pragma once

#include "warpfold/device/reducer.cuh"

namespace warpfold::device {

/// Integer sums wrap, and a bool sum is an `or`.
template <class T, class Result>
struct IntegerSum {
  using Input = T;
  using State = If<sizeof(Result) == 8 || kSame<Result, Bool>, uint64, uint32>;
  static constexpr bool kCommutative = true;

  static WARPFOLD_INLINE T padding() { return T{}; }
  static WARPFOLD_INLINE State identity() { return 0; }
  static WARPFOLD_INLINE State map(T value, int64) { return widen(cast<Result>(value)); }
  static WARPFOLD_INLINE State merge(State a, State b) { return a + b; }
  static WARPFOLD_INLINE Result finish(State state, int64) { return cast<Result>(state); }

  static WARPFOLD_INLINE State map_pack(const Pack<T>& pack, int64) {
    // A pack of narrow integers cannot overflow 32 bits.
    using Partial = If<sizeof(T) <= 2 && !kIsFloating<T>, int32, State>;
    const auto term = [&](int i) { return static_cast<Partial>(map(pack[i], 0)); };
    return pairwise<Pack<T>::kSize>(term, [](Partial a, Partial b) { return a + b; });
  }
};

/// For results of up to 32 bits. A pack is added in float32 and the packs in float64: that is as
/// accurate at any length, cannot overflow midway, and needs few enough float64 instructions for
/// cards that are slow at them.
template <class T, class Result, bool kMean>
struct FloatSum {
  using Input = T;
  using State = double;
  static constexpr bool kCommutative = true;

  static WARPFOLD_INLINE T padding() { return T{}; }
  static WARPFOLD_INLINE State identity() { return 0; }
  static WARPFOLD_INLINE State map(T value, int64) { return term(value); }
  static WARPFOLD_INLINE State merge(State a, State b) { return a + b; }

  static WARPFOLD_INLINE State map_pack(const Pack<T>& pack, int64) {
    constexpr int kSize = Pack<T>::kSize;
    if constexpr (kSame<T, BHalf> && !kSame<Result, Half>) {
      // An eighth of a bfloat16 is exact in float32, and eight eighths cannot overflow.
      float eighths = term(pack[0]) * 0.125F;
      WARPFOLD_UNROLL
      for (int i = 1; i < kSize; ++i) eighths = fused(term(pack[i]), 0.125F, eighths);
      return 8.0 * eighths;
    } else {
      const auto add = [](auto a, auto b) { return a + b; };
      const float sum = pairwise<kSize>([&](int i) { return term(pack[i]); }, add);
      if (sizeof(T) <= 2 || kSame<Result, Half> || is_finite(sum)) [[likely]]
        return sum;
      return pairwise<kSize>([&](int i) { return map(pack[i], 0); }, add);
    }
  }

  static WARPFOLD_INLINE Result finish(State state, int64 count) {
    state += 0.0;  // A sum of negative zeros is +0.
    return cast<Result>(static_cast<float>(kMean ? state / static_cast<double>(count) : state));
  }

 private:
  static WARPFOLD_INLINE float term(T value) { return widen(cast<Result>(value)); }
};

/// For float64 results. No wider type exists, so a scaled copy of the sum is kept beside it, and
/// used when the sum has overflowed.
template <class T, bool kMean>
struct DoubleSum {
  using Input = T;
  struct alignas(16) State {
    double sum;
    double scaled;
  };
  static constexpr bool kCommutative = true;

  static WARPFOLD_INLINE T padding() { return T{}; }
  static WARPFOLD_INLINE State identity() { return {0, 0}; }
  static WARPFOLD_INLINE State map(T value, int64) {
    const auto term = cast<double>(value);
    return {term, kSame<T, double> ? term * 0x1p-64 : 0};
  }
  static WARPFOLD_INLINE State merge(State a, State b) {
    return {a.sum + b.sum, kSame<T, double> ? a.scaled + b.scaled : 0};
  }

  static WARPFOLD_INLINE State map_pack(const Pack<T>& pack, int64) {
    if constexpr (!kIsFloating<T> && sizeof(T) <= 4) {
      return {static_cast<double>(static_cast<int64>(IntegerSum<T, int64>::map_pack(pack, 0))), 0};
    } else {
      return pairwise<Pack<T>::kSize>([&](int i) { return map(pack[i], 0); },
                                      [](State a, State b) { return merge(a, b); });
    }
  }

  static WARPFOLD_INLINE double finish(State state, int64 count) {
    const bool rescale = kSame<T, double> && !is_finite(state.sum);
    const double sum = (rescale ? state.scaled : state.sum) + 0.0;
    return (kMean ? sum / static_cast<double>(count) : sum) * (rescale ? 0x1p64 : 1.0);
  }
};

template <class T, class Result>
using Sum = If<kSame<Result, double>, DoubleSum<T, false>,
               If<kIsFloating<Result>, FloatSum<T, Result, false>, IntegerSum<T, Result>>>;

template <class T, class Result>
using Mean = If<kSame<Result, double>, DoubleSum<T, true>, FloatSum<T, Result, true>>;

}  // namespace warpfold::device
