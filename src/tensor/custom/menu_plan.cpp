#include "tensor/custom/menu_plan.hpp"

#include <limits>

#include "base/math.hpp"
#include "base/text.hpp"
#include "gpu/scratch.hpp"
#include "tensor/cuda/layout.hpp"
#include "warpfold/error.hpp"

namespace warpfold::custom {
namespace {

using device::Access;
using device::Finisher;
using device::MenuEntry;
using device::Settings;

// The longest rows, in packs, for a thread, a few lanes, and a warp.
constexpr std::int64_t kThreadPacks = 4;
constexpr std::int64_t kShortPacks = 32;
constexpr std::int64_t kWarpPacks = 512;

// A part of a column shorter than this costs more to merge than it saves.
constexpr std::int64_t kLeastColumnSteps = 4;

class Chooser {
 public:
  Chooser(const Problem& problem, const gpu::DeviceLimits& limits, bool invariant)
      : problem_(problem),
        limits_(limits),
        invariant_(invariant),
        layout_(cuda::layout_of(problem)),
        busy_threads_(std::int64_t{limits.multiprocessors} * limits.threads_per_multiprocessor /
                      2) {}

  MenuPlan choose(bool has_clusters) const {
    using enum MenuEntry;
    const std::int64_t packs = layout_.packs;
    const std::int64_t grid_split = wanted_split(settings_of(kGridRows));
    const bool splits = grid_split > 1;
    const Settings block = settings_of(kBlockRows);
    const bool few_long_rows =
        problem_.output_count * block.geometry.threads < busy_threads_ && all_steps(block) > 2;
    const bool rows = !layout_.prefers_columns;
    const bool short_rows = packs <= kShortPacks;
    const std::pair<MenuEntry, bool> preferences[] = {
        {kVectorColumns, !rows && problem_.output_count >= device::kWarpSize},
        {kStridedColumns, !rows && problem_.output_count >= device::kWarpSize / 4},
        {kThreadRuns, packs <= kThreadPacks},
        {kShortRows, short_rows},
        {kWarpRows, packs <= kWarpPacks},
        {kClusterRows, has_clusters && splits && grid_split < 4 * limits_.cluster_blocks},
        {kGridRows, splits || few_long_rows},
        {kBlockRows, true},
        {kGridRows, problem_.output_count <= gpu::Scratch::kCounters},
        {kWarpRuns, packs <= kWarpPacks},
        {kBlockRuns, true},
        {kStridedColumns, short_rows},
        {kStridedRows, true},
        {kAnything, true}};
    for (const auto& [entry, suits] : preferences) {
      if (suits && can_serve(settings_of(entry))) return {entry, plan_for(settings_of(entry))};
    }
    const Settings most = settings_of(kAnything);
    throw ValueError(concat(problem_.name(), ": the strides leave ", problem_.kept.size(),
                            " kept and ", problem_.reduced.size(),
                            " reduced axes, and the kernels ", "take ", most.kept_rank, " and ",
                            most.reduced_rank, "; make the inputs contiguous"));
  }

 private:
  Settings settings_of(MenuEntry entry) const {
    return device::menu_settings(
        entry, {size_of(problem_.input_type), static_cast<int>(problem_.inputs().size()),
                problem_.user->state_bytes});
  }

  bool can_load(const Settings& settings) const {
    switch (settings.access) {
      case Access::kAligned:
        return layout_.along_rows == Access::kAligned;
      case Access::kPeeled:
        return layout_.along_rows != Access::kStrided && layout_.aligned_alike;
      case Access::kShifted:
        return layout_.along_rows != Access::kStrided;
      default:
        return layout_.column_vector >= settings.geometry.outputs;
    }
  }

  bool can_serve(const Settings& settings) const {
    return can_load(settings) && problem_.kept.size() <= settings.kept_rank &&
           problem_.reduced.size() <= settings.reduced_rank && (settings.pairwise || !invariant_) &&
           (settings.ragged || !problem_.lengths) &&
           (settings.scattered_index || problem_.index_is_position()) &&
           (settings.wide_index || !cuda::needs_wide_index(problem_));
  }

  std::int64_t tiles(const Settings& settings) const {
    return ceil_div(problem_.output_count, settings.geometry.block_outputs());
  }

  std::int64_t all_steps(const Settings& settings) const {
    return ceil_div(layout_.packs, std::int64_t{settings.geometry.lanes} * settings.unroll);
  }

  // The blocks for each row that fill the card.
  std::int64_t wanted_split(const Settings& settings) const {
    const std::int64_t least_steps = settings.geometry.adjacent ? kLeastColumnSteps : 1;
    return std::clamp<std::int64_t>(busy_threads_ / settings.geometry.threads / tiles(settings), 1,
                                    ceil_div(all_steps(settings), least_steps));
  }

  cuda::Plan plan_for(const Settings& settings) const {
    cuda::Plan plan{};
    plan.settings = settings;
    plan.tiles = tiles(settings);

    std::int64_t split = settings.finisher == Finisher::kBlock ? 1 : wanted_split(settings);
    if (settings.finisher == Finisher::kCluster) {
      split = std::min<std::int64_t>(split, limits_.cluster_blocks);
    }
    plan.steps = ceil_div(all_steps(settings), split);
    if (settings.pairwise) {
      plan.steps = std::min(ceil_pow2(plan.steps), std::int64_t{1} << settings.depth);
    }
    split = ceil_div(all_steps(settings), plan.steps);
    const bool counts =
        settings.finisher == Finisher::kLastBlock && (split > 1 || !settings.any_split);
    if (plan.tiles > std::numeric_limits<int>::max() / split || split > 1 << 18 ||
        (counts && plan.tiles > gpu::Scratch::kCounters)) {
      throw ValueError(concat(problem_.name(), ": ", problem_.output_count, " rows of ",
                              problem_.reduced_count, " elements are too many for one launch; ",
                              "reduce fewer in one call"));
    }

    const int state_bytes = problem_.user->state_bytes;
    plan.tuning.split = static_cast<int>(split);
    plan.shape.blocks = plan.tiles * split;
    plan.shape.block_threads = settings.geometry.threads;
    plan.shape.cluster_blocks = settings.finisher == Finisher::kCluster ? plan.tuning.split : 1;
    plan.shape.shared_bytes = settings.staging_offset(state_bytes);
    plan.shape.early_launch = true;
    plan.leaves_room = 2 * plan.shape.blocks <= limits_.multiprocessors;
    if (counts) {
      plan.scratch_bytes = plan.shape.blocks * settings.geometry.block_outputs() * state_bytes;
    }
    return plan;
  }

  const Problem& problem_;
  const gpu::DeviceLimits& limits_;
  bool invariant_;
  cuda::Layout layout_;
  std::int64_t busy_threads_;  // Enough for their loads to cover the latency of memory.
};

}  // namespace

MenuPlan make_menu_plan(const Problem& problem, const gpu::DeviceLimits& limits, bool invariant,
                        bool has_clusters) {
  return Chooser(problem, limits, invariant).choose(has_clusters && limits.cluster_blocks > 1);
}

}  // namespace warpfold::custom
