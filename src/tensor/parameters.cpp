#include "tensor/parameters.hpp"

#include <bit>
#include <cmath>

#include "base/text.hpp"
#include "tensor/problem.hpp"
#include "warpfold/error.hpp"

namespace warpfold {
namespace {

bool is_dense(const ConstView& view) {
  if (view.strides.size() != view.rank()) return false;
  if (element_count(view.shape) == 0) return true;
  const Dims dense = contiguous_strides(view.shape);
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != dense[axis]) return false;
  }
  return true;
}

void check_row_numbers(std::string_view operation, std::string_view role, const ConstView& numbers,
                       const ConstView& input, int axis) {
  if (numbers.dtype != DType::kInt32 && numbers.dtype != DType::kInt64) {
    throw TypeError(concat(operation, ": the ", role, " have type ", name_of(numbers.dtype),
                           "; use int32 or int64"));
  }
  if (numbers.device != input.device) {
    throw ValueError(concat(operation, ": the input is on ", to_string(input.device), " but the ",
                            role, " are on ", to_string(numbers.device),
                            "; put them on one device"));
  }
  const Dims expected = result_shape(Op::kSum, input.shape, axis);
  if (numbers.shape != expected) {
    throw ValueError(concat(operation, ": the ", role, " have shape ", to_string(numbers.shape),
                            "; give one for each row of the input, in shape ",
                            to_string(expected)));
  }
  if (!is_dense(numbers)) {
    throw ValueError(concat(operation, ": the ", role, " have strides ", to_string(numbers.strides),
                            "; make them contiguous"));
  }
}

}  // namespace

void check_parameters(const OpInfo& info, const ConstView& input, std::uint64_t mask,
                      const Options& options) {
  const auto only_if_taken = [&](Parameter parameter, bool given) {
    if (!given || info.takes(parameter)) return;
    throw ValueError(
        concat(info.name, ": this operation takes no '", name_of(parameter), "'; leave it out"));
  };
  only_if_taken(Parameter::kCorrection, options.correction != 0);
  only_if_taken(Parameter::kOrder, options.order != 2);
  only_if_taken(Parameter::kK, options.k != 0);
  only_if_taken(Parameter::kLargest, !options.largest);
  only_if_taken(Parameter::kDescending, options.descending);
  only_if_taken(Parameter::kSafe, options.safe);
  only_if_taken(Parameter::kLengths, options.lengths.has_value());
  only_if_taken(Parameter::kTokens, options.tokens.has_value());

  if (!std::isfinite(options.correction)) {
    throw ValueError(concat(info.name, ": the correction is ", options.correction,
                            "; use a finite number, such as 0 or 1"));
  }
  if (std::isnan(options.order)) {
    throw ValueError(concat(info.name, ": the order is NaN; use a number or an infinity"));
  }
  if (options.lengths) {
    if (input.rank() == 0 || mask != std::uint64_t{1} << (input.rank() - 1)) {
      throw AxisError(concat(info.name, ": lengths belong to the last axis; choose axis -1 alone"));
    }
    check_row_numbers(info.name, "lengths", *options.lengths, input, input.rank() - 1);
  }
  if (info.takes(Parameter::kTokens)) {
    if (!options.tokens) throw ValueError(concat(info.name, ": give a token for each row"));
    if (!std::has_single_bit(mask)) {
      throw AxisError(concat(info.name, ": a token counts along one axis; choose exactly one"));
    }
    check_row_numbers(info.name, "tokens", *options.tokens, input, std::countr_zero(mask));
  }
}

void check_lengths(std::string_view operation, const ConstView& lengths, std::int64_t extent) {
  const RowNumbers numbers{static_cast<const std::byte*>(lengths.data),
                           lengths.dtype == DType::kInt64};
  const std::int64_t rows = element_count(lengths.shape);
  for (std::int64_t row = 0; row < rows; ++row) {
    if (numbers[row] < 0 || numbers[row] > extent) {
      throw ValueError(concat(operation, ": the length of row ", row, " is ", numbers[row],
                              ", but the axis has ", extent, " elements; use 0 to ", extent));
    }
  }
}

}  // namespace warpfold
