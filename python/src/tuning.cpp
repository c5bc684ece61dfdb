// The search for one layout. warpfold._tune gives it keywords, progress and a dataclass.
#include "base/text.hpp"
#include "bindings.hpp"
#include "warpfold/warpfold.hpp"

namespace warpfold::python {
namespace {

nb::tuple fields_of(const Trial& trial) {
  const Tuning& tuning = trial.tuning;
  return nb::make_tuple(nb::make_tuple(to_python(name_of(tuning.strategy)), tuning.block_threads,
                                       tuning.lanes, tuning.unroll, tuning.split),
                        trial.microseconds, to_python(trial.skipped), trial.wrong);
}

std::int64_t integer_at(const nb::dict& request, const char* name) {
  const nb::object value = request[name];
  return parse_dims("tune", name, nb::make_tuple(value))[0];
}

int int_at(const nb::dict& request, const char* name) {
  const std::int64_t value = integer_at(request, name);
  if (!std::in_range<int>(value)) throw ValueError(concat("tune: ", name, " is out of range"));
  return static_cast<int>(value);
}

nb::object tune_layout(const nb::dict& request) {
  const auto given = [&](const char* name) {
    const nb::object value = request[name];
    return value.is_none() ? nb::object() : value;
  };
  const OpInfo& info = info_of(parse_op(text_of(request["operation"])));
  const nb::object array = given("x");
  const nb::object dtype = given("dtype");
  View input;
  nb::object input_owner;
  if (array) {
    if (dtype && std::ranges::none_of(info.outputs, takes_dtype)) {
      throw TypeError(concat("tune: ", info.name, " takes no dtype=; leave it out"));
    }
    input_owner = library_of(array).open({info, array, {}}, array, Access::kRead, input);
  } else {
    const Dims shape = parse_dims("tune", "shape", request["shape"]);
    element_count(shape);  // Refuses a negative or overflowing shape.
    input = {nullptr, dtype ? parse_dtype(dtype) : DType::kFloat32, shape,
             contiguous_strides(shape)};
  }
  if (given("device")) {
    input.device = Device::cuda(int_at(request, "device"));
  } else if (!input.device.is_cuda()) {
    input.device = Device::cuda();
  }

  const Axes axes = given("axis") ? parse_dims("tune", "axis", request["axis"]) : Axes::all();
  const Options options{.k = integer_at(request, "k"), .invariant = is_true(request["invariant"])};
  const Dims shape = result_shape(info.op, input.shape, axes, false, options.k);
  std::vector<View> outputs;
  for (int number = 0; number < std::ssize(info.outputs); ++number) {
    const bool chosen = array && dtype && takes_dtype(info.outputs[number]);
    outputs.emplace_back(
        nullptr, chosen ? parse_dtype(dtype) : default_result_type(info.op, input.dtype, number),
        shape, contiguous_strides(shape), input.device);
  }

  const nb::object progress = request["progress"];
  const TuneOptions tune_options{.save = is_true(request["save"]),
                                 .max_trials = int_at(request, "trials"),
                                 .rotation_bytes = integer_at(request, "rotation_bytes"),
                                 .progress = [&](int finished) {
                                   // Running Python code here is also what lets Ctrl-C through.
                                   const nb::gil_scoped_acquire gil;
                                   progress(finished);
                                 }};
  TuneResult result;
  without_gil([&] { result = tune(info.op, input, axes, outputs, options, tune_options); });

  nb::list trials;
  for (const Trial& trial : result.trials) trials.append(fields_of(trial));
  return nb::make_tuple(to_python(result.device), to_python(result.problem), fields_of(result.best),
                        trials, to_python(result.record), to_python(to_string(result)));
}

}  // namespace

void bind_tuning(nb::module_& module) {
  module.def("tune_layout", [](const nb::dict& request) {
    return checked(guarded([&] { return tune_layout(request); }));
  });
}

}  // namespace warpfold::python
