// Loads of whole vectors from global memory.
#pragma once

#include "warpfold/device/pack.cuh"

namespace warpfold::device {

/// Whether a neighbouring load will want the same cache line.
enum class Reuse { kNone, kLikely };

/// Loads a vector of up to 16 bytes from an address aligned to its size. Unless `wanted`, memory is
/// not touched and the result means nothing. There is no branch, so loads in a row all get under
/// way before the first is used.
template <class V, Reuse kReuse = Reuse::kLikely>
WARPFOLD_DEVICE V load_if(bool wanted, const void* address) {
#ifdef __CUDA_ARCH__
#define WARPFOLD_LOAD(instruction, ...)                                              \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %4, 0; @p ld.global" instruction " }" \
               : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])                      \
               : "r"(static_cast<int>(wanted)), "l"(address))
  uint32 w[4];
  if constexpr (V::kBytes == 16 && kReuse == Reuse::kNone) {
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
  struct alignas(V::kBytes) Aligned {
    uint8 bytes[V::kBytes];
  };
  V vector;
  for (uint32& word : vector.words) word = 0x7b7b7b7b;
  if (wanted) {
    const Aligned loaded = *static_cast<const Aligned*>(address);
    copy_bytes<V::kBytes>(&vector, &loaded);
  }
  return vector;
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

/// Starts a copy of 16 aligned bytes from global to shared memory.
WARPFOLD_DEVICE void start_copy_to_shared(void* to, const void* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto shared = static_cast<uint32>(__cvta_generic_to_shared(to));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from) : "memory");
#else
  struct alignas(kPackBytes) Aligned {
    uint32 words[4];
  };
  *static_cast<Aligned*>(to) = *static_cast<const Aligned*>(from);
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
