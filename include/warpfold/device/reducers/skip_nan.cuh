// The reductions that skip NaN, for floating input.
#pragma once

#include "warpfold/device/reducers/adaptors.cuh"
#include "warpfold/device/reducers/count.cuh"
#include "warpfold/device/reducers/extremum.cuh"
#include "warpfold/device/reducers/sum.cuh"

namespace warpfold::device {

struct NanToZero {
  template <class T>
  static WARPFOLD_INLINE T apply(T value) {
    return select(is_nan(widen(value)), T{}, value);
  }
};

struct OneUnlessNan {
  template <class T>
  static WARPFOLD_INLINE BitsOf<T> apply(T value) {
    return is_nan(widen(value)) ? 0 : 1;
  }
};

template <class T, class Result>
using NanSum = Changed<T, NanToZero, Sum<T, Result>>;

template <class T, class Result, class Index>
struct NanMean : Both<Changed<T, NanToZero, Mean<T, Result>>,
                      Changed<T, OneUnlessNan, CountNonzero<BitsOf<T>, Index>>> {
  static WARPFOLD_INLINE Result finish(typename NanMean::State state, int64) {
    return Mean<T, Result>::finish(state.first, state.second);
  }
};

/// The state is NaN until a number has been seen.
template <class T, bool kLargest>
struct NanExtremum {
  using Input = T;
  using State = Wide<T>;

  static WARPFOLD_INLINE T padding() { return not_a_number<T>(); }
  static WARPFOLD_INLINE State identity() { return not_a_number<State>(); }
  static WARPFOLD_INLINE State map(T value, int64) { return widen(value); }
  static WARPFOLD_INLINE State merge(State a, State b) {
    return extreme<kLargest>(is_nan(a) ? b : a, is_nan(b) ? a : b);
  }
  static WARPFOLD_INLINE State map_pack(const Pack<T>& pack, int64) {
    const State top = extreme_of<kLargest, T>(pack);
    if (!is_nan(top)) return top;
    return pairwise<Pack<T>::kSize>([&](int i) { return widen(pack[i]); }, Merge<NanExtremum>{{}});
  }
  static WARPFOLD_INLINE T finish(State state, int64) { return cast<T>(state); }
};

/// A row of nothing but NaN gives -1.
template <class T, bool kLargest, class Index>
struct NanArgExtremum {
  using Plain = ArgExtremum<T, kLargest, Index, false>;
  using Input = T;
  using State = typename Plain::State;
  static constexpr bool kCommutative = true;

  static WARPFOLD_INLINE T padding() { return not_a_number<T>(); }
  static WARPFOLD_INLINE State identity() { return Plain::identity(); }
  static WARPFOLD_INLINE State map(T value, Index index) {
    return select(is_nan(widen(value)), identity(), Plain::map(value, index));
  }
  static WARPFOLD_INLINE State merge(State a, State b) { return Plain::merge(a, b); }
  static WARPFOLD_INLINE State map_pack(const Pack<T>& pack, Index first) {
    const State state = Plain::map_pack(pack, first);
    if (!is_nan(state.value)) return state;
    return pairwise<Pack<T>::kSize>([&](int i) { return map(pack[i], first + i); },
                                    Merge<Plain>{{}});
  }
  static WARPFOLD_INLINE int64 finish(State state, int64) { return Plain::finish(state, 0); }
};

}  // namespace warpfold::device
