// The search for one layout. warpfold._tune gives it keywords, progress and a dataclass.
#include "base/text.hpp"
#include "bindings.hpp"
#include "call_layout.hpp"
#include "inputs.hpp"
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

// The result borrows from `keywords`.
Arguments bind_call(const nb::dict& keywords) {
  using enum Parameter;
  std::vector<Parameter> parameters = {kOperation, kX, kAxis, kDim, kShape, kDType, kInvariant};
  for (const Parameter parameter : special_parameters()) parameters.push_back(parameter);
  std::vector<PyObject*> values;
  for (const auto& [name, value] : keywords) values.push_back(value.ptr());
  const nb::tuple names(keywords.keys());
  return Signature("tune", std::move(parameters), 0, 1).bind(values.data(), 0, names.ptr());
}

// The lengths decide how long a call takes, so the search needs their values on its card.
Array lengths_on_card(const CallLayout& call, nb::handle array) {
  View given;
  const nb::object owner =
      open_row_numbers({call.info, array, {}}, Parameter::kLengths, array, given);
  const Array dense(DType::kInt64, given.shape, given.device);
  without_gil([&] { sum(given, Dims{}, dense); });  // Over no axes, a sum only casts.
  return dense.to(call.input.device);
}

nb::object tune_layout(const nb::dict& request) {
  const auto keywords = nb::cast<nb::dict>(request["call"]);
  const Arguments arguments = bind_call(keywords);
  CallLayout call = lay_out_call("tune", arguments);
  Device& device = call.input.device;
  if (!request["device"].is_none()) {
    device = Device::cuda(int_at(request, "device"));
  } else if (!device.is_cuda()) {
    device = Device::cuda();
  }
  for (View& output : call.outputs) output.device = device;
  if (call.options.tokens) call.options.tokens->device = device;
  std::optional<Array> lengths;
  if (const nb::handle array = arguments[Parameter::kLengths]) {
    call.options.lengths = lengths.emplace(lengths_on_card(call, array)).view();
  }
  call.options.stream = nullptr;  // The array's own may belong to another card.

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
  without_gil([&] {
    result = tune(call.info.op, call.input, call.axes, call.outputs, call.options, tune_options);
  });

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
