#include "tensor/cuda/candidates.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "base/text.hpp"

namespace warpfold::cuda {
namespace {

constexpr std::int64_t kFreeScratchBytes = 1 << 20;
constexpr double kLeastGain = 0.02;
constexpr int kMostThreadShortfall = 32;

// The powers of two by which a move scales each choice. Every move is also made backwards.
struct Move {
  int block_threads = 0;
  int lanes = 0;
  int unroll = 0;
  int split = 0;
};

constexpr std::array<Move, 10> kMoves = {{
    {.unroll = 1},
    {.lanes = 1},
    {.block_threads = 1},
    {.block_threads = 1, .lanes = 1},
    {.split = 1},
    {.block_threads = 1, .lanes = 1, .split = -1},
    {.lanes = 1, .unroll = -1},
    {.lanes = 1, .split = -1},
    {.unroll = 1, .split = -1},
    {.lanes = 2},
}};

// A zero is a choice that this operation's planner does not make.
int scaled(int value, int doublings) {
  if (value == 0) return 0;
  return doublings >= 0 ? value << doublings : std::max(value >> -doublings, 1);
}

Tuning moved(const Tuning& from, const Move& move, int direction) {
  return {from.strategy, scaled(from.block_threads, direction * move.block_threads),
          scaled(from.lanes, direction * move.lanes), scaled(from.unroll, direction * move.unroll),
          scaled(from.split, direction * move.split)};
}

int local_bytes(const Explanation& plan) {
  int most = 0;
  for (const LaunchSummary& launch : plan.launches) {
    if (launch.resources) most = std::max(most, launch.resources->local_bytes);
  }
  return most;
}

std::int64_t launched_threads(const Explanation& plan) {
  return plan.launches.front().blocks * plan.launches.front().block_threads;
}

double quantile(std::vector<double> samples, double share) {
  std::ranges::sort(samples);
  return samples.at(std::lround(share * static_cast<double>(samples.size() - 1)));
}

}  // namespace

std::vector<Tuning> strategy_seeds() {
  std::vector<Tuning> seeds;
  for (const Strategy strategy : all_strategies()) {
    const bool baseline = strategy == Strategy::kIterative || strategy == Strategy::kTwoPass;
    if (strategy != Strategy::kAuto && !baseline) seeds.push_back({.strategy = strategy});
  }
  return seeds;
}

std::vector<Tuning> neighbours(const Explanation& plan, const gpu::DeviceLimits& card) {
  const Tuning& centre = plan.tuning;
  std::vector<Tuning> found;
  const auto add = [&](const Tuning& tuning) {
    if (tuning != centre && std::ranges::count(found, tuning) == 0) found.push_back(tuning);
  };
  for (const Move& move : kMoves) {
    for (const int direction : {1, -1}) add(moved(centre, move, direction));
  }

  // Splits that give every multiprocessor as many blocks, which halving and doubling miss.
  const LaunchSummary& launch = plan.launches.front();
  const std::int64_t tiles = std::max<std::int64_t>(launch.blocks / std::max(centre.split, 1), 1);
  const int resident = launch.resources ? launch.resources->blocks_per_multiprocessor : 1;
  for (const int blocks : {resident, resident / 2, 2 * resident, 1}) {
    Tuning even = centre;
    even.split = static_cast<int>(std::int64_t{blocks} * card.multiprocessors / tiles);
    if (centre.split > 1 && even.split > 1) add(even);
  }

  for (const Tuning& seed : strategy_seeds()) {
    Tuning other = centre;
    other.strategy = seed.strategy;
    add(other);
  }
  return found;
}

bool same_launches(const Explanation& left, const Explanation& right) {
  const auto identity = [](const LaunchSummary& launch) {
    return std::tie(launch.blocks, launch.block_threads, launch.cluster_blocks, launch.shared_bytes,
                    launch.source);
  };
  return std::ranges::equal(left.launches, right.launches, {}, identity, identity);
}

std::string why_unfit(const Explanation& candidate, const Explanation& planner,
                      const gpu::DeviceLimits& card) {
  // What the planner's own kernel keeps in local memory is by design, such as a deep stack.
  if (local_bytes(candidate) > local_bytes(planner)) {
    return concat("spills ", local_bytes(candidate), " bytes for each thread");
  }
  // So is its scratch, which for a sort holds copies of the input.
  if (candidate.scratch_bytes >
      std::max({kFreeScratchBytes, candidate.read_bytes / 100, 2 * planner.scratch_bytes})) {
    return concat("needs ", format_bytes(candidate.scratch_bytes), " of scratch");
  }
  for (const LaunchSummary& launch : candidate.launches) {
    if (launch.resources && launch.resources->blocks_per_multiprocessor == 0) {
      return "a block does not fit on a multiprocessor";
    }
  }
  // One warp would take seconds over a gigabyte.
  const std::int64_t busy =
      std::min(launched_threads(planner),
               std::int64_t{card.multiprocessors} * card.threads_per_multiprocessor);
  if (launched_threads(candidate) * kMostThreadShortfall < busy) {
    return "leaves most of the card idle";
  }
  return {};
}

double median(std::vector<double> samples) { return quantile(std::move(samples), 0.5); }

bool clearly_faster(const std::vector<double>& challenger, const std::vector<double>& holder) {
  return median(challenger) < (1 - kLeastGain) * median(holder) &&
         quantile(challenger, 0.75) < quantile(holder, 0.25);
}

}  // namespace warpfold::cuda
