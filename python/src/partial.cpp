// PartialReduction, for warpfold.distributed. States are `bytes`.
#include "warpfold/partial.hpp"

#include "bindings.hpp"
#include "inputs.hpp"

namespace warpfold::python {
namespace {

struct Shard {
  PartialReduction reduction;
  View view;
  nb::object owner;
};

std::span<const std::byte> span_of(const nb::bytes& state) {
  return {static_cast<const std::byte*>(state.data()), state.size()};
}

template <class Work>
nb::object state_from(const Work& work) {
  PartialState state;
  without_gil([&] { state = work(); });
  return nb::bytes(state.data(), state.size());
}

// The type's name, the shape and the bytes.
nb::object export_array(const View& array) {
  const std::size_t bytes = element_count(array.shape) * size_of(array.dtype);
  return nb::make_tuple(to_python(name_of(array.dtype)), to_python(array.shape),
                        nb::bytearray(array.data, bytes));
}

nb::object open_shard(const OpInfo& info, const Arguments& arguments) {
  const Call call{info, arguments[Parameter::kX], {}};
  Options options = parse_options(info.name, arguments);
  const Library& library = library_of(call.input);
  View view;
  nb::object owner = library.open(call, call.input, Access::kRead, view);
  library.check_input(call, view, {});
  if (view.device.is_cuda()) options.stream = library.current_stream(view.device);
  Staging staging(call, library, options);
  if (const nb::handle tokens = arguments[Parameter::kTokens]) {
    staging.add_row_numbers(Parameter::kTokens, tokens, view.device);
  }
  const Axes axes = parse_axes(info, arguments, view.rank());
  const DType result = parse_result_type(info, arguments, view.dtype, 0);
  std::optional<PartialReduction> reduction;
  without_gil([&] { reduction.emplace(info.op, view.dtype, view.shape, axes, options, result); });
  return nb::cast(Shard{*reduction, view, std::move(owner)});
}

PyObject* enter(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count, PyObject* names) {
  using enum Parameter;
  static const Signature& signature = *new Signature(
      "open_shard",
      {kOperation, kX, kAxis, kDType, kCorrection, kOrd, kK, kLargest, kSafe, kTokens}, 3, 3);
  return guarded([&] {
    const Arguments arguments = signature.bind(values, count, names);
    return open_shard(info_of(parse_op(text_of(arguments[kOperation]))), arguments);
  });
}

nb::object reduce_shard(const Shard& shard, std::int64_t start) {
  return checked(guarded(
      [&] { return state_from([&] { return shard.reduction.reduce(shard.view, start); }); }));
}

nb::object merge(const Shard& shard, const nb::bytes& gathered) {
  const auto states = span_of(gathered);
  return checked(
      guarded([&] { return state_from([&] { return shard.reduction.merge(states); }); }));
}

nb::object finish(const Shard& shard, const nb::bytes& whole) {
  return checked(guarded([&] {
    nb::list outputs;
    for (const Array& output : shard.reduction.finish(span_of(whole))) {
      outputs.append(export_array(output));
    }
    return outputs;
  }));
}

nb::object share(const Shard& shard, const nb::bytes& own, const nb::bytes& whole) {
  return checked(
      guarded([&] { return export_array(shard.reduction.share(span_of(own), span_of(whole))); }));
}

}  // namespace

void bind_partial(nb::module_& module) {
  nb::class_<Shard>(module, "Shard")
      .def("state_bytes", [](const Shard& shard) { return shard.reduction.state_bytes(); })
      .def("reduce", reduce_shard)
      .def("merge", merge)
      .def("finish", finish)
      .def("share", share);
  add_function(module, "open_shard", "(operation, x, axis, **parameters)",
               "Checks a call on one shard of a tensor, and reduces nothing yet.", enter);
}

}  // namespace warpfold::python
