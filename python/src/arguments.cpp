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
    {"axis", "None", "An integer or a tuple of them. None reduces every axis, and () none."},
    {"shape", "None", "The shape of a dense input, in place of x."},
    {"dtype", "None", "The type of the result. Each element is cast to it first."},
    {"device", "None", "'cpu', 'cuda', 'cuda:N' or 'auto'; by default that of x, or 'cuda'."},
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

int parse_count(std::string_view operation, const Arguments& arguments, Parameter parameter) {
  const nb::handle value = arguments[parameter];
  if (!value) return 0;
  const char* name = info_of(parameter).name;
  const std::optional<std::int64_t> count = as_integer(value);
  if (!count) {
    throw TypeError(concat(operation, ": ", name, " must be an integer, not ", class_name(value)));
  }
  if (*count < 0 || *count > std::numeric_limits<int>::max()) {
    throw ValueError(concat(operation, ": ", name, " is ", text_of(value),
                            "; use a positive 32-bit number, or None for the default"));
  }
  return static_cast<int>(*count);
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

std::string Signature::text() const {
  std::string text = "(";
  for (int number = 0; number < std::ssize(parameters_); ++number) {
    const ParameterInfo& info = info_of(parameters_[number]);
    text += concat(number > 0 ? ", " : "", number == positional_ ? "*, " : "", info.name);
    if (number >= required_) text += concat("=", info.default_value);
  }
  return text + ")";
}

std::string Signature::documentation() const {
  std::string text = "Parameters\n----------\n";
  for (const Parameter parameter : parameters_) {
    text += concat(info_of(parameter).name, "\n    ", info_of(parameter).documentation, "\n");
  }
  return text;
}

std::vector<Parameter> common_parameters() {
  using enum Parameter;
  return {kKeepdims, kOut,    kInvariant, kThreads, kStrategy, kBlockThreads,
          kLanes,    kUnroll, kSplit,     kStream,  kDim,      kKeepdim};
}

Axes parse_axes(const OpInfo& info, const Arguments& arguments, int rank) {
  const nb::handle axis = either(info.name, arguments, Parameter::kAxis, Parameter::kDim);
  if (!axis) return Axes::all();
  if (PyTuple_Check(axis.ptr())) return parse_dims(info.name, "axis", axis);
  const std::optional<std::int64_t> number = as_integer(axis);
  if (!number) {
    throw TypeError(concat(info.name, ": axis must be an integer, a tuple of integers or None, ",
                           "not ", class_name(axis)));
  }
  // NumPy lets a scalar stand for a vector of one element, except in its statistics.
  const bool statistic = info.outputs.front().rule == ResultRule::kFloating;
  if (rank == 0 && !statistic && (*number == 0 || *number == -1)) return Axes::all();
  return *number;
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
  options.invariant = arguments[kInvariant] && is_true(arguments[kInvariant]);
  options.threads = parse_count(operation, arguments, kThreads);
  if (arguments[kStrategy]) options.tuning.strategy = parse_strategy(text_of(arguments[kStrategy]));
  options.tuning.block_threads = parse_count(operation, arguments, kBlockThreads);
  options.tuning.lanes = parse_count(operation, arguments, kLanes);
  options.tuning.unroll = parse_count(operation, arguments, kUnroll);
  options.tuning.split = parse_count(operation, arguments, kSplit);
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
