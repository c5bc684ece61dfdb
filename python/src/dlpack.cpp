#include "dlpack.hpp"

#include <memory>

#include "base/text.hpp"
#include "warpfold/array.hpp"
#include "warpfold/error.hpp"

namespace warpfold::python {
namespace {

constexpr nb::dlpack::dtype to_dlpack(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = Code::Bool;
  if (is_signed_integer(dtype)) code = Code::Int;
  if (is_unsigned_integer(dtype)) code = Code::UInt;
  if (is_floating(dtype)) code = dtype == DType::kBFloat16 ? Code::Bfloat : Code::Float;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

DType from_dlpack(const Call& call, nb::handle array, nb::dlpack::dtype dtype) {
  for (const DType candidate : kAllDTypes) {
    if (to_dlpack(candidate) == dtype) return candidate;
  }
  throw_unsupported_dtype(call,
                          nb::hasattr(array, "dtype")
                              ? text_of(nb::object(array.attr("dtype")))
                              : concat("DLPack code ", +dtype.code, ", ", +dtype.bits, " bits"));
}

Device from_dlpack(const Call& call, nb::dlpack::device device) {
  switch (device.device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      return Device::cpu();
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      return Device::cuda(device.device_id);
    default:
      throw DeviceError(concat(call.info.name, ": the array is on DLPack device type ",
                               device.device_type, "; move it to the CPU or an NVIDIA GPU"));
  }
}

template <class T>
nb::capsule owner_of(T value) {
  return {new T(std::move(value)), [](void* kept) noexcept { delete static_cast<T*>(kept); }};
}

template <class Imported>
nb::object import_capsule(const Call& call, nb::handle array, nb::handle capsule, View& view) {
  Imported imported;
  if (!nb::try_cast(capsule, imported, /*convert=*/false)) return {};
  nb::dlpack::dltensor tensor;
  tensor.data = const_cast<void*>(imported.data());
  tensor.device = {imported.device_type(), imported.device_id()};
  tensor.ndim = static_cast<std::int32_t>(imported.ndim());
  tensor.dtype = imported.dtype();
  tensor.shape = const_cast<std::int64_t*>(imported.shape_ptr());
  tensor.strides = const_cast<std::int64_t*>(imported.stride_ptr());
  describe(call, array, tensor, view);
  return owner_of(std::move(imported));
}

}  // namespace

const ExchangeApi* find_exchange_api(nb::handle type) {
  constexpr const char* kCapsuleName = "dlpack_exchange_api";
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName) == 0) return nullptr;
  const auto* api = static_cast<ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName));
  while (api != nullptr && api->major_version != ExchangeApi::kMajorVersion) api = api->prev_api;
  return api != nullptr && api->dltensor_from_py_object_no_sync != nullptr ? api : nullptr;
}

void describe(const Call& call, nb::handle array, const nb::dlpack::dltensor& tensor, View& view) {
  view.data =
      tensor.data == nullptr ? nullptr : static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  view.dtype = from_dlpack(call, array, tensor.dtype);
  view.device = from_dlpack(call, tensor.device);
  view.shape = Dims(tensor.shape, tensor.shape + tensor.ndim);
  view.strides = tensor.strides == nullptr ? contiguous_strides(view.shape)
                                           : Dims(tensor.strides, tensor.strides + tensor.ndim);
}

nb::object open_capsule(const Call& call, nb::handle array, nb::handle capsule, Access access,
                        View& view) {
  if (access == Access::kWrite) {
    if (nb::object owner = import_capsule<nb::ndarray<>>(call, array, capsule, view)) return owner;
    throw ValueError(concat(call.info.name, ": out is read-only; give a writable array"));
  }
  if (nb::object owner = import_capsule<nb::ndarray<nb::ro>>(call, array, capsule, view))
    return owner;
  throw TypeError(concat(call.info.name, ": __dlpack__ gave no tensor of DLPack 0.x or 1.x"));
}

nb::object allocate_dlpack(View& view) {
  std::optional<Array> array;
  without_gil([&] { array.emplace(view.dtype, view.shape, view.device); });
  view.data = array->view().data;
  const RankVector<std::size_t> shape(view.shape.begin(), view.shape.end());
  const int device_type = view.device.is_cuda() ? nb::device::cuda::value : nb::device::cpu::value;
  return nb::ndarray<nb::array_api>(view.data, shape.size(), shape.begin(), owner_of(*array),
                                    view.strides.begin(), to_dlpack(view.dtype), device_type,
                                    view.device.index)
      .cast();
}

}  // namespace warpfold::python
