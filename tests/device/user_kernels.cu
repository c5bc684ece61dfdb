// Kernels as a user would write them. nvcc_test.cmake compiles them and counts their instructions.
#include "warpfold/device/tile.cuh"

using namespace warpfold::device;

template <class T, int kCount, class Change>
__device__ void change_in_registers(T* data, const Change& change) {
  T values[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) values[i] = data[i * 128 + threadIdx.x];
  change(values);
#pragma unroll
  for (int i = 0; i < kCount; ++i) data[i * 128 + threadIdx.x] = values[i];
}

extern "C" __global__ void sum_of_squares(float* data) {
  data[threadIdx.x] = cluster_reduce<32>(data[threadIdx.x] * data[threadIdx.x], Add{});
}

extern "C" __global__ void five_halves(Half* data) {
  change_in_registers<Half, 5>(data, [](auto& values) { cluster_reduce<4>(values, Add{}); });
}

extern "C" __global__ void every_lane(float* data) {
  change_in_registers<float, 32>(data, [](auto& values) { cluster_reduce<32>(values, Add{}); });
}

extern "C" __global__ void scattered(float* data) {
  change_in_registers<float, 32>(data,
                                 [](auto& values) { cluster_reduce_scatter<8, 4>(values, Add{}); });
}

extern "C" __global__ void double_argmax(double* data, int* indices) {
  indices[threadIdx.x] = reduce_with_index<32>(data[threadIdx.x], lane_id(), Max{}).index;
}

extern "C" __global__ void whole_warp_integers(int* data) {
  data[threadIdx.x] = cluster_reduce<32>(data[threadIdx.x], Min{});
}

extern "C" __global__ void attention_rows(float* data) {
  using Rows = TileReduction<wgmma_layout(64), 1>;
  change_in_registers<float, Rows::kRegisters>(data, [](auto& scores) {
    float largest[Rows::kValues];
    Rows::reduce(scores, largest, MaxNumF{});
    Rows::broadcast(largest, scores, [](float score, float most) { return score - most; });
  });
}

#ifndef SHAPES_ONLY
// After warpfold's header, which must not depend on them.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <class T, class... Kinds>
__device__ void use_kinds(void* data, LaneMask members) {
  change_in_registers<T, 3>(static_cast<T*>(data), [members](auto& values) {
    ((values[0] = cluster_reduce<2>(values[0], Kinds{}), cluster_reduce<2, 4>(values, Kinds{}),
      values[2] = Kinds{}(values[1], Kinds::template identity<T>())),
     ...);
    cluster_reduce<2>(values, Add{}, members);
  });
}

template <class... Types>
__device__ void use_floats(void* data, LaneMask members) {
  (use_kinds<Types, Add, Mul, MinNumF, MaxNumF, MinimumF, MaximumF>(data, members), ...);
}

template <class... Types>
__device__ void use_integers(void* data, LaneMask members) {
  (use_kinds<Types, Add, Mul, MinUI, MaxUI, MinSI, MaxSI, And, Or, Xor>(data, members), ...);
}

extern "C" __global__ void every_type(void* data, LaneMask members) {
  use_floats<__half, __half2, __nv_bfloat16, __nv_bfloat162, float, float4, double>(data, members);
  use_integers<char, short, int, unsigned long>(data, members);
}

extern "C" __global__ void argmax_of_columns(const __nv_bfloat16* data, int* rows) {
  static constexpr Layout kLayout = wgmma_layout(16);
  using Columns = TileReduction<kLayout, 0>;
  using Best = Indexed<__nv_bfloat16>;
  __shared__ Best shared[Columns::kSharedElements];
  Best best[Columns::kValues];
  const auto element = [&](int reg) {
    const int row = tile_index<kLayout, 0>(reg);
    return Best{data[row * 16 + tile_index<kLayout, 1>(reg)], row};
  };
  Columns::reduce(element, best, WithIndex<Max>{}, shared);
  if (!holds_first_copy<Columns::kResultLayout>()) return;
#pragma unroll
  for (int i = 0; i < Columns::kValues; ++i) {
    rows[tile_index<Columns::kResultLayout, 0>(i)] = best[i].index;
  }
}
#endif
