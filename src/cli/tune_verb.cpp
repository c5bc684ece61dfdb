// warpfold tune OPERATION --shape ...: measure the planner's alternatives, and keep the best.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "base/text.hpp"
#include "cli/console.hpp"
#include "cli/flags.hpp"
#include "cli/json.hpp"
#include "cli/parameter_flags.hpp"
#include "cli/reduction.hpp"
#include "cli/table.hpp"
#include "cli/verbs.hpp"
#include "warpfold/tune.hpp"

namespace warpfold::cli {
namespace {

struct TuneRequest {
  Reduction reduction;
  ParameterFlags parameters;
  std::vector<Dims> shapes;
  std::optional<Dims> strides;
  std::optional<DType> input_type;
  std::optional<Device> device;
  int trials = TuneOptions().max_trials;
  int rotation_mib = 0;
  bool no_save = false;
  bool verbose = false;
  bool json = false;
};

// A line on a terminal's standard error, which is wiped at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ~ProgressLine() { show(""); }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(const std::string& text) const {
    if (on_terminal_) std::fprintf(stderr, "\r\033[K%s", text.c_str());
  }

 private:
  bool on_terminal_ = ::isatty(STDERR_FILENO) != 0;
};

void print_trials(std::vector<Trial> trials) {
  std::ranges::stable_sort(trials, {}, [](const Trial& trial) {
    return std::pair(!trial.skipped.empty(), trial.microseconds);
  });
  std::vector<TableRow> rows = {{"strategy", "block_threads", "lanes", "unroll", "split", "us"}};
  for (const auto& [tuning, microseconds, skipped, wrong] : trials) {
    rows.push_back({std::string(name_of(tuning.strategy)), concat(tuning.block_threads),
                    concat(tuning.lanes), concat(tuning.unroll), concat(tuning.split),
                    skipped.empty() ? fmt::format("{:.2f}", microseconds) : skipped});
  }
  print_table(rows);
}

TuneResult tune_shape(const TuneRequest& request, const Dims& shape) {
  const Reduction& reduction = request.reduction;
  const ConstView input(nullptr, request.input_type.value_or(DType::kFloat32), shape,
                        request.strides.value_or(contiguous_strides(shape)),
                        request.device.value_or(Device::cuda()));
  Options options = reduction.options;
  std::optional<Array> lengths;
  if (reduction.lengths && input.device.is_cuda()) {
    options.lengths = lengths.emplace(reduction.lengths->to(input.device)).view();
  }
  const ProgressLine line;
  const auto progress = [&](int finished) {
    line.show(concat("tuning ", to_string(shape), ": ", finished, " of at most ", request.trials,
                     " trials"));
  };
  progress(0);
  return tune(reduction.op, input, axes_or_all(reduction.axes), output_layouts(reduction, input),
              options,
              {.save = !request.no_save,
               .max_trials = request.trials,
               .rotation_bytes = std::int64_t{request.rotation_mib} << 20,
               .progress = progress});
}

void run_tune(TuneRequest request) {
  if (request.shapes.empty()) throw UsageError("tune needs a shape, as in --shape 4x102400");
  apply_parameter_flags(request.parameters, request.reduction);
  const Reduction& reduction = request.reduction;
  // An axis that the last shape lacks is refused before any time goes into the first.
  for (const Dims& shape : request.shapes) {
    result_shape(reduction.op, shape, axes_or_all(reduction.axes), false, reduction.options.k);
  }

  std::vector<TuneResult> results;
  for (const Dims& shape : request.shapes) {
    try {
      results.push_back(tune_shape(request, shape));
    } catch (const OutOfMemoryError& error) {
      report_failure(concat("shape ", to_string(shape), ": ", error.what()));
      continue;
    }
    if (request.json) continue;
    print(concat(results.size() > 1 ? "\n" : "", to_string(results.back())));
    if (request.verbose) print_trials(results.back().trials);
    flush_output();
  }
  if (request.json) print(json_document(results));
  if (results.size() == request.shapes.size()) return;
  flush_output();
  throw OutOfMemoryError(concat(request.shapes.size() - results.size(), " of ",
                                request.shapes.size(), " shapes did not fit in memory"));
}

}  // namespace

void add_tune_verb(const Command& program) {
  const auto request = std::make_shared<TuneRequest>();
  Reduction& reduction = request->reduction;

  const Command verb =
      program.verb("tune", "Find the fastest plan on this GPU, and keep it", "Tools");
  verb.example(
      "warpfold tune argmax --shape 4x102400 --shape 64x102400 --dtype bfloat16 --axis -1");
  verb.argument("OPERATION", "Such as argmax",
                [request](const std::string& name) { request->reduction.op = parse_op(name); });
  verb.option("--shape", "NxN...", "The input's shape (required; repeat it for several)",
              [request](const std::string& text) {
                element_count(request->shapes.emplace_back(parse_dims(text)));
              });
  verb.option("--strides", "N,N...", "The input's strides, in elements (default: row-major)",
              [request](const std::string& text) { request->strides = parse_dims(text); });
  add_dtype_flag(verb, "--dtype", "The input's type (default: float32)", request->input_type);
  add_dtype_flag(verb, "--result-dtype", "The result's type (default: NumPy's)",
                 reduction.result_type);
  add_axis_flag(verb, reduction.axes, "the operation's");
  add_parameter_flags(verb, nullptr, request->parameters);
  verb.flag("--invariant", "Tune calls that are made with --invariant",
            reduction.options.invariant);
  add_device_flag(verb, "The GPU to tune for (default: cuda:0)", request->device);
  add_count_flag(verb, "--trials",
                 concat("The most candidates to try (default: ", request->trials, ")"),
                 request->trials);
  add_count_flag(verb, "--rotation-mib",
                 "Memory for the input's copies, which keep the cache cold (default: 256 or more)",
                 request->rotation_mib);
  verb.flag("--no-save", "Leave the tuning record as it is", request->no_save);
  verb.flag("--verbose", "List every trial", request->verbose);
  add_json_flag(verb, request->json);
  verb.action([request] { run_tune(*request); });
}

}  // namespace warpfold::cli
