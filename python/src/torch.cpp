// PyTorch tensors. The usual call runs no Python code: DLPack's C exchange API gives the view and
// the stream. That API checks nothing, so the checks are here.
#include "base/text.hpp"
#include "dlpack.hpp"
#include "gpu/driver.hpp"
#include "warpfold/error.hpp"

namespace warpfold::python {
namespace {

class Torch final : public Library {
 public:
  Torch() {
    for (const DType dtype : kAllDTypes) {
      dtypes_[static_cast<std::size_t>(dtype)] = torch_.attr(to_python(name_of(dtype)));
    }
  }

  nb::object open(const Call& call, nb::handle array, Access access, View& view) const override {
    describe_tensor(call, array, view);
    if (access == Access::kWrite && records_gradient(array)) {
      throw ValueError(concat(call.info.name, ": out requires a gradient, which warpfold does not ",
                              "record; pass out.detach(), or call under torch.no_grad()"));
    }
    if (!is_true(checked(PyObject_CallOneArg(is_neg_.ptr(), array.ptr())))) {
      return nb::borrow(array);
    }
    if (access == Access::kWrite) {
      throw ValueError(concat(call.info.name, ": out is a negated view; give a plain tensor"));
    }
    nb::object resolved = helpers_.attr("resolve_neg")(array, stream_argument(call, view));
    describe_tensor(call, resolved, view);
    return resolved;
  }

  nb::object allocate(const Call& call, View& view) const override {
    const nb::handle dtype = dtypes_[static_cast<std::size_t>(view.dtype)];
    const nb::object shape = to_python(view.shape);
    nb::object tensor;
    if (call.stream && *call.stream != current_stream(view.device)) {
      tensor = helpers_.attr("empty")(call.input, shape, dtype, stream_argument(call, view));
    } else if (const nb::handle allocator = direct_allocator(call.input, view.device)) {
      tensor = allocator(shape, to_python(view.strides), dtype);
      if (read_address(tensor, view)) return tensor;
    } else {
      tensor = call.input.attr("new_empty")(nb::arg("size") = shape, nb::arg("dtype") = dtype);
    }
    describe_tensor(call, tensor, view);
    return tensor;
  }

  void check_input(const Call& call, const View& /*input*/, const Dims& /*result*/) const override {
    const auto differentiable = [](const OutputInfo& output) {
      return output.rule != ResultRule::kInt64 && output.rule != ResultRule::kBool;
    };
    if (std::ranges::any_of(call.info.outputs, differentiable) && records_gradient(call.input)) {
      throw ValueError(concat(call.info.name, ": the tensor requires a gradient, which warpfold ",
                              "does not record here; use warpfold.torch for one, or else pass ",
                              "x.detach() or call under torch.no_grad()"));
    }
  }

  Stream current_stream(Device device) const override {
    Stream stream = nullptr;
    if (api_ == nullptr) {
      stream = PyLong_AsVoidPtr(helpers_.attr("current_stream")(device.index).ptr());
    } else if (api_->current_work_stream(nb::device::cuda::value, device.index, &stream) != 0) {
      throw nb::python_error();
    }
    return stream;
  }

  // Autograd must learn that a tensor which it may have saved has changed.
  void commit(nb::handle array, nb::handle /*opened*/) const override { increment_version_(array); }

 private:
  static nb::object stream_argument(const Call& call, const View& view) {
    if (!call.stream || !view.device.is_cuda()) return nb::none();
    return checked(PyLong_FromVoidPtr(*call.stream));
  }

  bool records_gradient(nb::handle tensor) const {
    return is_true(checked(PyObject_GetAttr(tensor.ptr(), requires_grad_.ptr()))) &&
           is_true(is_grad_enabled_());
  }

  bool is_plain(nb::handle tensor) const {
    return tensor.type().is(tensor_type_) || tensor.type().is(parameter_type_);
  }

  // The allocators that torch.compile's generated code calls cost a third of `new_empty`, as they
  // skip the dispatcher. They know neither subclasses nor any card but the current one.
  nb::handle direct_allocator(nb::handle like, Device device) const {
    if (!is_plain(like)) return {};
    const nb::handle allocator = device.is_cuda() ? empty_cuda_ : empty_cpu_;
    if (allocator.is_none()) return {};
    const bool may_be_another_card = device.is_cuda() && gpu::driver().device_count > 1;
    if (may_be_another_card && nb::cast<int>(current_device_()) != device.index) return {};
    return allocator;
  }

  // All that is left to learn about a tensor from a direct allocator.
  bool read_address(nb::handle tensor, View& view) const {
    if (api_ == nullptr) return false;
    nb::dlpack::dltensor described;
    if (api_->dltensor_from_py_object_no_sync(tensor.ptr(), &described) != 0) {
      throw nb::python_error();
    }
    view.data = static_cast<std::byte*>(described.data) + described.byte_offset;
    return true;
  }

  void describe_tensor(const Call& call, nb::handle tensor, View& view) const {
    if (!is_plain(tensor) || api_ == nullptr) require_memory(call, tensor);
    if (api_ == nullptr) {
      open_capsule(call, tensor, helpers_.attr("export")(tensor), Access::kRead, view);
      return;
    }
    nb::dlpack::dltensor described;
    if (api_->dltensor_from_py_object_no_sync(tensor.ptr(), &described) != 0) {
      const nb::python_error error;
      require_memory(call, tensor);
      throw_unsupported_dtype(call, text_of(nb::object(tensor.attr("dtype"))));
    }
    describe(call, tensor, described, view);
    // A tensor without memory reports its storage offset as its address.
    constexpr std::uintptr_t kBeyondAnyOffset = std::uintptr_t{1} << 40;
    if (reinterpret_cast<std::uintptr_t>(view.data) < kBeyondAnyOffset &&
        element_count(view.shape) > 0 && lacks_storage(tensor, view)) {
      require_memory(call, tensor);
    }
  }

  static bool lacks_storage(nb::handle tensor, const View& view) {
    const auto offset = nb::cast<std::uintptr_t>(tensor.attr("storage_offset")());
    return reinterpret_cast<std::uintptr_t>(view.data) <= offset * size_of(view.dtype);
  }

  void require_memory(const Call& call, nb::handle tensor) const {
    helpers_.attr("require_memory")(to_python(call.info.name), tensor);
  }

  nb::object torch_ = nb::module_::import_("torch");
  nb::object helpers_ = nb::module_::import_("warpfold._torch");
  nb::object tensor_type_ = torch_.attr("Tensor");
  nb::object parameter_type_ = import_from("torch.nn", "Parameter");
  nb::object empty_cpu_ = helpers_.attr("EMPTY_CPU");
  nb::object empty_cuda_ = helpers_.attr("EMPTY_CUDA");
  nb::object current_device_ = helpers_.attr("CURRENT_DEVICE");
  nb::object is_neg_ = tensor_type_.attr("is_neg");
  nb::object is_grad_enabled_ = torch_.attr("is_grad_enabled");
  nb::object increment_version_ = import_from("torch.autograd.graph", "increment_version");
  nb::handle requires_grad_ = intern("requires_grad");
  std::array<nb::object, kAllDTypes.size()> dtypes_;
  const ExchangeApi* api_ = find_exchange_api(tensor_type_);  // Null before PyTorch 2.10.
};

}  // namespace

const Library* make_torch_library() { return new Torch; }

}  // namespace warpfold::python
