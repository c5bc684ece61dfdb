#include "interpreter.hpp"

#include <unistd.h>

#include <forward_list>

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold::python {
namespace {

// Messages may quote paths and compiler output, which need not be UTF-8.
PyObject* decode(std::string_view text) {
  return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace");
}

void set_error(const char* name, const std::exception& error) noexcept {
  const nb::object module = nb::steal(PyImport_ImportModule("warpfold._errors"));
  if (!module) return;
  const nb::object type = nb::steal(PyObject_GetAttrString(module.ptr(), name));
  if (!type) return;
  const nb::object message = nb::steal(decode(error.what()));
  if (message) PyErr_SetObject(type.ptr(), message.ptr());
}

}  // namespace

nb::handle intern(const char* text) { return checked(PyUnicode_InternFromString(text)).release(); }

nb::object import_from(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

nb::str to_python(std::string_view text) { return nb::borrow<nb::str>(checked(decode(text))); }

nb::object to_python(const Dims& dims) {
  nb::object tuple = checked(PyTuple_New(dims.size()));
  for (int axis = 0; axis < dims.size(); ++axis) {
    PyTuple_SET_ITEM(tuple.ptr(), axis, checked(PyLong_FromLongLong(dims[axis])).release().ptr());
  }
  return tuple;
}

std::string text_of(nb::handle value) {
  const nb::object text = checked(PyObject_Str(value.ptr()));
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<std::size_t>(size)};
}

void set_python_error(const std::exception_ptr& error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (nb::python_error& pending) {
    pending.restore();
  } catch (const AxisError& thrown) {
    set_error("AxisError", thrown);
  } catch (const ValueError& thrown) {
    set_error("ValueError", thrown);
  } catch (const TypeError& thrown) {
    set_error("TypeError", thrown);
  } catch (const FileError& thrown) {
    set_error("FileError", thrown);
  } catch (const DeviceError& thrown) {
    set_error("DeviceError", thrown);
  } catch (const OutOfMemoryError& thrown) {
    set_error("OutOfMemoryError", thrown);
  } catch (const CompileError& thrown) {
    set_error("CompileError", thrown);
  } catch (const std::bad_alloc& thrown) {
    set_error("OutOfMemoryError", thrown);
  } catch (const std::exception& thrown) {
    set_error("Error", thrown);
  }
}

void reacquire_gil(PyThreadState* thread) {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    // Before 3.14, an exiting interpreter ends a daemon thread here by unwinding its stack, which
    // would release Python objects without the GIL. Wait for the process to end instead.
    for (;;) pause();
  }
}

void add_function(nb::module_& module, std::string_view name, std::string_view signature,
                  std::string_view documentation, FastFunction function) {
  struct Definition {
    std::string name;
    std::string documentation;
    PyMethodDef method;
  };
  static auto& definitions = *new std::forward_list<Definition>;
  Definition& kept = definitions.emplace_front();
  kept.name = name;
  kept.documentation = concat(name, signature, "\n--\n\n", documentation);
  kept.method = fast_method(kept.name.c_str(), function, kept.documentation.c_str());
  module.attr(kept.name.c_str()) =
      checked(PyCFunction_NewEx(&kept.method, module.ptr(), intern("warpfold").ptr()));
}

}  // namespace warpfold::python
