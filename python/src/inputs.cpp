#include "inputs.hpp"

#include "base/text.hpp"
#include "warpfold/array.hpp"
#include "warpfold/error.hpp"

namespace warpfold::python {
namespace {

// The distance from each element to the next in row-major order, if it is always the same.
std::optional<std::int64_t> single_stride(const View& view) {
  if (element_count(view.shape) == 0) return 1;
  std::optional<std::int64_t> stride;
  std::int64_t inner = 1;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    if (view.shape[axis] == 1) continue;
    if (!stride) stride = view.strides[axis];
    if (view.strides[axis] % inner != 0 || view.strides[axis] / inner != *stride) return {};
    inner *= view.shape[axis];
  }
  return stride.value_or(1);
}

}  // namespace

nb::object open_row_numbers(const Call& call, Parameter parameter, nb::handle array, View& view) {
  nb::object owner = library_of(array).open(call, array, Access::kRead, view);
  if (is_signed_integer(view.dtype) || is_unsigned_integer(view.dtype)) return owner;
  if (element_count(view.shape) > 0) {
    throw TypeError(concat(call.info.name, ": the ", name_of(parameter), " have type ",
                           name_of(view.dtype), "; convert them to an integer type"));
  }
  view.dtype = DType::kInt64;  // NumPy makes floats of an empty list.
  return owner;
}

bool flatten(View& view) {
  const std::optional<std::int64_t> stride = single_stride(view);
  if (!stride) return false;
  view.shape = {element_count(view.shape)};
  view.strides = {*stride};
  return true;
}

void Staging::flatten_input(View& input) {
  if (flatten(input)) return;
  replace_by_dense_copy(input, input.dtype);
  flatten(input);
}

void Staging::add_row_numbers(Parameter parameter, nb::handle array, Device device) {
  View view;
  Call on_stream = call_;
  if (device.is_cuda()) on_stream.stream = options_.stream;
  owners_.push_back(open_row_numbers(on_stream, parameter, array, view));
  if (view.device != device) {
    throw ValueError(concat(call_.info.name, ": the input is on ", to_string(device), " but the ",
                            name_of(parameter), " are on ", to_string(view.device),
                            "; put them on one device"));
  }
  must_wait_ = must_wait_ || !library_of(array).shares_streams();
  const bool fits = view.dtype == DType::kInt32 || view.dtype == DType::kInt64;
  if (!fits || single_stride(view) != 1) replace_by_dense_copy(view, DType::kInt64);
  (parameter == Parameter::kTokens ? options_.tokens : options_.lengths) = view;
}

// Over no axes, max copies its input and sum casts it.
void Staging::replace_by_dense_copy(View& view, DType dtype) {
  View copy(nullptr, dtype, view.shape, contiguous_strides(view.shape), view.device);
  owners_.push_back(library_.allocate(call_, copy));
  without_gil([&] {
    reduce(dtype == view.dtype ? Op::kMax : Op::kSum, view, Dims{}, {&copy, 1},
           {.stream = options_.stream, .threads = options_.threads});
    if (must_wait_) synchronize(view.device, options_.stream);
  });
  view = copy;
}

}  // namespace warpfold::python
