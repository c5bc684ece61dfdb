// The timed loops. Each turn makes fresh values from the last results, with one instruction for
// each value whichever way they are reduced, and reduces them.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cub/warp/warp_reduce.cuh>
#include <type_traits>

#include "warpfold/device/clusters.cuh"

namespace lanes {

namespace wd = warpfold::device;

inline constexpr int kBlockThreads = 256;
inline constexpr int kBlocksPerMultiprocessor = 4;

enum class Way { kButterfly, kOurs, kScattered, kHalving, kByIndex, kCub, kGroups };
enum class Result { kSum, kMax, kArgmax };

// In the first turn, value k of a thread is seed * (k + 1) + offset, which every type holds
// exactly. A float's seed is scaled up and its factors down, so that later turns stay finite.
inline constexpr float kScale = 2048;
__host__ __device__ constexpr int seed_of(int thread) { return thread * 7 / 5 % 3; }
__host__ __device__ constexpr int offset_of(int thread) { return thread * thread / 3 % 4; }

template <class T>
struct Sum {
  using Value = T;
  using Kind = wd::Add;
  static constexpr Result kResult = Result::kSum;
  static constexpr bool kInteger = std::is_integral_v<T>;
  static constexpr bool kPair = std::is_same_v<T, __half2> || std::is_same_v<T, __nv_bfloat162>;

  static __device__ T from(float number) {
    if constexpr (kPair) {
      return {number, number};
    } else {
      return static_cast<T>(number);
    }
  }
  static __device__ T seed(int thread) { return from(seed_of(thread) * (kInteger ? 1 : kScale)); }
  static __device__ T offset(int thread) { return from(offset_of(thread)); }
  static __device__ T next(T last, int k, T offset) {
    return last * from((k + 1) / (kInteger ? 1 : kScale)) + offset;
  }
  static __device__ double read(T value) {
    if constexpr (kPair) {
      return value.x == value.y ? static_cast<float>(value.x) : -1;
    } else {
      return static_cast<double>(value);
    }
  }

  __device__ T operator()(T a, T b) const { return a + b; }
  static __device__ T exchange(T value, int bit) { return __shfl_xor_sync(~0U, value, bit); }
};

struct Maximum : Sum<float> {
  using Kind = wd::MaxNumF;
  static constexpr Result kResult = Result::kMax;

  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// NaN wins and ties go to the lower index, in every way that is timed.
struct Argmax {
  using Value = wd::Indexed<float>;
  using Kind = wd::WithIndex<wd::Max>;
  static constexpr Result kResult = Result::kArgmax;

  static __device__ Value seed(int thread) { return {Maximum::seed(thread), 0}; }
  static __device__ Value offset(int thread) { return {Maximum::offset(thread), thread}; }
  static __device__ Value next(Value last, int k, Value offset) {
    return {Maximum::next(last.value, k, offset.value), last.index ^ offset.index};
  }
  static __device__ double read(Value best) { return best.value * kBlockThreads + best.index; }

  __device__ Value operator()(Value a, Value b) const {
    const bool better = !(b.value <= a.value) & !isnan(a.value);
    const bool worse = !(a.value <= b.value) & !isnan(b.value);
    const bool take = better | (!worse & (b.index < a.index));
    return {take ? b.value : a.value, take ? b.index : a.index};
  }
  static __device__ Value exchange(Value own, int bit) {
    return {__shfl_xor_sync(~0U, own.value, bit), __shfl_xor_sync(~0U, own.index, bit)};
  }
};

// Each library gets its own operator where it has one, which lets it use its best instructions.
template <class Case, Way kWay, int kSize, int kStride, class T>
__device__ T reduce_one(T value) {
  namespace cg = cooperative_groups;
  if constexpr (kWay == Way::kButterfly) {
#pragma unroll
    for (int bit = kStride; bit < kSize * kStride; bit *= 2) {
      value = Case{}(value, Case::exchange(value, bit));
    }
    return value;
  } else if constexpr (kWay == Way::kCub) {
    using Reduce = cub::WarpReduce<T, kSize>;
    __shared__ typename Reduce::TempStorage storage[kBlockThreads / kSize];
    Reduce reduce(storage[threadIdx.x / kSize]);
    if constexpr (Case::kResult == Result::kSum) {
      return reduce.Sum(value);
    } else {
      return reduce.Reduce(value, Case{});
    }
  } else {
    const auto tile = cg::tiled_partition<kSize>(cg::this_thread_block());
    if constexpr (Case::kResult == Result::kSum) {
      return cg::reduce(tile, value, cg::plus<T>());
    } else {
      return cg::reduce(tile, value, Case{});
    }
  }
}

/// The first block writes what its threads hold after the last turn, kCount numbers for each.
template <class Case, Way kWay, int kCount, int kSize, int kStride>
__global__ void __launch_bounds__(kBlockThreads, kBlocksPerMultiprocessor)
    loop(double* out, int turns) {
  using T = typename Case::Value;
  constexpr int kHeld = kWay == Way::kScattered ? (kCount + kSize - 1) / kSize : kCount;
  constexpr typename Case::Kind kKind;
  const T offset = Case::offset(threadIdx.x);
  T values[kCount];
  for (T& value : values) value = Case::seed(threadIdx.x);
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int k = kCount - 1; k >= 0; --k) values[k] = Case::next(values[k % kHeld], k, offset);
    if constexpr (kWay == Way::kOurs) {
      wd::cluster_reduce<kSize, kStride>(values, kKind);
    } else if constexpr (kWay == Way::kScattered || kWay == Way::kHalving) {
      wd::cluster_reduce_scatter<kSize, kStride>(values, kKind);
      if constexpr (kWay == Way::kHalving) wd::cluster_gather<kSize, kStride>(values);
    } else if constexpr (kWay ==
                         Way::kByIndex) {  // A few more shuffles than gathering, no selects.
      wd::cluster_reduce_scatter<kSize, kStride>(values, kKind);
      const int first = wd::lane_id() & ~((kSize - 1) * kStride);
#pragma unroll
      for (int k = kCount - 1; k >= 0; --k) {
        values[k] = kStride == 1 ? __shfl_sync(~0U, values[k / kSize], k % kSize, kSize)
                                 : __shfl_sync(~0U, values[k / kSize], first + k % kSize * kStride);
      }
    } else {
#pragma unroll
      for (T& value : values) value = reduce_one<Case, kWay, kSize, kStride>(value);
    }
  }
  if (blockIdx.x != 0) return;
#pragma unroll
  for (int k = 0; k < kHeld; ++k) out[threadIdx.x * kCount + k] = Case::read(values[k]);
}

}  // namespace lanes
