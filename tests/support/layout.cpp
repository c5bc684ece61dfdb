#include "support/layout.hpp"

#include "base/text.hpp"

namespace warpfold::test {

Layout Layout::permuted(const Dims& order) const {
  Layout layout = *this;
  for (int axis = 0; axis < order.size(); ++axis) {
    layout.shape[axis] = shape[static_cast<int>(order[axis])];
    layout.strides[axis] = strides[static_cast<int>(order[axis])];
  }
  return layout;
}

Layout Layout::reversed(int axis) const {
  Layout layout = *this;
  layout.strides[axis] = -strides[axis];
  return layout;
}

Layout Layout::stepped(int axis, std::int64_t step) const {
  Layout layout = narrowed(axis, (shape[axis] + step - 1) / step);
  layout.strides[axis] *= step;
  return layout;
}

Layout Layout::narrowed(int axis, std::int64_t extent) const {
  Layout layout = *this;
  layout.shape[axis] = extent;
  return layout;
}

Layout Layout::broadcast(int axis, std::int64_t extent) const {
  Layout layout = narrowed(axis, extent);
  layout.strides[axis] = 0;
  return layout;
}

Layout Layout::shifted(int elements, int bytes) const { return {shape, strides, elements, bytes}; }

Layout Layout::selected(std::uint64_t mask) const {
  Layout layout;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if ((mask >> axis & 1) == 0) continue;
    layout.shape.push_back(shape[axis]);
    layout.strides.push_back(strides[axis]);
  }
  return layout;
}

std::vector<std::int64_t> Layout::offsets() const {
  std::vector<std::int64_t> offsets = {0};
  for (int axis = 0; axis < shape.size(); ++axis) {
    std::vector<std::int64_t> longer;
    longer.reserve(offsets.size() * shape[axis]);
    for (const std::int64_t outer : offsets) {
      for (std::int64_t i = 0; i < shape[axis]; ++i) longer.push_back(outer + i * strides[axis]);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

Layout dense(const Dims& shape) { return {shape, contiguous_strides(shape)}; }

std::string to_string(const Layout& layout) {
  return concat("shape ", to_string(layout.shape), ", strides ", to_string(layout.strides),
                ", shifted by ", layout.shift_elements, " elements and ", layout.shift_bytes,
                " bytes");
}

Dims axes_of(std::uint64_t mask) {
  Dims axes;
  for (int axis = 0; axis < kMaxRank; ++axis) {
    if ((mask >> axis & 1) != 0) axes.push_back(axis);
  }
  return axes;
}

}  // namespace warpfold::test
