// Where the elements of a test tensor lie.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "warpfold/view.hpp"

namespace warpfold::test {

struct Layout {
  Dims shape;
  Dims strides;
  int shift_elements = 0;  ///< From a 64-byte boundary to the element at the lowest address.
  int shift_bytes = 0;     ///< Added to that; only the CPU takes any.

  /// Axis i of the result is axis `order[i]` of this one.
  Layout permuted(const Dims& order) const;
  Layout reversed(int axis) const;
  /// Every `step`-th element of the axis.
  Layout stepped(int axis, std::int64_t step) const;
  /// The first `extent` elements of the axis.
  Layout narrowed(int axis, std::int64_t extent) const;
  /// The axis's first element, `extent` times.
  Layout broadcast(int axis, std::int64_t extent) const;
  Layout shifted(int elements, int bytes = 0) const;
  /// Only the axes whose bits are set.
  Layout selected(std::uint64_t mask) const;

  /// Each element's offset from element (0, ..., 0), in row-major order.
  std::vector<std::int64_t> offsets() const;
};

Layout dense(const Dims& shape);

std::string to_string(const Layout& layout);

/// The axes whose bits are set.
Dims axes_of(std::uint64_t mask);

}  // namespace warpfold::test
