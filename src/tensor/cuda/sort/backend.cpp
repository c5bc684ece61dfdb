#include "tensor/cuda/sort/backend.hpp"

#include "base/text.hpp"
#include "gpu/scratch.hpp"
#include "tensor/cuda/arguments.hpp"
#include "tensor/cuda/plan.hpp"
#include "tensor/cuda/sort/kernels.hpp"
#include "tensor/cuda/summary.hpp"
#include "tensor/cuda/tuning_record.hpp"

namespace warpfold::cuda::sort {
namespace {

using Arguments = device::SortArguments<kMaxRank + 1>;

Plan tuned_plan(const Problem& problem, const Options& options, bool& tuned) {
  const gpu::DeviceLimits& limits = gpu::device_limits(problem.device.index);
  return plan_with_record(problem, options, tuned, [&](const Options& chosen) {
    return make_plan(problem, limits, chosen.tuning);
  });
}

gpu::LaunchShape shape_of(const Problem& problem, const Plan& plan, Stage stage) {
  gpu::LaunchShape shape = plan.shape;
  if (stage != Stage::kSort) shape.shared_bytes = device::kCountingSharedBytes;
  if (stage == Stage::kScan) shape.blocks = problem.output_count * device::kScanBlocks;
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
  arguments.call.releases_next = plan.leaves_room;
}

// Calls `launch(problem, plan, stage, arguments)` for each of a call's launches, in order.
template <class Launch>
class Sequence {
 public:
  // Without `scratch`, the arguments mean nothing.
  Sequence(const gpu::DeviceLimits& limits, const gpu::Scratch* scratch, Launch launch)
      : limits_(limits), scratch_(scratch), launch_(launch) {}

  void run(const Problem& problem, const Plan& plan) {
    fill_sort_arguments(problem, plan, arguments_);
    if (plan.method == Method::kSelect) return select(problem, plan);
    sort(problem, plan, 0);
  }

 private:
  char* at(std::int64_t offset) const {
    return scratch_ == nullptr ? nullptr : reinterpret_cast<char*>(scratch_->data()) + offset;
  }

  device::RadixBuffer buffer_at(const Plan& plan, std::int64_t offset) const {
    return {at(offset), plan.index_bytes > 0 ? at(offset + plan.element_bytes) : nullptr};
  }

  void count(const Problem& problem, const Plan& plan) {
    launch_(problem, plan, Stage::kCount, arguments_);
    if (plan.scans()) launch_(problem, plan, Stage::kScan, arguments_);
  }

  // The plan's scratch starts at `offset`.
  void sort(const Problem& problem, const Plan& plan, std::int64_t offset) {
    if (plan.method != Method::kRadix) {
      arguments_.call.partials = at(offset);
      arguments_.call.counters = scratch_ == nullptr ? nullptr : scratch_->counters();
      return launch_(problem, plan, Stage::kSort, arguments_);
    }
    arguments_.counts = at(offset);
    for (int pass = 0; pass < plan.passes; ++pass) {
      const std::int64_t buffer =
          offset + plan.count_bytes + pass % 2 * (plan.element_bytes + plan.index_bytes);
      arguments_.shift = pass * device::kRadixBits;
      arguments_.to = pass + 1 < plan.passes ? buffer_at(plan, buffer) : device::RadixBuffer{};
      count(problem, plan);
      launch_(problem, plan, Stage::kSort, arguments_);
      arguments_.from = arguments_.to;
    }
  }

  void select(const Problem& problem, const Plan& plan) {
    const device::RadixBuffer gathered = buffer_at(plan, 2 * plan.count_bytes + plan.cut_bytes);
    arguments_.cuts = at(2 * plan.count_bytes);
    arguments_.to = gathered;
    for (int pass = plan.passes - 1; pass >= 0; --pass) {
      arguments_.shift = pass * device::kRadixBits;
      arguments_.counts = at(pass % 2 * plan.count_bytes);
      count(problem, plan);
      arguments_.earlier_counts = arguments_.counts;
    }
    launch_(problem, plan, Stage::kSort, arguments_);

    const Problem survivors = survivors_of(problem, gathered.elements);
    const Plan finish = plan_survivors(survivors, plan, limits_);
    fill_sort_arguments(survivors, finish, arguments_);
    arguments_.from.indices = gathered.indices;
    sort(survivors, finish, plan.scratch_bytes - finish.scratch_bytes);
  }

  const gpu::DeviceLimits& limits_;
  const gpu::Scratch* scratch_;
  Launch launch_;
  Arguments arguments_;
};

LaunchSummary summarise(const Problem& problem, const Plan& plan, Stage stage, bool usable) {
  const gpu::LaunchShape shape = shape_of(problem, plan, stage);
  return summary_of(kernel_source(problem.input_type, plan, stage), shape,
                    usable ? &kernel_for(problem, plan, stage) : nullptr, problem.device.index);
}

// What a launch moves, beyond one read of the input and the writing of the outputs.
void add_traffic(const Problem& problem, const Plan& plan, Stage stage, Explanation& explanation) {
  const std::int64_t buffer_bytes = plan.element_bytes + plan.index_bytes;
  if (stage != Stage::kSort) {
    explanation.partial_bytes += 2 * plan.count_bytes;
    if (stage == Stage::kScan) return;
    (plan.settings.survivors ? explanation.partial_bytes : explanation.read_bytes) +=
        problem.output_count * problem.reduced_count * size_of(problem.input_type);
  } else if (plan.method == Method::kRadix) {
    explanation.partial_bytes += 2 * buffer_bytes / plan.passes * (plan.passes - 1);
  } else {
    explanation.partial_bytes +=
        2 * (plan.method == Method::kSelect ? buffer_bytes : plan.scratch_bytes);
  }
}

}  // namespace

void run(const Problem& problem, const Options& options) {
  bool tuned = false;
  const Plan plan = tuned_plan(problem, options, tuned);
  const gpu::DeviceLimits& limits = gpu::device_limits(problem.device.index);
  const auto launch = [&](const Problem& part, const Plan& how, Stage stage, Arguments& arguments) {
    gpu::launch(kernel_for(part, how, stage), shape_of(part, how, stage), &arguments,
                options.stream);
  };
  if (plan.scratch_bytes == 0) return Sequence(limits, nullptr, launch).run(problem, plan);

  // Compiling is slow and may fail, so it comes before the scratch is held or anything is queued.
  const auto load = [](const Problem& part, const Plan& how, Stage stage, const Arguments&) {
    kernel_for(part, how, stage);
  };
  Sequence(limits, nullptr, load).run(problem, plan);
  const gpu::Scratch scratch(problem.device.index, options.stream, plan.scratch_bytes);
  Sequence(limits, &scratch, launch).run(problem, plan);
}

Explanation explain(const Problem& problem, const Options& options) {
  const bool usable = gpu::why_unusable(problem.device.index).empty();
  const gpu::DeviceLimits& limits =
      usable ? gpu::device_limits(problem.device.index) : h100_limits();
  Explanation explanation;
  const Plan plan = usable ? tuned_plan(problem, options, explanation.tuned)
                           : make_plan(problem, limits, options.tuning);
  explanation.device =
      concat(limits.name, " (sm_", limits.architecture, ", ", limits.multiprocessors,
             " multiprocessors", usable ? ")" : "; assumed, as no GPU is usable)");
  explanation.method = name_of(plan.method);
  explanation.reason = plan.reason;
  explanation.tuning = plan.tuning;
  explanation.scratch_bytes = plan.scratch_bytes;
  const auto note = [&](const Problem& part, const Plan& how, Stage stage, const Arguments&) {
    explanation.launches.push_back(summarise(part, how, stage, usable));
    add_traffic(part, how, stage, explanation);
  };
  Sequence(limits, nullptr, note).run(problem, plan);
  return explanation;
}

}  // namespace warpfold::cuda::sort
