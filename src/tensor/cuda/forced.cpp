#include "tensor/cuda/forced.hpp"

#include "base/math.hpp"
#include "warpfold/device/platform.cuh"

namespace warpfold::cuda {

constexpr int kMaxBlockThreads = 1024;
constexpr int kMaxUnroll = 16;

void check_forced_ranges(const Problem& problem, const Tuning& forced) {
  const auto check = [&](std::string_view name, int value, int least, int most) {
    if (value == 0 || (is_pow2(value) && value >= least && value <= most)) return;
    refuse(problem, name, " is ", value, "; use a power of two from ", least, " to ", most);
  };
  check("block_threads", forced.block_threads, device::kWarpSize, kMaxBlockThreads);
  check("lanes", forced.lanes, 1,
        forced.block_threads != 0 ? forced.block_threads : kMaxBlockThreads);
  check("unroll", forced.unroll, 1, kMaxUnroll);
  if (forced.split < 0 || forced.split > kMaxSplit) {
    refuse(problem, "split is ", forced.split, "; use 1 to ", kMaxSplit);
  }
}

void check_strategy(const Problem& problem, const Tuning& tuning, const gpu::DeviceLimits& limits) {
  const auto require = [&](bool holds, const auto&... remedy) {
    if (!holds) refuse(problem, "the ", name_of(tuning.strategy), " strategy needs ", remedy...);
  };
  switch (tuning.strategy) {
    case Strategy::kShortRows:
      require(tuning.lanes < device::kWarpSize && tuning.split == 1,
              "fewer than 32 lanes and a split of 1; use 'rows' or 'grid' for more");
      break;
    case Strategy::kRows:
      require(tuning.lanes >= device::kWarpSize && tuning.split == 1,
              "at least 32 lanes and a split of 1; use 'short-rows' or 'grid' otherwise");
      break;
    case Strategy::kCluster:
      require(limits.cluster_blocks > 1, "thread-block clusters (sm_90 and later), which ",
              limits.name, " does not offer; use 'grid'");
      require(tuning.split >= 2 && tuning.split <= limits.cluster_blocks, "a split of 2 to ",
              limits.cluster_blocks, "; use 'rows' or 'grid' otherwise");
      break;
    case Strategy::kColumns:
      break;
    default:
      require(tuning.split >= 2, "a split of at least 2; use 'rows' for one block");
  }
}

}  // namespace warpfold::cuda
