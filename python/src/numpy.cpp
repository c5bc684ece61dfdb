// NumPy arrays, through NumPy's C API: DLPack cannot carry bfloat16 or swapped bytes out of it.
#include "numpy.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold::python {
namespace {

// In the order of DType.
constexpr std::array<int, kAllDTypes.size()> kTypeNumbers = {
    NPY_BOOL,   NPY_INT8,   NPY_INT16, NPY_INT32,  NPY_INT64,   NPY_UINT8,  NPY_UINT16,
    NPY_UINT32, NPY_UINT64, NPY_HALF,  NPY_NOTYPE, NPY_FLOAT32, NPY_FLOAT64};

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

// Owned by the caller, for the C API functions that steal it.
PyArray_Descr* new_descriptor(DType dtype) {
  return reinterpret_cast<PyArray_Descr*>(to_numpy_dtype(dtype).release().ptr());
}

// False if no view can describe the array.
bool describe(const Call& call, PyArrayObject* array, View& view) {
  const int rank = PyArray_NDIM(array);
  view.data = PyArray_DATA(array);
  view.dtype = from_numpy_dtype(call, reinterpret_cast<PyObject*>(PyArray_DESCR(array)));
  view.shape = Dims(PyArray_DIMS(array), PyArray_DIMS(array) + rank);
  view.strides = Dims(PyArray_STRIDES(array), PyArray_STRIDES(array) + rank);
  view.device = Device::cpu();
  return PyArray_ISNOTSWAPPED(array) && strides_to_elements(view);
}

class NumPy final : public Library {
 public:
  nb::object open(const Call& call, nb::handle array, Access access, View& view) const override {
    if (access == Access::kWrite && (!PyArray_Check(array.ptr()) ||  //
                                     !PyArray_ISWRITEABLE(as_array(array)))) {
      throw ValueError(concat(call.info.name, ": out is a read-only array or no array at all (",
                              class_name(array), "); give a writable one"));
    }
    nb::object plain = PyArray_CheckExact(array.ptr())
                           ? nb::borrow(array)
                           : as_plain_(to_python(call.info.name), array);
    if (describe(call, as_array(plain), view)) return plain;
    nb::object copy = checked(PyArray_FromArray(as_array(plain), new_descriptor(view.dtype),
                                                NPY_ARRAY_ENSURECOPY | NPY_ARRAY_FORCECAST));
    describe(call, as_array(copy), view);
    return copy;
  }

  nb::object allocate(const Call& /*call*/, View& view) const override {
    std::array<npy_intp, kMaxRank> shape;
    std::ranges::copy(view.shape, shape.begin());
    nb::object array =
        checked(PyArray_Empty(view.rank(), shape.data(), new_descriptor(view.dtype), 0));
    view.data = PyArray_DATA(as_array(array));
    return array;
  }

  // A result without axes becomes a scalar, as in NumPy.
  nb::object finish(const Call& /*call*/, nb::object result) const override {
    return checked(PyArray_Return(as_array(result.release())));
  }

  void commit(nb::handle array, nb::handle opened) const override {
    if (PyArray_DATA(as_array(array)) == PyArray_DATA(as_array(opened))) return;
    if (PyArray_CopyInto(as_array(array), as_array(opened)) < 0) throw nb::python_error();
  }

 private:
  nb::object as_plain_ = import_from("warpfold._interop", "as_plain_numpy");
};

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

DType from_numpy_dtype(const Call& call, nb::handle dtype) {
  const auto* descriptor = reinterpret_cast<PyArray_Descr*>(dtype.ptr());
  int number = descriptor->type_num;
  if (number == NPY_LONGLONG) number = NPY_INT64;
  if (number == NPY_ULONGLONG) number = NPY_UINT64;
  const auto* found = std::ranges::find(kTypeNumbers, number);
  if (found != kTypeNumbers.end()) return kAllDTypes[found - kTypeNumbers.begin()];
  if (std::string_view(descriptor->typeobj->tp_name).ends_with("bfloat16")) return DType::kBFloat16;
  throw_unsupported_dtype(call, text_of(dtype));
}

nb::object to_numpy_dtype(DType dtype) {
  if (dtype == DType::kBFloat16) return import_from("warpfold._interop", "numpy_bfloat16")();
  return checked(reinterpret_cast<PyObject*>(
      PyArray_DescrFromType(kTypeNumbers[static_cast<std::size_t>(dtype)])));
}

const Library* make_numpy_library() {
  import_numpy();
  return new NumPy;
}

}  // namespace warpfold::python
