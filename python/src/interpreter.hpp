// Small tools for talking to the interpreter. All of them need the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <string>
#include <string_view>

#include "warpfold/view.hpp"

namespace warpfold::python {

namespace nb = nanobind;

/// Owns the result of a C API call. Throws the pending Python exception if it is null.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

inline bool is_true(nb::handle value) {
  const int truth = PyObject_IsTrue(value.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

/// An interned string that is never freed.
nb::handle intern(const char* text);

/// `module.name`, importing the module if need be.
nb::object import_from(const char* module, const char* name);

nb::str to_python(std::string_view text);
nb::object to_python(const Dims& dims);

/// `str(value)`.
std::string text_of(nb::handle value);

inline const char* class_name(nb::handle value) { return Py_TYPE(value.ptr())->tp_name; }

/// Raises the Python exception that corresponds to a C++ one.
void set_python_error(const std::exception_ptr& error) noexcept;

/// The body of a built-in function: what `work` returns, or null with a Python exception set.
template <class Work>
PyObject* guarded(const Work& work) {
  try {
    return work().release().ptr();
  } catch (const std::exception&) {
    set_python_error(std::current_exception());
    return nullptr;
  }
}

void reacquire_gil(PyThreadState* thread);

/// Runs `work`, which must not touch Python objects, while other threads may run.
template <class Work>
void without_gil(const Work& work) {
  PyThreadState* const thread = PyEval_SaveThread();
  std::exception_ptr error;
  try {
    work();
  } catch (...) {
    error = std::current_exception();
  }
  reacquire_gil(thread);
  if (error) std::rethrow_exception(error);
}

using FastFunction = PyObject* (*)(PyObject* module, PyObject* const* values, Py_ssize_t count,
                                   PyObject* names);

inline PyMethodDef fast_method(const char* name, FastFunction function, const char* documentation) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)),
          METH_FASTCALL | METH_KEYWORDS, documentation};
}

/// Adds a built-in function that parses its own arguments. `signature` is as in Python, without
/// annotations: "(x, axis=None)".
void add_function(nb::module_& module, std::string_view name, std::string_view signature,
                  std::string_view documentation, FastFunction function);

}  // namespace warpfold::python
