// Cutting a tensor into boxes of a limited size.
#pragma once

#include <cstdint>
#include <functional>

#include "warpfold/view.hpp"

namespace warpfold::cli {

struct Box {
  Dims start;
  Dims shape;
};

/// What the reduced axes of a piece must keep together.
enum class RowRule : std::uint8_t {
  kAnyPart,
  kConsecutive,  ///< The pieces of a row follow one another in row-major order, as indices count.
  kWhole,
};

/// The shape of the pieces of `input`, which has elements; `mask` has the reduced axes. It is cut
/// from the outside of memory inwards, and exceeds `elements` only for the sake of a whole row.
Dims piece_shape(const ConstView& input, std::uint64_t mask, std::int64_t elements, RowRule rule);

/// Cuts `whole` along the axes in `mask` to at most `shape`, and visits the parts in row-major
/// order.
void for_each_box(const Box& whole, const Dims& shape, std::uint64_t mask,
                  const std::function<void(const Box&)>& visit);

/// The strides of a dense tensor of `view`'s shape whose axes lie in memory in the same order.
Dims dense_strides_like(const ConstView& view);

}  // namespace warpfold::cli
