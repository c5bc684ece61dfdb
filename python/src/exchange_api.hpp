// DLPack's C exchange API, which nanobind lacks. A test compares this with the real header.
#pragma once

#include <cstdint>

namespace warpfold::python {

/// `DLPackExchangeAPI` of DLPack 1.x, which only ever grows at its end.
struct ExchangeApi {
  static constexpr std::uint32_t kMajorVersion = 1;

  std::uint32_t major_version;
  std::uint32_t minor_version;
  const ExchangeApi* prev_api;
  void* managed_tensor_allocator;
  void* managed_tensor_from_py_object_no_sync;
  void* managed_tensor_to_py_object_no_sync;
  int (*dltensor_from_py_object_no_sync)(void* object, void* tensor);
  int (*current_work_stream)(std::int32_t device_type, std::int32_t device, void** stream);
};

}  // namespace warpfold::python
