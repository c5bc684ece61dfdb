// What the host and the kernel tell each other about one launch, which is a slice of a reduction.
#pragma once

#include "warpfold/device/net/kernel_heap.cuh"
#include "warpfold/device/net/tasks.hpp"

namespace warpfold::net {

/// More lanes would spill registers, and leave each less stack and all of them less cache.
inline constexpr int kBlockLanes = 128;
inline constexpr int kBlocksPerMultiprocessor = 2;

/// Shared memory holds the lanes' stacks, and then the table of calls if it is no larger than this.
/// The lanes' words alternate, so no two want the same bank, whichever word each is at.
inline constexpr uint32 kLargestSharedTableWords = 2048;
inline constexpr uint32 kWordStride = kBlockLanes * sizeof(uint64);

/// The words of a lane's stack, on a card with room for them.
inline constexpr uint32 kStackWords = 80;

/// The most words that one call may keep on a lane's stack.
inline constexpr uint32 kLargestCallWords = 24;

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

  /// The tickets that have been drawn, and the places filled: see kernel_pool.cuh.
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
  uint32 stack_words;
  Control* control;
  StoredTasks* tasks;  ///< By lane, between slices.
  uint32* tickets;     ///< By lane, between slices.
  uint64* pool;        ///< Addresses of frames, or zero.
  uint32 pool_size;    ///< A power of two.
  SliceProfile profile;

  /// If there are any, they go to the first lane, and `tasks` and `tickets` are not read.
  StoredTasks first_tasks;
  uint32 cycles;
};

}  // namespace warpfold::net
