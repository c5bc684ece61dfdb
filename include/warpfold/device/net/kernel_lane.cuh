// One lane's way through compiled code.
//
// Lanes that recursed by calls would soon be at different depths, and take turns. So each function
// is cut at its calls into segments, and a lane holds the number of its next. All lanes that are at
// one segment run it together, however they came there.
//
// What a function needs after a call goes on a small stack in shared memory, where nothing else
// sees it. kernel_worker.cuh moves calls between that stack and the heap.
#pragma once

#include "warpfold/device/block.cuh"
#include "warpfold/device/net/kernel_slice.cuh"
#include "warpfold/device/net/native.hpp"
#include "warpfold/device/net/steps.hpp"

namespace warpfold::net {

/// In place of a segment: the lane has no work; it has results for its destination; the interpreter
/// must go on with what is in `scratch`.
inline constexpr uint32 kIdle = 1 << 20;
inline constexpr uint32 kDeliver = kIdle + 1;
inline constexpr uint32 kInterpret = kIdle + 2;

/// Added to a segment that must wait until the stack has room.
inline constexpr uint32 kStackFull = 1 << 21;

/// A loop that is a segment of its own goes round this often before other segments get their turn.
inline constexpr uint32 kLoopTurns = 4;

WARPFOLD_NET_INLINE uint64& shared_word(uint32 offset) {
  return *reinterpret_cast<uint64*>(device::shared_memory<unsigned char>() + offset);
}

WARPFOLD_NET_INLINE void prefetch([[maybe_unused]] const void* pointer) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L1 [%0];" ::"l"(pointer));
#endif
}

WARPFOLD_NET_INLINE void prefetch_cell(Port port) {
  if (has_cell(port) && address_in(port) != 0) prefetch(cell_of(port));
}

/// The base of a program's `Segments`. All of it stays in registers.
template <uint32 kCount>
struct Lane {
  static constexpr uint32 kRegisters = kCount;

  uint32 segment = kIdle;
  uint32 caller = 0;   ///< The segment that takes the results, unless the stack is empty.
  Port r[kRegisters];  ///< The segment's arguments, or the results of its call.

  /// Offsets in shared memory. A call's first word holds its segment, and its caller's.
  uint32 top = 0;
  uint32 bottom = 0;
  uint32 limit = 0;  ///< Above this, one more call might not fit.
  uint32 forks = 0;  ///< The calls on the stack that have others waiting beside them.

  /// The worker's list of the smallest class. In a register, taking a cell need not wait for
  /// memory.
  Port free_cells = 0;
  uint64 interactions = 0;
  bool used_rules = false;  ///< If not, the worker has no redexes and no fault.

  /// The worker, with that list, for one call of the general rules.
  struct Loan {
    WARPFOLD_NET_INLINE ~Loan() { lane.free_cells = worker.free_cells[0]; }
    Lane& lane;
    Worker& worker;
  };

  WARPFOLD_NET_INLINE Loan lend(Worker& worker) {
    used_rules = true;
    worker.free_cells[0] = free_cells;
    return {*this, worker};
  }

  WARPFOLD_NET_INLINE bool is_settled(const Worker& worker) {
    if (WARPFOLD_NET_RARE(used_rules)) {
      used_rules = has_redexes(worker) || worker.fault != Fault::kNone;
    }
    return !used_rules;
  }

  // These hide the functions of worker.hpp.
  WARPFOLD_NET_INLINE Port* allocate(Worker& worker, uint32 size_class) {
    return take_cell(worker, size_class == 0 ? free_cells : worker.free_cells[size_class],
                     size_class);
  }
  WARPFOLD_NET_INLINE void release(Worker& worker, Port* cell, uint32 size_class) {
    put_cell(size_class == 0 ? free_cells : worker.free_cells[size_class], cell);
  }
  WARPFOLD_NET_INLINE Port make_wire(Worker& worker) { return open_wire(allocate(worker, 0)); }

  WARPFOLD_NET_INLINE bool can_run() const { return segment < kIdle; }
  WARPFOLD_NET_INLINE uint64& at_top(uint32 word) { return shared_word(top + word * kWordStride); }

  /// The other words are already at the top.
  WARPFOLD_NET_INLINE void push(uint32 next_segment, uint32 words, bool fork) {
    at_top(0) = uint64{caller} << 32 | next_segment;
    caller = next_segment;
    top += words * kWordStride;
    forks += fork ? 1 : 0;
  }

  WARPFOLD_NET_INLINE void pop(uint32 words, bool fork) {
    top -= words * kWordStride;
    caller = static_cast<uint32>(at_top(0) >> 32);
    forks -= fork ? 1 : 0;
  }

  WARPFOLD_NET_INLINE void call(uint32 entry) {
    segment = top > limit ? entry + kStackFull : entry;
  }
  WARPFOLD_NET_INLINE void finish() { segment = top == bottom ? kDeliver : caller; }

  WARPFOLD_NET_INLINE void hand_over(uint32 function, uint32 at) {
    r[0] = uint64{function} << 32 | at;
    segment = kInterpret;
  }
};

}  // namespace warpfold::net
