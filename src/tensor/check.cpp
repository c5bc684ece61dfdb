#include "tensor/check.hpp"

#include "base/text.hpp"
#include "tensor/overlap.hpp"
#include "tensor/parameters.hpp"
#include "warpfold/error.hpp"

namespace warpfold {
namespace {

template <class Void>
void check_strides(std::string_view operation, std::string_view role, const BasicView<Void>& view) {
  if (view.strides.size() != view.rank()) {
    throw ValueError(concat(operation, ": the ", role, " has shape ", to_string(view.shape),
                            " but strides ", to_string(view.strides), "; give one for each axis"));
  }
  if (element_count(view.shape) == 0) return;
  constexpr std::int64_t kFarthest = std::int64_t{1} << 53;
  for (int axis = 0; axis < view.rank(); ++axis) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(view.strides[axis], view.shape[axis] - 1, &reach) ||
        reach > kFarthest || reach < -kFarthest) {
      throw ValueError(concat(operation, ": the ", role, "'s strides ", to_string(view.strides),
                              " reach beyond any memory; strides count elements"));
    }
  }
}

void check_not_empty(const OpInfo& info, const Dims& shape, std::uint64_t mask) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && (mask >> axis & 1) != 0) {
      throw ValueError(concat(info.name, ": axis ", axis, " of shape ", to_string(shape),
                              " is empty, so there is no element to choose; reduce another axis"));
    }
  }
}

void check_result_type(const OpInfo& info, int number, DType input, DType result) {
  const OutputInfo& output = info.outputs[number];
  if (output.rule == ResultRule::kWidened) return;
  const DType usual = default_result_type(info.op, input, number);
  if (result == usual) return;
  if (output.rule == ResultRule::kFloating && is_floating(result)) return;
  throw TypeError(concat(info.name, ": the ", output.name, " of ", name_of(input),
                         " input cannot have type ", name_of(result), "; use ",
                         output.rule == ResultRule::kFloating ? "a floating type such as " : "",
                         name_of(usual)));
}

bool same_layout(const View& left, const View& right) {
  if (left.shape != right.shape) return false;
  if (element_count(left.shape) == 0) return true;
  for (int axis = 0; axis < left.rank(); ++axis) {
    if (left.shape[axis] > 1 && left.strides[axis] != right.strides[axis]) return false;
  }
  return true;
}

void check_address(std::string_view operation, std::string_view role, const ConstView& view) {
  if (element_count(view.shape) == 0) return;
  if (view.data == nullptr) {
    throw ValueError(concat(operation, ": the ", role, " has elements but a null data pointer"));
  }
  const auto address = reinterpret_cast<std::uintptr_t>(view.data);
  if (view.device.is_cuda() && (address & (size_of(view.dtype) - 1)) != 0) {
    throw ValueError(concat(operation, ": on a GPU the address of a ", name_of(view.dtype), " ",
                            role, " must be a multiple of ", size_of(view.dtype), "; copy it"));
  }
}

}  // namespace

std::uint64_t check_call(Op op, const ConstView& input, const Axes& axes,
                         std::span<const View> outputs, const Options& options) {
  return check_call(info_of(op), input, axes, outputs, options);
}

void check_layout(std::string_view operation, std::string_view role, const ConstView& view) {
  check_strides(operation, role, view);
}

std::uint64_t check_call(const OpInfo& info, const ConstView& input, const Axes& axes,
                         std::span<const View> outputs, const Options& options) {
  check_strides(info.name, "input", input);
  const std::uint64_t mask = axes.mask(info.name, input.shape);
  if (info.needs_elements) check_not_empty(info, input.shape, mask);
  check_parameters(info, input, mask, options);
  if (outputs.size() != info.outputs.size()) {
    throw ValueError(concat(info.name, ": ", outputs.size(), " outputs were given, but it has ",
                            info.outputs.size()));
  }

  for (int number = 0; number < std::ssize(outputs); ++number) {
    const View& output = outputs[number];
    check_strides(info.name, "output", output);
    check_result_type(info, number, input.dtype, output.dtype);
    if (output.device != input.device) {
      throw ValueError(concat(info.name, ": the input is on ", to_string(input.device),
                              " but the output is on ", to_string(output.device),
                              "; put them on one device"));
    }
    const Dims expected =
        result_shape(info.op, input.shape, axes, output.rank() == input.rank(), options.k);
    if (output.shape != expected) {
      throw ValueError(concat(info.name, ": the output has shape ", to_string(output.shape),
                              " but the result has shape ", to_string(expected)));
    }
    if (number > 0 && info.outputs[number].rule == ResultRule::kFloating &&
        output.dtype != outputs.front().dtype) {
      throw TypeError(concat(info.name, ": the outputs have types ", name_of(outputs.front().dtype),
                             " and ", name_of(output.dtype), "; give them one type"));
    }
    if (number > 0 && !same_layout(output, outputs.front())) {
      throw ValueError(concat(info.name, ": the outputs differ in shape or strides; lay them out ",
                              "alike, such as all contiguous"));
    }
  }
  return mask;
}

void check_memory(std::string_view operation, const ConstView& input, std::span<const View> outputs,
                  const Options& options) {
  check_address(operation, "input", input);
  if (options.tokens) check_address(operation, "tokens array", *options.tokens);
  if (options.lengths) {
    check_address(operation, "lengths array", *options.lengths);
    if (!input.device.is_cuda()) check_lengths(operation, *options.lengths, input.shape.back());
  }
  for (std::size_t number = 0; number < outputs.size(); ++number) {
    const ConstView output = outputs[number];
    check_address(operation, "output", output);
    std::string_view other;
    if (may_overlap_itself(output)) other = "itself";
    if (may_overlap(output, input)) other = "the input";
    if (options.lengths && may_overlap(output, *options.lengths)) other = "the lengths";
    if (options.tokens && may_overlap(output, *options.tokens)) other = "the tokens";
    for (const View& earlier : outputs.first(number)) {
      if (may_overlap(output, earlier)) other = "another output";
    }
    if (!other.empty()) {
      throw ValueError(concat(operation, ": the output overlaps ", other,
                              "; give every result memory of its own"));
    }
  }
}

}  // namespace warpfold
