// Running a kernel, with a fiber for each thread.
#pragma once

#include "emulator/abi.hpp"

namespace warpfold::emulator {

inline constexpr int kMostBlockThreads = 1024;
inline constexpr int kMostClusterBlocks = 8;
inline constexpr int kMostSharedBytes = 256 << 10;

struct Grid {
  const Entry* kernel = nullptr;
  unsigned blocks = 0;
  int block_threads = 0;
  int cluster_blocks = 1;
  int shared_bytes = 0;
  bool card_has_clusters = false;
};

/// Runs the clusters one after another, in a shuffled order. Only one call may run at a time.
/// Throws a Failure that names the fault, the block and the thread.
void run_grid(const Grid& grid, const void* parameter);

}  // namespace warpfold::emulator
