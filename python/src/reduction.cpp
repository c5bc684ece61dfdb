// What `warpfold.Reduction` calls. The package writes the reducer's source for each element type.
#include <map>

#include "base/text.hpp"
#include "bindings.hpp"
#include "inputs.hpp"
#include "tensor/custom/code.hpp"
#include "tensor/custom/inputs.hpp"
#include "warpfold/error.hpp"

namespace warpfold::python {
namespace {

constexpr const char* kCapsuleName = "warpfold.Reduction";

std::vector<Parameter> reduction_parameters() {
  using enum Parameter;
  std::vector<Parameter> parameters = {kX, kAxis, kLengths, kDType};
  for (const Parameter parameter : common_parameters()) parameters.push_back(parameter);
  return parameters;
}

class Definition {
 public:
  Definition(std::string name, nb::object specialise)
      : name_(std::move(name)),
        signature_(name_, reduction_parameters(), 2, 1),
        specialise_(std::move(specialise)) {}

  const Signature& signature() const { return signature_; }

  /// `x` is a tuple of the inputs, and so is the result of the outputs.
  nb::object call(const Arguments& arguments) {
    const auto arrays = nb::cast<nb::tuple>(arguments[Parameter::kX]);
    std::array<OutputInfo, kMaxOutputs> output_infos{};
    OpInfo info = info_of(Op::kSum);
    info.name = name_;
    const Call call{info, arrays[0], parse_stream(name_, arguments)};
    Options options = parse_options(name_, arguments);
    const Library& library = library_of(call.input);

    std::vector<ConstView> inputs;
    std::vector<nb::object> owners;
    for (const nb::handle array : arrays) {
      if (&library_of(array) != &library) {
        throw TypeError(concat(name_, ": the inputs are a ", class_name(call.input), " and a ",
                               class_name(array), "; use the same kind of array for all"));
      }
      View view;
      owners.push_back(library.open(call, array, Access::kRead, view));
      inputs.emplace_back(view);
    }
    const Dims input_shape = custom::common_shape(name_, inputs);
    const Device device = inputs.front().device;
    if (device.is_cuda()) {
      options.stream = call.stream ? *call.stream : library.current_stream(device);
    } else if (call.stream) {
      throw ValueError(
          concat(name_, ": a stream was given, but the input is on the CPU; leave stream= out"));
    }
    Staging staging(call, library, options);
    if (const nb::handle lengths = arguments[Parameter::kLengths]) {
      staging.add_row_numbers(Parameter::kLengths, lengths, device);
    }
    const Axes axes = parse_axes(info, arguments, input_shape.size());
    axes.mask(name_, input_shape);  // So that an AxisError has this reduction's name.
    const Dims shape = result_shape(Op::kSum, input_shape, axes, parse_keepdims(name_, arguments));

    const Reduction& reduction = for_types(inputs, arguments[Parameter::kDType]);
    std::vector<View> outputs;
    for (const DType type : reduction.signature().result_types) {
      // The libraries ask only whether a result may be an index, or may need a gradient.
      output_infos.at(outputs.size()).rule =
          type == DType::kInt64 ? ResultRule::kInt64 : ResultRule::kWidened;
      outputs.emplace_back(nullptr, type, shape, contiguous_strides(shape), device);
    }
    info.outputs = std::span(output_infos).first(outputs.size());
    const View whole(nullptr, inputs.front().dtype, input_shape, {}, device);
    for (const nb::handle array : arrays) library.check_input({info, array, {}}, whole, shape);

    return write(call, library, arguments, outputs, [&] {
      reduction.into(outputs, inputs, axes, options);
      if (staging.must_wait()) synchronize(device, options.stream);
    });
  }

 private:
  // Finds memory for `outputs`, lets `work` fill it, and returns the arrays.
  template <class Work>
  static nb::object write(const Call& call, const Library& library, const Arguments& arguments,
                          std::span<View> outputs, const Work& work) {
    std::vector<nb::object> opened(outputs.size());
    const nb::handle out = arguments[Parameter::kOut];
    if (out) {
      open_outputs(call, library, arguments, outputs, opened);
    } else {
      for (std::size_t i = 0; i < outputs.size(); ++i)
        opened[i] = library.allocate(call, outputs[i]);
    }
    without_gil(work);  // Any call may compile.

    nb::list results;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (out) {
        const nb::handle array = PyTuple_Check(out.ptr()) ? PyTuple_GET_ITEM(out.ptr(), i) : out;
        library.commit(array, opened[i]);
        results.append(array);
      } else {
        results.append(library.finish(call, std::move(opened[i])));
      }
    }
    return nb::object(std::move(results));
  }

  // The GIL guards the table. Another thread may add the same entry while Python code runs.
  const Reduction& for_types(std::span<const ConstView> inputs, nb::handle dtype) {
    const Types types{inputs.front().dtype,
                      dtype ? std::optional(parse_dtype(dtype)) : std::nullopt};
    if (const auto known = reductions_.find(types); known != reductions_.end())
      return known->second;

    const nb::object made = specialise_(to_python(name_of(types.first)),
                                        to_python(types.second ? name_of(*types.second) : ""));
    custom::Signature signature{name_,
                                types.first,
                                static_cast<int>(inputs.size()),
                                {},
                                nb::cast<int>(made.attr("state_bytes")),
                                is_true(nb::object(made.attr("uses_index")))};
    for (const nb::handle type : nb::tuple(made.attr("result_types"))) {
      signature.result_types.push_back(warpfold::parse_dtype(text_of(type)));
    }
    const std::string source = text_of(nb::object(made.attr("source")));
    return reductions_.emplace(types, custom::source_code(std::move(signature), source))
        .first->second;
  }

  using Types = std::pair<DType, std::optional<DType>>;  // Of the inputs, and from `dtype=`.

  std::string name_;
  Signature signature_;
  nb::object specialise_;
  std::map<Types, Reduction> reductions_;
};

PyObject* call_reduction(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count,
                         PyObject* names) {
  return guarded([&] {
    if (count == 0 || PyCapsule_IsValid(values[0], kCapsuleName) == 0) {
      throw TypeError("call_reduction: the first argument must come from define_reduction");
    }
    auto& definition = *static_cast<Definition*>(PyCapsule_GetPointer(values[0], kCapsuleName));
    return definition.call(definition.signature().bind(values + 1, count - 1, names));
  });
}

}  // namespace

void bind_reduction(nb::module_& module) {
  module.def("define_reduction", [](nb::handle name, nb::object specialise) {
    return nb::capsule(
        new Definition(text_of(name), std::move(specialise)), kCapsuleName,
        [](void* definition) noexcept { delete static_cast<Definition*>(definition); });
  });
  add_function(module, "call_reduction", "(definition, /, *arguments, **options)",
               "Runs a reduction on a tuple of inputs, and returns a list of its results.",
               call_reduction);
}

}  // namespace warpfold::python
