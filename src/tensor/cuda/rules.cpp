#include "tensor/cuda/rules.hpp"

#include <algorithm>

#include "base/math.hpp"
#include "tensor/cuda/forced.hpp"

namespace warpfold::cuda {
namespace {

using std::int64_t;

// Chosen by timing forced tunings on an H200 and an H100, over the lab's suite and odd shapes.
// benchmarks/tuning.py compares the result with `warpfold tune`.
constexpr int64_t kBlockThreads = 256;
constexpr int64_t kUnroll = 4;
constexpr int64_t kStagedRowBytes = 320;
constexpr int64_t kHeavyStateBytes = 24;   // From here, merging lanes costs as much as a few packs.
constexpr int64_t kHeavyPacks = 16;        // So each thread then takes this many.
constexpr int64_t kHeldPacks = 8;          // For each thread; leaves room for full occupancy.
constexpr int64_t kLongestStretch = 128;   // Packs for each thread.
constexpr int64_t kWidePacks = 6;          // For each thread and output.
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
        const gpu::DeviceLimits& limits, const Options& options)
      : outputs_(problem.output_count),
        broadcasts_(problem.broadcasts()),
        layout_(layout),
        reducer_(reducer),
        limits_(limits),
        forced_(options.tuning),
        pairwise_(options.invariant && !reducer.exact),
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

  // Two such blocks fit on a multiprocessor, and there are enough of them: no cluster is needed.
  bool holds_in_one_block() const {
    return broadcasts_ && outputs_ >= limits_.multiprocessors &&
           layout_.row_bytes <= limits_.shared_bytes_per_multiprocessor * 15 / 32;
  }

  bool peels() const {
    return layout_.along_rows == device::Access::kShifted && !pairwise_ && !broadcasts_ &&
           layout_.packs > kWarp * kUnroll;
  }

  // Peeling costs each thread as much as a pack, so many middling rows get fewer threads each.
  bool peels_many() const {
    return peels() && outputs_ * kBlockThreads / 2 > busy_threads_ &&
           layout_.packs <= 2 * kUnroll * kBlockThreads;
  }

  // The threads that one row deserves, in all its blocks together.
  int64_t threads_for_row() const {
    // The ends of a peeled row are not loaded as packs.
    const int64_t packs = layout_.packs - (peels() ? 1 : 0);
    const int64_t most = ceil_pow2(ceil_div(packs, kUnroll));
    const int64_t to_fill = ceil_div(busy_threads_, outputs_);
    if (holds_in_one_block() && packs > 2 * kBlockThreads * kHeldPacks) return 2 * kBlockThreads;
    if (can_hold(layout_.row_bytes)) {
      return std::max(ceil_pow2(ceil_div(packs, kHeldPacks)),
                      std::min(ceil_pow2(ceil_div(packs, 2)), std::max<int64_t>(to_fill, 4)));
    }
    if (stages_rows(layout_)) return 1;
    if (reducer_.state_bytes >= kHeavyStateBytes) {
      const int64_t least = std::min(ceil_pow2(ceil_div(packs, kHeavyPacks)), kBlockThreads);
      return std::min(most, std::max({least, kLinePacks, to_fill}));
    }
    if (peels_many()) return std::max(kWarp, ceil_pow2(packs / (2 * kUnroll)));
    if (packs <= kLinePacks * kUnroll) return std::min(ceil_pow2(packs), kLinePacks);
    // In a tree each warp takes a power of two of packs, which may leave many warps without any.
    const int64_t least = pairwise_ && !is_pow2(packs)
                              ? std::clamp(ceil_pow2(packs / kWarp), kWarp, kBlockThreads)
                              : kBlockThreads;
    return std::min(most, std::max(least, to_fill));
  }

  // A cluster's barriers cost more than half a microsecond, so one large block is better where the
  // rows alone can occupy enough of the card, or one step takes a whole row.
  bool one_block_suffices() const {
    return 5 * outputs_ >= 2 * limits_.multiprocessors || layout_.packs <= kMostThreads * kUnroll;
  }

  int64_t block_threads_for(int64_t wanted) const {
    if (wanted == 1 && layout_.row_bytes > kLinePacks * device::kPackBytes)
      return kBlockThreads / 2;
    if (wanted <= kBlockThreads) return kBlockThreads;
    if (can_hold(layout_.row_bytes)) {
      if (wanted <= 2 * kBlockThreads) return 2 * kBlockThreads;
      const int64_t needed = ceil_pow2(layout_.packs / (2 * kHeldPacks * limits_.cluster_blocks));
      return std::clamp(needed, kBlockThreads, kMostThreads);
    }
    const bool light =
        reducer_.state_bytes < kHeavyStateBytes && layout_.along_rows != device::Access::kStrided;
    return wanted >= kMostThreads && one_block_suffices() && light ? kMostThreads
                                                                   : 2 * kBlockThreads;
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
        return std::clamp<int64_t>(ceil_div(layout_.packs, tuning.lanes * kUnroll), 2, kMaxSplit);
      case Strategy::kAuto:
        if (!broadcasts_ && tuning.lanes == kMostThreads && one_block_suffices()) return 1;
        // A cluster finishes a microsecond sooner than a grid, which is worth a few more steps.
        if (can_hold(layout_.row_bytes) || (cluster > 1 && split < 4 * cluster))
          return std::min(split, cluster);
        // In a tree each warp streams a stretch of its own, and long ones scatter the loads.
        if (pairwise_ && outputs_ <= limits_.multiprocessors && split > 1) {
          return std::clamp(layout_.packs / (tuning.lanes * kLongestStretch), split, 16 * split);
        }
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
    const int64_t threads = std::min(outputs_, 2 * busy_threads_) * tuning.lanes * tuning.split;
    // These need many registers for each pack, and are better served by more threads.
    const bool shifts = layout_.along_rows == device::Access::kShifted && tuning.lanes < kWarp &&
                        !stages_rows(layout_);
    if (shifts || peels_many() || (reducer_.drifts && !pairwise_ && threads > busy_threads_))
      return kUnroll / 2;
    // Blocks that stay for a whole row are few, and need more loads from each thread.
    const bool long_enough = layout_.packs > kUnroll * tuning.lanes * tuning.split;
    const bool light = layout_.along_rows == device::Access::kAligned && reducer_.state_bytes <= 8;
    return threads <= busy_threads_ && tuning.split > 1 && long_enough && light && !pairwise_
               ? 2 * kUnroll
               : kUnroll;
  }

  Tuning columns() const {
    Tuning tuning;
    tuning.strategy = Strategy::kColumns;
    const bool shared =
        outputs_ < busy_threads_ * layout_.column_vector && layout_.packs > 2 && !broadcasts_;
    // Before sm_90 an argmax keeps a pack for each output, and eight of those do not fit.
    const bool keeps_packs = reducer_.has_columns && limits_.architecture < 90;
    const bool widest =
        shared && !keeps_packs && column_outputs(layout_, reducer_, 2 * kUnroll) >= kUnroll;
    tuning.unroll = forced_or(forced_.unroll, widest ? 2 * kUnroll : kUnroll);
    tuning.block_threads = forced_or(
        forced_.block_threads, std::max<int64_t>((shared ? 2 : 1) * kBlockThreads, forced_.lanes));

    const int64_t vector = column_outputs(layout_, reducer_, tuning.unroll);
    const int64_t groups = outputs_ / vector;
    const int64_t most =
        ceil_pow2(ceil_div(layout_.packs, std::max<int64_t>(tuning.unroll / vector, 1)));
    const int64_t idle_too = groups < kWarp ? ceil_pow2(groups) : groups;
    int64_t wanted =
        std::min(most, std::max<int64_t>(busy_threads_ / (widest ? 2 : 1) / idle_too, 1));
    // Half a cache line across is enough, and leaves more tiles, so that fewer need a split.
    int64_t line_packs = kLinePacks / (shared ? 2 : 1);
    // A long job that is split anyway gains more from wide tiles, which suit the memory's pages.
    if (widest && floor_pow2(wanted) * line_packs > tuning.block_threads &&
        layout_.packs >= kWidePacks * wanted)
      line_packs = 4 * kLinePacks;
    const int64_t line =
        std::min({kWarp, line_packs * layout_.pack_size / vector, ceil_pow2(groups)});
    const bool holds = can_hold(layout_.packs * device::kPackBytes * line * vector);
    if (holds) wanted = std::max(wanted, ceil_pow2(ceil_div(layout_.packs * vector, kHeldPacks)));

    const int64_t across =
        std::clamp(tuning.block_threads / floor_pow2(wanted), line, ceil_pow2(groups));
    tuning.lanes = forced_or(forced_.lanes, tuning.block_threads / across);

    // Partial results must stay a small share of the traffic.
    const int64_t padded_outputs = round_up(groups, tuning.block_threads / tuning.lanes) * vector;
    const int64_t scratch_bytes = std::max(outputs_ * layout_.row_bytes / 200, int64_t{768} << 10);
    const int64_t affordable =
        holds ? limits_.cluster_blocks : scratch_bytes / (padded_outputs * reducer_.state_bytes);
    int64_t split = std::min(wanted / tuning.lanes, affordable);
    // Larger clusters of such blocks do not all find room at once.
    const bool pairs_fill = 2 * padded_outputs / vector * tuning.lanes * 5 >= 2 * busy_threads_;
    if (!holds && split <= limits_.cluster_blocks && pairs_fill)
      split = std::min<int64_t>(split, 2);
    tuning.split = forced_or(forced_.split, split);
    return tuning;
  }

  int64_t outputs_;
  bool broadcasts_;
  const Layout& layout_;
  const ReducerChoice& reducer_;
  const gpu::DeviceLimits& limits_;
  const Tuning& forced_;
  bool pairwise_;
  int64_t busy_threads_;  // Enough for their loads to cover the latency of memory.
};

}  // namespace

Choice choose_tuning(const Problem& problem, const Layout& layout, const ReducerChoice& reducer,
                     const gpu::DeviceLimits& limits, const Options& options) {
  Choice choice = Rules(problem, layout, reducer, limits, options).choose();
  if (options.tuning.strategy != Strategy::kAuto) choice.reason = "this strategy was asked for";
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
