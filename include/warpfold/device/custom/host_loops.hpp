// The loops that run a user's reducer on the CPU. The user's compiler instantiates them; the
// library cuts rows into blocks, spreads those over threads and merges their states as a tree.
//
// Both loops do the same arithmetic in the same order, which depends only on the block's length.
// Lane j takes positions j, j + kLanes and so on: kLeaves at a time as a tree while every lane has
// that many, and then one by one. The lanes are then merged by halves. A block too short to fill
// the lanes is one lane.
#pragma once

#include "warpfold/device/reducer.cuh"

namespace warpfold::device {

/// A reducer whose `map` ignores the index may say `kUsesIndex = false`. Transposed and reversed
/// axes are then read as quickly as plain ones.
template <class Op>
constexpr bool uses_index() {
  return !requires { requires !Op::kUsesIndex; };
}

inline constexpr int kBlockPositions = 2048;

/// The most rows in one call of a loop.
inline constexpr int kTileRows = 256;

/// The same `count` positions of neighbouring rows. No address need be aligned.
struct HostBlock {
  const char* inputs[kMaxInputs];
  int rows;
  int count;

  /// For `fold_rows`, whose positions are contiguous: the bytes from one row to the next.
  int64 row_bytes[kMaxInputs];
  /// For `fold_columns`, whose rows are adjacent: the bytes to each position.
  const int64* offsets[kMaxInputs];

  /// The index of each position, or null if they run on from `first_index`.
  const int64* indices;
  int64 first_index;
};

/// `op` points to a reducer, and `states` to one state for each row.
struct HostLoops {
  void (*fold_rows)(const void* op, const HostBlock& block, void* states);
  void (*fold_columns)(const void* op, const HostBlock& block, void* states);
  /// `states[i] = merge(states[i], later[i])`.
  void (*merge)(const void* op, void* states, const void* later, int rows);
  /// Writes row i to element `offset + i * stride` of the outputs.
  void (*finish)(const void* op, const void* states, int rows, int64 count, char* const* outputs,
                 int64 offset, int64 stride);
};

template <Reducer Op>
class HostLoopsOf {
  using T = typename Op::Input;
  using State = typename Op::State;

  static constexpr int kLanes = 16;
  static constexpr int kLeaves = 8;
  static constexpr int kStep = kLanes * kLeaves;
  static constexpr int64 kBytes = sizeof(T);

  // Rows that `fold_columns` keeps all lanes of, within the first-level cache.
  static constexpr int kStrip = lesser<int>(kTileRows, 1024 / sizeof(State));

  static T load(const char* address) {
    T value;
    __builtin_memcpy(&value, address, sizeof(T));
    return value;
  }

  // As `map_element`, to which nvcc lets no host lambda be passed.
  template <class InputOf, class... Loaded>
  static State map(const Op& op, const InputOf& input, int64 index, Loaded... loaded) {
    if constexpr (sizeof...(Loaded) == input_count<Op>()) {
      return op.map(loaded..., index);
    } else {
      return map(op, input, index, loaded..., input(sizeof...(Loaded)));
    }
  }

  template <class Item>
  static State leaves(const Op& op, const Item& item) {
    const auto pair = [&](int i) { return op.merge(item(i), item(i + 1)); };
    return op.merge(op.merge(pair(0), pair(2)), op.merge(pair(4), pair(6)));
  }

  template <class Element>
  static State fold_row(const Op& op, int count, const Element& element) {
    if (count < kLanes) {
      State state = op.identity();
      for (int at = 0; at < count; ++at) state = op.merge(state, element(at));
      return state;
    }
    State lanes[kLanes];
    for (State& state : lanes) state = op.identity();
    int64 at = 0;
    for (; at + kStep <= count; at += kStep) {
      for (int j = 0; j < kLanes; ++j) {
        const State more = leaves(op, [&](int i) { return element(at + i * kLanes + j); });
        lanes[j] = op.merge(lanes[j], more);
      }
    }
    for (; at + kLanes <= count; at += kLanes) {
      for (int j = 0; j < kLanes; ++j) lanes[j] = op.merge(lanes[j], element(at + j));
    }
    for (int j = 0; at + j < count; ++j) lanes[j] = op.merge(lanes[j], element(at + j));
    return merge_halves<kLanes / 2>(op, lanes);
  }

  template <int kHalf>
  static State merge_halves(const Op& op, State* lanes) {
    for (int j = 0; j < kHalf; ++j) lanes[j] = op.merge(lanes[j], lanes[j + kHalf]);
    if constexpr (kHalf > 1) return merge_halves<kHalf / 2>(op, lanes);
    return lanes[0];
  }

  template <class IndexOf>
  static void fold_rows_by(const Op op, const HostBlock block, State* states, IndexOf index_of) {
    for (int row = 0; row < block.rows; ++row) {
      states[row] = fold_row(op, block.count, [&](int64 at) {
        const auto input = [&](int n) {
          return load(block.inputs[n] + row * block.row_bytes[n] + at * kBytes);
        };
        return map(op, input, index_of(at));
      });
    }
  }

  [[gnu::flatten]] static void fold_rows(const void* op, const HostBlock& block, void* states) {
    const auto fold = [&](auto index_of) {
      fold_rows_by(*static_cast<const Op*>(op), block, static_cast<State*>(states), index_of);
    };
    if constexpr (uses_index<Op>()) {
      if (block.indices != nullptr)
        return fold([all = block.indices](int64 at) { return all[at]; });
    }
    fold([first = block.first_index](int64 at) { return first + at; });
  }

  static void fold_strip(const Op op, const HostBlock block, int first, int rows, State* states) {
    const auto element = [&](int at, int64 row) {
      const auto input = [&](int n) {
        return load(block.inputs[n] + block.offsets[n][at] + (first + row) * kBytes);
      };
      return map(op, input, block.indices[at]);
    };
    const int used = block.count < kLanes ? 1 : kLanes;
    State lanes[kLanes][kStrip];
    for (int j = 0; j < used; ++j) {
      for (int row = 0; row < rows; ++row) lanes[j][row] = op.identity();
    }
    int at = 0;
    for (; at + kStep <= block.count; at += kStep) {
      for (int j = 0; j < kLanes; ++j) {
        for (int row = 0; row < rows; ++row) {
          const State more = leaves(op, [&](int i) { return element(at + i * kLanes + j, row); });
          lanes[j][row] = op.merge(lanes[j][row], more);
        }
      }
    }
    for (; at < block.count; ++at) {
      State* lane = lanes[at % used];
      for (int row = 0; row < rows; ++row) lane[row] = op.merge(lane[row], element(at, row));
    }
    for (int half = used / 2; half > 0; half /= 2) {
      for (int j = 0; j < half; ++j) merge(&op, lanes[j], lanes[j + half], rows);
    }
    for (int row = 0; row < rows; ++row) states[first + row] = lanes[0][row];
  }

  /// `block.indices` is never null here.
  [[gnu::flatten]] static void fold_columns(const void* op, const HostBlock& block, void* states) {
    for (int first = 0; first < block.rows; first += kStrip) {
      fold_strip(*static_cast<const Op*>(op), block, first, lesser(kStrip, block.rows - first),
                 static_cast<State*>(states));
    }
  }

  static void merge(const void* reducer, void* states, const void* later, int rows) {
    const Op op = *static_cast<const Op*>(reducer);
    auto* left = static_cast<State*>(states);
    const auto* right = static_cast<const State*>(later);
    for (int row = 0; row < rows; ++row) left[row] = op.merge(left[row], right[row]);
  }

  template <class Result>
  static void store(char* const* outputs, int64 offset, const Result& result) {
    __builtin_memcpy(outputs[0] + offset * int64{sizeof(Result)}, &result, sizeof(Result));
  }

  template <class... Types>
  static void store(char* const* outputs, int64 offset, const Results<Types...>& results) {
    store(outputs, offset, results.first);
    if constexpr (sizeof...(Types) > 1) store(outputs + 1, offset, results.rest);
  }

  static void finish(const void* reducer, const void* states, int rows, int64 count,
                     char* const* outputs, int64 offset, int64 stride) {
    const Op op = *static_cast<const Op*>(reducer);
    for (int row = 0; row < rows; ++row) {
      const State state = static_cast<const State*>(states)[row];
      store(outputs, offset + row * stride, op.finish(state, count));
    }
  }

 public:
  static constexpr HostLoops kLoops = {fold_rows, fold_columns, merge, finish};
};

}  // namespace warpfold::device
