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
};

struct ReducedDim {
  std::int64_t extent;
  std::int64_t stride;        ///< In the input; never negative.
  std::int64_t index_stride;  ///< What a step adds to an element's index; either sign.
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

  const std::byte* input;                       ///< The element at the lowest address.
  std::array<std::byte*, kMaxOutputs> outputs;  ///< The results that belong to that element.

  RankVector<KeptDim> kept;
  RankVector<ReducedDim> reduced;
  std::int64_t output_count;
  std::int64_t reduced_count;

  /// The index of the element at position zero. Operations that return no index have zero here,
  /// and index strides that count positions.
  std::int64_t index_origin;

  /// Whether every element's index equals its position, so that the first tie met is the winner.
  bool index_is_position() const;

  /// The bytes from `input` to the end of the element at the highest address.
  std::int64_t input_span_bytes() const;
};

/// The arguments must have passed `check_call`.
Problem make_problem(Op op, const ConstView& input, std::uint64_t reduced_mask,
                     std::span<const View> outputs);

/// Such as "4 outputs (4:102400) of 102400 bfloat16 elements each (102400:1)", as extent:stride.
std::string to_string(const Problem& problem);

}  // namespace warpfold
