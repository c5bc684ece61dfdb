// The scheduler of a net on a GPU. Every lane is a worker, and each warp goes through rounds.
//
// In a round the lanes run their own tasks, depth first, until a deadline on the clock. A count of
// steps would not do: lanes that diverge take turns, and would stretch the round up to 32 times.
// Then they meet, and hand their oldest tasks to idle lanes, and after that to idle warps. Rounds
// are short while tasks are wanted, so the busy lanes double with each, and lengthen otherwise.
//
// No warp depends on another's progress. One with no task watches the pool only until the slice is
// over, so the blocks need not be on the card at the same time.
#pragma once

#define WARPFOLD_NET_KERNEL

#include "warpfold/device/lanes.cuh"
#include "warpfold/device/net/kernel_slice.cuh"
#include "warpfold/device/net/native.hpp"

namespace warpfold::net {

// In cycles. These come from estimates, not from measurement: the shortest round is about one
// interpreted call, and the longest some ten times what it costs to suspend and resume a stack.
inline constexpr uint32 kShortestRound = 1 << 11;
inline constexpr uint32 kLongestRound = 1 << 20;
inline constexpr uint32 kLongestIdleRound = 1 << 16;  // A task that forks soon finds takers.

inline constexpr uint32 kPollNanoseconds = 500;
inline constexpr uint32 kPollsForEachStopCheck = 16;  // All idle warps read that one word.

/// A worker's `owner`.
struct LaneHeap {
  Arena arena;
  ShelfCursor cursor;
  uint64 low_memory_address;
  uint32* stop;
};

/// Unlike a trap, this leaves the context usable.
WARPFOLD_NET_INLINE void exit_lane() {
#ifdef __CUDA_ARCH__
  asm volatile("exit;" ::: "memory");
#else
  warpfold_host_exit_thread();
#endif
}

WARPFOLD_NET_CALLED Port refill(Worker& worker, uint32 size_class) {
  LaneHeap& heap = *static_cast<LaneHeap*>(worker.owner);
  if (const Port cells = take_shelved(heap.arena, heap.cursor, size_class)) return cells;
  const Port cells = take_fresh(heap.arena, size_class);
  if (cells == 0) {
    // No reserve could cover every step that the lanes may be in, so this one goes no further.
    atomicOr(heap.stop, kStopNoMemory);
    __threadfence();
    exit_lane();
  }
  if (cells >= heap.low_memory_address) {
    atomicOr(heap.stop, kStopLowMemory);
    worker.deadline = static_cast<uint32>(clock64());
  }
  return cells;
}

/// All lanes of a warp call each method together, unless it says otherwise.
class WarpScheduler {
 public:
  WARPFOLD_NET_INLINE WarpScheduler(const Slice& slice, Worker& worker)
      : slice_(slice), control_(*slice.control), worker_(worker) {
    if (slice.first_tasks.newest == nullptr) {
      worker.tasks = {slice.tasks[thread()].oldest, slice.tasks[thread()].newest};
      ticket_ = slice.tickets[warp()];
    } else if (thread() == 0) {
      worker.tasks = {slice.first_tasks.oldest, slice.first_tasks.newest};
    }
  }

  WARPFOLD_NET_INLINE static uint32 thread() { return blockIdx.x * kBlockLanes + threadIdx.x; }
  WARPFOLD_NET_INLINE static uint32 warp() { return thread() / device::kWarpSize; }

  /// False if the net is lost. Lanes may then have left, and no value must be asked of them.
  WARPFOLD_NET_INLINE bool run() {
    while (any(has_tasks()) || find_task()) {
      if (has_tasks()) work();
      __syncwarp();
      const uint32 stop = load_relaxed(&control_.stop);
      if (any((stop & kStopNoMemory) != 0)) return false;
      if (any(stop != 0 || is_over())) break;
      share();
    }
    return true;
  }

  WARPFOLD_NET_INLINE void finish() {
    slice_.tasks[thread()] = {worker_.tasks.oldest, worker_.tasks.newest};
    const auto add = [](uint64 left, uint64 right) { return left + right; };
    const uint64 interactions =
        device::cluster_reduce<device::kWarpSize>(worker_.interactions, add);
    const uint64 busy_cycles = device::cluster_reduce<device::kWarpSize>(uint64{busy_cycles_}, add);
    const uint32 lanes_with_tasks = __popc(vote(has_tasks()));
    if (device::lane_id() != 0) return;
    slice_.tickets[warp()] = ticket_;
    SliceReport& report = control_.report;
    atomicMax(&report.cycles, now() - start_);
    if (busy_cycles == 0) return;
    atomicAdd(&report.interactions, interactions);
    atomicAdd(&report.busy_cycles, busy_cycles);
    atomicAdd(&report.lanes_with_tasks, lanes_with_tasks);
  }

 private:
  WARPFOLD_NET_INLINE static uint32 now() { return static_cast<uint32>(clock64()); }
  WARPFOLD_NET_INLINE static bool any(bool yes) { return __any_sync(device::kAllLanes, yes) != 0; }
  WARPFOLD_NET_INLINE static uint32 vote(bool yes) { return __ballot_sync(device::kAllLanes, yes); }

  /// How many of `lanes` are below this one.
  WARPFOLD_NET_INLINE static int rank_in(uint32 lanes) {
    return __popc(lanes & ((1U << device::lane_id()) - 1));
  }

  WARPFOLD_NET_INLINE bool has_tasks() const { return worker_.tasks.newest != nullptr; }
  WARPFOLD_NET_INLINE bool is_over() const { return now() - start_ > slice_.cycles; }

  WARPFOLD_NET_INLINE uint64* place_of(uint32 ticket) const {
    return slice_.pool + (ticket & (slice_.pool_size - 1));
  }

  /// One lane's round. It takes at least one step, however late that is.
  WARPFOLD_NET_INLINE void work() {
    const uint32 start = now();
    worker_.deadline = start + round_cycles_;
    do {  // It also returns when recursion has filled the stack.
      worker_.fuel = int64{1} << 62;
      run_tasks(worker_, nullptr);
    } while (has_tasks() && worker_.fault == Fault::kNone && !reached_limit(worker_));
    const uint32 cycles = device::greater(now() - start, 1U);
    busy_cycles_ += cycles;
    if (worker_.calls != nullptr) {
      atomicAdd(slice_.profile.cycles + (worker_.calls - slice_.profile.calls) + worker_.current,
                uint64{cycles});
    }
    if (worker_.halted) atomicOr(&control_.stop, kStopHalted);
    if (worker_.fault == Fault::kNone) return;
    const uint64 fault = uint64{static_cast<uint32>(worker_.fault)} << 32 | worker_.culprit;
    atomicCAS(&control_.report.fault, uint64{0}, fault);
    atomicOr(&control_.stop, kStopFault);
  }

  /// For a warp with no tasks. False if the slice ended first.
  WARPFOLD_NET_INLINE bool find_task() {
    if (device::lane_id() == 0) watch_pool();
    round_cycles_ = kShortestRound;
    return any(has_tasks());
  }

  /// For the first lane, which alone holds the ticket.
  WARPFOLD_NET_INLINE void watch_pool() {
    if (ticket_ == kNoTicket) ticket_ = atomicAdd(&control_.asked, 1U) & (slice_.pool_size - 1);
    uint64* place = place_of(ticket_);
    for (uint32 polls = 0;; ++polls) {
      const uint64 task = load_relaxed(place);
      if (task != 0 && replace_shared(place, task, 0)) {
        push_newest(worker_.tasks, pointer_to<Frame>(task));
        ticket_ = kNoTicket;
        return;
      }
      if (polls % kPollsForEachStopCheck == 0 && (load_relaxed(&control_.stop) != 0 || is_over())) {
        return;
      }
      __nanosleep(kPollNanoseconds);
    }
  }

  WARPFOLD_NET_INLINE int idle_warps() const {
    const auto waiting =
        static_cast<int32>(load_relaxed(&control_.asked) - load_relaxed(&control_.given));
    return device::greater(device::shuffle(waiting, 0), 0);
  }

  WARPFOLD_NET_INLINE void share() {
    const uint32 idle = vote(!has_tasks());
    const int idle_count = __popc(idle);
    const int wanted = idle_count + idle_warps();
    const bool able = wanted != 0 && has_spare_task(worker_);
    const int rank = rank_in(vote(able));
    Frame* task = able && rank < wanted ? spare_task(worker_) : nullptr;
    const uint32 givers = vote(task != nullptr);
    const int surplus = __popc(givers) - idle_count;
    if (givers != 0) give_to_lanes(task, givers, idle);
    if (surplus > 0) give_to_warps(task, rank_in(givers) - idle_count, surplus);

    const bool half_idle = 2 * idle_count >= device::kWarpSize;
    if (surplus > 0 || (givers != 0 && half_idle)) {
      round_cycles_ = device::greater(round_cycles_ / 4, kShortestRound);
    } else {
      round_cycles_ =
          device::lesser(round_cycles_ * 2, half_idle ? kLongestIdleRound : kLongestRound);
    }
  }

  /// The n-th idle lane gets the task of the n-th giver.
  WARPFOLD_NET_INLINE void give_to_lanes(Frame* task, uint32 givers, uint32 idle) {
    uint32 source = has_tasks() ? 0 : givers;
    for (int skip = rank_in(idle); skip > 0 && source != 0; --skip) source &= source - 1;
    __syncwarp();  // A shuffle alone does not order what the giver wrote.
    const uint64 taken =
        device::shuffle(reinterpret_cast<uint64>(task), source == 0 ? 0 : __ffs(source) - 1);
    if (source != 0) push_newest(worker_.tasks, reinterpret_cast<Frame*>(taken));
  }

  /// Several warps may answer the same need. Their tasks then wait for the next to fall idle.
  WARPFOLD_NET_INLINE void give_to_warps(Frame* task, int rank, int count) {
    uint32 first = 0;
    if (device::lane_id() == 0) first = atomicAdd(&control_.given, static_cast<uint32>(count));
    first = device::shuffle(first, 0);
    if (task == nullptr || rank < 0) return;
    // The place is still taken if its warp has not looked for a whole turn of the pool.
    if (!replace_shared(place_of(first + rank), 0, address_of(task))) {
      push_oldest(worker_.tasks, task);
    }
  }

  const Slice& slice_;
  Control& control_;
  Worker& worker_;
  uint32 start_ = now();
  uint32 round_cycles_ = kShortestRound;
  uint32 busy_cycles_ = 0;
  uint32 ticket_ = kNoTicket;
};

/// The body of the kernel, for blocks of kBlockLanes. `native` is for the workers, and may be null.
WARPFOLD_NET_INLINE void reduce_slice(const Slice& slice, const NativeEntry* native) {
  if (threadIdx.x == 0) *device::shared_memory<uint64>() = slice.heap_shift;
  __syncthreads();
  const uint32 shelf = WarpScheduler::thread() / kLanesForEachShelf % slice.arena.shelf_count;
  LaneHeap heap = {slice.arena, {shelf, shelf}, slice.low_memory_address, &slice.control->stop};

  // In local memory, where the same member of a warp's workers lies together.
  Worker worker = {};
  worker.stack_limit = stack_position() - kRecursionBytes;
  worker.code = slice.code;
  worker.native = native;
  worker.owner = &heap;
  if (const SliceProfile& profile = slice.profile; profile.calls != nullptr) {
    worker.calls = profile.calls + uint64{blockIdx.x % profile.copies} * profile.definitions;
    worker.current = profile.main;
  }

  WarpScheduler scheduler(slice, worker);
  if (!scheduler.run()) return;
  scheduler.finish();
  WARPFOLD_NO_UNROLL
  for (uint32 size_class = 0; size_class < kClassCount; ++size_class) {
    shelve_cells(heap.arena, shelf, size_class, worker.free_cells[size_class]);
  }
}

}  // namespace warpfold::net
