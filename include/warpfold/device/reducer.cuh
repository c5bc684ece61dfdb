// The contract between an operation and the code that spreads it over threads.
#pragma once

#include "warpfold/device/pack.cuh"

namespace warpfold::device {

/// Several results of one `finish`, one for each output.
template <class First, class... Rest>
struct Results {
  First first;
  Results<Rest...> rest;

  WARPFOLD_INLINE Results(First first, Rest... rest) : first(first), rest(rest...) {}
};

template <class Last>
struct Results<Last> {
  Last first;

  WARPFOLD_INLINE Results(Last last) : first(last) {}
};

/// A reduction. `map(x, index)` makes the state of one element, `merge` is associative and
/// commutative with `identity()` as its neutral state, and `finish(state, count)` gives the result.
/// A reducer with `kInputs` inputs takes that many elements in `map`.
///
/// It may also have these, all for speed:
/// - `map_pack(pack, first_index)`: the state of a whole Pack with consecutive indices.
/// - `map_first(pack, count, first_index)`: in place of that, the state of a pack's first elements.
/// - `padding()`: an element that changes nothing when it follows others in a pack.
/// - `kCommutative = true`: `merge` gives the very same bits either way round.
/// - `Columns<N>`: the states of N outputs, fed a vector across them at a time; see ArgExtremum.
/// - `merge_warp(state)`: the merge of all lanes' states, in every lane, where order is immaterial.
/// - `Running`: with `padding`, a struct with `add(pack, first_index)` for ascending packs, and
/// `state()`.
template <class Op>
concept Reducer = requires(const Op op, typename Op::State state) {
  typename Op::Input;
  state = op.identity();
  state = op.merge(state, state);
  op.finish(state, int64{});
};

inline constexpr int kMaxInputs = 4;

template <class Op>
WARPFOLD_INLINE constexpr int input_count() {
  if constexpr (requires { Op::kInputs; }) {
    return Op::kInputs;
  } else {
    return 1;
  }
}

/// A reducer's `merge` as a functor.
template <class Op>
struct Merge {
  static constexpr bool kCommutative = requires { requires Op::kCommutative; };
  using State = typename Op::State;

  const Op& op;

  WARPFOLD_INLINE State operator()(const State& left, const State& right) const {
    return op.merge(left, right);
  }
};

/// One pack from each input, at the same positions.
template <class Op>
struct Packs {
  Pack<typename Op::Input> of[input_count<Op>()];
};

/// The state of one element, of which `input(n)` gives input number n.
template <class Op, class InputOf, class Index>
WARPFOLD_INLINE typename Op::State map_element(const Op& op, const InputOf& input, Index index) {
  constexpr int kInputs = input_count<Op>();
  static_assert(kInputs >= 1 && kInputs <= kMaxInputs, "a reducer takes one to four inputs");
  if constexpr (kInputs == 1) {
    return op.map(input(0), index);
  } else if constexpr (kInputs == 2) {
    return op.map(input(0), input(1), index);
  } else if constexpr (kInputs == 3) {
    return op.map(input(0), input(1), input(2), index);
  } else {
    return op.map(input(0), input(1), input(2), input(3), index);
  }
}

/// The state of the first `count` elements of `packs`, taken one by one.
template <class Op, class IndexOf>
WARPFOLD_INLINE typename Op::State fold_elements(const Op& op, const Packs<Op>& packs, int count,
                                                 const IndexOf& index_of) {
  const auto state_of = [&](int i) -> typename Op::State {
    if (i > 0 && i >= count) return op.identity();
    return map_element(
        op, [&](int input) { return packs.of[input][i]; }, index_of(i));
  };
  return pairwise<Pack<typename Op::Input>::kSize>(state_of, Merge<Op>{op});
}

/// Whether a short pack is filled up and then folded like a whole one.
template <class Op>
inline constexpr bool kPads = requires(const Op op, Pack<typename Op::Input> pack) {
  op.map_pack(pack, 0);
  op.padding();
};

/// The state of the first `count` elements of `packs` (at least one), whose indices run on from
/// `first`. These are the leaves of the tree that makes a reduction invariant.
template <class Op, class Index>
WARPFOLD_INLINE typename Op::State fold_pack(const Op& op, const Packs<Op>& packs, int count,
                                             Index first) {
  constexpr int kSize = Pack<typename Op::Input>::kSize;
  if constexpr (requires { op.map_first(packs.of[0], count, first); }) {
    return op.map_first(packs.of[0], count, first);
  } else if constexpr (kPads<Op>) {
    if (count < kSize) return op.map_pack(packs.of[0].filled_from(count, op.padding()), first);
  }
  if constexpr (requires { op.map_pack(packs.of[0], first); }) {
    if (count == kSize) return op.map_pack(packs.of[0], first);
  }
  return fold_elements(op, packs, count, [first](int i) { return first + i; });
}

/// Merges a sequence of up to 2^kDepth states as an ascending tree, for kWidth sequences at once.
/// Like a binary counter, it holds one finished subtree for each set bit of the number pushed.
template <class Op, int kDepth, int kWidth>
class PairwiseStack {
 public:
  using State = typename Op::State;

  WARPFOLD_INLINE void push(const Op& op, State (&states)[kWidth]) {
    for_levels([&](int level) {
      const bool taken = (pushed_ >> level & 1) != 0 && level < kDepth;
      WARPFOLD_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        if (taken) {
          states[i] = op.merge(levels_[level][i], states[i]);
        } else {
          levels_[level][i] = states[i];
        }
      }
      return taken;
    });
    ++pushed_;
  }

  WARPFOLD_INLINE void finish(const Op& op, State (&states)[kWidth]) const {
    WARPFOLD_UNROLL
    for (State& state : states) state = op.identity();
    for_levels([&](int level) {
      if ((pushed_ >> level & 1) != 0) {
        WARPFOLD_UNROLL
        for (int i = 0; i < kWidth; ++i) states[i] = op.merge(levels_[level][i], states[i]);
      }
      return pushed_ >> level > 1;
    });
  }

 private:
  // Visits levels from the lowest while `visit` returns true. A small stack is unrolled into
  // registers; a large one lives in local memory.
  template <class Visit>
  static WARPFOLD_INLINE void for_levels(const Visit& visit) {
    if constexpr (sizeof(State) * kWidth * kDepth <= 128) {
      bool more = true;
      WARPFOLD_UNROLL
      for (int level = 0; level <= kDepth; ++level) {
        if (more) more = visit(level);
      }
    } else {
      WARPFOLD_NO_UNROLL
      for (int level = 0; visit(level);) ++level;
    }
  }

  State levels_[kDepth + 1][kWidth];
  If<(kDepth < 31), uint32, uint64> pushed_ = 0;
};

}  // namespace warpfold::device
