// Views of tensors that someone else owns, on the CPU or a GPU.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "warpfold/dtype.hpp"
#include "warpfold/rank_vector.hpp"

namespace warpfold {

struct Device {
  enum class Kind : std::uint8_t { kCpu, kCuda };

  Kind kind = Kind::kCpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int index = 0) { return {Kind::kCuda, index}; }
  constexpr bool is_cuda() const { return kind == Kind::kCuda; }
  friend constexpr bool operator==(Device, Device) = default;
};

/// "cpu" or "cuda:0".
std::string to_string(Device device);

/// A `cudaStream_t` or `CUstream` of the device's primary context. Null is the default stream.
using Stream = void*;

/// The product of the extents. Throws ValueError if one is negative or the product overflows.
std::int64_t element_count(const Dims& shape);

/// The strides of a dense tensor in row-major order.
Dims contiguous_strides(const Dims& shape);

/// Strides count elements, and may be negative or zero. On a GPU `data` must be a multiple of the
/// element's size; on the CPU it may be any address. Any non-zero byte is a true bool.
template <class Void>
struct BasicView {
  Void* data = nullptr;
  DType dtype = DType::kFloat32;
  Dims shape;
  Dims strides;
  Device device;

  BasicView() {}  // NOLINT(modernize-use-equals-default): as in RankVector
  BasicView(Void* data, DType dtype, const Dims& shape, const Dims& strides, Device device = {})
      : data(data), dtype(dtype), shape(shape), strides(strides), device(device) {}

  /// A dense row-major view.
  template <class T>
  BasicView(T* data, const Dims& shape, Device device = {})
      : BasicView(data, dtype_of<T>(), shape, contiguous_strides(shape), device) {}

  template <class T>
  BasicView(T* data, const Dims& shape, const Dims& strides, Device device = {})
      : BasicView(data, dtype_of<T>(), shape, strides, device) {}

  /// A writable view converts to a read-only one.
  template <class Other>
  requires(std::is_const_v<Void> && !std::is_const_v<Other>)
      BasicView(const BasicView<Other>& other)
      : BasicView(other.data, other.dtype, other.shape, other.strides, other.device) {}

  int rank() const { return shape.size(); }
};

using View = BasicView<void>;
using ConstView = BasicView<const void>;

}  // namespace warpfold
