#include "tensor/overlap.hpp"

#include <algorithm>
#include <cstdlib>

namespace warpfold {
namespace {

struct Range {
  std::int64_t begin;
  std::int64_t bytes;
};

// The bytes that `view` covers, leaving out axes whose strides are multiples of `period` bytes.
Range covered(const ConstView& view, std::int64_t period = 0) {
  Range range{reinterpret_cast<std::intptr_t>(view.data), size_of(view.dtype)};
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] == 1) continue;
    const std::int64_t step = view.strides[axis] * size_of(view.dtype);
    if (period != 0 && step % period == 0) continue;
    const std::int64_t reach = step * (view.shape[axis] - 1);
    range.begin += std::min<std::int64_t>(reach, 0);
    range.bytes += std::abs(reach);
  }
  return range;
}

bool apart_modulo_a_stride(const ConstView& left, const ConstView& right) {
  for (int axis = 0; axis < left.rank(); ++axis) {
    if (left.shape[axis] == 1 || left.strides[axis] == 0) continue;
    const std::int64_t period = std::abs(left.strides[axis]) * size_of(left.dtype);
    const Range first = covered(left, period);
    const Range second = covered(right, period);
    const std::int64_t gap = ((second.begin - first.begin) % period + period) % period;
    if (gap >= first.bytes && gap + second.bytes <= period) return true;
  }
  return false;
}

}  // namespace

bool may_overlap_itself(const ConstView& view) {
  if (element_count(view.shape) == 0) return false;
  struct Step {
    std::int64_t stride;
    std::int64_t extent;
  };
  RankVector<Step> steps;
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] > 1) steps.push_back({std::abs(view.strides[axis]), view.shape[axis]});
  }
  std::ranges::sort(steps, {}, &Step::stride);
  std::int64_t reach = 0;
  for (const Step& step : steps) {
    if (step.stride <= reach) return true;
    reach += step.stride * (step.extent - 1);
  }
  return false;
}

bool may_overlap(const ConstView& left, const ConstView& right) {
  if (element_count(left.shape) == 0 || element_count(right.shape) == 0) return false;
  const Range first = covered(left);
  const Range second = covered(right);
  if (first.begin + first.bytes <= second.begin || second.begin + second.bytes <= first.begin) {
    return false;
  }
  return !apart_modulo_a_stride(left, right) && !apart_modulo_a_stride(right, left);
}

}  // namespace warpfold
