// What one thread of a run owns: free cells, redexes and tasks. Only wires and the counters of
// frames are ever touched by two workers.
#pragma once

#include "warpfold/device/net/code.hpp"

#ifdef __CUDACC__
#define WARPFOLD_NET_INLINE __device__ __forceinline__
#define WARPFOLD_NET_CALLED inline __device__ __noinline__
#else
#define WARPFOLD_NET_INLINE inline __attribute__((always_inline))
#define WARPFOLD_NET_CALLED inline
#endif
#define WARPFOLD_NET_RARE(condition) __builtin_expect(static_cast<bool>(condition), 0)

namespace warpfold::net {

struct Frame;

/// Where a function's results go: to the outputs of the call at `site` in the parent, or with
/// kLinkSite to `port`. With no parent, they go to compiled code further up this thread's stack.
struct Destination {
  Frame* parent;
  Port port;
  uint32 site;
};
inline constexpr uint32 kLinkSite = 0;

/// A function that has not finished. It is running, or in a list of tasks, or waits for `pending`
/// tasks. Its slots follow it.
struct Frame {
  Port port;
  Link<Frame> parent;
  Link<Frame> older;
  Link<Frame> newer;
  uint32 site;
  uint32 at;
  uint32 pending;
  uint32 size_class;
};

struct TaskList {
  Frame* oldest;
  Frame* newest;
};

/// Two stacks of redexes. Each is a cell with its two ports and the address of the next.
struct Bag {
  Port early;
  Port late;
};

/// Class c below kFrameClass holds 2 * (c + 1) ports. The rest hold frames, and grow by halves.
inline constexpr uint32 kFrameClass = kMaxFields / 2;
inline constexpr uint32 kClassCount = kFrameClass + 52;
inline constexpr uint32 kRedexClass = 1;
inline constexpr uint32 kMaxNativeSlots = 64;

WARPFOLD_INLINE constexpr uint32 class_of_fields(uint32 count) { return (count - 1) / 2; }

WARPFOLD_INLINE constexpr uint64 bytes_of_class(uint32 size_class) {
  if (size_class < kFrameClass) return uint64{16} * (size_class + 1);
  const uint32 step = size_class - kFrameClass;
  return uint64{2 + step % 2} << (5 + step / 2);
}

WARPFOLD_INLINE constexpr uint32 class_of_frame(uint64 slot_count) {
  uint32 size_class = kFrameClass;
  while (bytes_of_class(size_class) < sizeof(Frame) + slot_count * sizeof(Port)) ++size_class;
  return size_class;
}

enum class Fault : uint32 { kNone, kDivisionByZero, kUnsafeCopy };

struct Worker;

/// The part of the runtime that compiled code calls. On the CPU that code is a library of its own,
/// which reaches the runtime through this table and so compiles in a fraction of the time.
struct Services {
  Port (*refill)(Worker&, uint32 size_class);
  void (*step_link)(Worker&, Port a, Port b);
  void (*step_erase)(Worker&, Port port);
  Port (*step_copy)(Worker&, Port port);
  Port (*step_operate)(Worker&, Port a, Number symbol, Port b, uint32 label);
  Port (*step_apply)(Worker&, uint32 count);
  Port (*resume)(Worker&, uint32 function, uint32 at);
  Port (*suspend)(Worker&, uint32 function, uint32 at);
};

/// A compiled function. It takes its arguments from `scratch`; native.hpp has the rest.
using NativeEntry = Port (*)(Worker&);

struct Worker {
  /// The worker stops when its stack reaches down to here. Any thread may raise it to interrupt.
  uint64 stack_limit;
  /// It also stops when this is negative. Each task and each redex takes one.
  int64 fuel;
  uint64 interactions;
  Bag bag;
  Port results[kMaxResults];
  Port free_cells[kClassCount];
  Port scratch[kMaxNativeSlots];

  TaskList tasks;
  Frame* outermost;  ///< The unfinished frame that has no parent.
  Code code;
  const NativeEntry* native;  ///< By function. The table or any of its entries may be null.
  const Services* services;
  void* owner;

  uint64* calls;   ///< By definition, or null if they are not counted.
  uint32 current;  ///< The definition at work, if calls are counted. Other threads sample it.
  Fault fault;
  uint32 culprit;  ///< The definition at fault, or kNoDefinition.
  bool halted;
  uint64 most_interactions;  ///< In a kernel, which does not recurse, this is the limit.
};

#ifdef __CUDA_ARCH__
WARPFOLD_NET_INLINE uint64 load_acquire(const uint64* word) {
  uint64 value;
  asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
  return value;
}
WARPFOLD_NET_INLINE uint32 load_acquire(const uint32* word) {
  uint32 value;
  asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
  return value;
}
WARPFOLD_NET_INLINE uint64 exchange_shared(uint64* word, uint64 value) {
  asm volatile("atom.acq_rel.gpu.exch.b64 %0, [%1], %0;" : "+l"(value) : "l"(word) : "memory");
  return value;
}
WARPFOLD_NET_INLINE uint32 add_shared(uint32* word, uint32 value) {
  asm volatile("atom.acq_rel.gpu.add.u32 %0, [%1], %0;" : "+r"(value) : "l"(word) : "memory");
  return value;
}
WARPFOLD_NET_INLINE void set_current(Worker& worker, uint32 definition) {
  worker.current = definition;
}
#else
template <class Word>
WARPFOLD_NET_INLINE Word load_acquire(const Word* word) {
  return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}
WARPFOLD_NET_INLINE uint64 exchange_shared(uint64* word, uint64 value) {
  return __atomic_exchange_n(word, value, __ATOMIC_ACQ_REL);
}
WARPFOLD_NET_INLINE uint32 add_shared(uint32* word, uint32 value) {
  return __atomic_fetch_add(word, value, __ATOMIC_ACQ_REL);
}
WARPFOLD_NET_INLINE void set_current(Worker& worker, uint32 definition) {
  __atomic_store_n(&worker.current, definition, __ATOMIC_RELAXED);
}
#endif

#ifdef WARPFOLD_NET_KERNEL
WARPFOLD_NET_INLINE bool reached_limit(const Worker& worker) {
  return worker.interactions >= worker.most_interactions;
}
#else
WARPFOLD_NET_INLINE uint64 stack_position() {
#ifdef __x86_64__
  uint64 position;
  asm volatile("mov %%rsp, %0" : "=r"(position));  // The built-in would cost a frame pointer.
  return position;
#else
  return reinterpret_cast<uint64>(__builtin_frame_address(0));
#endif
}

WARPFOLD_NET_INLINE bool reached_limit(const Worker& worker) {
  return stack_position() < __atomic_load_n(&worker.stack_limit, __ATOMIC_RELAXED);
}

/// Makes the worker stop soon, also in compiled code. Any thread may call this.
WARPFOLD_NET_INLINE void interrupt(Worker& worker) {
  __atomic_store_n(&worker.stack_limit, ~uint64{0}, __ATOMIC_SEQ_CST);
}
#endif

/// Returns a list of free cells, each with the address of the next in its first word. A kernel
/// defines WARPFOLD_NET_KERNEL, and this function.
#ifdef WARPFOLD_NET_KERNEL
WARPFOLD_NET_CALLED Port refill(Worker& worker, uint32 size_class);
#else
WARPFOLD_NET_INLINE Port refill(Worker& worker, uint32 size_class) {
  return worker.services->refill(worker, size_class);
}
#endif

WARPFOLD_NET_INLINE Port* take_cell(Worker& worker, Port& list, uint32 size_class) {
  Port first = list;
  if (WARPFOLD_NET_RARE(first == 0)) first = refill(worker, size_class);
  Port* cell = pointer_to(first);
  list = cell[0];
  return cell;
}

WARPFOLD_NET_INLINE void put_cell(Port& list, Port* cell) {
  cell[0] = list;
  list = address_of(cell);
}

WARPFOLD_NET_INLINE Port* allocate(Worker& worker, uint32 size_class = 0) {
  return take_cell(worker, worker.free_cells[size_class], size_class);
}

WARPFOLD_NET_INLINE void release(Worker& worker, Port* cell, uint32 size_class = 0) {
  put_cell(worker.free_cells[size_class], cell);
}

/// Use the result twice.
WARPFOLD_NET_INLINE Port open_wire(Port* cell) {
  cell[0] = kNoPort;
  return make_port(Tag::kWire, cell);
}

WARPFOLD_NET_INLINE Port make_wire(Worker& worker) { return open_wire(allocate(worker)); }

WARPFOLD_NET_INLINE Port make_node(Worker& worker, Tag tag, Port left, Port right,
                                   uint32 label = 0) {
  Port* cell = allocate(worker);
  cell[0] = left;
  cell[1] = right;
  return make_port(tag, cell, label);
}

WARPFOLD_NET_INLINE bool has_redexes(const Worker& worker) {
  return (worker.bag.early | worker.bag.late) != 0;
}

WARPFOLD_NET_INLINE void tally(Worker& worker, uint32 definition, uint32 calls) {
#ifdef WARPFOLD_NET_KERNEL
  atomicAdd(worker.calls + definition, uint64{calls});  // Lanes share their counts.
#else
  worker.calls[definition] += calls;
#endif
  set_current(worker, definition);
}

}  // namespace warpfold::net
