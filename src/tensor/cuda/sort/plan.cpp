#include "tensor/cuda/sort/plan.hpp"

#include <algorithm>
#include <limits>

#include "base/math.hpp"
#include "base/text.hpp"
#include "gpu/scratch.hpp"
#include "tensor/cuda/forced.hpp"
#include "tensor/cuda/layout.hpp"
#include "tensor/cuda/reducers.hpp"
#include "warpfold/error.hpp"

namespace warpfold::cuda::sort {
namespace {

using device::kWarpSize;
using device::SortSettings;

constexpr int kMaxThreads = 1024;
constexpr int kMaxItems = 32;
constexpr int kMaxNetworkLength = 16384;
constexpr int kMaxBoundLength = kWarpSize * kMaxItems;
constexpr int kMaxBoundK = 64;
constexpr int kMaxThresholdK = 2048;
constexpr int kUsualThresholdK = 384;
constexpr int kStreamItems = 16;
constexpr int kMaxParts = 4096;

int or_else(int forced, std::int64_t otherwise) {
  return forced != 0 ? forced : static_cast<int>(otherwise);
}

std::int64_t clamp(std::int64_t value, std::int64_t least, std::int64_t most) {
  return std::max(least, std::min(value, most));
}

class Planner {
 public:
  Planner(const Problem& problem, const gpu::DeviceLimits& limits, const Tuning& forced)
      : problem_(problem), limits_(limits), forced_(forced) {}

  Plan plan() {
    check_forced_ranges(problem_, forced_);
    if (forced_.split > kMaxParts)
      refuse(problem_, "split is ", forced_.split, "; use 1 to ", kMaxParts);
    settings_.wide_index = needs_wide_index(problem_);
    return plan_by(choose_method());
  }

  Plan plan_for_survivors(bool wide_index) {
    settings_.wide_index = wide_index;
    settings_.survivors = true;
    return plan_by(network_fits() ? Method::kNetwork : Method::kRadix);
  }

 private:
  Plan plan_by(Method method) {
    const ReducedDim& axis = problem_.reduced.back();
    settings_.descending = problem_.descending;
    settings_.contiguous = axis.stride == 1 && axis.index_stride == 1;
    settings_.kept_rank = problem_.kept.size();
    settings_.ragged = static_cast<bool>(problem_.lengths);
    plan_.method = method;
    switch (plan_.method) {
      case Method::kNetwork:
        plan_network();
        break;
      case Method::kBound:
        plan_bound();
        break;
      case Method::kThreshold:
        plan_threshold();
        break;
      case Method::kRadix:
        plan_radix();
        break;
      case Method::kSelect:
        plan_select();
    }
    plan_.tuning.block_threads = plan_.shape.block_threads = settings_.threads;
    plan_.tuning.lanes = settings_.lanes;
    plan_.shape.early_launch = true;
    plan_.leaves_room = 2 * plan_.shape.blocks <= limits_.multiprocessors;
    require(plan_.shape.blocks <= std::numeric_limits<int>::max(),
            "fewer than 2^31 blocks; pass fewer rows in one call");
    require(plan_.shape.shared_bytes <= limits_.shared_bytes_per_block,
            "more shared memory than there is with these choices; use fewer threads");
    return plan_;
  }

  template <class... Parts>
  void require(bool holds, const Parts&... parts) const {
    if (!holds) refuse(problem_, "the ", name_of(plan_.method), " method needs ", parts...);
  }

  int entry_bytes() const { return size_ == 8 || settings_.wide_index ? 16 : 8; }

  int network_bytes(const SortSettings& settings) const {
    const int rows = settings.block_rows();
    return 4 * settings.exchange_words() +
           2 * static_cast<int>(round_up(std::int64_t{rows} * settings.place_pitch(), 8)) +
           size_ * rows * settings.element_pitch();
  }

  bool network_fits() const {
    if (length_ > kMaxNetworkLength) return false;
    const int lanes = std::max(static_cast<int>(capacity_ / kMaxItems), kWarpSize);
    return network_bytes({.threads = lanes, .lanes = lanes, .items = kMaxItems}) <=
           limits_.shared_bytes_per_block;
  }

  bool threshold_fits() const {
    if (problem_.k > kMaxThresholdK) return false;
    const SortSettings widest{.threads = kMaxThreads, .kept = static_cast<int>(kept_)};
    return widest.stream_entries() * entry_bytes() <= limits_.shared_bytes_per_block;
  }

  Method method_on_chip() const {
    const bool bounds = length_ <= kMaxBoundLength && kept_ <= kMaxBoundK &&
                        4 * kept_ <= capacity_ && forced_.lanes <= kWarpSize;
    return bounds ? Method::kBound : Method::kNetwork;
  }

  Method choose_method() const {
    switch (forced_.strategy) {
      case Strategy::kAuto:
        break;
      case Strategy::kShortRows:
        if (network_fits()) return method_on_chip();
        refuse(problem_, "rows of ", length_, " do not fit on chip for 'short-rows'; use 'auto'");
      case Strategy::kRows:
      case Strategy::kCluster:
      case Strategy::kGrid:
        if (threshold_fits()) return Method::kThreshold;
        refuse(problem_, problem_.k, " results for each row are too many for '",
               warpfold::name_of(forced_.strategy), "'; use 'auto'");
      case Strategy::kIterative:
        return Method::kRadix;
      case Strategy::kTwoPass:
        if (problem_.op == Op::kTopk) return Method::kSelect;
        [[fallthrough]];
      default:
        refuse(problem_, "there is no '", warpfold::name_of(forced_.strategy),
               "' strategy for it; use 'short-rows', 'rows', 'cluster', 'grid' or 'iterative'");
    }
    const bool few_results = length_ > kMaxBoundLength && 16 * problem_.k <= length_;
    if (network_fits() && forced_.split <= 1 && !few_results) return method_on_chip();
    if (problem_.op != Op::kTopk) return Method::kRadix;
    // The threshold's work grows with k, most where blocks share a row and merge their lists. The
    // select reads several times, at little cost from L2.
    const bool cached = length_ * size_ <= limits_.l2_bytes / 2 / rows_;
    const bool shared = 4 * rows_ <= limits_.multiprocessors;
    if (problem_.k <= kUsualThresholdK / (cached && shared ? 3 : 1)) return Method::kThreshold;
    return problem_.k <= kMaxNetworkLength / 2 || 2 * problem_.k <= length_ ? Method::kSelect
                                                                            : Method::kRadix;
  }

  // Many items keep most steps inside a thread, but a few rows finish sooner on more lanes.
  void lay_out_rows(int least_items, int most_lanes) {
    const std::int64_t filling = floor_pow2(limits_.multiprocessors * 256 / rows_);
    const std::int64_t coalescing = layout_.prefers_columns ? 1 : 8;
    const std::int64_t lanes = clamp(std::max(coalescing, filling), ceil_div(capacity_, kMaxItems),
                                     std::min<std::int64_t>(capacity_ / least_items, most_lanes));
    require(forced_.split <= 1, "a split of 1");
    require(forced_.unroll == 0, "no unroll; 'lanes' sets what a thread holds");
    settings_.lanes = or_else(forced_.lanes, lanes);
    if (forced_.lanes == 0 && forced_.block_threads != 0 && lanes > kWarpSize) {
      settings_.lanes = forced_.block_threads;
    }
    settings_.items = static_cast<int>(std::max<std::int64_t>(capacity_ / settings_.lanes, 2));
    require(settings_.items <= kMaxItems, "at least ", capacity_ / kMaxItems, " lanes for rows of ",
            length_);
    const int threads = layout_.prefers_columns && size_ < 8 ? 256 : 128;
    settings_.threads =
        or_else(forced_.block_threads, settings_.lanes > kWarpSize ? settings_.lanes : threads);
    require(settings_.lanes <= kWarpSize || settings_.lanes == settings_.threads,
            "block_threads equal to lanes where a row has several warps");
    plan_.tuning = {.strategy = Strategy::kShortRows, .split = 1};
    plan_.shape.blocks = ceil_div(rows_, settings_.block_rows());
  }

  // Two more size classes, for rows that would leave much of a power of two empty.
  void trim_items(int multiple) {
    if (settings_.items != kMaxItems) return;
    for (const int items : {24, 20}) {
      if (items % multiple == 0 && std::int64_t{items} * settings_.lanes >= length_)
        settings_.items = items;
    }
  }

  void plan_network() {
    plan_.reason = "a row fits on chip, where a network sorts it";
    lay_out_rows(capacity_ > 64 ? 8 : 4, 256);
    trim_items(1);
    settings_.across = layout_.prefers_columns && settings_.block_rows() > 1;
    plan_.shape.shared_bytes = network_bytes(settings_);
  }

  void plan_bound() {
    plan_.reason = "a row fits a warp's registers, and few of its elements need ranking";
    lay_out_rows(4, kWarpSize);
    settings_.kept = static_cast<int>(kept_);
    if (layout_.along_rows == device::Access::kAligned && !settings_.ragged) {
      settings_.vector = std::min(layout_.pack_size, settings_.items);
    }
    trim_items(std::max(settings_.vector, settings_.short_groups() / settings_.lanes));
    plan_.shape.shared_bytes =
        settings_.block_rows() * settings_.short_list() * (size_ == 8 ? 16 : 8);
  }

  int split_of_stream(std::int64_t runs) const {
    if (forced_.split != 0) return forced_.split;
    if (forced_.strategy == Strategy::kRows) return 1;
    // A part must be worth the merging of its k entries.
    const std::int64_t worthwhile = runs / std::max<std::int64_t>(2048, 8 * problem_.k);
    std::int64_t split = std::min(limits_.multiprocessors / rows_, worthwhile);
    const bool one_tile = runs <= std::int64_t{limits_.cluster_blocks} * kStreamItems * 512;
    if (one_tile || forced_.strategy == Strategy::kCluster) {
      split = std::min<std::int64_t>(split, limits_.cluster_blocks);
    }
    return static_cast<int>(
        std::max<std::int64_t>(split, forced_.strategy == Strategy::kAuto ? 1 : 2));
  }

  Strategy strategy_of_stream(int split, std::int64_t gathered_bytes) const {
    if (forced_.strategy != Strategy::kAuto) return forced_.strategy;
    if (split == 1) return Strategy::kRows;
    return split <= limits_.cluster_blocks && gathered_bytes <= 32 << 10 ? Strategy::kCluster
                                                                         : Strategy::kGrid;
  }

  void plan_threshold() {
    plan_.reason = "k is small beside a row, so one read through a threshold finds it";
    settings_.kept = static_cast<int>(std::max<std::int64_t>(kept_, 8));
    settings_.items = kStreamItems;
    settings_.vector = problem_.reduced.back().stride == 1 ? layout_.pack_size : 1;
    const std::int64_t runs = length_ / settings_.vector;
    const int split = split_of_stream(runs);
    const std::int64_t gathered_bytes = split * problem_.k * entry_bytes();
    const Strategy strategy = strategy_of_stream(split, gathered_bytes);
    require((split == 1) == (strategy == Strategy::kRows),
            "a split of 1 for 'rows', and a larger one for 'cluster' and 'grid'");
    settings_.cluster = strategy == Strategy::kCluster;
    require(!settings_.cluster || split <= limits_.cluster_blocks, "a split of at most ",
            limits_.cluster_blocks, " for 'cluster' on ", limits_.name, "; use 'grid'");
    require(strategy != Strategy::kGrid || rows_ <= gpu::Scratch::kCounters, "at most ",
            gpu::Scratch::kCounters, " rows for 'grid'; use a split of 1");
    plan_.shape.blocks = rows_ * split;

    // Wide entries and strided addresses need more registers than the largest block leaves, and
    // large clusters of whole multiprocessors would not all find room at once.
    const bool lean = entry_bytes() == 8 && settings_.vector > 1;
    const int most = lean && !(settings_.cluster && split > 2) ? kMaxThreads : 512;
    const std::int64_t share = ceil_pow2(ceil_div(runs, split));
    const std::int64_t filling =
        floor_pow2(std::int64_t{limits_.multiprocessors} * kMaxThreads / plan_.shape.blocks);
    const std::int64_t wanted =
        clamp(filling, std::min<std::int64_t>(share / kStreamItems, 256), share / 4);
    settings_.lanes = settings_.threads =
        or_else(forced_.block_threads,
                or_else(forced_.lanes, clamp(std::max(wanted, 2 * kept_), 64, most)));
    require(settings_.threads >= kWarpSize &&
                or_else(forced_.lanes, settings_.lanes) == settings_.lanes,
            "lanes equal to block_threads");
    settings_.unroll = or_else(forced_.unroll, settings_.vector == 1 ? 8 : 4);

    plan_.tuning = {.strategy = strategy, .unroll = settings_.unroll, .split = split};
    plan_.shape.shared_bytes = settings_.stream_entries() * entry_bytes();
    if (settings_.cluster) {
      plan_.shape.cluster_blocks = split;
      plan_.shape.shared_bytes += static_cast<int>(gathered_bytes);
    } else if (split > 1) {
      plan_.scratch_bytes = rows_ * gathered_bytes;
    }
  }

  int index_size() const { return settings_.wide_index ? 8 : 4; }

  // All blocks find room on the card at once, as a second wave would leave most of it idle.
  void lay_out_parts(Strategy strategy, int items, std::int64_t least_tiles) {
    settings_.lanes = settings_.threads = device::kRadixDigits;
    require(or_else(forced_.block_threads, settings_.threads) == settings_.threads &&
                or_else(forced_.lanes, settings_.lanes) == settings_.lanes,
            "block_threads and lanes of ", settings_.threads);
    if (rows_ > (std::int64_t{1} << 48) / length_) {
      throw OutOfMemoryError(concat(problem_.name(), ": no GPU has scratch memory for ", rows_,
                                    " rows of ", length_, "; pass fewer in one call"));
    }
    settings_.items = or_else(forced_.unroll, items);
    const bool lean = entry_bytes() == 8 && settings_.contiguous;
    plan_.resident_blocks = lean ? (settings_.items > 8 ? 3 : 4) : 2;

    const std::int64_t tiles = ceil_div(length_, settings_.capacity());
    const std::int64_t filling = limits_.multiprocessors * plan_.resident_blocks / rows_;
    const std::int64_t least = ceil_div(length_, std::int64_t{1} << 31);
    std::int64_t parts = clamp(filling, least, tiles / least_tiles);
    // A few more parts are not worth the launches that scan their counts.
    if (parts < 2 * device::kMostUnscannedParts) {
      parts = clamp(parts, least, device::kMostUnscannedParts);
    }
    const int split = or_else(forced_.split, ceil_div(tiles, ceil_div(tiles, parts)));
    require(split >= least, "a split of at least ", least);
    plan_.steps = ceil_div(tiles, split);
    plan_.passes = size_;
    plan_.tuning = {.strategy = strategy, .unroll = settings_.items, .split = split};
    plan_.shape.blocks = rows_ * split;
    plan_.count_bytes = rows_ * (split + 1) * device::kRadixDigits * index_size();
  }

  void size_buffer(std::int64_t length) {
    plan_.element_bytes = round_up(rows_ * length * size_, 256);
    if (problem_.op != Op::kSort) plan_.index_bytes = round_up(rows_ * length * index_size(), 256);
  }

  void plan_radix() {
    plan_.reason = "a row does not fit on chip, and many of its elements are wanted";
    // Larger tiles write longer runs of each digit, but there must be enough to fill the card.
    const bool plenty = length_ >= limits_.multiprocessors * std::int64_t{16384} / rows_;
    lay_out_parts(Strategy::kIterative,
                  plenty && entry_bytes() == 8 && settings_.contiguous ? 16 : 8, 1);
    constexpr int kWarps = device::kRadixDigits / kWarpSize;
    plan_.shape.shared_bytes = (kWarps + device::kRadixDigits) * index_size() +
                               kWarps * device::kRadixDigits * 4 +
                               settings_.capacity() * (index_size() + size_);
    size_buffer(length_);
    plan_.scratch_bytes = plan_.count_bytes +
                          std::min(plan_.passes - 1, 2) * (plan_.element_bytes + plan_.index_bytes);
  }

  void plan_select() {
    plan_.reason = "k is large, so counts of digits find the k-th element, and only k are sorted";
    settings_.wide_index |= needs_wide_index(survivors_of(problem_, nullptr));
    lay_out_parts(Strategy::kTwoPass, entry_bytes() == 8 ? 16 : 8, 2);
    plan_.shape.shared_bytes = device::kCountingSharedBytes;
    plan_.cut_bytes = round_up(plan_.shape.blocks * device::kCutBytes, 256);
    size_buffer(problem_.k);
    plan_.scratch_bytes =
        2 * plan_.count_bytes + plan_.cut_bytes + plan_.element_bytes + plan_.index_bytes +
        plan_survivors(survivors_of(problem_, nullptr), plan_, limits_).scratch_bytes;
  }

  const Problem& problem_;
  const gpu::DeviceLimits& limits_;
  const Tuning& forced_;
  const Layout layout_ = layout_of(problem_);
  const int size_ = size_of(problem_.input_type);
  const std::int64_t rows_ = problem_.output_count;
  const std::int64_t length_ = problem_.reduced_count;
  const std::int64_t capacity_ = std::max<std::int64_t>(ceil_pow2(length_), 4);
  const std::int64_t kept_ = std::max<std::int64_t>(ceil_pow2(problem_.k), 2);
  Plan plan_{};
  SortSettings& settings_ = plan_.settings;
};

}  // namespace

std::string_view name_of(Method method) {
  constexpr std::array<std::string_view, 5> kNames = {"network", "bound", "threshold", "radix",
                                                      "select"};
  return kNames.at(static_cast<std::size_t>(method));
}

Plan make_plan(const Problem& problem, const gpu::DeviceLimits& limits, const Tuning& forced) {
  return Planner(problem, limits, forced).plan();
}

Problem survivors_of(const Problem& problem, const void* elements) {
  Problem survivors = problem;
  survivors.input = static_cast<const std::byte*>(elements);
  survivors.reduced_count = survivors.reduced.back().extent = problem.k;
  survivors.reduced.back().stride = 1;
  std::int64_t stride = problem.k;
  for (int axis = static_cast<int>(survivors.kept.size()) - 1; axis >= 0; --axis) {
    survivors.kept[axis].stride = stride;
    stride *= survivors.kept[axis].extent;
  }
  return survivors;
}

Plan plan_survivors(const Problem& survivors, const Plan& select, const gpu::DeviceLimits& limits) {
  return Planner(survivors, limits, {}).plan_for_survivors(select.settings.wide_index);
}

}  // namespace warpfold::cuda::sort
