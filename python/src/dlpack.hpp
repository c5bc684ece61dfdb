// DLPack: nanobind's tensor struct and capsules, and the C exchange API, which nanobind lacks.
#pragma once

#include <nanobind/ndarray.h>

#include "library.hpp"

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
  int (*dltensor_from_py_object_no_sync)(void* object, nb::dlpack::dltensor* tensor);
  int (*current_work_stream)(std::int32_t device_type, std::int32_t device, void** stream);
};

/// Null unless `type` offers a version with both functions above.
const ExchangeApi* find_exchange_api(nb::handle type);

/// Throws TypeError for an element type, and DeviceError for a device, that we do not support.
void describe(const Call& call, nb::handle array, const nb::dlpack::dltensor& tensor, View& view);

/// Consumes the DLPack capsule of `array`. The result keeps the memory alive.
nb::object open_capsule(const Call& call, nb::handle array, nb::handle capsule, Access access,
                        View& view);

/// A new array with `view`'s type, shape and device that has nothing but the DLPack methods.
nb::object allocate_dlpack(View& view);

}  // namespace warpfold::python
