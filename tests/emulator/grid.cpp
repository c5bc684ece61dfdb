#include "emulator/grid.hpp"

#include <algorithm>
#include <csetjmp>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

#include "emulator/failure.hpp"
#include "emulator/fiber.hpp"
#include "emulator/memory.hpp"
#include "emulator/settings.hpp"
#include "emulator/signals.hpp"
#include "emulator/warp.hpp"

// A warp runs until all its lanes wait, and then a random other one does. So warps drift as far
// apart as their barriers let them, and so do lanes between collectives.
namespace warpfold::emulator {
namespace {

constexpr std::size_t kStackBytes = 256 << 10;
constexpr int kMostThreads = kMostClusterBlocks * kMostBlockThreads;
constexpr int kNotArrived = -1;

struct Block {
  unsigned index = 0;
  bool started = false;
  int alive = 0;
  std::span<std::byte> shared_pages;
  std::span<std::byte> shared;

  int barrier_line = 0;
  BarrierVotes waiting{};
  BarrierVotes passed{};
};

struct Thread;

struct ScheduledWarp : Warp {
  Block* block = nullptr;
  Thread* threads = nullptr;
  bool queued = false;

  // Masks of lanes.
  Word ready = 0;
  Word at_block_barrier = 0;
  Word at_cluster_barrier = 0;
};

struct Thread {
  Fiber fiber;
  std::span<std::byte> stack;
  ScheduledWarp* warp = nullptr;
  unsigned index = 0;
  int lane = 0;
  int cluster_phase = kNotArrived;

  Word bit() const { return Word{1} << lane; }
};

// The state of the cluster that is running. Kernels reach it through plain functions.
Grid grid;
const void* parameter = nullptr;
std::array<Block, kMostClusterBlocks> blocks;
std::array<ScheduledWarp, kMostThreads / 32> warps;
std::array<Thread, kMostThreads> threads;
int warp_count = 0;
int cluster_alive = 0;
int cluster_arrived = 0;
int cluster_phase = 0;

Fiber launcher;
sigjmp_buf after_signal;
Thread* current = nullptr;
const char* fault = nullptr;
std::array<ScheduledWarp*, warps.size()> queue;
int queue_size = 0;
int first_lane = 0;
bool lanes_ascend = true;
Word random_state = 0;
extern Host host;

// SplitMix64.
Word random_below(Word bound) {
  Word mixed = random_state += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return (mixed ^ (mixed >> 31)) % bound;
}

[[noreturn]] void fail(const char* reason) {
  fault = reason;
  current->fiber.switch_to(launcher);
  std::abort();
}

// Sanitizers see a jump out of a signal handler, but would miss a switch of fibers.
[[noreturn]] void fail_in_signal_handler(const char* reason) {
  fault = reason;
  siglongjmp(after_signal, 1);
}

void make_ready(ScheduledWarp& warp, Word lanes) {
  warp.ready |= lanes;
  if (lanes == 0 || warp.queued) return;
  warp.queued = true;
  queue[queue_size++] = &warp;
}

Thread& take_lane(ScheduledWarp& warp) {
  const Word rotated = std::rotr(warp.ready, first_lane);
  const int offset = lanes_ascend ? std::countr_zero(rotated) : 63 - std::countl_zero(rotated);
  Thread& thread = warp.threads[(first_lane + offset) % kMostLanes];
  warp.ready &= ~thread.bit();
  return thread;
}

// Null if no thread can run. A queued warp may have no ready lane left.
Thread* take_from_random_warp() {
  while (queue_size > 0) {
    const Word index = random_below(queue_size);
    ScheduledWarp& warp = *queue[index];
    if (warp.ready != 0) {
      first_lane = static_cast<int>(random_below(grid.kernel->warp_size));
      lanes_ascend = random_below(2) == 0;
      return &take_lane(warp);
    }
    warp.queued = false;
    queue[index] = queue[--queue_size];
  }
  return nullptr;
}

void resume(Fiber& from, Thread* next) {
  if (next == nullptr) return from.switch_to(launcher);
  current = next;
  host.thread_index.x = next->index;
  host.block_index.x = next->warp->block->index;
  if (&from != &next->fiber) from.switch_to(next->fiber);
}

// Returns once the calling thread has been made ready and chosen again.
void wait() {
  ScheduledWarp& warp = *current->warp;
  resume(current->fiber, warp.ready != 0 ? &take_lane(warp) : take_from_random_warp());
}

void yield() {
  make_ready(*current->warp, current->bit());
  resume(current->fiber, take_from_random_warp());
}

Word warp_collective(WarpOp op, Word mask, Word value, int source_lane) {
  const Thread& thread = *current;
  ScheduledWarp& warp = *thread.warp;
  if ((mask & thread.bit()) == 0) fail("a lane calls a collective whose mask leaves it out");
  if (warp.conflicts(op, mask)) fail("divergence: lanes of one mask call different collectives");
  make_ready(warp, warp.arrive(thread.lane, op, mask, value, source_lane));
  wait();
  return warp.result(thread.lane);
}

void open_block_barrier_if_full(Block& block) {
  if (block.waiting.threads != block.alive || block.alive == 0) return;
  block.passed = std::exchange(block.waiting, {});
  for (ScheduledWarp& warp : std::span(warps).first(warp_count)) {
    if (warp.block == &block) make_ready(warp, std::exchange(warp.at_block_barrier, 0));
  }
}

BarrierVotes block_barrier(bool vote, int source_line) {
  Block& block = *current->warp->block;
  if (block.waiting.threads > 0 && block.barrier_line != source_line) {
    fail("divergence: threads of one block wait at different calls of __syncthreads");
  }
  block.barrier_line = source_line;
  ++block.waiting.threads;
  block.waiting.yes += vote ? 1 : 0;
  current->warp->at_block_barrier |= current->bit();
  open_block_barrier_if_full(block);
  wait();
  return block.passed;
}

void open_cluster_barrier_if_full() {
  if (cluster_arrived != cluster_alive) return;
  cluster_arrived = 0;
  ++cluster_phase;
  for (ScheduledWarp& warp : std::span(warps).first(warp_count)) {
    make_ready(warp, std::exchange(warp.at_cluster_barrier, 0));
  }
}

void cluster_arrive() {
  if (!grid.card_has_clusters) fail("a cluster barrier on a card without clusters");
  if (current->cluster_phase != kNotArrived) fail("cluster_arrive twice without cluster_wait");
  current->cluster_phase = cluster_phase;
  ++cluster_arrived;
  open_cluster_barrier_if_full();
}

void cluster_wait() {
  if (current->cluster_phase == kNotArrived) fail("cluster_wait without cluster_arrive");
  if (current->cluster_phase == cluster_phase) {
    current->warp->at_cluster_barrier |= current->bit();
    wait();
  }
  current->cluster_phase = kNotArrived;
}

void* shared_memory(int rank) {
  if (rank == -1) return current->warp->block->shared.data();
  if (rank < 0 || rank >= grid.cluster_blocks) fail("a block rank outside the cluster");
  return blocks[rank].shared.data();
}

void exit_thread() {
  Thread& thread = *current;
  Block& block = *thread.warp->block;
  make_ready(*thread.warp, thread.warp->leave(thread.lane));
  if (--block.alive == 0) poison(block.shared);
  open_block_barrier_if_full(block);
  --cluster_alive;
  if (thread.cluster_phase == cluster_phase) --cluster_arrived;
  open_cluster_barrier_if_full();
  wait();
}

Host host = {{},
             {},
             {},
             {},
             warp_collective,
             block_barrier,
             cluster_arrive,
             cluster_wait,
             shared_memory,
             yield,
             fail,
             exit_thread};

void run_thread() {
  Block& block = *current->warp->block;
  if (!std::exchange(block.started, true) && !is_poisoned(block.shared)) {
    fail("a write to the shared memory of a block that had not started");
  }
  grid.kernel->run(parameter);
  exit_thread();
}

void prepare_thread(int slot, ScheduledWarp& warp, int index) {
  Thread& thread = threads[slot];
  if (thread.stack.empty()) {
    // Stack tops at one offset in their pages would all compete for the same cache sets.
    thread.stack = map_guarded(kStackBytes).first(kStackBytes - std::size_t{64} * (slot * 11 % 64));
  }
  thread.fiber.prepare(thread.stack, run_thread);
  thread.warp = &warp;
  thread.index = index;
  thread.lane = index % grid.kernel->warp_size;
  thread.cluster_phase = kNotArrived;
}

void prepare_block(int rank, unsigned index) {
  Block& block = blocks[rank];
  if (block.shared_pages.empty()) block.shared_pages = map_guarded(kMostSharedBytes);
  block.shared = block.shared_pages.last((grid.shared_bytes + 15) / 16 * std::size_t{16});
  poison(block.shared);
  block.index = index;
  block.started = false;
  block.alive = grid.block_threads;
  block.waiting = {};

  for (int first = 0; first < grid.block_threads; first += grid.kernel->warp_size) {
    const int lanes = std::min(grid.kernel->warp_size, grid.block_threads - first);
    const int slot = rank * grid.block_threads + first;
    ScheduledWarp& warp = warps[warp_count++];
    warp.block = &block;
    warp.threads = &threads[slot];
    warp.queued = false;
    warp.ready = warp.at_block_barrier = warp.at_cluster_barrier = 0;
    for (int lane = 0; lane < lanes; ++lane) prepare_thread(slot + lane, warp, first + lane);
    const Word all = ~Word{0} >> (kMostLanes - lanes);
    warp.start(all);
    make_ready(warp, all);
  }
}

void run_cluster(unsigned cluster) {
  warp_count = queue_size = cluster_arrived = cluster_phase = 0;
  cluster_alive = grid.cluster_blocks * grid.block_threads;
  fault = nullptr;
  for (int rank = 0; rank < grid.cluster_blocks; ++rank) {
    prepare_block(rank, cluster * grid.cluster_blocks + rank);
  }

  if (sigsetjmp(after_signal, 1) == 0) resume(launcher, take_from_random_warp());

  if (fault == nullptr && cluster_alive > 0) fault = "deadlock: all threads that are left wait";
  if (fault != nullptr) {
    throw Failure{Code::kLaunchFailed, std::string(fault) + ", at thread " +
                                           std::to_string(host.thread_index.x) + " of block " +
                                           std::to_string(host.block_index.x)};
  }
  for (const Block& block : std::span(blocks).first(grid.cluster_blocks)) {
    require(is_poisoned(block.shared), Code::kLaunchFailed,
            "a write to the shared memory of a block that had ended");
  }
}

}  // namespace

void run_grid(const Grid& launched, const void* launched_parameter) {
  if (random_state == 0) random_state = settings().seed;
  grid = launched;
  parameter = launched_parameter;
  host.grid_size = {grid.blocks, 1, 1};
  host.block_size = {static_cast<unsigned>(grid.block_threads), 1, 1};
  *grid.kernel->host = &host;

  std::vector<unsigned> order(grid.blocks / grid.cluster_blocks);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = order.size(); i > 1; --i) std::swap(order[i - 1], order[random_below(i)]);

  const FaultTrap trap(fail_in_signal_handler);
  for (const unsigned cluster : order) run_cluster(cluster);
  check_margins();
}

}  // namespace warpfold::emulator
