#include "tensor/cuda/rules.hpp"

#include <algorithm>

#include "base/math.hpp"
#include "gpu/scratch.hpp"

namespace warpfold::cuda {
namespace {

// Chosen with `warpfold tune` on an H100, over the lab's suite and its odd shapes.
constexpr int kBlockThreads = 256;
constexpr int kUnroll = 4;
constexpr int kStagedRowBytes = 128;
constexpr int kLinePacks = 8;           // A cache line.
constexpr int kColumnStateBytes = 128;  // A thread's states stay in 32 registers.
constexpr std::int64_t kWarp = device::kWarpSize;

int forced_or(int forced, std::int64_t chosen) {
  return forced != 0 ? forced : static_cast<int>(chosen);
}

class Rules {
 public:
  Rules(const Problem& problem, const Layout& layout, const ReducerChoice& reducer,
        const gpu::DeviceLimits& limits, const Tuning& forced)
      : outputs_(problem.output_count),
        layout_(layout),
        reducer_(reducer),
        limits_(limits),
        forced_(forced),
        busy_threads_(std::int64_t{limits.multiprocessors} * limits.threads_per_multiprocessor /
                      2) {}

  Choice choose() const {
    const Strategy strategy = forced_.strategy;
    if (strategy == Strategy::kColumns ||
        (strategy == Strategy::kAuto && layout_.prefers_columns)) {
      return {columns(), "neighbouring outputs are closer in memory than an output's elements"};
    }
    const Tuning tuning = rows();
    switch (tuning.strategy) {
      case Strategy::kShortRows:
        return {tuning, "a row is too short to keep a warp's loads in flight"};
      case Strategy::kRows:
        return {tuning, "the rows are too many or too short for a split over blocks to pay"};
      case Strategy::kCluster:
        return {tuning, "few long rows: a cluster shares each, and merges it on chip"};
      default:
        return {tuning, "too few rows to fill the card: many blocks share each, in one launch"};
    }
  }

 private:
  // The threads that one row deserves, in all its blocks together.
  std::int64_t threads_for_row() const {
    const std::int64_t packs = layout_.packs;
    if (stages_rows(layout_)) return 1;
    if (packs <= kLinePacks * kUnroll) return std::min<std::int64_t>(ceil_pow2(packs), kLinePacks);
    const std::int64_t most = ceil_pow2(ceil_div(packs, kUnroll));
    return std::min(most, std::max<std::int64_t>(kBlockThreads, ceil_div(busy_threads_, outputs_)));
  }

  Strategy row_strategy(std::int64_t lanes, std::int64_t split) const {
    if (forced_.strategy != Strategy::kAuto) return forced_.strategy;
    if (split == 1) return lanes < kWarp ? Strategy::kShortRows : Strategy::kRows;
    return split <= limits_.cluster_blocks ? Strategy::kCluster : Strategy::kGrid;
  }

  Tuning rows() const {
    const Strategy asked = forced_.strategy;
    const std::int64_t wanted = threads_for_row();
    const bool one_block = asked == Strategy::kShortRows || asked == Strategy::kRows;
    const bool must_split = (!one_block && asked != Strategy::kAuto) || forced_.split > 1;

    Tuning tuning;
    const std::int64_t usual = wanted > 2 * kBlockThreads ? 2 * kBlockThreads : kBlockThreads;
    tuning.block_threads =
        forced_or(forced_.block_threads, std::max<std::int64_t>(usual, forced_.lanes));
    std::int64_t lanes = must_split ? tuning.block_threads : floor_pow2(wanted);
    if (asked == Strategy::kShortRows) lanes = std::min(lanes, kWarp / 2);
    if (asked == Strategy::kRows) lanes = std::max(lanes, kWarp);
    tuning.lanes = forced_or(forced_.lanes, std::min<std::int64_t>(lanes, tuning.block_threads));
    tuning.unroll = forced_or(forced_.unroll, kUnroll);

    std::int64_t split =
        one_block || tuning.lanes < tuning.block_threads ? 1 : wanted / tuning.lanes;
    if (split < 4 * limits_.cluster_blocks && asked == Strategy::kAuto) {
      split = std::min<std::int64_t>(split,
                                     limits_.cluster_blocks > 1 ? limits_.cluster_blocks : split);
    }
    if (asked == Strategy::kCluster) split = std::min<std::int64_t>(split, limits_.cluster_blocks);
    if (asked == Strategy::kIterative) {
      split =
          std::min<std::int64_t>(ceil_div(layout_.packs, tuning.lanes * tuning.unroll), 1 << 24);
    }
    tuning.split = forced_or(forced_.split, std::max<std::int64_t>(split, must_split ? 2 : 1));
    tuning.strategy = row_strategy(tuning.lanes, tuning.split);
    return tuning;
  }

  Tuning columns() const {
    Tuning tuning;
    tuning.strategy = Strategy::kColumns;
    tuning.unroll = forced_or(forced_.unroll, 8);
    const int vector = column_outputs(layout_, reducer_, tuning.unroll);
    const std::int64_t groups = outputs_ / vector;
    const std::int64_t packs_in_step = std::max(1, tuning.unroll / vector);
    const std::int64_t most = ceil_pow2(ceil_div(layout_.packs, packs_in_step));
    const std::int64_t wanted = std::min(most, ceil_div(busy_threads_, groups));

    tuning.block_threads =
        forced_or(forced_.block_threads, std::max<std::int64_t>(kBlockThreads, forced_.lanes));
    const std::int64_t line =
        std::min<std::int64_t>(kWarp, kLinePacks * layout_.pack_size / vector);
    const std::int64_t across = std::clamp(tuning.block_threads / floor_pow2(wanted),
                                           std::min(line, ceil_pow2(groups)), ceil_pow2(groups));
    tuning.lanes =
        forced_or(forced_.lanes, std::max<std::int64_t>(tuning.block_threads / across, 1));

    // Partial results must stay a small share of the traffic.
    const std::int64_t affordable =
        std::max(layout_.row_bytes / 128, (std::int64_t{900} << 10) / outputs_) /
        reducer_.state_bytes;
    const std::int64_t split =
        std::min(wanted / tuning.lanes, std::max<std::int64_t>(affordable, 1));
    tuning.split = forced_or(forced_.split, std::max<std::int64_t>(split, 1));
    return tuning;
  }

  std::int64_t outputs_;
  const Layout& layout_;
  const ReducerChoice& reducer_;
  const gpu::DeviceLimits& limits_;
  const Tuning& forced_;
  std::int64_t busy_threads_;  // Enough for their loads to cover the latency of memory.
};

}  // namespace

Choice choose_tuning(const Problem& problem, const Layout& layout, const ReducerChoice& reducer,
                     const gpu::DeviceLimits& limits, const Tuning& forced) {
  Choice choice = Rules(problem, layout, reducer, limits, forced).choose();
  if (forced.strategy != Strategy::kAuto) choice.reason = "this strategy was asked for";
  return choice;
}

// A thread has one pack in flight for each of its outputs, so `unroll` bounds them too.
int column_outputs(const Layout& layout, const ReducerChoice& reducer, int unroll) {
  const auto in_registers = static_cast<int>(floor_pow2(kColumnStateBytes / reducer.state_bytes));
  return std::min({layout.column_vector, in_registers, unroll});
}

bool stages_rows(const Layout& layout) {
  // Rows of whole packs would all start in the same few banks, and have no need of it.
  return layout.dense_rows && layout.row_bytes <= kStagedRowBytes &&
         layout.row_bytes % device::kPackBytes != 0;
}

}  // namespace warpfold::cuda
