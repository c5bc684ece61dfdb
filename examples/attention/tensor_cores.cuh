// The tensor-core instructions that attention needs, for sm_80 and later. Beside each stands the
// same thing in shuffles, which a host compiler takes. Every lane must call the collectives.
#pragma once

#include "warpfold/device/lanes.cuh"
#include "warpfold/device/numeric.cuh"

namespace attention {

using namespace warpfold::device;

/// Rounds two floats to T, with `low` in the low half of the word.
template <class T>
WARPFOLD_DEVICE uint32 pack_pair(float low, float high) {
#ifdef __CUDA_ARCH__
  uint32 word;
  if constexpr (kSame<T, Half>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  }
  return word;
#else
  return cast<T>(low).bits | uint32{cast<T>(high).bits} << 16;
#endif
}

/// Loads four 8x8 matrices of 16-bit elements from shared memory. Lane 8m + r gives the address of
/// row r of matrix m. In `words[m]`, lane 4r + c gets elements 2c and 2c + 1 of row r of that
/// matrix, or of its transpose.
template <bool kTransposed>
WARPFOLD_DEVICE void load_matrices(uint32 (&words)[4], const char* row) {
#ifdef __CUDA_ARCH__
#define ATTENTION_LOAD(form)                                                              \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])           \
               : "r"(static_cast<uint32>(__cvta_generic_to_shared(row)))                  \
               : "memory")
  if constexpr (kTransposed) {
    ATTENTION_LOAD(".trans");
  } else {
    ATTENTION_LOAD("");
  }
#undef ATTENTION_LOAD
#else
  const auto element = [&](int matrix, int r, int c) -> uint32 {
    const uint64 address =
        __shfl_sync(kAllLanes, bit_cast<uint64>(row), 8 * matrix + (kTransposed ? c : r));
    return bit_cast<const uint16*>(address)[kTransposed ? r : c];
  };
  const int r = lane_id() / 4;
  const int c = lane_id() % 4 * 2;
  for (int m = 0; m < 4; ++m) {
    words[m] = element(m, r, c);
    words[m] |= element(m, r, c + 1) << 16;
  }
#endif
}

/// sums += a b, for a of 16x16 and b of 16x8. With g = lane / 4 and t = lane % 4 * 2, a lane has:
///
///     a[i]     row g + 8 (i % 2), columns t + 8 (i / 2) and the next
///     b0, b1   column g, rows t and the next, and t + 8 and the next
///     sums[i]  row g + 8 (i / 2), column t + i % 2
template <class T>
WARPFOLD_DEVICE void multiply_add(float (&sums)[4], const uint32 (&a)[4], uint32 b0, uint32 b1) {
#ifdef __CUDA_ARCH__
#define ATTENTION_MULTIPLY(type)                                        \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type            \
      ".f32 "                                                           \
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])      \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
  if constexpr (kSame<T, Half>) {
    ATTENTION_MULTIPLY("f16");
  } else {
    ATTENTION_MULTIPLY("bf16");
  }
#undef ATTENTION_MULTIPLY
#else
  const auto fetch = [](float(&elements)[4], uint32 low, uint32 high, int lane) {
    const uint64 bits = __shfl_sync(kAllLanes, low | uint64{high} << 32, lane);
    for (int k = 0; k < 4; ++k) elements[k] = widen(T{static_cast<uint16>(bits >> 16 * k)});
  };
  const int g = lane_id() / 4;
  const int t = lane_id() % 4 * 2;
  for (int holder = 0; holder < 4; ++holder) {
    float rows[2][4];
    float columns[2][4];
    for (int i = 0; i < 2; ++i) {
      fetch(rows[i], a[i], a[i + 2], 4 * g + holder);
      fetch(columns[i], b0, b1, 4 * (t + i) + holder);
    }
    for (int i = 0; i < 4; ++i) {
      for (int k = 0; k < 4; ++k) sums[i] += rows[i / 2][k] * columns[i % 2][k];
    }
  }
#endif
}

}  // namespace attention
