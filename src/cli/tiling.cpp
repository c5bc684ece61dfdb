#include "cli/tiling.hpp"

#include <algorithm>
#include <functional>

#include "base/math.hpp"

namespace warpfold::cli {
namespace {

// Each piece costs a state for every row, so rows are cut shorter than this only as a last resort.
constexpr std::int64_t kShortestRow = 1024;

bool has(std::uint64_t mask, std::int64_t axis) { return (mask >> axis & 1) != 0; }

Dims outermost_first(const ConstView& view) {
  Dims axes;
  for (int axis = 0; axis < view.rank(); ++axis) axes.push_back(axis);
  std::ranges::stable_sort(axes, std::greater(),
                           [&](std::int64_t axis) { return view.strides[static_cast<int>(axis)]; });
  return axes;
}

std::int64_t row_length(const Dims& shape, std::uint64_t mask) {
  std::int64_t length = 1;
  for (int axis = 0; axis < shape.size(); ++axis) length *= has(mask, axis) ? shape[axis] : 1;
  return length;
}

}  // namespace

Dims piece_shape(const ConstView& input, std::uint64_t mask, std::int64_t elements, RowRule rule) {
  Dims order = outermost_first(input);
  if (rule == RowRule::kConsecutive) {
    std::uint64_t left = mask;
    for (std::int64_t& axis : order) {
      if (!has(mask, axis)) continue;
      axis = std::countr_zero(left);
      left &= left - 1;
    }
  }

  Dims shape = input.shape;
  for (const std::int64_t shortest : {kShortestRow, std::int64_t{1}}) {
    // Only once a reduced axis is down to one element may the next be cut.
    bool may_cut_rows = rule != RowRule::kWhole;
    for (const std::int64_t axis : order) {
      std::int64_t& extent = shape[static_cast<int>(axis)];
      const std::int64_t fitting =
          std::max<std::int64_t>(elements / (element_count(shape) / extent), 1);
      if (!has(mask, axis)) {
        extent = std::min(extent, fitting);
      } else if (may_cut_rows) {
        const std::int64_t least = ceil_div(shortest, row_length(shape, mask) / extent);
        extent = std::min(extent, std::max(fitting, least));
        may_cut_rows = extent == 1;
      }
    }
  }
  return shape;
}

void for_each_box(const Box& whole, const Dims& shape, std::uint64_t mask,
                  const std::function<void(const Box&)>& visit) {
  if (mask == 0) return visit(whole);
  const int axis = std::countr_zero(mask);
  if (axis >= shape.size()) return visit(whole);
  Box part = whole;
  for (std::int64_t done = 0; done < whole.shape[axis]; done += shape[axis]) {
    part.start[axis] = whole.start[axis] + done;
    part.shape[axis] = std::min(shape[axis], whole.shape[axis] - done);
    for_each_box(part, shape, mask & (mask - 1), visit);
  }
}

Dims dense_strides_like(const ConstView& view) {
  Dims strides = view.strides;
  std::int64_t stride = element_count(view.shape);
  for (const std::int64_t axis : outermost_first(view)) {
    stride /= view.shape[static_cast<int>(axis)];
    strides[static_cast<int>(axis)] = stride;
  }
  return strides;
}

}  // namespace warpfold::cli
