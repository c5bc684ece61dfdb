// Loads, stores and copies of whole vectors.
#pragma once

#include "warpfold/device/pack.cuh"

namespace warpfold::device {

namespace detail {

template <int kBytes>
struct alignas(kBytes < kPackBytes ? kBytes : kPackBytes) Aligned {
  If<kBytes == 1, uint8, If<kBytes == 2, uint16, uint32>> items[(kBytes + 3) / 4];
};

}  // namespace detail

/// From shared or global memory. The address is a multiple of the vector's size, or of 16.
template <class V>
WARPFOLD_DEVICE V load_aligned(const void* address) {
  const auto loaded = *static_cast<const detail::Aligned<V::kBytes>*>(address);
  V vector;
  WARPFOLD_UNROLL
  for (int i = 0; i < V::kWords; ++i) vector.words[i] = loaded.items[i];
  return vector;
}

template <class V>
WARPFOLD_DEVICE void store_aligned(void* address, const V& vector) {
  detail::Aligned<V::kBytes> stored;
  WARPFOLD_UNROLL
  for (int i = 0; i < V::kWords; ++i) stored.items[i] = vector.words[i];
  *static_cast<detail::Aligned<V::kBytes>*>(address) = stored;
}

/// What the caches should do with a line that is loaded.
enum class Reuse {
  kLikely,  ///< A neighbouring load will want it.
  kNone,    ///< It need not enter L1.
  /// It should also leave L2 first. A kernel that writes much then finds room for its results,
  /// where the next kernel can read them, and reads and writes do not compete for memory.
  kEvict,
};

/// Loads a vector of up to 16 bytes from a global address aligned to its size. Unless `wanted`,
/// memory is not touched and the result means nothing. There is no branch, so loads in a row all
/// get under way before the first is used.
template <class V, Reuse kReuse = Reuse::kLikely>
WARPFOLD_DEVICE V load_if(bool wanted, const void* address) {
#ifdef __CUDA_ARCH__
#define WARPFOLD_LOAD(instruction, ...)                                              \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %4, 0; @p ld.global" instruction " }" \
               : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])                      \
               : "r"(static_cast<int>(wanted)), "l"(address))
  // Left undefined on purpose: given zeros, ptxas saves registers by issuing the loads one by one.
  uint32 w[4];
  if constexpr (V::kBytes == 16 && kReuse == Reuse::kEvict) {
    WARPFOLD_LOAD(".cs.v4.b32 {%0, %1, %2, %3}, [%5];");
  } else if constexpr (V::kBytes == 8 && kReuse == Reuse::kEvict) {
    WARPFOLD_LOAD(".cs.v2.b32 {%0, %1}, [%5];");
  } else if constexpr (V::kBytes == 16 && kReuse == Reuse::kNone) {
    WARPFOLD_LOAD(".L1::no_allocate.v4.b32 {%0, %1, %2, %3}, [%5];");
  } else if constexpr (V::kBytes == 16) {
    WARPFOLD_LOAD(".v4.b32 {%0, %1, %2, %3}, [%5];");
  } else if constexpr (V::kBytes == 8) {
    WARPFOLD_LOAD(".v2.b32 {%0, %1}, [%5];");
  } else if constexpr (V::kBytes == 4) {
    WARPFOLD_LOAD(".b32 %0, [%5];");
  } else if constexpr (V::kBytes == 2) {
    WARPFOLD_LOAD(".u16 %0, [%5];");
  } else {
    WARPFOLD_LOAD(".u8 %0, [%5];");
  }
#undef WARPFOLD_LOAD
  V vector;
  WARPFOLD_UNROLL
  for (int i = 0; i < V::kWords; ++i) vector.words[i] = w[i];
  return vector;
#else
  if (wanted) return load_aligned<V>(address);
  V poison;
  for (uint32& word : poison.words) word = 0x7b7b7b7b;
  return poison;
#endif
}

/// The same pointer, computed here and once. Left alone, the compiler folds its terms into every
/// address that is derived from it.
template <class T>
WARPFOLD_DEVICE const T* pinned(const T* pointer) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+l"(pointer));
#endif
  return pointer;
}

/// Starts a copy of up to 16 aligned bytes from global to shared memory.
template <int kBytes, Reuse kReuse = Reuse::kNone>
WARPFOLD_DEVICE void start_copy_to_shared(void* to, const void* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto shared = static_cast<uint32>(__cvta_generic_to_shared(to));
  if constexpr (kBytes == kPackBytes && kReuse == Reuse::kEvict) {
    uint64 policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
    asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(shared),
                 "l"(from), "l"(policy)
                 : "memory");
    return;
  } else if constexpr (kBytes == kPackBytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from) : "memory");
    return;
  } else if constexpr (kBytes >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared), "l"(from), "n"(kBytes)
                 : "memory");
    return;
  }
#endif
  store_aligned(to, load_aligned<Vector<uint8, kBytes>>(from));
}

/// Asks L2 to fetch a range whose address and size are multiples of 16. It reads nothing into the
/// block, so it may precede the wait for earlier kernels.
WARPFOLD_DEVICE void prefetch_to_l2([[maybe_unused]] const void* address,
                                    [[maybe_unused]] uint32 bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address), "r"(bytes) : "memory");
#endif
}

/// Waits for this thread's copies. Other threads see them after a barrier.
WARPFOLD_DEVICE void finish_copies_to_shared() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// The 16 bytes that start `shift` bytes into `low`, which `high` follows.
template <class T>
WARPFOLD_DEVICE Pack<T> shift_packs(const Pack<T>& low, const Pack<T>& high, uint32 shift) {
  uint32 words[8];
  WARPFOLD_UNROLL
  for (int i = 0; i < 8; ++i) words[i] = i < 4 ? low.words[i] : high.words[i - 4];
  WARPFOLD_UNROLL
  for (int i = 0; i < 6; ++i) words[i] = select((shift & 8) != 0, words[i + 2], words[i]);
  if constexpr (sizeof(T) < 8) {
    WARPFOLD_UNROLL
    for (int i = 0; i < 5; ++i) words[i] = select((shift & 4) != 0, words[i + 1], words[i]);
  }
  Pack<T> pack;
  WARPFOLD_UNROLL
  for (int i = 0; i < 4; ++i) {
    pack.words[i] = sizeof(T) < 4 ? __funnelshift_r(words[i], words[i + 1], 8 * shift) : words[i];
  }
  return pack;
}

}  // namespace warpfold::device
