// Shared memory, thread-block clusters, and the ordering of one kernel after another.
#pragma once

#include "warpfold/device/platform.cuh"

#ifndef __CUDACC__
// A host program that runs kernels supplies these.
extern "C" void* warpfold_host_shared_memory(int cluster_rank);  // -1: the calling block's own
extern "C" void warpfold_host_cluster_arrive();
extern "C" void warpfold_host_cluster_wait();
#endif

namespace warpfold::device {

/// The block's dynamic shared memory, aligned to 16 bytes.
template <class T>
WARPFOLD_DEVICE T* shared_memory() {
#ifdef __CUDACC__
  extern __shared__ __align__(16) unsigned char warpfold_shared_bytes[];
  return reinterpret_cast<T*>(warpfold_shared_bytes);
#else
  return static_cast<T*>(warpfold_host_shared_memory(-1));
#endif
}

/// The same address in the shared memory of block `rank` of the cluster, which must have started
/// and must not end before the access.
template <class T>
WARPFOLD_DEVICE T* in_cluster_block(T* own, [[maybe_unused]] int rank) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  T* other;
  asm("mapa.u64 %0, %1, %2;" : "=l"(other) : "l"(own), "r"(rank));
  return other;
#elif defined(__CUDACC__)
  return own;
#else
  const auto offset = reinterpret_cast<char*>(own) - shared_memory<char>();
  return reinterpret_cast<T*>(static_cast<char*>(warpfold_host_shared_memory(rank)) + offset);
#endif
}

/// The first half of a barrier over the cluster. Every thread that has not ended must call it.
/// With kRelease, the thread's earlier writes are visible to whoever passes the barrier.
template <bool kRelease = true>
WARPFOLD_DEVICE void cluster_arrive() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if constexpr (kRelease) {
    asm volatile("barrier.cluster.arrive;" ::: "memory");
  } else {
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  }
#elif !defined(__CUDACC__)
  warpfold_host_cluster_arrive();
#endif
}

/// The second half: returns once all threads of the cluster have arrived.
WARPFOLD_DEVICE void cluster_wait() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.wait;" ::: "memory");
#elif !defined(__CUDACC__)
  warpfold_host_cluster_wait();
#endif
}

/// Returns once the kernels before this one in the stream have ended and their writes are visible.
/// A kernel that is launched early must call it before it touches global memory.
WARPFOLD_DEVICE void wait_for_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Lets the next kernel be placed on the card, if it was launched early. It still waits for this
/// one to end before it touches memory.
WARPFOLD_DEVICE void let_next_kernel_launch() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace warpfold::device
