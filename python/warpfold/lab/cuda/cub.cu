// CUB's reductions of whole arrays and of contiguous rows, behind one C function.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <type_traits>

namespace warpfold::lab {

// peers/cub.py lists both in the same order.
enum Operation { kArgmax, kArgmin, kSum };
enum Type { kFloat16, kBfloat16, kFloat32 };

struct Call {
  void* scratch;
  size_t& scratch_bytes;
  void* output;
  int rows;
  int columns;
  cudaStream_t stream;
};

struct RowStart {
  int columns;
  __host__ __device__ int operator()(int row) const { return row * columns; }
};

struct AddAsFloat {
  template <class A, class B>
  __host__ __device__ float operator()(A a, B b) const {
    return static_cast<float>(a) + static_cast<float>(b);
  }
};

template <class T>
cudaError_t reduce(int operation, const T* input, Call call) {
  auto& [scratch, bytes, output, rows, columns, stream] = call;
  auto* sums = static_cast<float*>(output);
  auto* pairs = static_cast<cub::KeyValuePair<int, T>*>(output);
  static_assert(sizeof(*pairs) == 8);
  using Add = std::conditional_t<std::is_same_v<T, float>, cuda::std::plus<>, AddAsFloat>;

  if (rows == 1) {
    using Whole = cub::DeviceReduce;
    if (operation == kSum) {
      return Whole::Reduce(scratch, bytes, input, sums, columns, Add{}, 0.0F, stream);
    }
    const cuda::std::int64_t count = columns;
    return operation == kArgmax
               ? Whole::ArgMax(scratch, bytes, input, &pairs->value, &pairs->key, count, stream)
               : Whole::ArgMin(scratch, bytes, input, &pairs->value, &pairs->key, count, stream);
  }

  using Rows = cub::DeviceSegmentedReduce;
  const auto starts =
      thrust::make_transform_iterator(thrust::make_counting_iterator(0), RowStart{columns});
  if (operation == kSum) {
    return Rows::Reduce(scratch, bytes, input, sums, rows, starts, starts + 1, Add{}, 0.0F, stream);
  }
  return operation == kArgmax
             ? Rows::ArgMax(scratch, bytes, input, pairs, rows, starts, starts + 1, stream)
             : Rows::ArgMin(scratch, bytes, input, pairs, rows, starts, starts + 1, stream);
}

}  // namespace warpfold::lab

// Writes a float for each row's sum, or eight bytes that start with its 32-bit index. With a null
// `scratch` it only sets `scratch_bytes`. Returns null, or what went wrong.
extern "C" __attribute__((visibility("default"))) const char* cub_reduce(
    int operation, int type, const void* input, void* output, int rows, int columns, void* scratch,
    size_t* scratch_bytes, cudaStream_t stream) {
  using namespace warpfold::lab;
  const Call call{scratch, *scratch_bytes, output, rows, columns, stream};
  const cudaError_t status =
      type == kFloat16    ? reduce(operation, static_cast<const __half*>(input), call)
      : type == kBfloat16 ? reduce(operation, static_cast<const __nv_bfloat16*>(input), call)
                          : reduce(operation, static_cast<const float*>(input), call);
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}
