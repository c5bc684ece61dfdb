// The operations as built-in functions, made from `all_ops()`.
#include <limits>
#include <utility>

#include "base/text.hpp"
#include "bindings.hpp"
#include "inputs.hpp"
#include "warpfold/error.hpp"

namespace warpfold::python {
namespace {

// Below this a CPU call ends within microseconds, while winning the GIL back from a busy thread
// takes a whole switch interval.
constexpr std::int64_t kElementsWorthReleasing = 1 << 14;

struct Operation {
  const OpInfo& info;
  Parameter input;
  Signature signature;
  nb::handle result_type;  // The named tuple, if there are several outputs.
};

std::vector<Operation>& operations() {
  static auto& table = *new std::vector<Operation>;
  return table;
}

Parameter input_of(const OpInfo& info) {
  return info.takes(warpfold::Parameter::kTokens) ? Parameter::kLogits : Parameter::kX;
}

Signature signature_of(const OpInfo& info) {
  using enum Parameter;
  std::vector<Parameter> parameters = {input_of(info)};
  std::vector<Parameter> keywords;
  for (const Parameter parameter : own_parameters(info)) {
    (parameter == kK || parameter == kTokens ? parameters : keywords).push_back(parameter);
  }
  const auto required = static_cast<int>(parameters.size());
  parameters.push_back(kAxis);
  parameters.insert(parameters.end(), keywords.begin(), keywords.end());
  if (std::ranges::any_of(info.outputs, takes_dtype)) parameters.push_back(kDType);
  for (const Parameter parameter : common_parameters()) {
    const bool keeps = parameter == kKeepdims || parameter == kKeepdim;
    if (!keeps || info.family == Family::kReduction) parameters.push_back(parameter);
  }
  return {info.name, std::move(parameters), required + 1, required};
}

nb::handle output_at(nb::handle out, std::size_t number) {
  return PyTuple_Check(out.ptr()) ? PyTuple_GET_ITEM(out.ptr(), number) : out;
}

nb::object pack(const Operation& operation, std::span<nb::object> results) {
  if (results.size() == 1) return std::move(results.front());
  const nb::object items = checked(PyTuple_New(std::ssize(results)));
  for (std::size_t number = 0; number < results.size(); ++number) {
    PyTuple_SET_ITEM(items.ptr(), number, results[number].release().ptr());
  }
  // `tuple.__new__(result_type, items)` skips the named tuple's constructor, which is Python code.
  auto* type = reinterpret_cast<PyTypeObject*>(operation.result_type.ptr());
  return checked(PyTuple_Type.tp_new(type, nb::make_tuple(items).ptr(), nullptr));
}

nb::object call_operation(const Operation& operation, const Arguments& arguments) {
  const OpInfo& info = operation.info;
  const Call call{info, arguments[operation.input], parse_stream(info.name, arguments)};
  Options options = parse_options(info.name, arguments);
  const Library& library = library_of(call.input);
  View input;
  const nb::object input_owner = library.open(call, call.input, Access::kRead, input);
  if (input.device.is_cuda()) {
    options.stream = call.stream ? *call.stream : library.current_stream(input.device);
  } else if (call.stream) {
    throw ValueError(concat(info.name, ": a stream was given, but the input is on the CPU; ",
                            "leave stream= out"));
  }
  Staging staging(call, library, options);
  if (flattens(info, arguments)) staging.flatten_input(input);
  for (const Parameter parameter : {Parameter::kTokens, Parameter::kLengths}) {
    if (const nb::handle array = arguments[parameter]) {
      staging.add_row_numbers(parameter, array, input.device);
    }
  }
  const Axes axes = parse_axes(info, arguments, input.rank());
  const Dims shape =
      result_shape(info.op, input.shape, axes, parse_keepdims(info.name, arguments), options.k);
  library.check_input(call, input, shape);

  std::array<View, kMaxOutputs> view_storage;
  std::array<nb::object, kMaxOutputs> result_storage;
  const std::span views(view_storage.data(), info.outputs.size());
  const std::span results(result_storage.data(), info.outputs.size());
  const nb::handle out = arguments[Parameter::kOut];
  for (int number = 0; number < std::ssize(views); ++number) {
    View& view = views[number];
    view.dtype = parse_result_type(info, arguments, input.dtype, number);
    view.shape = shape;
    view.strides = contiguous_strides(shape);
    view.device = input.device;
    if (!out) results[number] = library.allocate(call, view);
  }
  if (out) open_outputs(call, library, arguments, views, results);

  run_operation(call, input, axes, views, options, staging.must_wait());

  for (std::size_t number = 0; number < results.size(); ++number) {
    if (out) {
      library.commit(output_at(out, number), results[number]);
      results[number] = nb::borrow(output_at(out, number));
    } else {
      results[number] = library.finish(call, std::move(results[number]));
    }
  }
  return pack(operation, results);
}

[[gnu::noinline]] PyObject* enter(std::size_t number, PyObject* const* values, Py_ssize_t count,
                                  PyObject* names) {
  const Operation& operation = operations()[number];
  return guarded(
      [&] { return call_operation(operation, operation.signature.bind(values, count, names)); });
}

// A built-in function has no closure, so each possible Op has an entry point of its own.
constexpr auto kEntryPoints = []<std::size_t... kNumbers>(std::index_sequence<kNumbers...>) {
  return std::array<FastFunction, sizeof...(kNumbers)>{
      [](PyObject*, PyObject* const* values, Py_ssize_t count, PyObject* names) {
        return enter(kNumbers, values, count, names);
      }...};
}
(std::make_index_sequence<std::numeric_limits<std::underlying_type_t<Op>>::max() + 1>());

std::string_view type_in_words(ResultRule rule) {
  switch (rule) {
    case ResultRule::kInput:
      return "Of the input's type";
    case ResultRule::kInt64:
      return "int64";
    case ResultRule::kWidened:
      return "By default a float's own type, uint64 for unsigned input, otherwise int64";
    case ResultRule::kFloating:
      return "By default a float's own type, otherwise float64";
    case ResultRule::kBool:
      return "bool";
    case ResultRule::kFloat64:
      return "float64";
    case ResultRule::kAtLeastFloat32:
      break;
  }
  return "float32 for floats of up to 32 bits, otherwise float64";
}

std::string documentation_of(const Operation& operation) {
  const OpInfo& info = operation.info;
  std::string text = concat(info.summary, ".\n\n", operation.signature.documentation(&info),
                            "\nReturns\n-------\n");
  for (const OutputInfo& output : info.outputs) {
    text += concat(output.name, "\n    ", type_in_words(output.rule), ".\n");
  }
  return text + "\nA result is the same kind of array as the input, on its device.\n";
}

}  // namespace

void run_operation(const Call& call, const View& input, const Axes& axes,
                   std::span<const View> outputs, const Options& options, bool wait) {
  const auto work = [&] {
    reduce(call.info.op, input, axes, outputs, options);
    if (wait) synchronize(input.device, options.stream);
  };
  // Any GPU call may compile a kernel, or block on a full launch queue.
  if (input.device.is_cuda() || element_count(input.shape) >= kElementsWorthReleasing ||
      element_count(outputs.front().shape) >= kElementsWorthReleasing) {
    without_gil(work);
  } else {
    work();
  }
}

void open_outputs(const Call& call, const Library& library, const Arguments& arguments,
                  std::span<View> views, std::span<nb::object> opened) {
  const std::string_view name = call.info.name;
  const nb::handle out = arguments[Parameter::kOut];
  if ((PyTuple_Check(out.ptr()) ? PyTuple_GET_SIZE(out.ptr()) : 1) != std::ssize(views)) {
    throw TypeError(
        concat(name, ": out must be ",
               views.size() == 1 ? "one array" : concat("a tuple of ", views.size(), " arrays")));
  }
  for (std::size_t number = 0; number < views.size(); ++number) {
    const nb::handle array = output_at(out, number);
    if (!library.writes_to(library_of(array))) {
      throw TypeError(concat(name, ": the input is a ", class_name(call.input), " but out is a ",
                             class_name(array), "; use the same kind of array for both"));
    }
    View& view = views[number];
    const View expected = view;
    opened[number] = library.open(call, array, Access::kWrite, view);
    if (view.shape != expected.shape) {
      throw ValueError(concat(name, ": out has shape ", to_string(view.shape),
                              " but the result has shape ", to_string(expected.shape)));
    }
    if (arguments[Parameter::kDType] && view.dtype != expected.dtype) {
      throw TypeError(concat(name, ": out has type ", name_of(view.dtype), " but dtype asks for ",
                             name_of(expected.dtype), "; leave dtype out"));
    }
  }
}

void bind_operations(nb::module_& module) {
  operations().clear();
  nb::list names;
  for (const OpInfo& info : all_ops()) {
    nb::handle result_type;
    if (info.outputs.size() > 1) {
      nb::list fields;
      for (const OutputInfo& output : info.outputs) fields.append(to_python(output.name));
      result_type = import_from("warpfold._results", "tuple_with")(fields).release();
    }
    const FastFunction entry_point = kEntryPoints[operations().size()];
    operations().push_back({info, input_of(info), signature_of(info), result_type});
    const Operation& operation = operations().back();
    add_function(module, info.name, operation.signature.text(&info), documentation_of(operation),
                 entry_point);
    names.append(to_python(info.name));
    if (!info.alias.empty()) {
      nb::setattr(module, to_python(info.alias), nb::getattr(module, to_python(info.name)));
      names.append(to_python(info.alias));
    }
  }
  module.attr("OPERATIONS") = nb::tuple(names);
}

}  // namespace warpfold::python
