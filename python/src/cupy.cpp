// CuPy arrays, through their attributes, which cost less than DLPack and never touch the driver.
#include "arguments.hpp"
#include "base/text.hpp"
#include "numpy.hpp"
#include "warpfold/error.hpp"

namespace warpfold::python {
namespace {

void* pointer_of(nb::handle owner) {
  void* pointer = PyLong_AsVoidPtr(nb::object(owner.attr("ptr")).ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return pointer;
}

class CuPy final : public Library {
 public:
  nb::object open(const Call& call, nb::handle array, Access /*access*/,
                  View& view) const override {
    const nb::object memory = array.attr("data");
    const nb::object dtype = array.attr("dtype");
    view.data = pointer_of(memory);
    view.dtype = from_numpy_dtype(call, dtype);
    view.shape = parse_dims(call.info.name, "shape", nb::object(array.attr("shape")));
    view.strides = parse_dims(call.info.name, "strides", nb::object(array.attr("strides")));
    view.device = Device::cuda(nb::cast<int>(memory.attr("device_id")));
    if (!is_true(nb::object(dtype.attr("isnative"))) || !strides_to_elements(view)) {
      throw ValueError(concat(call.info.name, ": a GPU array must be in native byte order, with ",
                              "strides that are multiples of its item size; copy it"));
    }
    return nb::borrow(array);
  }

  nb::object allocate(const Call& call, View& view) const override {
    const nb::object stream =
        call.stream ? checked(PyLong_FromVoidPtr(*call.stream)) : nb::object(nb::none());
    nb::object array =
        empty_(to_python(view.shape), to_numpy_dtype(view.dtype), view.device.index, stream);
    view.data = pointer_of(nb::object(array.attr("data")));
    return array;
  }

  Stream current_stream(Device device) const override {
    return pointer_of(current_stream_(device.index));
  }

 private:
  nb::object empty_ = import_from("warpfold._interop", "cupy_empty");
  nb::object current_stream_ = import_from("cupy.cuda", "get_current_stream");
};

}  // namespace

const Library* make_cupy_library() {
  import_numpy();
  return new CuPy;
}

}  // namespace warpfold::python
