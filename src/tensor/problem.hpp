// The canonical form of a call, which both back ends start from. No element is copied to make it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "warpfold/reduce.hpp"

namespace warpfold {

/// An axis that the outputs have too. Strides count elements.
struct KeptDim {
  std::int64_t extent;
  std::int64_t stride;         ///< In the input; never negative.
  std::int64_t output_stride;  ///< In every output; either sign.
  std::int64_t row_stride;     ///< In the lengths and the tokens; zero without them.
};

struct ReducedDim {
  std::int64_t extent;
  /// In the input. Negative only where the one reduced axis must keep its direction: in a sort, and
  /// with lengths or tokens.
  std::int64_t stride;
  /// What a step adds to an element's index; either sign. Where the outputs have this axis too (the
  /// softmax and sort families), it is their stride instead.
  std::int64_t index_stride;
};

/// An int32 or an int64 for each output of a reduction, or none.
struct RowNumbers {
  const std::byte* data;
  bool is_64_bit;

  explicit operator bool() const { return data != nullptr; }

  /// On the CPU only. `row` is a sum of multiples of `row_stride`.
  std::int64_t operator[](std::int64_t row) const;
};

struct Problem;

/// What a user's reduction adds to a problem.
struct UserReduction {
  std::string_view name;
  int state_bytes;
  std::span<const char> members;  ///< The bytes of the reducer.

  /// The problem as each input sees it. They differ only in `input` and the input's strides, which
  /// may have either sign.
  std::span<const Problem> inputs;
};

/// Axes of extent one are dropped, reversed ones are turned round, and each list is sorted with the
/// smallest stride last (broadcast axes first) and merged where it can be. Neither list is empty:
/// an axis of extent one stands in, with strides of one if it is reduced and zero if it is kept.
///
/// An element's *position* counts through `reduced` in row-major order. The order of arithmetic
/// in an invariant call is a function of positions alone.
struct Problem {
  Op op;
  DType input_type;
  DType result_type;  ///< The type of the first output.
  Device device;

  const std::byte* input;                       ///< The element whose coordinates are all zero.
  std::array<std::byte*, kMaxOutputs> outputs;  ///< The results that belong to that element.

  RankVector<KeptDim> kept;
  RankVector<ReducedDim> reduced;
  std::int64_t output_count;  ///< The number of rows: the product of the kept extents.
  std::int64_t reduced_count;

  /// The index of the element at position zero. Operations that return no index have zero here,
  /// and index strides that count positions.
  std::int64_t index_origin;

  // As in Options. `descending` is topk's `largest` too.
  double correction;
  double order;
  std::int64_t k;  ///< The extent of a sort's outputs: all of the axis, except for topk.
  bool descending;
  bool safe;
  RowNumbers lengths;
  RowNumbers tokens;

  /// Set for a user's reduction, for which `op` is kSum.
  const UserReduction* user = nullptr;

  std::string_view name() const { return user != nullptr ? user->name : info_of(op).name; }
  std::span<const Problem> inputs() const {
    return user != nullptr ? user->inputs : std::span(this, 1);
  }

  /// Whether each row's result is applied to all of its elements.
  bool broadcasts() const { return info_of(op).family == Family::kSoftmax; }

  /// Whether there is nothing to write.
  bool has_no_results() const;

  /// Whether every element's index equals its position, so that the first tie met is the winner.
  bool index_is_position() const;

  /// The input's element at the lowest address.
  const std::byte* input_begin() const;

  /// The bytes from `input_begin()` to the end of the element at the highest address.
  std::int64_t input_span_bytes() const;
};

/// The arguments must have passed `check_call`.
Problem make_problem(Op op, const ConstView& input, std::uint64_t reduced_mask,
                     std::span<const View> outputs, const Options& options = {});

/// Such as "4 outputs (4:102400) of 102400 bfloat16 elements each (102400:1)", as extent:stride.
std::string to_string(const Problem& problem);

}  // namespace warpfold
