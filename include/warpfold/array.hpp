// A dense tensor that owns its memory, for callers that have no array type of their own.
#pragma once

#include <memory>
#include <span>

#include "warpfold/view.hpp"

namespace warpfold {

/// Row-major and uninitialised. Copies share the memory, which lives until the last one goes.
class Array {
 public:
  /// Throws OutOfMemoryError, or DeviceError if the GPU cannot be used.
  Array(DType dtype, const Dims& shape, Device device = Device::cpu());

  const View& view() const { return view_; }
  operator View() const { return view_; }
  operator ConstView() const { return view_; }

  /// A copy on `device`, ordered after the work in `stream` and complete on return.
  Array to(Device device, Stream stream = nullptr) const;

  /// The elements of a CPU array. Throws TypeError for the wrong T, ValueError on a GPU.
  template <class T>
  std::span<T> elements() const {
    require_host_elements(dtype_of<T>());
    return {static_cast<T*>(view_.data), static_cast<std::size_t>(element_count(view_.shape))};
  }

 private:
  void require_host_elements(DType dtype) const;

  std::shared_ptr<void> memory_;
  View view_;
};

/// Copies `bytes` bytes between any two devices, ordered after the work in `stream`. The copy is
/// complete on return.
void copy_bytes(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes,
                Stream stream = nullptr);

/// Waits for the work in `stream`. Does nothing for the CPU.
void synchronize(Device device, Stream stream = nullptr);

}  // namespace warpfold
