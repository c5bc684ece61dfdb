// Kernels that only move bytes: no reduction can be faster than the fastest of them.
// The file includes no header, so that NVRTC compiles it as it stands.

template <int kUnroll, bool kCopy>
__device__ void move_vectors(const uint4* __restrict__ input, uint4* __restrict__ output,
                             long long count) {
  const long long tile = static_cast<long long>(blockDim.x) * kUnroll;
  unsigned digest = 0;
#pragma unroll 1
  for (long long first = blockIdx.x * tile + threadIdx.x; first < count;
       first += gridDim.x * tile) {
    const auto use = [&](long long at, uint4 vector) {
      if (kCopy) output[at] = vector;
      digest ^= vector.x ^ vector.y ^ vector.z ^ vector.w;
    };
    // Loads that each have a condition are issued one by one, so only the last tile has any.
    if (first + tile - blockDim.x < count) {
      uint4 vectors[kUnroll];
#pragma unroll
      for (int i = 0; i < kUnroll; ++i) vectors[i] = input[first + i * blockDim.x];
#pragma unroll
      for (int i = 0; i < kUnroll; ++i) use(first + i * blockDim.x, vectors[i]);
    } else {
#pragma unroll 1
      for (long long at = first; at < count; at += blockDim.x) use(at, input[at]);
    }
  }
  // A store that almost never happens keeps the compiler from dropping the loads.
  if (!kCopy && digest == 0x9e3779b9U) output->x = digest;
}

#define WARPFOLD_FLOOR(unroll)                                                                   \
  extern "C" __global__ void floor_read_##unroll(const uint4* in, uint4* out, long long count) { \
    move_vectors<unroll, false>(in, out, count);                                                 \
  }                                                                                              \
  extern "C" __global__ void floor_copy_##unroll(const uint4* in, uint4* out, long long count) { \
    move_vectors<unroll, true>(in, out, count);                                                  \
  }

WARPFOLD_FLOOR(1)
WARPFOLD_FLOOR(2)
WARPFOLD_FLOOR(4)
WARPFOLD_FLOOR(8)

// Separates one call's kernels from the next in a profiler's list.
extern "C" __global__ void lab_marker() {}
