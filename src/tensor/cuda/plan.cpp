#include "tensor/cuda/plan.hpp"

#include <limits>

#include "base/math.hpp"
#include "gpu/scratch.hpp"
#include "tensor/cuda/forced.hpp"
#include "tensor/cuda/rules.hpp"

namespace warpfold::cuda {
namespace {

using device::Access;
using device::Finisher;

// The most packs that a thread merges one after another into a state whose error drifts.
constexpr int kLongestSequence = 128;

Finisher finisher_for(const Tuning& tuning, const gpu::DeviceLimits& limits) {
  switch (tuning.strategy) {
    case Strategy::kGrid:
      return Finisher::kLastBlock;
    case Strategy::kIterative:
    case Strategy::kTwoPass:
      return Finisher::kNextLaunch;
    default:
      if (tuning.split == 1) return Finisher::kBlock;
      // Such a block may take a whole multiprocessor, and then not all clusters find room at once.
      if (tuning.strategy == Strategy::kColumns && tuning.block_threads > 256 && tuning.split > 2) {
        return Finisher::kLastBlock;
      }
      return tuning.split <= limits.cluster_blocks ? Finisher::kCluster : Finisher::kLastBlock;
  }
}

// Spends the packs that a thread keeps in flight on one row, on several outputs, or on both.
void lay_out_threads(const Layout& layout, bool broadcasts, Plan& plan) {
  const Tuning& tuning = plan.tuning;
  device::Settings& settings = plan.settings;
  device::Geometry& geometry = settings.geometry;
  geometry.threads = tuning.block_threads;
  geometry.lanes = tuning.lanes;
  const auto useful = static_cast<int>(
      std::min<std::int64_t>(ceil_pow2(ceil_div(layout.packs, tuning.lanes)), tuning.unroll));

  if (tuning.strategy == Strategy::kColumns) {
    settings.access = Access::kStrided;
    geometry.across = geometry.slots();
    geometry.adjacent = true;
    geometry.outputs = column_outputs(layout, plan.reducer, tuning.unroll);
    settings.unroll = std::min(useful, tuning.unroll / geometry.outputs);
    return;
  }
  const bool staged = !broadcasts && tuning.lanes == 1 && tuning.split == 1 && stages_rows(layout);
  settings.access = staged ? Access::kStaged : layout.along_rows;
  settings.unroll = useful;
  if (!broadcasts && tuning.lanes < device::kWarpSize && settings.access != Access::kStrided) {
    geometry.outputs = tuning.unroll / useful;
  }
}

// A few depths serve all lengths, so that a new length seldom needs a new kernel.
int stack_depth(std::int64_t pushes) {
  for (const int depth : {1, 2, 3, 4, 8, 16}) {
    if (pushes <= std::int64_t{1} << depth) return depth;
  }
  return 56;
}

// Returns whether the order of arithmetic must be kept.
bool split_rows(const Layout& layout, const Options& options, Plan& plan) {
  device::Settings& settings = plan.settings;
  Tuning& tuning = plan.tuning;
  const std::int64_t all_steps =
      ceil_div(layout.packs, std::int64_t{tuning.lanes} * settings.unroll);
  plan.steps = ceil_div(all_steps, tuning.split);
  const bool would_drift = plan.reducer.drifts && plan.steps * settings.unroll > kLongestSequence;
  const bool pairwise = !plan.reducer.exact && (options.invariant || would_drift);
  if (pairwise) plan.steps = ceil_pow2(plan.steps);
  if (tuning.split > 1 && options.tuning.split == 0) {
    tuning.split = static_cast<int>(std::max<std::int64_t>(ceil_div(all_steps, plan.steps), 2));
  }

  // With one pack for each thread, the merges of lanes and warps already are the whole tree.
  settings.pairwise = pairwise && (all_steps > 1 || settings.unroll > 1);
  if (!settings.pairwise) return pairwise;
  const int finishing_lanes = settings.geometry.for_partials(tuning.block_threads).lanes;
  const std::int64_t batches = ceil_div(tuning.split, finishing_lanes * device::kPartialsInFlight);
  const bool warp_keeps_stack =
      settings.geometry.warp_lanes() == device::kWarpSize && settings.geometry.outputs == 1;
  settings.depth = stack_depth(std::max(warp_keeps_stack ? 1 : plan.steps, batches));
  return true;
}

// Packs pay off in long columns, unless the card can compare two neighbouring outputs at once.
bool goes_elementwise(const Layout& layout, const gpu::DeviceLimits& limits, const Plan& plan) {
  const device::Settings& settings = plan.settings;
  if (plan.tuning.strategy != Strategy::kColumns || !plan.reducer.has_columns || settings.ragged ||
      settings.scattered_index) {
    return false;
  }
  const bool in_pairs = layout.halves && settings.geometry.outputs > 1 && limits.architecture >= 90;
  return layout.packs <= 2 ||
         (in_pairs && plan.steps * settings.unroll * layout.pack_size <= 1 << 16);
}

std::int64_t held_bytes(const Layout& layout, const Plan& plan) {
  const device::Settings& settings = plan.settings;
  const std::int64_t packs =
      std::min(plan.steps * plan.tuning.lanes * settings.unroll, layout.packs);
  const std::int64_t bytes = packs * device::kPackBytes;
  return settings.geometry.block_outputs() *
         (settings.access == Access::kStrided ? bytes : device::held_row_bytes(bytes));
}

void hold_rows_if_they_fit(const Layout& layout, const gpu::DeviceLimits& limits, Plan& plan) {
  device::Settings& settings = plan.settings;
  if (settings.finisher != Finisher::kBlock && settings.finisher != Finisher::kCluster) return;
  settings.held = true;
  settings.held = settings.staging_offset(plan.reducer.state_bytes) + held_bytes(layout, plan) <=
                  limits.shared_bytes_per_block;
}

// Writing needs no merging, so it is cut into pieces of a few steps, as far as the grid allows.
void plan_broadcast(const Problem& problem, const Layout& layout, Plan& plan) {
  const std::int64_t all_steps =
      ceil_div(layout.packs, std::int64_t{plan.tuning.lanes} * plan.settings.unroll);
  const std::int64_t steps =
      std::max<std::int64_t>(ceil_div(all_steps, kMaxSplit / plan.tiles + 1), 2);
  plan.broadcast = {ceil_div(all_steps, steps), steps, plan.scratch_bytes};
  plan.scratch_bytes += problem.output_count * plan.reducer.state_bytes;
}

void plan_partials(Plan& plan) {
  const device::Geometry& geometry = plan.settings.geometry;
  const auto reserve = [&](std::int64_t parts) {
    const std::int64_t offset = plan.scratch_bytes;
    plan.scratch_bytes += plan.tiles * parts * geometry.block_outputs() * plan.reducer.state_bytes;
    plan.scratch_bytes = round_up(plan.scratch_bytes, 256);
    return offset;
  };
  reserve(plan.tuning.split);
  if (plan.settings.finisher != Finisher::kNextLaunch) return;

  const std::int64_t one_step =
      std::int64_t{plan.settings.finishing_geometry().lanes} * device::kPartialsInFlight;
  for (std::int64_t earlier = plan.tuning.split; earlier > 1; earlier = plan.merges.back().parts) {
    const std::int64_t fan_in = plan.tuning.strategy == Strategy::kIterative ? one_step : earlier;
    const std::int64_t parts = ceil_div(earlier, fan_in);
    plan.merges.push_back({earlier, fan_in, parts, parts > 1 ? reserve(parts) : 0});
  }
}

void shape_launch(const Problem& problem, const Layout& layout, const gpu::DeviceLimits& limits,
                  Plan& plan) {
  const device::Settings& settings = plan.settings;
  const int block_outputs = settings.geometry.block_outputs();
  plan.tiles = ceil_div(problem.output_count, block_outputs);
  if (plan.tiles > std::numeric_limits<int>::max() / plan.tuning.split) {
    refuse(problem, "the launch would have over 2^31 blocks; reduce fewer rows in one call");
  }
  const std::int64_t step_positions =
      std::int64_t{plan.tuning.lanes} * settings.unroll * layout.pack_size;
  if (!settings.wide_index && plan.tuning.split * plan.steps * step_positions >= 1LL << 31) {
    refuse(problem, "a split of ", plan.tuning.split, " reaches far beyond rows of ",
           problem.reduced_count, " elements; use a smaller one");
  }
  if (settings.finisher == Finisher::kLastBlock && plan.tiles > gpu::Scratch::kCounters) {
    refuse(problem, "at most ", gpu::Scratch::kCounters,
           " groups of outputs can be split over the grid, and here are ", plan.tiles,
           "; use a split of 1");
  }
  plan.shape.blocks = plan.tiles * plan.tuning.split;
  plan.shape.block_threads = plan.tuning.block_threads;
  plan.shape.cluster_blocks = settings.finisher == Finisher::kCluster ? plan.tuning.split : 1;
  plan.shape.early_launch = true;
  plan.leaves_room = 2 * plan.shape.blocks <= limits.multiprocessors;

  plan.shape.shared_bytes = settings.staging_offset(plan.reducer.state_bytes);
  if (settings.access == Access::kStaged) {
    plan.shape.shared_bytes +=
        static_cast<int>(problem.inputs().size()) *
        device::staging_bytes(block_outputs * static_cast<int>(layout.row_bytes));
  }
  if (settings.held) plan.shape.shared_bytes += static_cast<int>(held_bytes(layout, plan));
}

// The result may need more shared memory than the card has.
Plan draft_plan(const Problem& problem, const Layout& layout, const gpu::DeviceLimits& limits,
                const Options& options) {
  const bool broadcasts = problem.broadcasts();
  Plan plan{};
  plan.reducer = choose_reducer(problem);
  const Choice choice = choose_tuning(problem, layout, plan.reducer, limits, options);
  plan.tuning = choice.tuning;
  plan.reason = choice.reason;
  check_strategy(problem, plan.tuning, limits);

  device::Settings& settings = plan.settings;
  settings.kept_rank = problem.kept.size();
  settings.reduced_rank = problem.reduced.size();
  settings.wide_index = needs_wide_index(problem);
  settings.ragged = static_cast<bool>(problem.lengths);
  settings.scattered_index = !broadcasts && !problem.index_is_position();
  lay_out_threads(layout, broadcasts, plan);
  const bool keeps_order = split_rows(layout, options, plan);
  settings.elementwise = goes_elementwise(layout, limits, plan);
  settings.finisher = finisher_for(plan.tuning, limits);
  if (broadcasts) hold_rows_if_they_fit(layout, limits, plan);
  if (settings.access == Access::kShifted && settings.reduced_rank == 1 && !keeps_order &&
      !settings.held && plan.tuning.lanes >= device::kWarpSize && layout.aligned_alike) {
    settings.access = Access::kPeeled;
  }
  shape_launch(problem, layout, limits, plan);
  if (settings.finisher == Finisher::kLastBlock || settings.finisher == Finisher::kNextLaunch) {
    plan_partials(plan);
  }
  if (broadcasts && !settings.held) plan_broadcast(problem, layout, plan);
  return plan;
}

}  // namespace

Plan make_plan(const Problem& problem, const gpu::DeviceLimits& limits, const Options& options) {
  check_forced_ranges(problem, options.tuning);
  const Layout layout = layout_of(problem);
  Plan plan = draft_plan(problem, layout, limits, options);

  // Several inputs or a large state may not fit in a block of the size that the rules prefer.
  while (plan.shape.shared_bytes > limits.shared_bytes_per_block) {
    Options smaller = options;
    smaller.tuning.block_threads = plan.tuning.block_threads / 2;
    if (options.tuning.block_threads != 0 ||
        smaller.tuning.block_threads < std::max(device::kWarpSize, options.tuning.lanes)) {
      refuse(problem, "these choices need ", format_bytes(plan.shape.shared_bytes),
             " of shared memory, and ", limits.name, " has ",
             format_bytes(limits.shared_bytes_per_block), "; use fewer threads or more lanes");
    }
    plan = draft_plan(problem, layout, limits, smaller);
  }
  return plan;
}

const gpu::DeviceLimits& h100_limits() {
  static const gpu::DeviceLimits limits{.name = "NVIDIA H100 80GB HBM3",
                                        .architecture = 90,
                                        .multiprocessors = 132,
                                        .threads_per_multiprocessor = 2048,
                                        .shared_bytes_per_block = 227 << 10,
                                        .shared_bytes_per_multiprocessor = 228 << 10,
                                        .cluster_blocks = 8,
                                        .l2_bytes = std::int64_t{50} << 20,
                                        .memory_bytes = std::int64_t{80} << 30};
  return limits;
}

}  // namespace warpfold::cuda
