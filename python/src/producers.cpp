// Libraries reached through `__dlpack__`: JAX, and any other producer. They give us no stream to
// share and may reuse an input's memory as soon as a call returns, so a call waits for its kernels.
#include <limits>

#include "base/text.hpp"
#include "dlpack.hpp"
#include "warpfold/error.hpp"

namespace warpfold::python {
namespace {

class Jax final : public Library {
 public:
  nb::object open(const Call& call, nb::handle array, Access access, View& view) const override {
    if (access == Access::kWrite) {
      throw TypeError(concat(call.info.name, ": JAX arrays are immutable; leave out= out"));
    }
    return open_capsule(call, array, module_.attr("export")(to_python(call.info.name), array),
                        access, view);
  }

  nb::object allocate(const Call& call, View& view) const override {
    nb::object array =
        module_.attr("empty")(call.input, to_python(view.shape), to_python(name_of(view.dtype)));
    View made;
    open(call, array, Access::kRead, made);
    view.data = made.data;
    view.device = made.device;
    if (view.rank() > 0) view.strides = made.strides;
    return nb::make_tuple(array, to_python(view.shape));
  }

  void check_input(const Call& call, const View& input, const Dims& result) const override {
    const std::int64_t outputs = element_count(result);
    const bool counts =
        std::ranges::count(call.info.outputs, ResultRule::kInt64, &OutputInfo::rule) > 0;
    if (!counts || outputs == 0) return;
    const std::int64_t length = call.info.family == Family::kSort
                                    ? std::ranges::max(input.shape)
                                    : element_count(input.shape) / outputs;
    if (length > std::numeric_limits<std::int32_t>::max() && !is_true(module_.attr("has_x64")())) {
      throw ValueError(concat(call.info.name, ": an index or count in shape ",
                              to_string(input.shape),
                              " may not fit JAX's int32; set jax_enable_x64"));
    }
  }

  bool shares_streams() const override { return false; }

  nb::object finish(const Call& /*call*/, nb::object result) const override {
    return module_.attr("finish")(*result);
  }

 private:
  nb::object module_ = nb::module_::import_("warpfold._jax");
};

class AnyProducer final : public Library {
 public:
  nb::object open(const Call& call, nb::handle array, Access access, View& view) const override {
    const nb::object stream = checked(PyLong_FromVoidPtr(call.stream.value_or(nullptr)));
    const nb::object capsule =
        module_.attr("export_dlpack")(to_python(call.info.name), array, stream);
    return open_capsule(call, array, capsule, access, view);
  }

  nb::object allocate(const Call& /*call*/, View& view) const override {
    return nb::make_tuple(allocate_dlpack(view), to_python(name_of(view.dtype)));
  }

  bool shares_streams() const override { return false; }

  bool writes_to(const Library& /*other*/) const override { return true; }

  nb::object finish(const Call& call, nb::object result) const override {
    return module_.attr("adopt_dlpack")(call.input, *result);
  }

 private:
  nb::object module_ = nb::module_::import_("warpfold._interop");
};

}  // namespace

const Library* make_jax_library() { return new Jax; }
const Library* make_dlpack_library() { return new AnyProducer; }

}  // namespace warpfold::python
