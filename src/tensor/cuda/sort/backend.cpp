#include "tensor/cuda/sort/backend.hpp"

#include "base/text.hpp"
#include "gpu/scratch.hpp"
#include "tensor/cuda/arguments.hpp"
#include "tensor/cuda/plan.hpp"
#include "tensor/cuda/sort/kernels.hpp"

namespace warpfold::cuda::sort {
namespace {

using Arguments = device::SortArguments<kMaxRank + 1>;

gpu::LaunchShape shape_of(const Plan& plan, Stage stage) {
  gpu::LaunchShape shape = plan.shape;
  if (stage == Stage::kCount) shape.shared_bytes = device::kRadixDigits * sizeof(std::uint32_t);
  return shape;
}

void fill_sort_arguments(const Problem& problem, const Plan& plan, Arguments& arguments) {
  static_cast<device::SortCall&>(arguments) = {};
  fill_arguments(problem, arguments.call);
  arguments.k = problem.k;
  const bool has_values = problem.op != Op::kArgsort;
  if (has_values) arguments.values = reinterpret_cast<char*>(problem.outputs[0]);
  arguments.indices = reinterpret_cast<device::int64*>(problem.outputs.at(has_values ? 1 : 0));
  arguments.call.parts = plan.tuning.split;
  arguments.call.steps = plan.steps;
  arguments.call.leaves_room = plan.leaves_room;
}

// Where `pass` leaves its rows; nowhere for the last one, which writes the outputs.
device::RadixBuffer buffer_after(const Plan& plan, int pass, char* scratch) {
  if (pass == plan.passes - 1) return {};
  char* const elements =
      scratch + plan.count_bytes + pass % 2 * (plan.element_bytes + plan.index_bytes);
  return {elements, plan.index_bytes > 0 ? elements + plan.element_bytes : nullptr};
}

LaunchSummary summarise(const Problem& problem, const Plan& plan, Stage stage, bool usable) {
  const gpu::LaunchShape shape = shape_of(plan, stage);
  auto [name, text] = kernel_source(problem.input_type, plan, stage);
  LaunchSummary summary{std::move(name),      std::move(text),    shape.blocks, shape.block_threads,
                        shape.cluster_blocks, shape.shared_bytes, std::nullopt};
  if (usable) {
    const gpu::KernelUsage usage = gpu::usage_of(kernel_for(problem, plan, stage), shape);
    const double threads = usage.blocks_per_multiprocessor * shape.block_threads;
    summary.resources = {
        usage.registers, usage.local_bytes, usage.blocks_per_multiprocessor,
        threads / gpu::device_limits(problem.device.index).threads_per_multiprocessor};
  }
  return summary;
}

}  // namespace

void run(const Problem& problem, const Options& options) {
  const Plan plan = make_plan(problem, gpu::device_limits(problem.device.index), options.tuning);
  const gpu::Kernel& kernel = kernel_for(problem, plan, Stage::kSort);
  Arguments arguments;
  fill_sort_arguments(problem, plan, arguments);
  if (plan.scratch_bytes == 0) return gpu::launch(kernel, plan.shape, &arguments, options.stream);

  const gpu::Kernel* counter =
      plan.method == Method::kRadix ? &kernel_for(problem, plan, Stage::kCount) : nullptr;
  const gpu::Scratch scratch(problem.device.index, options.stream, plan.scratch_bytes);
  arguments.call.partials = reinterpret_cast<char*>(scratch.data());
  arguments.call.counters = scratch.counters();
  if (counter == nullptr) return gpu::launch(kernel, plan.shape, &arguments, options.stream);

  for (int pass = 0; pass < plan.passes; ++pass) {
    arguments.shift = pass * device::kRadixBits;
    arguments.from = arguments.to;
    arguments.to = buffer_after(plan, pass, arguments.call.partials);
    gpu::launch(*counter, shape_of(plan, Stage::kCount), &arguments, options.stream);
    gpu::launch(kernel, plan.shape, &arguments, options.stream);
  }
}

Explanation explain(const Problem& problem, const Options& options) {
  const bool usable = gpu::why_unusable(problem.device.index).empty();
  const gpu::DeviceLimits& limits =
      usable ? gpu::device_limits(problem.device.index) : h100_limits();
  const Plan plan = make_plan(problem, limits, options.tuning);
  Explanation explanation;
  explanation.device =
      concat(limits.name, " (sm_", limits.architecture, ", ", limits.multiprocessors,
             " multiprocessors", usable ? ")" : "; assumed, as no GPU is usable)");
  explanation.method = name_of(plan.method);
  explanation.reason = plan.reason;
  explanation.tuning = plan.tuning;
  explanation.scratch_bytes = plan.scratch_bytes;
  if (plan.method != Method::kRadix) {
    explanation.partial_bytes = 2 * plan.scratch_bytes;
    explanation.launches.push_back(summarise(problem, plan, Stage::kSort, usable));
    return explanation;
  }
  explanation.partial_bytes = 2 * (plan.passes * plan.count_bytes +
                                   (plan.passes - 1) * (plan.element_bytes + plan.index_bytes));
  explanation.read_bytes = plan.passes * plan.element_bytes;  // For counting.
  for (int pass = 0; pass < plan.passes; ++pass) {
    explanation.launches.push_back(summarise(problem, plan, Stage::kCount, usable));
    explanation.launches.push_back(summarise(problem, plan, Stage::kSort, usable));
  }
  return explanation;
}

}  // namespace warpfold::cuda::sort
