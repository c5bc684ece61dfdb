// ATen's operators as built-in functions, which warpfold.torch gives to PyTorch's dispatcher.
//
// PyTorch's stable C interface could spare a call the GIL, but it cannot reach a kernel that has
// been replaced, loses the type of an exception, and has no Scalar. `torch.library` has all three.
#include <memory>

#include "aten.hpp"
#include "bindings.hpp"
#include "warpfold/error.hpp"

namespace warpfold::python {
namespace aten {
namespace {

// The GIL guards these.
struct Tally {
  std::uint64_t taken = 0;
  std::uint64_t passed = 0;
};
std::vector<Tally> tallies(all_operators().size());
bool takes_always = false;
bool is_invariant = false;

// What a call needs of PyTorch. It is never freed, since kernels may outlive the interpreter.
struct PyTorch {
  PyTorch() {
    for (const DType dtype : kAllDTypes) {
      // Few of ATen's reductions take the other unsigned types.
      if (is_unsigned_integer(dtype) && dtype != DType::kUInt8) continue;
      dtypes[static_cast<std::size_t>(dtype)] = module.attr(to_python(name_of(dtype)));
    }
  }

  std::optional<DType> find(nb::handle dtype) const {
    const auto found = std::ranges::find(dtypes, dtype.ptr(), &nb::object::ptr);
    if (found == dtypes.end()) return {};
    return kAllDTypes[found - dtypes.begin()];
  }

  nb::handle operator[](DType dtype) const { return dtypes[static_cast<std::size_t>(dtype)]; }

  nb::object module = nb::module_::import_("torch");
  nb::object get_num_threads = module.attr("get_num_threads");
  nb::object refusal = import_from("warpfold._errors", "TypeError");
  nb::object out_name = nb::make_tuple(intern("out"));
  nb::handle dtype_attribute = intern("dtype");
  std::array<nb::object, kAllDTypes.size()> dtypes;
};
const PyTorch* pytorch = nullptr;

// Stores an argument other than None. False if warpfold has no such value, as for a complex one.
using Reader = bool (*)(nb::handle value, Arguments& arguments);

template <auto kField>
bool read_number(nb::handle value, Arguments& arguments) {
  return nb::try_cast(value, arguments.*kField);
}

bool read_dim(nb::handle value, Arguments& arguments) {
  Dims& dims = arguments.dim.emplace();
  const auto append = [&](nb::handle item) {
    std::int64_t dim = 0;
    if (dims.size() == kMaxRank || !nb::try_cast(item, dim)) return false;
    dims.push_back(dim);
    return true;
  };
  if (!PyList_Check(value.ptr())) return append(value);
  for (const nb::handle item : nb::borrow<nb::list>(value)) {
    if (!append(item)) return false;
  }
  return true;
}

bool read_dtype(nb::handle value, Arguments& arguments) {
  arguments.dtype = pytorch->find(value);
  return arguments.dtype.has_value();
}

Reader reader_of(std::string_view parameter) {
  if (parameter == "dim") return read_dim;
  if (parameter == "dtype") return read_dtype;
  if (parameter == "keepdim") return read_number<&Arguments::keepdim>;
  if (parameter == "correction") return read_number<&Arguments::correction>;
  if (parameter == "ord") return read_number<&Arguments::ord>;
  if (parameter == "k") return read_number<&Arguments::k>;
  if (parameter == "largest") return read_number<&Arguments::largest>;
  if (parameter == "descending") return read_number<&Arguments::descending>;
  if (parameter == "half_to_float") return read_number<&Arguments::half_to_float>;
  // Our results are always sorted and stable.
  if (parameter == "sorted" || parameter == "stable") {
    return [](nb::handle, Arguments&) { return true; };
  }
  // A call that uses a parameter of a later PyTorch is left to it.
  return [](nb::handle, Arguments&) { return false; };
}

struct Kernel {
  const Operator& entry;
  nb::object fallback;
  nb::object with_out;  // PyTorch's function, if it takes `out=`; otherwise None.
  Tally* tally;         // Null for a function of warpfold.torch, which follows no rule either.
  std::vector<std::pair<std::string, Reader>> parameters{};  // After the tensor.
};

// The arguments of a built-in function: the tensor, the others by position, then those by name.
struct Given {
  PyObject* const* values;
  Py_ssize_t count;
  PyObject* names;

  Py_ssize_t total() const { return count + (names == nullptr ? 0 : PyTuple_GET_SIZE(names)); }
};

bool read_arguments(const Kernel& kernel, const Given& given, Arguments& arguments) {
  const auto& parameters = kernel.parameters;
  if (given.count < 1 || given.count - 1 > std::ssize(parameters)) return false;
  for (Py_ssize_t number = 1; number < given.total(); ++number) {
    const auto has_its_name = [&](const auto& parameter) {
      PyObject* name = PyTuple_GET_ITEM(given.names, number - given.count);
      return PyUnicode_CompareWithASCIIString(name, parameter.first.c_str()) == 0;
    };
    const auto parameter = number < given.count ? parameters.begin() + (number - 1)
                                                : std::ranges::find_if(parameters, has_its_name);
    if (parameter == parameters.end()) return false;
    const nb::handle value = given.values[number];
    if (!value.is_none() && !parameter->second(value, arguments)) return false;
  }
  return true;
}

// Allocates output `number`, and describes it in `view`.
nb::object make_output(const Call& call, const Library& library, const View& input,
                       const Translation& translation, int number, View& view) {
  const Op op = call.info.op;
  view.dtype = translation.dtype.value_or(default_result_type(op, input.dtype, number));
  view.shape = translation.shape;
  view.device = input.device;
  // ATen's sorts keep the input's order of axes in memory, and compiled code relies on that.
  if ((op == Op::kSortWithIndex || op == Op::kArgsort) &&
      !is_true(call.input.attr("is_contiguous")())) {
    const nb::object output =
        pytorch->module.attr("empty_like")(call.input, nb::arg("dtype") = (*pytorch)[view.dtype]);
    return library.open(call, output, Access::kRead, view);
  }
  view.strides = contiguous_strides(view.shape);
  if ((op != Op::kAll && op != Op::kAny) || input.dtype != DType::kUInt8) {
    return library.allocate(call, view);
  }
  // These answer uint8 with uint8, whose 0 and 1 are a bool's.
  view.dtype = DType::kUInt8;
  nb::object output = library.allocate(call, view);
  view.dtype = DType::kBool;
  return output;
}

nb::object compute(const Call& call, const Library& library, const View& input,
                   Translation& translation) {
  Options& options = translation.options;
  options.invariant = is_invariant;
  if (input.device.is_cuda()) {
    options.stream = library.current_stream(input.device);
  } else {
    options.threads = nb::cast<int>(pytorch->get_num_threads());
  }
  std::array<View, 2> storage;
  std::array<nb::object, 2> results;
  const std::span outputs(storage.data(), call.info.outputs.size());
  for (int number = 0; number < std::ssize(outputs); ++number) {
    results[number] = make_output(call, library, input, translation, number, outputs[number]);
  }
  run_operation(call, input, translation.axes, outputs, options);
  return outputs.size() == 1 ? std::move(results[0]) : nb::make_tuple(results[0], results[1]);
}

// PyTorch's own functions parse arguments faster than `fallback` does, and release the GIL.
// With `out=` they reach an overload that is still PyTorch's. Null if that refuses the call.
nb::object pass_with_out(const Kernel& kernel, const Given& given, nb::object output) {
  RankVector<PyObject*> values(given.values, given.values + given.total());
  values.push_back(output.ptr());
  const nb::object names = given.names == nullptr
                               ? pytorch->out_name
                               : checked(PySequence_Concat(given.names, pytorch->out_name.ptr()));
  if (nb::steal(
          PyObject_Vectorcall(kernel.with_out.ptr(), values.begin(), given.count, names.ptr()))) {
    return output;
  }
  if (PyErr_ExceptionMatches(PyExc_RuntimeError) == 0) throw nb::python_error();
  PyErr_Clear();
  return {};
}

struct Outcome {
  nb::object result;  // Null for a call that `fallback` must answer.
  bool is_ours = false;
};

Outcome attempt(const Kernel& kernel, const Given& given) {
  Arguments arguments;
  if (!read_arguments(kernel, given, arguments)) return {};
  const Call call{info_of(kernel.entry.op), given.values[0], {}};
  if (!pytorch->find(nb::getattr(call.input, pytorch->dtype_attribute))) return {};
  const Library& library = library_of(call.input);
  View input;
  nb::object owner = library.open(call, call.input, Access::kRead, input);
  if (input.rank() == 0 || element_count(input.shape) == 0) return {};
  std::optional<Translation> translation = translate(kernel.entry, input, arguments);
  if (!translation) return {};

  const bool has_choice = kernel.tally != nullptr && !takes_always;
  if (has_choice && pytorch_is_as_fast(kernel.entry, input, arguments)) {
    if (kernel.with_out.is_none()) return {};
    View view;
    return {pass_with_out(kernel, given, make_output(call, library, input, *translation, 0, view))};
  }
  if (call.info.op == Op::kLogsumexp && !is_floating(input.dtype)) {
    translation->dtype = pytorch->find(pytorch->module.attr("get_default_dtype")());
  }
  if (is_floating(input.dtype) && arguments.dtype && !is_floating(*arguments.dtype)) {
    // Our cast saturates, and PyTorch's does not.
    if (call.info.op == Op::kNansum) owner = call.input.attr("nan_to_num")(0);
    const nb::object cast = owner.attr("to")((*pytorch)[*arguments.dtype]);
    owner = library.open(call, cast, Access::kRead, input);
  }
  return {compute(call, library, input, *translation), true};
}

nb::object serve(const Kernel& kernel, const Given& given) {
  Outcome outcome;
  try {
    outcome = attempt(kernel, given);
  } catch (const ValueError&) {  // PyTorch reports bad arguments, in its own words.
  } catch (const TypeError&) {
  } catch (const nb::python_error& error) {
    if (!error.matches(pytorch->refusal)) throw;
  }
  if (kernel.tally != nullptr) ++(outcome.is_ours ? kernel.tally->taken : kernel.tally->passed);
  if (outcome.result) return std::move(outcome.result);
  return checked(
      PyObject_Vectorcall(kernel.fallback.ptr(), given.values, given.count, given.names));
}

PyObject* enter(PyObject* self, PyObject* const* values, Py_ssize_t count, PyObject* names) {
  const auto& kernel = *static_cast<const Kernel*>(PyCapsule_GetPointer(self, nullptr));
  return guarded([&] { return serve(kernel, {values, count, names}); });
}

nb::object make_kernel(const nb::str& name, const nb::list& parameters, nb::object fallback,
                       nb::object with_out, bool overrides) {
  if (pytorch == nullptr) pytorch = new PyTorch;
  const auto operators = all_operators();
  const auto entry = std::ranges::find(operators, text_of(name), &Operator::name);
  if (entry == operators.end()) throw nb::key_error(name.c_str());
  Tally* const tally = overrides ? &tallies[entry - operators.begin()] : nullptr;
  auto kernel =
      std::make_unique<Kernel>(Kernel{*entry, std::move(fallback), std::move(with_out), tally});
  for (const nb::handle parameter : parameters) {
    kernel->parameters.emplace_back(text_of(parameter), reader_of(text_of(parameter)));
  }
  const nb::capsule self(kernel.release(),
                         [](void* kept) noexcept { delete static_cast<Kernel*>(kept); });
  static PyMethodDef method = fast_method("kernel", enter, nullptr);
  return checked(PyCFunction_New(&method, self.ptr()));
}

nb::list counts() {
  nb::list rows;
  for (std::size_t number = 0; number < tallies.size(); ++number) {
    const auto [taken, passed] = tallies[number];
    if (taken + passed == 0) continue;
    rows.append(nb::make_tuple(to_python(all_operators()[number].name), taken, passed));
  }
  return rows;
}

}  // namespace
}  // namespace aten

void bind_aten(nb::module_& module) {
  nb::list names;
  for (const aten::Operator& entry : aten::all_operators()) names.append(to_python(entry.name));
  module.attr("ATEN_OPERATORS") = nb::tuple(names);
  module.def("aten_kernel", aten::make_kernel, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg());
  module.def("aten_counts", aten::counts);
  module.def("set_aten_options", [](bool always, bool invariant) {
    aten::takes_always = always;
    aten::is_invariant = invariant;
  });
}

}  // namespace warpfold::python
