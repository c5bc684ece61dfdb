#include "call_layout.hpp"

#include <charconv>

#include "base/text.hpp"
#include "bindings.hpp"
#include "inputs.hpp"
#include "warpfold/warpfold.hpp"

namespace warpfold::python {
namespace {

Device parse_device(std::string_view verb, const std::string& name) {
  constexpr std::string_view kNumbered = "cuda:";
  Device device = Device::cuda();
  if (name == "cuda") return device;
  if (name == "cpu") return Device::cpu();
  if (name == "auto") {
    without_gil([&] { device = best_device(); });
    return device;
  }
  if (name.starts_with(kNumbered)) {
    const char* end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + kNumbered.size(), end, device.index);
    if (error == std::errc() && stop == end && device.index >= 0) return device;
  }
  throw ValueError(concat(verb, ": unknown device '", name, "'; use cpu, cuda, cuda:N or auto"));
}

View dense_input(std::string_view verb, const Arguments& arguments) {
  using enum Parameter;
  const Dims shape = parse_dims(verb, "shape", arguments[kShape]);
  element_count(shape);  // Refuses a negative or overflowing shape.
  const DType dtype = arguments[kDType] ? parse_dtype(arguments[kDType]) : DType::kFloat32;
  return {nullptr, dtype, shape, contiguous_strides(shape), Device::cuda()};
}

void check_keywords(std::string_view verb, const OpInfo& info, const Arguments& arguments) {
  using enum Parameter;
  const auto refuse = [&](Parameter parameter) {
    if (!arguments[parameter]) return;
    throw TypeError(
        concat(verb, ": ", info.name, " takes no ", name_of(parameter), "=; leave it out"));
  };
  const std::vector<Parameter> own = own_parameters(info);
  for (const Parameter parameter : special_parameters()) {
    if (std::ranges::count(own, parameter) == 0) refuse(parameter);
  }
  if (arguments[kX] && std::ranges::none_of(info.outputs, takes_dtype)) refuse(kDType);
  if (info.family != Family::kReduction) {
    refuse(kKeepdims);
    refuse(kKeepdim);
  }
  if (info.takes(warpfold::Parameter::kK) && !arguments[kK]) {
    throw TypeError(concat(verb, ": ", info.name, " needs k="));
  }
}

// The lengths or tokens as a call would pass them on, without memory. True, or no array at all,
// stands for one int64 in each row.
ConstView row_numbers(const Call& call, Parameter parameter, nb::handle array, const View& input,
                      const Axes& axes) {
  View given(nullptr, DType::kInt64, result_shape(Op::kSum, input.shape, axes), {});
  if (array && array.ptr() != Py_True) open_row_numbers(call, parameter, array, given);
  return {nullptr, given.dtype == DType::kInt32 ? DType::kInt32 : DType::kInt64, given.shape,
          contiguous_strides(given.shape), input.device};
}

}  // namespace

std::vector<Parameter> special_parameters() {
  std::vector<Parameter> parameters;
  for (const OpInfo& info : all_ops()) {
    for (const Parameter parameter : own_parameters(info)) {
      if (std::ranges::count(parameters, parameter) == 0) parameters.push_back(parameter);
    }
  }
  return parameters;
}

CallLayout lay_out_call(std::string_view verb, const Arguments& arguments) {
  using enum Parameter;
  const OpInfo& info = info_of(parse_op(text_of(arguments[kOperation])));
  const Call call{info, arguments[kX], parse_stream(info.name, arguments)};
  if (call.input.is_valid() == arguments[kShape].is_valid()) {
    throw TypeError(concat(verb, ": give either an array or shape="));
  }
  if (!call.input && arguments[kOut])
    throw TypeError(concat(verb, ": out= needs an array, not shape="));
  check_keywords(verb, info, arguments);
  View input;
  nb::object input_owner;
  if (call.input) {
    input_owner = library_of(call.input).open(call, call.input, Access::kRead, input);
  } else {
    input = dense_input(verb, arguments);
  }
  if (arguments[kDevice]) input.device = parse_device(verb, text_of(arguments[kDevice]));
  if (flattens(info, arguments) && !flatten(input)) {
    input.strides = contiguous_strides(input.shape);  // A call would sort a dense copy.
    flatten(input);
  }

  Options options = parse_options(info.name, arguments);
  options.stream = call.stream.value_or(nullptr);
  const Axes axes = parse_axes(info, arguments, input.rank());
  const Dims shape =
      result_shape(info.op, input.shape, axes, parse_keepdims(info.name, arguments), options.k);
  if (arguments[kLengths]) {
    options.lengths = row_numbers(call, kLengths, arguments[kLengths], input, axes);
  }
  if (info.takes(warpfold::Parameter::kTokens)) {
    options.tokens = row_numbers(call, kTokens, arguments[kTokens], input, axes);
  }
  std::vector<View> outputs;
  for (int number = 0; number < std::ssize(info.outputs); ++number) {
    const DType dtype = call.input ? parse_result_type(info, arguments, input.dtype, number)
                                   : default_result_type(info.op, input.dtype, number);
    outputs.emplace_back(nullptr, dtype, shape, contiguous_strides(shape), input.device);
  }
  std::vector<nb::object> opened(outputs.size());
  if (arguments[kOut]) open_outputs(call, library_of(call.input), arguments, outputs, opened);
  opened.push_back(std::move(input_owner));
  return {info, input, axes, std::move(outputs), options, std::move(opened)};
}

}  // namespace warpfold::python
