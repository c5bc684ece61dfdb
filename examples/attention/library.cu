// The kernels behind a C interface, for compare.py.
#define WARPFOLD_FLAT_BLOCKS

#include <cuda_runtime.h>

#include <cstdint>
#include <iterator>

#include "attention.cuh"
#include "baselines.cuh"

namespace attention {

/// `launch` returns null, or what went wrong.
struct Variant {
  const char* dtype;
  const char* reduction;
  int head_size;
  Tiling tiling;
  const char* (*launch)(const Arguments* arguments, cudaStream_t stream);
};

namespace {

constexpr int kMaxLength = 1 << 29;

template <class Kernel>
__global__ void __launch_bounds__(Kernel::kThreads, Kernel::kResidentBlocks)
    forward(const __grid_constant__ Arguments arguments) {
  Kernel::run(arguments);
}

bool is_aligned(const Tensor& tensor) {
  return reinterpret_cast<std::uintptr_t>(tensor.data) % 16 == 0 &&
         (tensor.batch_stride | tensor.head_stride | tensor.row_stride) % 8 == 0;
}

const char* fault_in(const Arguments& call) {
  if (call.batch < 0 || call.heads < 0 || call.query_length < 0) return "an extent is negative";
  if (call.key_length < 1) return "attention needs at least one key";
  if (call.query_length > kMaxLength || call.key_length > kMaxLength ||
      int64{call.batch} * call.heads > kMaxLength) {
    return "the lengths, and batch times heads, must not exceed 2^29";
  }
  if (!(call.scale > 0 && call.scale < 1e30F)) return "the scale must lie between 0 and 1e30";
  for (const Tensor& tensor : {call.queries, call.keys, call.values, call.output}) {
    if (!is_aligned(tensor)) return "rows must start at multiples of 16 bytes; pass a dense copy";
    if (tensor.row_stride < 0 || tensor.row_stride > kMaxRowStride) {
      return "a row stride must be from 0 to 2^22; pass a dense copy";
    }
  }
  return nullptr;
}

template <class Kernel>
const char* launch(const Arguments* arguments, cudaStream_t stream) {
  if (const char* fault = fault_in(*arguments)) return fault;
  const int64 blocks = Kernel::blocks(*arguments);
  if (blocks == 0) return nullptr;
  if (blocks > INT32_MAX) return "too many queries for one launch; split the batch";
  cudaError_t error = cudaFuncSetAttribute(
      forward<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, Kernel::kSharedBytes);
  if (error == cudaSuccess) {
    forward<Kernel><<<blocks, Kernel::kThreads, Kernel::kSharedBytes, stream>>>(*arguments);
    error = cudaGetLastError();
  }
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

template <class T, int kHeadSize, template <int, int> class Rows,
          Tiling kTiling = usual_tiling(kHeadSize)>
constexpr Variant variant(const char* reduction) {
  return {kSame<T, Half> ? "float16" : "bfloat16", reduction, kHeadSize, kTiling,
          launch<Attention<T, kHeadSize, Rows, kTiling>>};
}

// For each type and head size, the first entry is the kernel to use.
const Variant kVariants[] = {
    variant<Half, 64, LayoutRows>("warpfold"),
    variant<Half, 128, LayoutRows>("warpfold"),
    variant<BHalf, 64, LayoutRows>("warpfold"),
    variant<BHalf, 128, LayoutRows>("warpfold"),

    variant<Half, 64, HandWrittenRows>("hand-written"),
    variant<Half, 128, HandWrittenRows>("hand-written"),
    variant<Half, 64, SharedPartialRows>("shared partials"),
    variant<Half, 128, SharedPartialRows>("shared partials"),
    variant<Half, 64, SharedScoreRows>("shared scores"),
    variant<Half, 128, SharedScoreRows>("shared scores"),

    variant<Half, 64, LayoutRows, Tiling{4, 32, 64, 2}>("warpfold"),
    variant<Half, 64, LayoutRows, Tiling{8, 16, 64, 2}>("warpfold"),
    variant<Half, 128, LayoutRows, Tiling{4, 32, 32, 2}>("warpfold"),
    variant<Half, 128, LayoutRows, Tiling{4, 16, 64, 3}>("warpfold"),
};

}  // namespace
}  // namespace attention

/// Null beyond the last variant.
extern "C" const attention::Variant* attention_variant(unsigned number) {
  return number < std::size(attention::kVariants) ? &attention::kVariants[number] : nullptr;
}
