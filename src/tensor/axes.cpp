#include <bit>

#include "base/text.hpp"
#include "warpfold/error.hpp"
#include "warpfold/reduce.hpp"

namespace warpfold {
namespace {

Dims sorted_shape(const OpInfo& info, Dims shape, std::uint64_t mask, std::int64_t k) {
  if (!std::has_single_bit(mask)) {
    throw AxisError(concat(info.name, ": ", std::popcount(mask), " axes of shape ",
                           to_string(shape), " were chosen; choose exactly one"));
  }
  if (!info.takes(Parameter::kK)) return shape;
  const int axis = std::countr_zero(mask);
  if (k < 0 || k > shape[axis]) {
    throw ValueError(concat(info.name, ": k is ", k, ", but axis ", axis, " of shape ",
                            to_string(shape), " has ", shape[axis], " elements; use 0 to ",
                            shape[axis]));
  }
  shape[axis] = k;
  return shape;
}

}  // namespace

std::uint64_t Axes::mask(std::string_view operation, const Dims& shape) const {
  const int rank = shape.size();
  if (all_) return rank == 0 ? 0 : ~std::uint64_t{0} >> (64 - rank);

  std::uint64_t mask = 0;
  for (const std::int64_t axis : list_) {
    if (axis < -rank || axis >= rank) {
      const std::string remedy = rank == 0 ? "it has no axes, so choose none or reshape it to (1,)"
                                           : concat("use ", -rank, " to ", rank - 1);
      throw AxisError(concat(operation, ": axis ", axis, " is out of range for shape ",
                             to_string(shape), "; ", remedy));
    }
    const std::int64_t wrapped = axis < 0 ? axis + rank : axis;
    if ((mask >> wrapped & 1) != 0) {
      throw AxisError(concat(operation, ": axes ", to_string(list_), " name axis ", wrapped,
                             " twice; name each axis once"));
    }
    mask |= std::uint64_t{1} << wrapped;
  }
  return mask;
}

Dims result_shape(Op op, const Dims& shape, const Axes& axes, bool keepdims, std::int64_t k) {
  const OpInfo& info = info_of(op);
  const std::uint64_t mask = axes.mask(info.name, shape);
  if (info.family == Family::kSoftmax) return shape;
  if (info.family == Family::kSort) return sorted_shape(info, shape, mask, k);
  Dims result;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if ((mask >> axis & 1) == 0) {
      result.push_back(shape[axis]);
    } else if (keepdims) {
      result.push_back(1);
    }
  }
  return result;
}

}  // namespace warpfold
