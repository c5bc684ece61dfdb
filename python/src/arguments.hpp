// From a vectorcall's arguments to the values that the C++ API takes.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "interpreter.hpp"
#include "warpfold/reduce.hpp"

namespace warpfold::python {

/// Every parameter that some function has. arguments.cpp holds their names and documentation.
enum class Parameter : std::uint8_t {
  kOperation,
  kX,
  kLogits,
  kK,
  kTokens,
  kAxis,
  kShape,
  kDType,
  kDevice,
  kCorrection,
  kDdof,
  kOrd,
  kLargest,
  kSorted,
  kDescending,
  kStable,
  kSafe,
  kLengths,
  kKeepdims,
  kOut,
  kInvariant,
  kThreads,
  kStrategy,
  kBlockThreads,
  kLanes,
  kUnroll,
  kSplit,
  kStream,
  kDim,
  kKeepdim,
};
inline constexpr std::size_t kParameterCount = static_cast<std::size_t>(Parameter::kKeepdim) + 1;

/// The arguments of one call, borrowed from the caller.
class Arguments {
 public:
  /// Null if the argument was left out or is None.
  nb::handle operator[](Parameter parameter) const {
    PyObject* value = values_[static_cast<std::size_t>(parameter)];
    return value == Py_None ? nullptr : value;
  }

  /// Whether the argument was given, even as None.
  bool has(Parameter parameter) const {
    return values_[static_cast<std::size_t>(parameter)] != nullptr;
  }

 private:
  friend class Signature;
  std::array<PyObject*, kParameterCount> values_{};
};

class Signature {
 public:
  /// The first `positional` parameters may be given by position; the first `required` must be
  /// given.
  Signature(std::string_view function, std::vector<Parameter> parameters, int positional,
            int required);

  /// Throws TypeError as Python would.
  Arguments bind(PyObject* const* values, Py_ssize_t count, PyObject* names) const;

  /// "(x, axis=None, *, keepdims=False)". `operation`, if given, says what the axis may be.
  std::string text(const OpInfo* operation = nullptr) const;

  /// A "Parameters" section for a docstring.
  std::string documentation(const OpInfo* operation = nullptr) const;

 private:
  Parameter find(PyObject* name) const;

  std::string_view function_;
  std::vector<Parameter> parameters_;
  std::vector<PyObject*> names_;
  int positional_;
  int required_;
};

std::string_view name_of(Parameter parameter);
using warpfold::name_of;

/// The keyword parameters that every reduction has.
std::vector<Parameter> common_parameters();

/// The parameters that stand for the fields of Options in `info.parameters`.
std::vector<Parameter> own_parameters(const OpInfo& info);

/// `axis` or `dim`, by NumPy's rules for an input of the given rank.
Axes parse_axes(const OpInfo& info, const Arguments& arguments, int rank);

/// Whether the call sorts its flattened input, as NumPy does for `axis=None`.
inline bool flattens(const OpInfo& info, const Arguments& arguments) {
  return info.family == Family::kSort && arguments.has(Parameter::kAxis) &&
         !arguments[Parameter::kAxis] && !arguments[Parameter::kDim];
}

bool parse_keepdims(std::string_view operation, const Arguments& arguments);

/// A name, or a type of NumPy, PyTorch, JAX or Python.
DType parse_dtype(nb::handle dtype);

/// The type of output number `output`, after `dtype=` where that applies.
DType parse_result_type(const OpInfo& info, const Arguments& arguments, DType input, int output);

/// Whether `dtype=` may choose an output's type.
bool takes_dtype(const OutputInfo& output);

/// An integer or a sequence of them.
Dims parse_dims(std::string_view operation, std::string_view name, nb::handle dims);

/// Everything but the stream, the lengths and the tokens.
Options parse_options(std::string_view operation, const Arguments& arguments);

std::optional<Stream> parse_stream(std::string_view operation, const Arguments& arguments);

}  // namespace warpfold::python
