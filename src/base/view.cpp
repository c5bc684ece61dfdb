#include "warpfold/view.hpp"

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold {

void detail::throw_rank_too_large() {
  throw ValueError(concat("a tensor may have at most ", kMaxRank, " axes; reshape it to fewer"));
}

std::string to_string(const Dims& dims) {
  std::string text = "(";
  for (int i = 0; i < dims.size(); ++i) text += (i == 0 ? "" : ", ") + std::to_string(dims[i]);
  return text + (dims.size() == 1 ? ",)" : ")");
}

std::string to_string(Device device) {
  return device.is_cuda() ? concat("cuda:", device.index) : "cpu";
}

std::int64_t element_count(const Dims& shape) {
  // Empty axes are left out of the check, so that the product of any subset of the axes is safe,
  // and so is its size in bytes.
  constexpr std::int64_t kMostElements = std::int64_t{1} << 59;
  std::int64_t count = 1;
  bool empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) throw ValueError(concat("shape ", to_string(shape), " has a negative extent"));
    if (extent == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(count, extent, &count) || count > kMostElements) {
      throw ValueError(concat("shape ", to_string(shape), " is beyond the limit of 2^59 elements"));
    }
  }
  return empty ? 0 : count;
}

Dims contiguous_strides(const Dims& shape) {
  element_count(shape);
  Dims strides = shape;
  std::int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

}  // namespace warpfold
