// The scheduler of a net on a GPU. Every lane is a worker, and each warp goes through rounds.
//
// In a round the lanes first meet: they deliver results, and hand their oldest tasks to idle lanes,
// and after that through a pool to other warps. Then they run compiled segments together, until
// many of them can go no further, or tasks are wanted, or the round has had its time.
//
// No warp depends on another's progress. One with no task watches the pool only until the slice is
// over, so the blocks need not be on the card at the same time.
#pragma once

#define WARPFOLD_NET_KERNEL

#include "warpfold/device/net/kernel_pool.cuh"
#include "warpfold/device/net/kernel_worker.cuh"

namespace warpfold::net {

// These were found by a search on an H100, over eleven programs. None is critical.

/// Meeting costs about as much as several steps, so a round has this many while any lane can run.
inline constexpr uint32 kFewestSteps = 8;
/// It then ends when this many of 32 busy lanes can go no further, or after so many cycles.
inline constexpr int kStalledLanes = 12;
inline constexpr uint32 kLongestRound = 1 << 16;
/// A lane with a task to give ends it sooner, if this many lanes are idle or other warps are.
inline constexpr int kIdleLanes = 8;
inline constexpr uint32 kHungryRound = 10'000;

/// A waiting call is worth giving if this many wait in all, so that it is probably no leaf, or if
/// the lane has been at its task for so many steps.
inline constexpr uint32 kRipeForks = 3;
inline constexpr uint32 kRipeSteps = 16;

inline constexpr uint32 kPollNanoseconds = 200;
inline constexpr uint32 kPollsForEachStopCheck = 16;  // All idle warps read that one word.

/// Unlike a trap, this leaves the context usable.
WARPFOLD_NET_INLINE void exit_lane() {
#ifdef __CUDA_ARCH__
  asm volatile("exit;" ::: "memory");
#else
  warpfold_host_exit_thread();
#endif
}

WARPFOLD_NET_CALLED Port refill(Worker& /*worker*/, uint32 size_class) {
  const Arena& arena = warpfold_net_arena;
  if (const Port cells = take_shelved(arena, size_class)) return cells;
  const Port cells = take_fresh(arena, size_class);
  if (cells == 0) {
    // No reserve could cover every step that the lanes may be in, so this one goes no further.
    atomicOr(arena.stop, kStopNoMemory);
    __threadfence();
    exit_lane();
  }
  if (cells >= arena.low_memory_address) atomicOr(arena.stop, kStopLowMemory);
  return cells;
}

/// All lanes of a warp call each method together, unless it says otherwise.
template <class Segments>
class WarpScheduler {
 public:
  WARPFOLD_NET_INLINE WarpScheduler(const Slice& slice, Worker& worker, const uint32* table)
      : slice_(slice),
        control_(*slice.control),
        worker_(worker),
        lane_(worker, table, slice.stack_words),
        pool_(slice) {
    if (slice.first_tasks.newest == nullptr) {
      lane_.tasks = {slice.tasks[lane_in_grid()].oldest, slice.tasks[lane_in_grid()].newest};
    } else if (lane_in_grid() == 0) {
      lane_.tasks = {slice.first_tasks.oldest, slice.first_tasks.newest};
    }
  }

  /// False if a lane has left, and the net is lost.
  WARPFOLD_NET_INLINE bool run() {
    for (bool stopping = false;;) {
      const uint32 start = now();
      // These arrive while the results are delivered.
      const uint32 stop = load_relaxed(&control_.stop);
      const uint32 asked = load_relaxed(&control_.asked);
      const uint32 given = load_relaxed(&control_.given);
      Frame* frame = lane_.segment == kDeliver ? lane_.deliver_results() : nullptr;
      report_outcome();
      if (!is_whole()) return false;
      stopping |= any(stop != 0 || is_over());

      Offer offer = {};
      if (stopping) {
        if (frame != nullptr) push_newest(lane_.tasks, frame);
        frame = nullptr;
        if (!any(lane_.segment != kIdle)) return true;
      } else {
        const int waiting = device::shuffle(static_cast<int32>(asked - given), 0);
        if (!find_work(frame, waiting)) continue;
        offer = choose_givers(frame, waiting);
      }
      lane_.promote_calls(stopping, offer.gives);
      if (!is_whole()) return false;
      if (stopping) lane_.stop();
      const bool hungry = share(offer, frame);
      if (frame != nullptr || lane_.segment == kInterpret) {
        lane_.take_up(frame);
        age_ = 0;
      }
      const int busy = __popc(vote(lane_.segment != kIdle || has_tasks()));
      run_segments(busy, hungry);
      account(now() - start, busy);
    }
  }

  WARPFOLD_NET_INLINE void finish() {
    slice_.tasks[lane_in_grid()] = {lane_.tasks.oldest, lane_.tasks.newest};
    pool_.finish();
    lane_.give_back_cells();
    const uint64 interactions = device::cluster_reduce<device::kWarpSize>(
        worker_.interactions + lane_.interactions,
        [](uint64 left, uint64 right) { return left + right; });
    const uint32 lanes_with_tasks = __popc(vote(has_tasks()));
    if (device::lane_id() != 0) return;
    SliceReport& report = control_.report;
    atomicMax(&report.cycles, now() - start_);
    if (interactions != 0) atomicAdd(&report.interactions, interactions);
    if (busy_cycles_ != 0) atomicAdd(&report.busy_cycles, busy_cycles_);
    if (lanes_with_tasks != 0) atomicAdd(&report.lanes_with_tasks, lanes_with_tasks);
  }

 private:
  struct Offer {
    bool gives;   ///< This lane.
    uint32 idle;  ///< The lanes that want a task.
    bool wanted_elsewhere;
  };

  WARPFOLD_NET_INLINE static uint32 now() { return static_cast<uint32>(clock64()); }
  WARPFOLD_NET_INLINE static bool is_whole() { return vote(true) == device::kAllLanes; }
  WARPFOLD_NET_INLINE bool has_tasks() const { return lane_.tasks.newest != nullptr; }
  WARPFOLD_NET_INLINE bool can_give() const {
    return has_tasks() || lane_.forks >= (age_ >= kRipeSteps ? 1 : kRipeForks);
  }
  WARPFOLD_NET_INLINE bool is_over() const { return now() - start_ > slice_.cycles; }

  /// For each lane by itself.
  WARPFOLD_NET_INLINE void report_outcome() {
    if (!lane_.used_rules) return;
    if (worker_.halted) atomicOr(&control_.stop, kStopHalted);
    if (worker_.fault == Fault::kNone) {
      lane_.used_rules = has_redexes(worker_);
      return;
    }
    const uint64 fault = uint64{static_cast<uint32>(worker_.fault)} << 32 | worker_.culprit;
    atomicCAS(&control_.report.fault, uint64{0}, fault);
    atomicOr(&control_.stop, kStopFault);
  }

  /// Gives lanes with nothing to do a `frame` from their own tasks or from the pool, whose tasks
  /// are older, and so larger, than the warp's. False if the whole warp is still idle.
  WARPFOLD_NET_INLINE bool find_work(Frame*& frame, int waiting) {
    const uint32 idle = vote(lane_.segment == kIdle && frame == nullptr && !has_tasks());
    pool_.ask(idle, waiting);
    for (uint32 polls = 1;; ++polls) {
      pool_.collect(lane_.tasks);
      if (idle != device::kAllLanes || any(has_tasks())) break;
      if (polls % kPollsForEachStopCheck == 0) return false;
      __nanosleep(kPollNanoseconds);
    }
    if (lane_.segment == kIdle && frame == nullptr) frame = pop_newest(lane_.tasks);
    return true;
  }

  /// The lanes with the most calls waiting give, since their oldest is likely the largest.
  WARPFOLD_NET_INLINE Offer choose_givers(const Frame* frame, int waiting) {
    const uint32 idle = vote(lane_.segment == kIdle && frame == nullptr);
    const int wanted = __popc(idle) + pool_.quota(waiting);
    if (wanted == 0) return {};
    const uint32 weight = can_give() ? lane_.forks + (has_tasks() ? kRipeForks : 0) : 0;
    uint32 least = 0;  // Fewer than `wanted` lanes weigh more than this.
    for (uint32 step = 8; step != 0; step /= 2) {
      if (__popc(vote(weight >= least + step)) >= wanted) least += step;
    }
    const uint32 heavier = vote(weight > least);
    const uint32 level = vote(weight == least && weight != 0);
    const int rank = weight > least ? rank_in(heavier) : __popc(heavier) + rank_in(level);
    return {weight != 0 && rank < wanted, idle, Pool::is_hungry(waiting)};
  }

  /// Returns whether more tasks are wanted soon.
  WARPFOLD_NET_INLINE bool share(const Offer& offer, Frame*& frame) {
    const uint32 givers = vote(offer.gives);
    const int surplus = __popc(givers) - __popc(offer.idle);
    if (givers != 0) {
      Frame* task = offer.gives ? pop_oldest(lane_.tasks) : nullptr;
      give_to_lanes(task, givers, offer.idle, frame);
      if (surplus > 0) pool_.give(task, rank_in(givers) - __popc(offer.idle), surplus, lane_.tasks);
    }
    return -surplus >= kIdleLanes || offer.wanted_elsewhere;
  }

  /// The n-th idle lane gets the task of the n-th giver.
  WARPFOLD_NET_INLINE static void give_to_lanes(Frame* task, uint32 givers, uint32 idle,
                                                Frame*& frame) {
    const int rank = rank_in(idle);
    const bool takes = is_in(idle) && rank < __popc(givers);
    int source = 0;
    for (int step = device::kWarpSize / 2; step != 0; step /= 2) {
      if (__popc(givers & ((1U << (source + step)) - 1)) <= rank) source += step;
    }
    __syncwarp();  // A shuffle alone does not order what the giver wrote.
    const uint64 taken = device::shuffle(address_of(task), source);
    if (takes) frame = pointer_to<Frame>(taken);
  }

  WARPFOLD_NET_INLINE void run_segments(int busy, bool hungry) {
    const uint32 start = now();
    const int fewest = busy - (busy * kStalledLanes + device::kWarpSize - 1) / device::kWarpSize;
    bool more = any(lane_.can_run());
    for (uint32 steps = 1; more; ++steps, ++age_) {
      lane_.run(worker_);
      const int running = __popc(vote(lane_.can_run()));
      const uint32 cycles = hungry && can_give() ? kHungryRound : kLongestRound;
      more = steps < kFewestSteps ? running != 0 : running > fewest && !any(now() - start > cycles);
    }
  }

  WARPFOLD_NET_INLINE void account(uint32 cycles, int busy) {
    busy_cycles_ += uint64{cycles} * busy;
    if (slice_.profile.calls == nullptr || (lane_.segment == kIdle && !has_tasks())) return;
    atomicAdd(slice_.profile.cycles + (worker_.calls - slice_.profile.calls) + worker_.current,
              uint64{cycles});
  }

  const Slice& slice_;
  Control& control_;
  Worker& worker_;
  LaneWorker<Segments> lane_;
  Pool pool_;
  uint32 start_ = now();
  uint64 busy_cycles_ = 0;  // Of the whole warp.
  uint32 age_ = 0;          // Steps since the lane took up a frame.
};

/// The body of the kernel, for blocks of kBlockLanes.
template <class Segments>
WARPFOLD_NET_INLINE void reduce_slice(const Slice& slice, const uint32* table) {
  if constexpr (Segments::kTableWords <= kLargestSharedTableWords) {
    auto* copy = reinterpret_cast<uint32*>(&shared_word(slice.stack_words * kWordStride));
    for (uint32 index = threadIdx.x; index < Segments::kTableWords; index += kBlockLanes) {
      copy[index] = table[index];
    }
    __syncthreads();
    table = copy;
  }

  // In local memory, which only the general rules use.
  Worker worker = {};
  worker.code = slice.code;
  if (const SliceProfile& profile = slice.profile; profile.calls != nullptr) {
    worker.calls = profile.calls + uint64{blockIdx.x % profile.copies} * profile.definitions;
    worker.current = profile.main;
  }

  WarpScheduler<Segments> scheduler(slice, worker, table);
  if (!scheduler.run()) return;
  scheduler.finish();
  WARPFOLD_NO_UNROLL
  for (uint32 size_class = 0; size_class < kClassCount; ++size_class) {
    shelve_cells(warpfold_net_arena, own_shelf(), size_class, worker.free_cells[size_class]);
  }
}

}  // namespace warpfold::net
