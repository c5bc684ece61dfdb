// prod. Each element is cast to the result type first.
#pragma once

#include "warpfold/device/reducer.cuh"

namespace warpfold::device {

/// Integer products wrap, and a bool product is an `and`.
template <class T, class Result>
struct IntegerProduct {
  using Input = T;
  using State = If<sizeof(Result) == 8, uint64, uint32>;
  static constexpr bool kCommutative = true;

  static WARPFOLD_INLINE State identity() { return 1; }
  static WARPFOLD_INLINE State map(T value, int64) { return widen(cast<Result>(value)); }
  static WARPFOLD_INLINE State merge(State a, State b) { return a * b; }
  static WARPFOLD_INLINE Result finish(State state, int64) { return cast<Result>(state); }
};

/// Keeps the exponent apart, so that nothing overflows or underflows before the end.
template <class T, class Result>
struct FloatProduct {
  using Input = T;
  /// The value is fraction * 2^exponent, with a fraction of size 1 to 2, zero, infinite or NaN.
  struct alignas(16) State {
    double fraction;
    int64 exponent;
  };
  static constexpr bool kCommutative = true;

  static WARPFOLD_INLINE T padding() { return cast<T>(1); }
  static WARPFOLD_INLINE State identity() { return {1, 0}; }

  static WARPFOLD_INLINE State map(T value, int64) {
    const double factor = term(value);
    const bool subnormal = magnitude(factor) < 0x1p-1022;
    return normalise(subnormal ? factor * 0x1p64 : factor, subnormal ? -64 : 0);
  }

  static WARPFOLD_INLINE State merge(State a, State b) {
    return normalise(a.fraction * b.fraction, a.exponent + b.exponent);
  }

  static WARPFOLD_INLINE State map_pack(const Pack<T>& pack, int64) {
    // Four factors within float32's range, or of any integer type, cannot leave float64's.
    constexpr int kGroup = sizeof(T) == 8 ? 1 : 4;
    const auto group = [&](int first) {
      if constexpr (kGroup == 1) return map(pack[first], 0);
      const auto factor = [&](int i) { return term(pack[first * kGroup + i]); };
      return normalise(pairwise<kGroup>(factor, [](double a, double b) { return a * b; }), 0);
    };
    return pairwise<Pack<T>::kSize / kGroup>(group, [](State a, State b) { return merge(a, b); });
  }

  static WARPFOLD_INLINE Result finish(State state, int64) {
    // In two steps, of which only the second can round.
    const int64 exponent = lesser<int64>(greater<int64>(state.exponent, -2000), 2000);
    return cast<Result>(state.fraction * power_of_two(exponent / 2) *
                        power_of_two(exponent - exponent / 2));
  }

 private:
  static WARPFOLD_INLINE double term(T value) { return widen(cast<Result>(value)); }

  static WARPFOLD_INLINE double power_of_two(int64 exponent) {
    return bit_cast<double>((exponent + 1023) << 52);
  }

  // `value` is not subnormal.
  static WARPFOLD_INLINE State normalise(double value, int64 exponent) {
    const auto bits = bit_cast<uint64>(value);
    const auto field = static_cast<int>(bits >> 52 & 0x7ff);
    const int shift = field == 0 || field == 0x7ff ? 0 : field - 1023;
    return {bit_cast<double>(bits - (static_cast<uint64>(shift) << 52)), exponent + shift};
  }
};

template <class T, class Result>
using Product = If<kIsFloating<Result>, FloatProduct<T, Result>, IntegerProduct<T, Result>>;

}  // namespace warpfold::device
