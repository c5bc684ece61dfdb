// How tasks pass from one warp to another.
//
// An idle lane draws a ticket, and watches that place of the pool. A warp with tasks to spare fills
// the next places, whether their tickets have been drawn or not. Nobody waits for a place.
#pragma once

#include "warpfold/device/lanes.cuh"
#include "warpfold/device/net/kernel_slice.cuh"

namespace warpfold::net {

WARPFOLD_NET_INLINE uint32 vote(bool yes) { return __ballot_sync(device::kAllLanes, yes); }
WARPFOLD_NET_INLINE bool any(bool yes) { return __any_sync(device::kAllLanes, yes) != 0; }
WARPFOLD_NET_INLINE bool is_in(uint32 lanes) { return (lanes >> device::lane_id() & 1) != 0; }
WARPFOLD_NET_INLINE uint32 lane_in_grid() { return blockIdx.x * kBlockLanes + threadIdx.x; }

/// How many of `lanes` are below this one.
WARPFOLD_NET_INLINE int rank_in(uint32 lanes) {
  return __popc(lanes & ((1U << device::lane_id()) - 1));
}

/// All warps see the pool's need or surplus, each at its own pace. They answer this many times
/// their fair part of it: a task too many waits for a moment, but a task too few idles a warp.
inline constexpr int kGiveFactor = 256;
inline constexpr int kTakeFactor = 128;

/// All lanes of a warp call each method together. `waiting` is the tickets less the tasks.
class Pool {
 public:
  WARPFOLD_NET_INLINE explicit Pool(const Slice& slice) : slice_(slice) {
    if (slice.first_tasks.newest == nullptr) ticket_ = slice.tickets[lane_in_grid()];
  }

  WARPFOLD_NET_INLINE void finish() { slice_.tickets[lane_in_grid()] = ticket_; }

  /// Gives tickets to `idle` lanes if there is a surplus, and to one if the whole warp is idle.
  WARPFOLD_NET_INLINE void ask(uint32 idle, int waiting) {
    const uint32 holders = vote(ticket_ != kNoTicket);
    int count = waiting < 0 ? part_of(kTakeFactor * -waiting, warps()) : 0;
    if (idle == device::kAllLanes && holders == 0) count = device::greater(count, 1);
    const uint32 lanes = idle & ~holders;
    count = device::lesser(count, __popc(lanes));
    if (count == 0) return;
    const uint32 first = advance(&slice_.control->asked, count);
    if (is_in(lanes) && rank_in(lanes) < count) ticket_ = place_for(first + rank_in(lanes));
  }

  /// Adds the task that has come for the lane's ticket, if any.
  WARPFOLD_NET_INLINE void collect(TaskList& tasks) {
    if (ticket_ == kNoTicket || load_relaxed(slice_.pool + ticket_) == 0) return;
    const uint64 task = take_acquiring(slice_.pool + ticket_);
    if (task == 0) return;
    push_oldest(tasks, pointer_to<Frame>(task));
    ticket_ = kNoTicket;
  }

  /// How many tasks this warp should give.
  WARPFOLD_NET_INLINE int quota(int waiting) {
    return waiting > 0 ? part_of(kGiveFactor * waiting, warps() - waiting) : 0;
  }

  WARPFOLD_NET_INLINE static bool is_hungry(int waiting) {
    return kGiveFactor * waiting >= warps() - waiting;
  }

  /// `count` lanes have a task and a `rank` from zero. A task that finds no place goes to `tasks`.
  WARPFOLD_NET_INLINE void give(Frame* task, int rank, int count, TaskList& tasks) {
    const uint32 first = advance(&slice_.control->given, count);
    if (task == nullptr || rank < 0) return;
    // The place is still taken if its lane has not looked for a whole turn of the pool.
    if (!replace_releasing(slice_.pool + place_for(first + rank), 0, address_of(task))) {
      push_oldest(tasks, task);
    }
  }

 private:
  WARPFOLD_NET_INLINE static int warps() { return gridDim.x * (kBlockLanes / device::kWarpSize); }

  WARPFOLD_NET_INLINE uint32 place_for(uint32 count) const {
    return count & (slice_.pool_size - 1);
  }

  WARPFOLD_NET_INLINE static uint32 advance(uint32* counter, int count) {
    const uint32 first =
        device::lane_id() == 0 ? atomicAdd(counter, static_cast<uint32>(count)) : 0;
    return device::shuffle(first, 0);
  }

  /// This warp's part of `count` things that `among` warps all see at once, rounded by chance.
  WARPFOLD_NET_INLINE int part_of(int count, int among) {
    chance_ = chance_ * 1664525U + 1013904223U;
    const float part = static_cast<float>(count) / static_cast<float>(device::greater(among, 1));
    return static_cast<int>(device::lesser(part, 32.0F) +
                            static_cast<float>(chance_ >> 16) / 65536);
  }

  const Slice& slice_;
  uint32 ticket_ = kNoTicket;
  uint32 chance_ = lane_in_grid() / device::kWarpSize * 2654435761U;
};

}  // namespace warpfold::net
