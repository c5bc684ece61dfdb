// CUDA's built-ins for a host compiler. It is put before every kernel, so it includes no standard
// header: they would take longer to compile than the kernel.
#pragma once

#include "abi.hpp"
#include "prelude_math.hpp"

// The names are CUDA's.
// NOLINTBEGIN
#define __global__
#define __constant__ __attribute__((visibility("default")))
#define __device__
#define __host__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))

namespace warpfold::emulator {

inline const Host* host;

#if WARPFOLD_EMULATOR_WARP_SIZE == 64
using Mask = unsigned long long;
#else
using Mask = unsigned;
#endif
inline constexpr int kLanes = 8 * sizeof(Mask);

// Each thread has a clock of its own, which moves only when it is read and when the thread sleeps.
inline long long clocks[1024];

inline int lane() { return host->thread_index.x % kLanes; }

template <class T>
Word to_word(T value) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8, "lanes exchange 32 or 64 bits");
  Word word = 0;
  __builtin_memcpy(&word, &value, sizeof(T));
  return word;
}

// As in CUDA, narrow integers are promoted and classes are refused.
template <class T>
auto shuffle(WarpOp op, Mask mask, T value, int source, int width) {
  if (width < 1 || width > kLanes || (width & (width - 1)) != 0) host->fail("bad shuffle width");
  auto result = +value;
  const Word word = host->warp_collective(op, mask, to_word(result), source);
  __builtin_memcpy(&result, &word, sizeof(result));
  return result;
}

template <class T>
T exchange(T* address, T value) {
  const T old = *address;
  *address = value;
  host->yield();
  return old;
}

template <class T>
struct Same {
  using Type = T;
};

template <class Parameter>
constexpr unsigned long parameter_bytes(void (*)(Parameter)) {
  static_assert(sizeof(Parameter) <= 4096, "a kernel's parameters are limited to 4 KiB");
  return sizeof(Parameter);
}

template <class Parameter>
void call(void (*kernel)(Parameter), const void* parameter) {
  kernel(*static_cast<const Parameter*>(parameter));
}

constexpr int first_bound(int threads, int = 0, int = 0) { return threads; }

}  // namespace warpfold::emulator

namespace wfe = warpfold::emulator;

#define threadIdx (::wfe::host->thread_index)
#define blockIdx (::wfe::host->block_index)
#define blockDim (::wfe::host->block_size)
#define gridDim (::wfe::host->grid_size)
inline constexpr int warpSize = wfe::kLanes;

extern "C" {
inline void* warpfold_host_shared_memory(int rank) { return wfe::host->shared_memory(rank); }
inline void warpfold_host_cluster_arrive() { wfe::host->cluster_arrive(); }
inline void warpfold_host_cluster_wait() { wfe::host->cluster_wait(); }
inline void warpfold_host_exit_thread() { wfe::host->exit_thread(); }
}

inline void __trap() { wfe::host->fail("__trap() was called"); }
inline long long clock64() { return wfe::clocks[threadIdx.x] += 512; }
inline void __nanosleep(unsigned nanoseconds) {
  wfe::clocks[threadIdx.x] += 8LL * nanoseconds;
  wfe::host->yield();
}
inline void __threadfence() { wfe::host->yield(); }
inline void __threadfence_block() { wfe::host->yield(); }

inline void __syncthreads(int line = __builtin_LINE()) { wfe::host->block_barrier(false, line); }
inline int __syncthreads_count(int vote, int line = __builtin_LINE()) {
  return wfe::host->block_barrier(vote != 0, line).yes;
}
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) {
  return __syncthreads_count(vote, line) != 0;
}
inline int __syncthreads_and(int vote, int line = __builtin_LINE()) {
  return __syncthreads_count(vote == 0, line) == 0;
}

inline void __syncwarp(wfe::Mask mask = ~wfe::Mask{0}) {
  wfe::host->warp_collective(wfe::WarpOp::kSync, mask, 0, 0);
}

template <class T>
auto __shfl_sync(wfe::Mask mask, T value, int source, int width = warpSize) {
  const int from = (wfe::lane() & -width) | (source & (width - 1));
  return wfe::shuffle(wfe::WarpOp::kShuffleIndex, mask, value, from, width);
}
template <class T>
auto __shfl_up_sync(wfe::Mask mask, T value, unsigned delta, int width = warpSize) {
  const int own = wfe::lane();
  const int from = own - static_cast<int>(delta % warpSize);
  return wfe::shuffle(wfe::WarpOp::kShuffleUp, mask, value, from < (own & -width) ? own : from,
                      width);
}
template <class T>
auto __shfl_down_sync(wfe::Mask mask, T value, unsigned delta, int width = warpSize) {
  const int own = wfe::lane();
  const int from = own + static_cast<int>(delta % warpSize);
  return wfe::shuffle(wfe::WarpOp::kShuffleDown, mask, value,
                      from > (own | (width - 1)) ? own : from, width);
}
template <class T>
auto __shfl_xor_sync(wfe::Mask mask, T value, int bits, int width = warpSize) {
  const int own = wfe::lane();
  const int from = own ^ (bits & (warpSize - 1));
  return wfe::shuffle(wfe::WarpOp::kShuffleXor, mask, value,
                      from > (own | (width - 1)) ? own : from, width);
}
template <class T>
wfe::Mask __match_any_sync(wfe::Mask mask, T value) {
  return wfe::host->warp_collective(wfe::WarpOp::kMatchAny, mask, wfe::to_word(+value), 0);
}

#define WARPFOLD_COLLECTIVE(Result, name, Value, op)                    \
  inline Result name(wfe::Mask mask, Value value) {                     \
    return wfe::host->warp_collective(wfe::WarpOp::op, mask, value, 0); \
  }
WARPFOLD_COLLECTIVE(wfe::Mask, __ballot_sync, int, kBallot)
WARPFOLD_COLLECTIVE(int, __any_sync, int, kAny)
WARPFOLD_COLLECTIVE(int, __all_sync, int, kAll)
WARPFOLD_COLLECTIVE(int, __reduce_add_sync, int, kAdd)
WARPFOLD_COLLECTIVE(int, __reduce_min_sync, int, kMin)
WARPFOLD_COLLECTIVE(int, __reduce_max_sync, int, kMax)
WARPFOLD_COLLECTIVE(unsigned, __reduce_add_sync, unsigned, kAdd)
WARPFOLD_COLLECTIVE(unsigned, __reduce_min_sync, unsigned, kMin)
WARPFOLD_COLLECTIVE(unsigned, __reduce_max_sync, unsigned, kMax)
WARPFOLD_COLLECTIVE(unsigned, __reduce_and_sync, unsigned, kAnd)
WARPFOLD_COLLECTIVE(unsigned, __reduce_or_sync, unsigned, kOr)
WARPFOLD_COLLECTIVE(unsigned, __reduce_xor_sync, unsigned, kXor)
#undef WARPFOLD_COLLECTIVE

#define WARPFOLD_ATOMIC(name, updated)                      \
  template <class T>                                        \
  T name(T* address, typename wfe::Same<T>::Type value) {   \
    [[maybe_unused]] const T old = *address;                \
    return wfe::exchange(address, static_cast<T>(updated)); \
  }
WARPFOLD_ATOMIC(atomicAdd, old + value)
WARPFOLD_ATOMIC(atomicSub, old - value)
WARPFOLD_ATOMIC(atomicExch, value)
WARPFOLD_ATOMIC(atomicMin, value < old ? value : old)
WARPFOLD_ATOMIC(atomicMax, value > old ? value : old)
WARPFOLD_ATOMIC(atomicAnd, (old & value))
WARPFOLD_ATOMIC(atomicOr, old | value)
WARPFOLD_ATOMIC(atomicXor, old ^ value)
WARPFOLD_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
WARPFOLD_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef WARPFOLD_ATOMIC

template <class T>
T atomicCAS(T* address, typename wfe::Same<T>::Type expected, typename wfe::Same<T>::Type value) {
  return wfe::exchange(address, *address == expected ? value : *address);
}

template <class T>
T __ldg(const T* address) {
  return *address;
}
template <class T>
T __ldcg(const T* address) {
  return *address;
}
// NOLINTEND
