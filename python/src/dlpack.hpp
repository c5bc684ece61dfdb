// From DLPack tensors and capsules to views, and back.
#pragma once

#include <nanobind/ndarray.h>

#include "exchange_api.hpp"
#include "library.hpp"

namespace warpfold::python {

/// Null unless `type` offers a version that can lend a view.
const ExchangeApi* find_exchange_api(nb::handle type);

/// Throws TypeError for an element type, and DeviceError for a device, that we do not support.
void describe(const Call& call, nb::handle array, const nb::dlpack::dltensor& tensor, View& view);

/// Consumes the DLPack capsule of `array`. The result keeps the memory alive.
nb::object open_capsule(const Call& call, nb::handle array, nb::handle capsule, Access access,
                        View& view);

/// A new array with `view`'s type, shape and device that has nothing but the DLPack methods.
nb::object allocate_dlpack(View& view);

}  // namespace warpfold::python
