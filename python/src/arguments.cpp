#include "arguments.hpp"

#include <limits>

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold::python {
namespace {

struct ParameterInfo {
  const char* name;
  const char* default_value;
  const char* documentation;
};

// In the order of the enumeration.
constexpr std::array<ParameterInfo, kParameterCount> kParameters = {{
    {"operation", "None", "The name of an operation, such as 'argmax'."},
    {"x", "None", "A NumPy, PyTorch, CuPy, JAX or other DLPack array, or what NumPy converts."},
    {"logits", "None",
     "A NumPy, PyTorch, CuPy, JAX or other DLPack array, or what NumPy converts."},
    {"k", "None", "How many elements to keep, from 0 to the length of the axis."},
    {"tokens", "None", "An integer array with the chosen index of each row, on the same device."},
    {"axis", "None", "An integer or a tuple of them. None reduces every axis, and () none."},
    {"shape", "None", "The shape of a dense input, in place of x."},
    {"dtype", "None", "The type of the result. Each element is cast to it first."},
    {"device", "None", "'cpu', 'cuda', 'cuda:N' or 'auto'; by default that of x, or 'cuda'."},
    {"correction", "0", "Divide by the number of elements less this; 1 is Bessel's correction."},
    {"ddof", "None", "Another name for correction."},
    {"ord", "2", "The order: any number, inf or -inf. Zero counts the non-zero elements."},
    {"largest", "True", "False keeps the smallest elements, in ascending order."},
    {"sorted", "True", "Has no effect, since the elements always come in order."},
    {"descending", "False", "Put the largest element first. NaN counts as the largest."},
    {"stable", "True", "Has no effect, since equal elements always keep their order."},
    {"safe", "False", "Give a row of -inf probabilities of zero in place of NaN."},
    {"lengths", "None", "An integer array: how much of each row of the last axis counts."},
    {"keepdims", "False", "Keep the reduced axes, with an extent of one."},
    {"out", "None", "An array like x to write into; a tuple of them for several results."},
    {"invariant", "False", "Give a row the same bits alone as in any batch or thread count."},
    {"threads", "None", "The most CPU threads to use; by default one for each core."},
    {"strategy", "None", "A GPU strategy to use in place of the planner's."},
    {"block_threads", "None", "Threads in a GPU block: a power of two from 32 to 1024."},
    {"lanes", "None", "GPU threads that share an output: a power of two."},
    {"unroll", "None", "16-byte loads that a GPU thread keeps in flight: a power of two."},
    {"split", "None", "GPU blocks that share an output."},
    {"stream", "None", "A CUDA stream or its handle; by default the current stream."},
    {"dim", "None", "Another name for axis."},
    {"keepdim", "None", "Another name for keepdims."},
}};

const ParameterInfo& info_of(Parameter parameter) {
  return kParameters[static_cast<std::size_t>(parameter)];
}

// Empty unless `value` is an integer other than a bool. A huge one is clamped.
std::optional<std::int64_t> as_integer(nb::handle value) {
  if (PyBool_Check(value.ptr()) || PyIndex_Check(value.ptr()) == 0) return std::nullopt;
  const Py_ssize_t number = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (number == -1 && PyErr_Occurred() != nullptr) {
    if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
    PyErr_Clear();
    return std::nullopt;
  }
  return number;
}

std::int64_t parse_integer(std::string_view operation, Parameter parameter, nb::handle value) {
  if (const std::optional<std::int64_t> number = as_integer(value)) return *number;
  throw TypeError(
      concat(operation, ": ", name_of(parameter), " must be an integer, not ", class_name(value)));
}

int parse_count(std::string_view operation, Parameter parameter, nb::handle value) {
  const std::int64_t count = parse_integer(operation, parameter, value);
  if (count < 0 || count > std::numeric_limits<int>::max()) {
    throw ValueError(concat(operation, ": ", name_of(parameter), " is ", text_of(value),
                            "; use a positive 32-bit number, or None for the default"));
  }
  return static_cast<int>(count);
}

double parse_real(std::string_view operation, Parameter parameter, nb::handle value) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (number != -1 || PyErr_Occurred() == nullptr) return number;
  const bool overflows = PyErr_ExceptionMatches(PyExc_OverflowError) != 0;
  if (!overflows && PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  const std::string rule = concat(operation, ": ", name_of(parameter), " must be a real number");
  if (overflows) throw ValueError(concat(rule, " that fits a float64"));
  throw TypeError(concat(rule, ", not ", class_name(value)));
}

bool defaults_to_last_axis(const OpInfo& info) {
  return info.family != Family::kReduction || info.takes(warpfold::Parameter::kTokens);
}

// NumPy lets a scalar stand for a vector of one element, except in its statistics and its sort.
Axes one_axis(const OpInfo& info, std::int64_t axis, int rank) {
  if (rank > 0 || (axis != 0 && axis != -1) || info.family == Family::kSort) return axis;
  const bool statistic =
      info.family == Family::kReduction && info.outputs.front().rule == ResultRule::kFloating;
  return statistic ? axis : Axes::all();
}

// The table's row, with what differs for the axis of some operations.
ParameterInfo info_of(Parameter parameter, const OpInfo* operation) {
  if (parameter != Parameter::kAxis || operation == nullptr || !defaults_to_last_axis(*operation)) {
    return info_of(parameter);
  }
  switch (operation->family) {
    case Family::kSoftmax:
      return {"axis", "-1", "An integer or a tuple of them. None takes every axis together."};
    case Family::kSort:
      return {"axis", "-1", "An integer. None flattens x first."};
    case Family::kReduction:
      break;
  }
  return {"axis", "-1", "The one axis along which the tokens count."};
}

nb::handle either(std::string_view operation, const Arguments& arguments, Parameter parameter,
                  Parameter alias) {
  if (!arguments[alias]) return arguments[parameter];
  if (arguments[parameter]) {
    throw TypeError(concat(operation, ": ", info_of(alias).name, " is another name for ",
                           info_of(parameter).name, "; give only one of them"));
  }
  return arguments[alias];
}

}  // namespace

std::string_view name_of(Parameter parameter) { return info_of(parameter).name; }

Signature::Signature(std::string_view function, std::vector<Parameter> parameters, int positional,
                     int required)
    : function_(function),
      parameters_(std::move(parameters)),
      positional_(positional),
      required_(required) {
  for (const Parameter parameter : parameters_) {
    names_.push_back(intern(info_of(parameter).name).ptr());
  }
}

Parameter Signature::find(PyObject* name) const {
  // A keyword written in source code is interned, so its address identifies it.
  for (std::size_t number = 0; number < names_.size(); ++number) {
    if (names_[number] == name) return parameters_[number];
  }
  const std::string text = text_of(name);
  std::vector<std::string_view> known;
  for (const Parameter parameter : parameters_) {
    if (known.emplace_back(info_of(parameter).name) == text) return parameter;
  }
  throw TypeError(
      concat(function_, ": unexpected keyword argument '", text, "'; ", suggest(text, known)));
}

Arguments Signature::bind(PyObject* const* values, Py_ssize_t count, PyObject* names) const {
  if (count > positional_) {
    throw TypeError(concat(function_, ": takes at most ", positional_,
                           " positional arguments, not ", count, "; give the others by name"));
  }
  Arguments arguments;
  const auto slot = [&](Parameter parameter) -> PyObject*& {
    return arguments.values_[static_cast<std::size_t>(parameter)];
  };
  for (Py_ssize_t number = 0; number < count; ++number) slot(parameters_[number]) = values[number];
  const Py_ssize_t keywords = names == nullptr ? 0 : PyTuple_GET_SIZE(names);
  for (Py_ssize_t number = 0; number < keywords; ++number) {
    const Parameter parameter = find(PyTuple_GET_ITEM(names, number));
    if (slot(parameter) != nullptr) {
      throw TypeError(concat(function_, ": '", info_of(parameter).name, "' was given twice"));
    }
    slot(parameter) = values[count + number];
  }
  for (int number = 0; number < required_; ++number) {
    if (!arguments[parameters_[number]]) {
      throw TypeError(
          concat(function_, ": '", info_of(parameters_[number]).name, "' is missing or None"));
    }
  }
  return arguments;
}

std::string Signature::text(const OpInfo* operation) const {
  std::string text = "(";
  for (int number = 0; number < std::ssize(parameters_); ++number) {
    const ParameterInfo info = info_of(parameters_[number], operation);
    text += concat(number > 0 ? ", " : "", number == positional_ ? "*, " : "", info.name);
    if (number >= required_) text += concat("=", info.default_value);
  }
  return text + ")";
}

std::string Signature::documentation(const OpInfo* operation) const {
  std::string text = "Parameters\n----------\n";
  for (const Parameter parameter : parameters_) {
    const ParameterInfo info = info_of(parameter, operation);
    text += concat(info.name, "\n    ", info.documentation, "\n");
  }
  return text;
}

std::vector<Parameter> common_parameters() {
  using enum Parameter;
  return {kKeepdims, kOut,    kInvariant, kThreads, kStrategy, kBlockThreads,
          kLanes,    kUnroll, kSplit,     kStream,  kDim,      kKeepdim};
}

std::vector<Parameter> own_parameters(const OpInfo& info) {
  using Field = warpfold::Parameter;
  constexpr std::pair<Field, Parameter> kSpellings[] = {
      {Field::kK, Parameter::kK},
      {Field::kTokens, Parameter::kTokens},
      {Field::kCorrection, Parameter::kCorrection},
      {Field::kCorrection, Parameter::kDdof},
      {Field::kOrder, Parameter::kOrd},
      {Field::kLargest, Parameter::kLargest},
      {Field::kLargest, Parameter::kSorted},
      {Field::kDescending, Parameter::kDescending},
      {Field::kDescending, Parameter::kStable},
      {Field::kSafe, Parameter::kSafe},
      {Field::kLengths, Parameter::kLengths}};
  std::vector<Parameter> parameters;
  for (const auto& [field, parameter] : kSpellings) {
    if (info.takes(field)) parameters.push_back(parameter);
  }
  return parameters;
}

Axes parse_axes(const OpInfo& info, const Arguments& arguments, int rank) {
  const nb::handle axis = either(info.name, arguments, Parameter::kAxis, Parameter::kDim);
  if (!axis) {
    return !arguments.has(Parameter::kAxis) && defaults_to_last_axis(info)
               ? one_axis(info, -1, rank)
               : Axes::all();
  }
  if (PyTuple_Check(axis.ptr())) return parse_dims(info.name, "axis", axis);
  const std::optional<std::int64_t> number = as_integer(axis);
  if (!number) {
    throw TypeError(concat(info.name, ": axis must be an integer, a tuple of integers or None, ",
                           "not ", class_name(axis)));
  }
  return one_axis(info, *number, rank);
}

bool parse_keepdims(std::string_view operation, const Arguments& arguments) {
  const nb::handle keep = either(operation, arguments, Parameter::kKeepdims, Parameter::kKeepdim);
  return keep && is_true(keep);
}

DType parse_dtype(nb::handle dtype) {
  static nb::handle dtype_name;
  if (!dtype_name) dtype_name = import_from("warpfold._interop", "dtype_name").release();
  return warpfold::parse_dtype(text_of(dtype_name(dtype)));
}

bool takes_dtype(const OutputInfo& output) {
  return output.rule == ResultRule::kWidened || output.rule == ResultRule::kFloating;
}

DType parse_result_type(const OpInfo& info, const Arguments& arguments, DType input, int output) {
  const nb::handle dtype = arguments[Parameter::kDType];
  if (dtype && takes_dtype(info.outputs[output])) return parse_dtype(dtype);
  return default_result_type(info.op, input, output);
}

Dims parse_dims(std::string_view operation, std::string_view name, nb::handle dims) {
  Dims result;
  const auto append = [&](nb::handle item) {
    const std::optional<std::int64_t> number = as_integer(item);
    if (!number) {
      throw TypeError(concat(operation, ": ", name, " must hold integers, not ", class_name(item)));
    }
    result.push_back(*number);
  };
  if (PySequence_Check(dims.ptr()) == 0) {
    append(dims);
  } else {
    for (const nb::handle item : nb::tuple(dims)) append(item);
  }
  return result;
}

Options parse_options(std::string_view operation, const Arguments& arguments) {
  using enum Parameter;
  Options options;
  const auto read = [&](auto& field, Parameter parameter, auto parse) {
    if (const nb::handle value = arguments[parameter]) field = parse(operation, parameter, value);
  };
  const auto parse_flag = [](std::string_view, Parameter, nb::handle value) {
    return is_true(value);
  };
  if (arguments[kDdof]) either(operation, arguments, kCorrection, kDdof);
  read(options.correction, kCorrection, parse_real);
  read(options.correction, kDdof, parse_real);
  read(options.order, kOrd, parse_real);
  read(options.k, kK, parse_integer);
  read(options.largest, kLargest, parse_flag);
  read(options.descending, kDescending, parse_flag);
  read(options.safe, kSafe, parse_flag);
  read(options.invariant, kInvariant, parse_flag);
  read(options.threads, kThreads, parse_count);
  if (arguments[kStrategy]) options.tuning.strategy = parse_strategy(text_of(arguments[kStrategy]));
  read(options.tuning.block_threads, kBlockThreads, parse_count);
  read(options.tuning.lanes, kLanes, parse_count);
  read(options.tuning.unroll, kUnroll, parse_count);
  read(options.tuning.split, kSplit, parse_count);
  return options;
}

std::optional<Stream> parse_stream(std::string_view operation, const Arguments& arguments) {
  const nb::handle stream = arguments[Parameter::kStream];
  if (!stream) return std::nullopt;
  const nb::object handle = PyLong_Check(stream.ptr())
                                ? nb::borrow(stream)
                                : import_from("warpfold._interop", "stream_handle")(stream);
  const std::optional<std::int64_t> address = as_integer(handle);
  if (!address || *address < 0) {
    throw TypeError(concat(operation, ": stream must be a CUDA stream or its handle, not ",
                           nb::repr(stream).c_str()));
  }
  return reinterpret_cast<Stream>(*address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace warpfold::python
