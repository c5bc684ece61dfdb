// `explain` and `info`, whose results are the dataclasses of warpfold._reports.
#include "bindings.hpp"
#include "call_layout.hpp"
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

nb::object explain_call(const Arguments& arguments) {
  const CallLayout call = lay_out_call("explain", arguments);
  Explanation plan;
  without_gil(
      [&] { plan = explain(call.info.op, call.input, call.axes, call.outputs, call.options); });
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
