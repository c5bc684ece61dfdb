#include "tensor/cuda/backend.hpp"

#include <cstring>

#include "base/text.hpp"
#include "gpu/scratch.hpp"
#include "tensor/cuda/arguments.hpp"
#include "tensor/cuda/kernels.hpp"
#include "tensor/cuda/sort/backend.hpp"
#include "tensor/cuda/summary.hpp"
#include "tensor/cuda/tuning_record.hpp"

namespace warpfold::cuda {
namespace {

gpu::LaunchShape shape_of(const Plan& plan, std::int64_t parts) {
  gpu::LaunchShape shape = plan.shape;
  shape.blocks = plan.tiles * parts;
  shape.cluster_blocks = 1;
  return shape;
}

// Whether the grid is one wave of blocks that takes nearly every place on the card.
bool fills_card(const Problem& problem, const Plan& plan, const gpu::Kernel& kernel) {
  // Their shared memory, and so their occupancy, differs from call to call.
  if (plan.settings.held || plan.settings.access == device::Access::kStaged) return false;
  const std::int64_t room = std::int64_t{gpu::device_limits(problem.device.index).multiprocessors} *
                            gpu::resident_blocks(kernel, plan.shape);
  return plan.shape.blocks <= room && 20 * plan.shape.blocks >= 19 * room;
}

LaunchSummary summarise(const Problem& problem, const Plan& plan, Stage stage,
                        const gpu::LaunchShape& shape, bool usable) {
  return summary_of(kernel_source(problem, plan, stage), shape,
                    usable ? &kernel_for(problem, plan, stage) : nullptr, problem.device.index);
}

Plan tuned_plan(const Problem& problem, const Options& options, bool& tuned) {
  const gpu::DeviceLimits& limits = gpu::device_limits(problem.device.index);
  return plan_with_record(problem, options, tuned, [&](const Options& chosen) {
    return make_plan(problem, limits, chosen);
  });
}

}  // namespace

void run(const Problem& problem, const Options& options) {
  if (info_of(problem.op).family == Family::kSort) return sort::run(problem, options);
  bool tuned = false;
  const Plan plan = tuned_plan(problem, options, tuned);
  const gpu::Kernel& kernel = kernel_for(problem, plan, Stage::kElements);
  const gpu::Kernel* merger =
      plan.merges.empty() ? nullptr : &kernel_for(problem, plan, Stage::kPartials);
  launch(problem, plan, kernel, merger, options.stream);
}

void launch(const Problem& problem, const Plan& plan, const gpu::Kernel& kernel,
            const gpu::Kernel* merger, Stream stream) {
  AnyArguments arguments;
  fill_arguments(problem, arguments);
  arguments.steps = plan.steps;
  // As measured on an H100, prefetching pays where latency rules (a few short blocks) and where
  // blocks stay long. In between it only delays the first loads.
  const bool stays_long = plan.steps >= 4;
  arguments.prefetches = plan.leaves_room != stays_long;
  arguments.releases_next = plan.leaves_room || (stays_long && fills_card(problem, plan, kernel));
  arguments.parts = plan.tuning.split;
  if (plan.reducer.member != 0)
    std::memcpy(arguments.reducer, &plan.reducer.member, sizeof(double));
  if (plan.scratch_bytes == 0) return gpu::launch(kernel, plan.shape, &arguments, stream);

  // Loaded first, so that a compilation neither holds the stream's scratch nor fails half-way.
  const gpu::Kernel* writer =
      plan.broadcast ? &kernel_for(problem, plan, Stage::kBroadcast) : nullptr;
  const gpu::Scratch scratch(problem.device.index, stream, plan.scratch_bytes);
  auto* const partials = reinterpret_cast<char*>(scratch.data());
  arguments.partials = partials;
  arguments.counters = scratch.counters();
  if (plan.broadcast) arguments.scales = partials + plan.broadcast->scratch_offset;
  gpu::launch(kernel, plan.shape, &arguments, stream);
  for (const MergeLaunch& merge : plan.merges) {
    arguments.earlier_partials = arguments.partials;
    arguments.earlier_parts = merge.earlier_parts;
    arguments.partials = partials + merge.scratch_offset;
    arguments.parts = merge.parts;
    arguments.steps = merge.fan_in;
    gpu::launch(*merger, shape_of(plan, merge.parts), &arguments, stream);
  }
  if (plan.broadcast) {
    arguments.parts = plan.broadcast->parts;
    arguments.steps = plan.broadcast->steps;
    gpu::launch(*writer, shape_of(plan, arguments.parts), &arguments, stream);
  }
}

Explanation explain(const Problem& problem, const Options& options) {
  if (info_of(problem.op).family == Family::kSort) return sort::explain(problem, options);
  const bool usable = gpu::why_unusable(problem.device.index).empty();
  const gpu::DeviceLimits& limits =
      usable ? gpu::device_limits(problem.device.index) : h100_limits();
  Explanation explanation;
  const Plan plan = usable ? tuned_plan(problem, options, explanation.tuned)
                           : make_plan(problem, limits, options);
  explanation.device =
      concat(limits.name, " (sm_", limits.architecture, ", ", limits.multiprocessors,
             " multiprocessors", usable ? ")" : "; assumed, as no GPU is usable)");
  explanation.method = name_of(plan.tuning.strategy);
  explanation.reason =
      explanation.tuned ? "it was measured as the fastest on this card" : plan.reason;
  explanation.tuning = plan.tuning;
  explanation.scratch_bytes = plan.scratch_bytes;
  explanation.partial_bytes = 2 * plan.scratch_bytes;
  explanation.launches.push_back(summarise(problem, plan, Stage::kElements, plan.shape, usable));
  for (const MergeLaunch& merge : plan.merges) {
    explanation.launches.push_back(
        summarise(problem, plan, Stage::kPartials, shape_of(plan, merge.parts), usable));
  }
  if (plan.broadcast) {
    explanation.read_bytes =
        problem.output_count * problem.reduced_count * size_of(problem.input_type);
    explanation.launches.push_back(
        summarise(problem, plan, Stage::kBroadcast, shape_of(plan, plan.broadcast->parts), usable));
  }
  return explanation;
}

}  // namespace warpfold::cuda
