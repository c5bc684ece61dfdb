// Reducers made of other reducers.
#pragma once

#include "warpfold/device/reducer.cuh"

namespace warpfold::device {

/// The states of two reducers of one input, side by side. A derived struct adds `finish`.
template <class First, class Second>
struct Both {
  using Input = typename First::Input;
  struct State {
    typename First::State first;
    typename Second::State second;
  };
  static constexpr bool kCommutative = Merge<First>::kCommutative && Merge<Second>::kCommutative;

  static WARPFOLD_INLINE State identity() { return {First::identity(), Second::identity()}; }
  static WARPFOLD_INLINE State map(Input value, int64 index) {
    return {First::map(value, index), Second::map(value, index)};
  }
  static WARPFOLD_INLINE State map_first(const Pack<Input>& pack, int count, int64 first) {
    return {fold_pack(First{}, {{pack}}, count, first),
            fold_pack(Second{}, {{pack}}, count, first)};
  }
  static WARPFOLD_INLINE State merge(State a, State b) {
    return {First::merge(a.first, b.first), Second::merge(a.second, b.second)};
  }
};

/// `Inner`, applied to `Change::apply(x)` of each element x of type T. Both are of one size.
template <class T, class Change, class Inner>
struct Changed {
  using Input = T;
  using State = typename Inner::State;
  static constexpr bool kCommutative = Merge<Inner>::kCommutative;

  static WARPFOLD_INLINE State identity() { return Inner::identity(); }
  static WARPFOLD_INLINE State map(T value, int64 index) {
    return Inner::map(Change::apply(value), index);
  }
  static WARPFOLD_INLINE State map_first(const Pack<T>& pack, int count, int64 first) {
    using Result = Pack<typename Inner::Input>;
    return fold_pack(Inner{}, {{Result::from([&](int i) { return Change::apply(pack[i]); })}},
                     count, first);
  }
  static WARPFOLD_INLINE State merge(State a, State b) { return Inner::merge(a, b); }
  static WARPFOLD_INLINE auto finish(State state, int64 count) {
    return Inner::finish(state, count);
  }
};

}  // namespace warpfold::device
