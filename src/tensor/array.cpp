#include "warpfold/array.hpp"

#include <cstring>
#include <new>

#include "base/text.hpp"
#include "gpu/context.hpp"
#include "gpu/memory.hpp"
#include "warpfold/error.hpp"

namespace warpfold {
namespace {

constexpr std::align_val_t kCacheLine{64};

std::int64_t size_in_bytes(DType dtype, const Dims& shape) {
  return element_count(shape) * size_of(dtype);
}

std::shared_ptr<void> allocate(Device device, std::int64_t bytes) {
  // An empty array still gets an address, because other libraries take null for a fault.
  const std::size_t size = bytes == 0 ? 1 : bytes;
  if (device.is_cuda()) {
    return {gpu::allocate(device.index, size),
            [index = device.index](void* memory) { gpu::release(index, memory); }};
  }
  void* memory = ::operator new(size, kCacheLine, std::nothrow);
  if (memory == nullptr) {
    throw OutOfMemoryError(concat("cannot allocate ", format_bytes(bytes), " on the CPU"));
  }
  return {memory, [](void* allocated) { ::operator delete(allocated, kCacheLine); }};
}

}  // namespace

Array::Array(DType dtype, const Dims& shape, Device device)
    : memory_(allocate(device, size_in_bytes(dtype, shape))),
      view_(memory_.get(), dtype, shape, contiguous_strides(shape), device) {}

Array Array::to(Device device, Stream stream) const {
  Array copy(view_.dtype, view_.shape, device);
  copy_bytes(copy.view_.data, device, view_.data, view_.device,
             size_in_bytes(view_.dtype, view_.shape), stream);
  return copy;
}

void Array::require_host_elements(DType dtype) const {
  if (view_.device.is_cuda()) {
    throw ValueError(concat("the array is on ", to_string(view_.device),
                            "; copy it with to(Device::cpu()) to reach its elements"));
  }
  if (dtype != view_.dtype) {
    throw TypeError(concat("the array holds ", name_of(view_.dtype), ", not ", name_of(dtype)));
  }
}

void copy_bytes(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes,
                Stream stream) {
  if (to_device.is_cuda()) gpu::require_device(to_device.index);
  if (from_device.is_cuda() || to_device.is_cuda()) {
    gpu::copy((from_device.is_cuda() ? from_device : to_device).index, stream, to, from, bytes);
  } else if (bytes != 0) {
    std::memmove(to, from, bytes);
  }
}

void synchronize(Device device, Stream stream) {
  if (device.is_cuda()) gpu::synchronize(device.index, stream);
}

}  // namespace warpfold
