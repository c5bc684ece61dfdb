// warpfold explain OPERATION --shape ...: the plan for a call, and why.
#include <memory>

#include "base/text.hpp"
#include "cli/console.hpp"
#include "cli/flags.hpp"
#include "cli/json.hpp"
#include "cli/parameter_flags.hpp"
#include "cli/reduction.hpp"
#include "cli/verbs.hpp"
#include "warpfold/explain.hpp"
#include "warpfold/system.hpp"

namespace warpfold::cli {
namespace {

struct ExplainRequest {
  Reduction reduction;
  ParameterFlags parameters;
  std::optional<Dims> shape;
  std::optional<Dims> strides;
  std::optional<DType> input_type;
  std::optional<Device> device = Device::cuda();
  bool source = false;
  bool json = false;
};

// A plan needs only the layout of the lengths and the tokens, so the tokens may be left out.
Options options_for(const Reduction& reduction, const ConstView& input) {
  const auto layout = [&](const std::optional<Array>& numbers) {
    const Dims shape = numbers
                           ? numbers->view().shape
                           : result_shape(reduction.op, input.shape, axes_or_all(reduction.axes));
    return ConstView(nullptr, DType::kInt64, shape, contiguous_strides(shape), input.device);
  };
  Options options = reduction.options;
  if (reduction.lengths) options.lengths = layout(reduction.lengths);
  if (info_of(reduction.op).takes(Parameter::kTokens)) options.tokens = layout(reduction.tokens);
  return options;
}

void run_explain(const ExplainRequest& request) {
  if (!request.shape) throw UsageError("explain needs the input's shape, as in --shape 4x102400");
  Reduction reduction = request.reduction;
  apply_parameter_flags(request.parameters, reduction);
  const ConstView input(nullptr, request.input_type.value_or(DType::kFloat32), *request.shape,
                        request.strides.value_or(contiguous_strides(*request.shape)),
                        request.device ? *request.device : best_device());
  note_ignored_tuning(reduction.options, input.device);
  const Explanation explanation =
      explain(reduction.op, input, axes_or_all(reduction.axes), output_layouts(reduction, input),
              options_for(reduction, input));
  if (request.json) return print(json_document(explanation));

  print(to_string(explanation));
  if (!request.source) return;
  for (const LaunchSummary& launch : explanation.launches) print(concat('\n', launch.source, '\n'));
}

}  // namespace

void add_explain_verb(const Command& program) {
  const auto request = std::make_shared<ExplainRequest>();
  Reduction& reduction = request->reduction;

  const Command verb = program.verb("explain", "Show the plan for a call; needs no GPU", "Tools");
  verb.example("warpfold explain argmax --shape 4x102400 --dtype bfloat16 --axis -1");
  verb.argument("OPERATION", "Such as argmax",
                [request](const std::string& name) { request->reduction.op = parse_op(name); });
  verb.option("--shape", "NxN...", "The input's shape (required)",
              [request](const std::string& text) {
                request->shape = parse_dims(text);
                element_count(*request->shape);
              });
  verb.option("--strides", "N,N...", "The input's strides, in elements (default: row-major)",
              [request](const std::string& text) { request->strides = parse_dims(text); });
  add_dtype_flag(verb, "--dtype", "The input's type (default: float32)", request->input_type);
  add_dtype_flag(verb, "--result-dtype", "The result's type (default: NumPy's)",
                 reduction.result_type);
  add_axis_flag(verb, reduction.axes, "the operation's");
  add_parameter_flags(verb, nullptr, request->parameters);
  verb.flag("--source", "Also print the generated kernel source", request->source);
  add_json_flag(verb, request->json);
  add_device_flag(verb, "Default: cuda, an H100 if there is no GPU; auto is the best one present",
                  request->device);
  add_options_flags(verb, reduction.options);
  verb.action([request] { run_explain(*request); });
}

}  // namespace warpfold::cli
