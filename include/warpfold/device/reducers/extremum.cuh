// max, min, both at once, and either with the index of the first winner.
#pragma once

#include "warpfold/device/order.cuh"
#include "warpfold/device/reducers/adaptors.cuh"

namespace warpfold::device {

template <class T, bool kLargest>
struct Extremum {
  using Input = T;
  using State = Wide<T>;
  static constexpr bool kCommutative = true;

  static WARPFOLD_INLINE T padding() { return kLargest ? lowest<T>() : highest<T>(); }
  static WARPFOLD_INLINE State identity() { return widen(padding()); }
  static WARPFOLD_INLINE State map(T value, int64) { return widen(value); }
  static WARPFOLD_INLINE State map_pack(const Pack<T>& pack, int64) {
    return extreme_of<kLargest, T>(pack);
  }
  static WARPFOLD_INLINE State merge(State a, State b) { return extreme<kLargest>(a, b); }
  static WARPFOLD_INLINE T finish(State state, int64) { return cast<T>(state); }
};

template <class T>
struct Range : Both<Extremum<T, false>, Extremum<T, true>> {
  static WARPFOLD_INLINE auto finish(typename Range::State state, int64) {
    return Results<T, T>(cast<T>(state.first), cast<T>(state.second));
  }
};

/// Gives the index, or with kWithValue the element and its index. No element gives an index of -1.
template <class T, bool kLargest, class Index, bool kWithValue>
struct ArgExtremum {
  using Input = T;
  struct alignas(sizeof(Wide<T>) + sizeof(Index) == 8 ? 8 : 16) State {
    Wide<T> value;
    Index index;
  };
  static constexpr bool kCommutative = true;
  static constexpr Index kNone = ~Index{0};

  static WARPFOLD_INLINE T padding() { return Extremum<T, kLargest>::padding(); }
  static WARPFOLD_INLINE State identity() { return {widen(padding()), kNone}; }
  static WARPFOLD_INLINE State map(T value, Index index) { return {widen(value), index}; }

  static WARPFOLD_INLINE State map_pack(const Pack<T>& pack, Index first) {
    Wide<T> best = extreme_of<kLargest, T>(pack);
    const int place = find_first<T>(pack, best);
    if constexpr (kWithValue && kIsFloating<T>) {
      // The first winner may be the other zero.
      WARPFOLD_UNROLL
      for (int i = 0; i < Pack<T>::kSize; ++i) best = select(i == place, widen(pack[i]), best);
    }
    return {best, first + place};
  }

  static WARPFOLD_INLINE State merge(State a, State b) {
    const bool a_beats = beats<kLargest>(a.value, b.value);
    const bool b_beats = beats<kLargest>(b.value, a.value);
    return select(b_beats | (!a_beats & (b.index < a.index)), b, a);
  }

  static WARPFOLD_INLINE auto finish(State state, int64) {
    const int64 index = state.index == kNone ? -1 : static_cast<int64>(state.index);
    if constexpr (kWithValue) {
      return Results<T, int64>(cast<T>(state.value), index);
    } else {
      return index;
    }
  }

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  static WARPFOLD_DEVICE State merge_warp(State state) requires(sizeof(State) == 8) {
    const uint32 key = winning_key<kLargest>(state.value);
    const Index own = key == __reduce_max_sync(~0U, key) ? state.index : kNone;
    const Index index = __reduce_min_sync(~0U, own);
    const auto bits = bit_cast<uint32>(state.value);
    return {bit_cast<Wide<T>>(__reduce_max_sync(~0U, own == index ? bits : 0)), index};
  }
#endif

  /// Makes one comparison for each pack, and looks inside the winning pack once, at the end.
  struct Running {
    Wide<T> best = widen(padding());
    Pack<T> winner{};
    Index winner_first = kNone;

    WARPFOLD_INLINE void add(const Pack<T>& pack, Index first) {
      const Wide<T> top = extreme_of<kLargest, T>(pack);
      if (beats<kLargest>(top, best) | (winner_first == kNone)) {
        best = top;
        winner = pack;
        winner_first = first;
      }
    }

    WARPFOLD_INLINE State state() const {
      return select(winner_first == kNone, identity(), map_pack(winner, winner_first));
    }
  };

  /// `add` takes one element of each output, with ascending numbers from 0 to 65535.
  template <int kCount>
  struct Columns {
    using Across = Vector<T, kCount>;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    static constexpr bool kInPairs = kIsHalf<T> && kCount > 1;
#else
    static constexpr bool kInPairs = false;
#endif
    Across best = Across::from([](int) { return padding(); });
    Vector<If<kInPairs, uint16, uint32>, kCount> winners{};

    WARPFOLD_INLINE void add(const Across& elements, uint32 number) {
      if constexpr (kInPairs) {
        WARPFOLD_UNROLL
        for (int i = 0; i < Across::kWords; ++i) {
          const uint32 better = pairs_beating<kLargest, T>(elements.words[i], best.words[i]);
          best.words[i] = (elements.words[i] & better) | (best.words[i] & ~better);
          winners.words[i] = (number * 0x10001U & better) | (winners.words[i] & ~better);
        }
      } else {
        best = Across::from([&](int i) {
          const bool better = beats<kLargest>(widen(elements[i]), widen(best[i]));
          winners.words[i] = select(better, number, winners.words[i]);
          return select(better, elements[i], best[i]);
        });
      }
    }

    template <class IndexOf>
    WARPFOLD_INLINE State state(int i, const IndexOf& index_of) const {
      return {widen(best[i]), index_of(winners[i])};
    }
  };
};

}  // namespace warpfold::device
