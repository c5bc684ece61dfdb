// What the host and the kernel tell each other about one launch, which is a slice of a reduction.
#pragma once

#include "warpfold/device/net/kernel_heap.cuh"
#include "warpfold/device/net/tasks.hpp"

namespace warpfold::net {

/// Three such blocks on a multiprocessor leave each lane 80 registers.
inline constexpr int kBlockLanes = 256;
inline constexpr int kBlocksPerMultiprocessor = 3;
inline constexpr int kSharedBytes = sizeof(uint64);

/// Of a lane's stack, for compiled functions. Calls that go deeper continue in the heap.
inline constexpr uint32 kRecursionBytes = 3072;

/// Reasons for a slice to end early.
inline constexpr uint32 kStopHalted = 1;
inline constexpr uint32 kStopFault = 2;
inline constexpr uint32 kStopLowMemory = 4;
inline constexpr uint32 kStopNoMemory = 8;  ///< A lane has left in mid-step, so the net is lost.

inline constexpr uint32 kNoTicket = 0xFFFFFFFF;

struct SliceReport {
  uint64 interactions;
  uint64 busy_cycles;  ///< Summed over the lanes.
  uint64 fault;        ///< The first: its Fault in the upper half, and its culprit in the lower.
  uint32 cycles;       ///< Of the warp that ran longest.
  uint32 lanes_with_tasks;
};

/// Each part that many warps use at once has a cache line to itself.
struct Control {
  alignas(128) uint32 stop;
  alignas(128) uint64 used_bytes;

  /// An idle warp draws ticket `asked`, and watches that place of the pool. A warp with tasks to
  /// spare puts them in the places from `given` on. Both count modulo the pool's size.
  alignas(128) uint32 asked;
  uint32 given;

  alignas(128) SliceReport report;
};

/// Lanes add to one of several copies of the profile, each with an entry for every definition.
struct SliceProfile {
  uint64* calls;  ///< Null if there is no profile.
  uint64* cycles;
  uint32 copies;
  uint32 definitions;
  uint32 main;
};

/// A TaskList that stays good when the card's heap moves.
struct StoredTasks {
  Link<Frame> oldest;
  Link<Frame> newest;
};

struct Slice {
  Code code;
  uint64 heap_shift;
  Arena arena;
  Control* control;
  StoredTasks* tasks;  ///< By lane, between slices.
  uint32* tickets;     ///< By warp, between slices.
  uint64* pool;        ///< Addresses of frames, or zero.
  uint32 pool_size;    ///< A power of two.
  SliceProfile profile;

  /// If there are any, they go to the first lane, and `tasks` and `tickets` are not read.
  StoredTasks first_tasks;
  uint32 cycles;
  uint64 low_memory_address;  ///< The slice ends once fresh cells come from here.
};

}  // namespace warpfold::net
