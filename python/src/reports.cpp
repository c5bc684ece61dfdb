// `explain` and `info`, whose results are the dataclasses of warpfold._reports.
#include <charconv>

#include "base/text.hpp"
#include "bindings.hpp"
#include "inputs.hpp"
#include "warpfold/warpfold.hpp"

namespace warpfold::python {
namespace {

using namespace nb::literals;

nb::object record(const char* name) { return import_from("warpfold._reports", name); }

nb::object report(const std::string& text) { return to_python(text); }

nb::object report(const KernelResources& resources) {
  return record("KernelResources")(
      "registers"_a = resources.registers, "local_bytes"_a = resources.local_bytes,
      "blocks_per_multiprocessor"_a = resources.blocks_per_multiprocessor,
      "occupancy"_a = resources.occupancy);
}

nb::object report(const LaunchSummary& launch) {
  return record("LaunchSummary")(
      "kernel"_a = report(launch.kernel), "source"_a = report(launch.source),
      "blocks"_a = launch.blocks, "block_threads"_a = launch.block_threads,
      "cluster_blocks"_a = launch.cluster_blocks, "shared_bytes"_a = launch.shared_bytes,
      "resources"_a = launch.resources ? report(*launch.resources) : nb::object(nb::none()));
}

nb::object report(const Tuning& tuning) {
  return record("Tuning")("strategy"_a = to_python(name_of(tuning.strategy)),
                          "block_threads"_a = tuning.block_threads, "lanes"_a = tuning.lanes,
                          "unroll"_a = tuning.unroll, "split"_a = tuning.split);
}

nb::object report(const GpuInfo& gpu) {
  return record("GpuInfo")("name"_a = report(gpu.name), "architecture"_a = gpu.architecture,
                           "multiprocessors"_a = gpu.multiprocessors,
                           "memory_bytes"_a = gpu.memory_bytes, "l2_bytes"_a = gpu.l2_bytes);
}

template <class T>
nb::object report(const std::vector<T>& items) {
  nb::list list;
  for (const T& item : items) list.append(report(item));
  return nb::tuple(list);
}

nb::object report(const Explanation& plan) {
  return record("Explanation")(
      "device"_a = report(plan.device), "problem"_a = report(plan.problem),
      "method"_a = report(plan.method), "reason"_a = report(plan.reason),
      "tuning"_a = report(plan.tuning), "tuned"_a = plan.tuned,
      "launches"_a = report(plan.launches), "read_bytes"_a = plan.read_bytes,
      "written_bytes"_a = plan.written_bytes, "partial_bytes"_a = plan.partial_bytes,
      "scratch_bytes"_a = plan.scratch_bytes, "text"_a = report(to_string(plan)));
}

nb::object info() {
  SystemInfo found;
  without_gil([&] { found = system_info(); });
  return record("SystemInfo")(
      "simd_target"_a = report(found.simd_target), "simd_targets"_a = report(found.simd_targets),
      "cpu_threads"_a = found.cpu_threads, "gpus"_a = report(found.gpus),
      "driver_version"_a = report(found.driver_version),
      "nvrtc_version"_a = report(found.nvrtc_version), "gpu_problem"_a = report(found.gpu_problem),
      "cache_directory"_a = report(found.cache_directory), "cache_entries"_a = found.cache_entries,
      "cache_bytes"_a = found.cache_bytes);
}

Device parse_device(const std::string& name) {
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
  throw ValueError(concat("explain: unknown device '", name, "'; use cpu, cuda, cuda:N or auto"));
}

View dense_input(const Arguments& arguments) {
  using enum Parameter;
  const Dims shape = parse_dims("explain", "shape", arguments[kShape]);
  element_count(shape);  // Refuses a negative or overflowing shape.
  const DType dtype = arguments[kDType] ? parse_dtype(arguments[kDType]) : DType::kFloat32;
  return {nullptr, dtype, shape, contiguous_strides(shape), Device::cuda()};
}

// Every parameter that only some operations have.
std::vector<Parameter> special_parameters() {
  std::vector<Parameter> parameters;
  for (const OpInfo& info : all_ops()) {
    for (const Parameter parameter : own_parameters(info)) {
      if (std::ranges::count(parameters, parameter) == 0) parameters.push_back(parameter);
    }
  }
  return parameters;
}

void check_keywords(const OpInfo& info, const Arguments& arguments) {
  using enum Parameter;
  const auto refuse = [&](Parameter parameter) {
    if (!arguments[parameter]) return;
    throw TypeError(
        concat("explain: ", info.name, " takes no ", name_of(parameter), "=; leave it out"));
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
    throw TypeError(concat("explain: ", info.name, " needs k="));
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

nb::object explain_call(const Arguments& arguments) {
  using enum Parameter;
  const OpInfo& info = info_of(parse_op(text_of(arguments[kOperation])));
  const Call call{info, arguments[kX], parse_stream(info.name, arguments)};
  if (call.input.is_valid() == arguments[kShape].is_valid()) {
    throw TypeError("explain: give either an array or shape=");
  }
  if (!call.input && arguments[kOut]) throw TypeError("explain: out= needs an array, not shape=");
  check_keywords(info, arguments);
  View input;
  nb::object input_owner;
  if (call.input) {
    input_owner = library_of(call.input).open(call, call.input, Access::kRead, input);
  } else {
    input = dense_input(arguments);
  }
  if (arguments[kDevice]) input.device = parse_device(text_of(arguments[kDevice]));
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

  Explanation plan;
  without_gil([&] { plan = explain(info.op, input, axes, outputs, options); });
  return report(plan);
}

const Signature& explain_signature() {
  static const Signature& signature = *[] {
    using enum Parameter;
    std::vector<Parameter> parameters = {kOperation, kX, kAxis, kShape, kDType, kDevice};
    for (const Parameter parameter : special_parameters()) parameters.push_back(parameter);
    for (const Parameter parameter : common_parameters()) parameters.push_back(parameter);
    return new Signature("explain", std::move(parameters), 3, 1);
  }();
  return signature;
}

PyObject* enter_explain(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count,
                        PyObject* names) {
  return guarded([&] { return explain_call(explain_signature().bind(values, count, names)); });
}

PyObject* enter_info(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count,
                     PyObject* names) {
  return guarded([&] {
    Signature("info", {}, 0, 0).bind(values, count, names);
    return info();
  });
}

}  // namespace

void bind_reports(nb::module_& module) {
  add_function(module, "explain", explain_signature().text(),
               "What a call would do, and why, without doing it.\n\n"
               "With shape= in place of x, dtype is the type of the input (float32 by default).\n"
               "Without axis the operation's own default holds. tokens may be left out, and\n"
               "lengths may be True. A plan for a GPU that is not there is made for an H100.\n\n" +
                   explain_signature().documentation(),
               enter_explain);
  add_function(module, "info", "()",
               "The CPU, the GPUs and the kernel cache, and why no GPU is usable if none is.",
               enter_info);
}

}  // namespace warpfold::python
