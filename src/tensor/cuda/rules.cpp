#include "tensor/cuda/rules.hpp"

#include <algorithm>

#include "base/math.hpp"

namespace warpfold::cuda {
namespace {

using std::int64_t;

// Chosen with `warpfold tune` on Hopper cards, over the lab's suite and its odd shapes.
constexpr int64_t kBlockThreads = 256;
constexpr int64_t kUnroll = 4;
constexpr int64_t kStagedRowBytes = 128;
constexpr int64_t kHeavyStateBytes = 24;   // From here, merging lanes costs as much as a few packs.
constexpr int64_t kHeavyPacks = 16;        // So each thread then takes this many.
constexpr int64_t kHeldPacks = 8;          // For each thread; leaves room for full occupancy.
constexpr int64_t kColumnStateBytes = 64;  // For all of a thread's outputs.

constexpr int64_t kLinePacks = 8;  // A cache line.
constexpr int64_t kWarp = device::kWarpSize;
constexpr int64_t kMostThreads = 1024;

int forced_or(int forced, int64_t chosen) {
  return forced != 0 ? forced : static_cast<int>(std::max<int64_t>(chosen, 1));
}

class Rules {
 public:
  Rules(const Problem& problem, const Layout& layout, const ReducerChoice& reducer,
        const gpu::DeviceLimits& limits, const Tuning& forced)
      : outputs_(problem.output_count),
        broadcasts_(problem.broadcasts()),
        layout_(layout),
        reducer_(reducer),
        limits_(limits),
        forced_(forced),
        busy_threads_(int64_t{limits.multiprocessors} * limits.threads_per_multiprocessor / 2) {}

  Choice choose() const {
    const Strategy asked = forced_.strategy;
    if (asked == Strategy::kColumns || (asked == Strategy::kAuto && layout_.prefers_columns)) {
      return {columns(), "neighbouring outputs are closer in memory than an output's elements"};
    }
    const Tuning tuning = rows();
    switch (tuning.strategy) {
      case Strategy::kShortRows:
        return {tuning, "a row is too short to keep a warp's loads in flight"};
      case Strategy::kRows:
        return {tuning, "the rows are too many or too short for a split over blocks to pay"};
      case Strategy::kCluster:
        return {tuning, "long rows: a cluster shares each, and merges it on chip"};
      default:
        return {tuning, "too few rows to fill the card: many blocks share each"};
    }
  }

 private:
  // Whether a cluster's shared memory, less a margin for the states, holds `bytes`.
  bool can_hold(int64_t bytes) const {
    return broadcasts_ &&
           bytes <= limits_.cluster_blocks * (limits_.shared_bytes_per_block * 3LL / 4);
  }

  // The threads that one row deserves, in all its blocks together.
  int64_t threads_for_row() const {
    const int64_t packs = layout_.packs;
    const int64_t most = ceil_pow2(ceil_div(packs, kUnroll));
    const int64_t to_fill = ceil_div(busy_threads_, outputs_);
    if (can_hold(layout_.row_bytes)) {
      return std::max(ceil_pow2(ceil_div(packs, kHeldPacks)),
                      std::min(most, std::max<int64_t>(to_fill, 4)));
    }
    if (stages_rows(layout_)) return 1;
    if (reducer_.state_bytes >= kHeavyStateBytes) {
      const int64_t least = std::min(ceil_pow2(ceil_div(packs, kHeavyPacks)), kBlockThreads);
      return std::min(most, std::max({least, kLinePacks, to_fill}));
    }
    if (packs <= kLinePacks * kUnroll) return std::min(ceil_pow2(packs), kLinePacks);
    return std::min(most, std::max(kBlockThreads, to_fill));
  }

  int64_t block_threads_for(int64_t wanted) const {
    if (can_hold(layout_.row_bytes)) {
      return std::clamp(ceil_pow2(wanted / limits_.cluster_blocks), kBlockThreads, kMostThreads);
    }
    return wanted > 2 * kBlockThreads ? 2 * kBlockThreads : kBlockThreads;
  }

  int64_t split_for(int64_t wanted, const Tuning& tuning) const {
    const int64_t cluster = limits_.cluster_blocks;
    const int64_t split = tuning.lanes < tuning.block_threads ? 1 : wanted / tuning.lanes;
    switch (forced_.strategy) {
      case Strategy::kShortRows:
      case Strategy::kRows:
        return 1;
      case Strategy::kCluster:
        return std::max<int64_t>(std::min(split, cluster), 2);
      case Strategy::kIterative:
        return std::clamp<int64_t>(ceil_div(layout_.packs, tuning.lanes * kUnroll), 2, 1 << 24);
      case Strategy::kAuto:
        // A cluster finishes a microsecond sooner than a grid, which is worth a few more steps.
        if (can_hold(layout_.row_bytes) || (cluster > 1 && split < 4 * cluster))
          return std::min(split, cluster);
        return split;
      default:
        return std::max<int64_t>(split, 2);
    }
  }

  Tuning rows() const {
    const Strategy asked = forced_.strategy;
    const int64_t wanted = threads_for_row();
    Tuning tuning;
    tuning.block_threads = forced_or(forced_.block_threads,
                                     std::max<int64_t>(block_threads_for(wanted), forced_.lanes));

    int64_t lanes =
        asked == Strategy::kAuto && forced_.split <= 1 ? floor_pow2(wanted) : kMostThreads;
    if (asked == Strategy::kShortRows) lanes = std::min(floor_pow2(wanted), kWarp / 2);
    if (asked == Strategy::kRows) lanes = std::max(floor_pow2(wanted), kWarp);
    tuning.lanes = forced_or(forced_.lanes, std::min<int64_t>(lanes, tuning.block_threads));
    tuning.split = forced_or(forced_.split, split_for(wanted, tuning));
    tuning.unroll = forced_or(forced_.unroll, unroll_for(tuning));

    tuning.strategy = asked;
    if (asked == Strategy::kAuto && tuning.split == 1) {
      tuning.strategy = tuning.lanes < kWarp ? Strategy::kShortRows : Strategy::kRows;
    } else if (asked == Strategy::kAuto) {
      tuning.strategy =
          tuning.split <= limits_.cluster_blocks ? Strategy::kCluster : Strategy::kGrid;
    }
    return tuning;
  }

  int64_t unroll_for(const Tuning& tuning) const {
    // Held rows are read from shared memory, and small steps divide them more evenly.
    if (can_hold(layout_.row_bytes)) return 2;
    // A grid with few threads on the card needs more loads from each.
    const int64_t threads = std::min(outputs_, busy_threads_) * tuning.lanes * tuning.split;
    const bool long_enough = layout_.packs > kUnroll * tuning.lanes * tuning.split;
    const bool light = layout_.along_rows == device::Access::kAligned &&
                       reducer_.state_bytes <= 8 && !reducer_.drifts;
    return threads <= busy_threads_ && tuning.split > 1 && long_enough && light ? 2 * kUnroll
                                                                                : kUnroll;
  }

  Tuning columns() const {
    Tuning tuning;
    tuning.strategy = Strategy::kColumns;
    tuning.unroll = forced_or(forced_.unroll, kUnroll);
    tuning.block_threads =
        forced_or(forced_.block_threads, std::max<int64_t>(kBlockThreads, forced_.lanes));

    const int64_t vector = column_outputs(layout_, reducer_, tuning.unroll);
    const int64_t groups = outputs_ / vector;
    const int64_t most =
        ceil_pow2(ceil_div(layout_.packs, std::max<int64_t>(tuning.unroll / vector, 1)));
    int64_t wanted = std::min(most, ceil_div(busy_threads_, groups));
    const int64_t line =
        std::min({kWarp, kLinePacks * layout_.pack_size / vector, ceil_pow2(groups)});
    const bool holds = can_hold(layout_.packs * device::kPackBytes * line * vector);
    if (holds)
      wanted = std::max(wanted, ceil_pow2(ceil_div(layout_.packs * vector, 2 * kHeldPacks)));

    const int64_t across =
        std::clamp(tuning.block_threads / floor_pow2(wanted), line, ceil_pow2(groups));
    tuning.lanes = forced_or(forced_.lanes, tuning.block_threads / across);

    // Partial results must stay a small share of the traffic.
    const int64_t padded_outputs = round_up(groups, tuning.block_threads / tuning.lanes) * vector;
    const int64_t scratch_bytes = std::max(outputs_ * layout_.row_bytes / 200, int64_t{768} << 10);
    const int64_t affordable =
        holds ? limits_.cluster_blocks : scratch_bytes / (padded_outputs * reducer_.state_bytes);
    tuning.split = forced_or(forced_.split, std::min(wanted / tuning.lanes, affordable));
    return tuning;
  }

  int64_t outputs_;
  bool broadcasts_;
  const Layout& layout_;
  const ReducerChoice& reducer_;
  const gpu::DeviceLimits& limits_;
  const Tuning& forced_;
  int64_t busy_threads_;  // Enough for their loads to cover the latency of memory.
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
