// warpfold argmax FILE..., and likewise every other operation.
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/text.hpp"
#include "cli/console.hpp"
#include "cli/findings.hpp"
#include "cli/flags.hpp"
#include "cli/parameter_flags.hpp"
#include "cli/pieces.hpp"
#include "cli/print_results.hpp"
#include "cli/save_results.hpp"
#include "cli/verbs.hpp"
#include "io/catalog.hpp"
#include "io/printable.hpp"

namespace warpfold::cli {
namespace {

struct ReduceRequest {
  Reduction reduction;
  ParameterFlags parameters;
  std::vector<std::string> inputs;
  std::vector<std::filesystem::path> destinations;
  std::vector<std::string> tensor_names;
  std::optional<DType> untyped_as;
  std::optional<Device> device;
  bool json = false;
  bool whole = false;
  bool sort = false;
  bool time = false;
};

std::filesystem::path parse_input(const std::string& text) {
  if (text == "-") return "/dev/stdin";
  std::error_code ignored;
  const bool is_number = !text.empty() && text.find_first_not_of("-0123456789") == text.npos;
  if (is_number && !std::filesystem::exists(text, ignored)) {
    throw UsageError(concat("there is no file ", text, "; give several axes as --axis 0,2"));
  }
  return text;
}

// Such as "4096", "512M" or "2GiB".
io::Catalog open_inputs(const ReduceRequest& request) {
  // Only now, so that the value of an unknown flag is not taken for a missing file.
  std::vector<std::filesystem::path> paths;
  for (const std::string& text : request.inputs) paths.push_back(parse_input(text));
  io::Catalog catalog = io::open_catalog(paths);
  io::select_tensors(catalog, request.tensor_names);
  for (io::StoredTensor& tensor : catalog.tensors) {
    if (request.untyped_as && size_of(*request.untyped_as) == tensor.untyped_bytes) {
      tensor.dtype = request.untyped_as;
    }
  }
  for (const auto& path : {request.parameters.lengths, request.parameters.tokens}) {
    if (path) catalog.files.push_back(*path);  // No output may replace these either.
  }
  return catalog;
}

Outcome reduce_tensor(const Reduction& reduction, const io::StoredTensor& tensor, Device device,
                      Timing& timing) {
  if (!tensor.dtype && tensor.untyped_bytes > 0) {
    throw TypeError(concat(io::in_quotes(tensor.name), " holds untyped elements of ",
                           tensor.untyped_bytes, " bytes, which is how NumPy saves bfloat16 and ",
                           "float8; name a type of that size, as in --untyped-as bfloat16"));
  }
  return {&tensor, run_in_pieces(reduction, io::load(tensor).view, device, timing), ""};
}

// In a table, a tensor that the operation does not suit must not hide the others.
Outcome reduce_or_skip(const Reduction& reduction, const io::StoredTensor& tensor, Device device,
                       Timing& timing) {
  const auto skipped = [&](std::string_view why) {
    return Outcome{&tensor, {}, concat("skipped: ", why)};
  };
  if (!tensor.dtype && tensor.untyped_bytes == 0) return skipped("unsupported type");
  try {
    return reduce_tensor(reduction, tensor, device, timing);
  } catch (const ValueError& error) {
    return skipped(error.what());
  } catch (const TypeError& error) {
    return skipped(error.what());
  }
}

void note_timing(const Timing& timing, Device device) {
  std::string line = fmt::format(
      "Reduced {} on {} in {:.3f} ms ({:.1f} GB/s)", format_bytes(timing.input_bytes),
      to_string(device), 1e3 * timing.reduce_seconds,
      1e-9 * static_cast<double>(timing.input_bytes) / std::max(timing.reduce_seconds, 1e-9));
  if (device.is_cuda()) {
    line += fmt::format("; starting the GPU and copying took {:.3f} ms", 1e3 * timing.copy_seconds);
  }
  note(line);
}

bool any_reduced(std::span<const Outcome> outcomes) {
  return std::any_of(outcomes.begin(), outcomes.end(),
                     [](const Outcome& outcome) { return !outcome.outputs.empty(); });
}

// The seven numbers that describe a whole tensor need their headings, even if it is alone.
bool needs_table(const ReduceRequest& request, bool single) {
  return !single || (request.reduction.op == Op::kDescribe && !request.reduction.axes);
}

void deliver(const ReduceRequest& request, std::span<const Outcome> outcomes, bool single) {
  const OpInfo& info = info_of(request.reduction.op);
  const bool saved = !request.destinations.empty() && any_reduced(outcomes);
  if (saved) save_results(info, request.destinations, outcomes, single);
  if (request.json) {
    print_json(info, outcomes);
  } else if (needs_table(request, single)) {
    print_outcome_table(info, outcomes, request.whole);
  } else if (!saved) {
    print_plain(info, outcomes.front(), request.whole);
  }
}

void run_reduction(ReduceRequest request) {
  const OpInfo& info = info_of(request.reduction.op);
  if (info.takes(Parameter::kTokens) && !request.parameters.tokens) {
    throw UsageError(concat(info.name, " needs a token for each row, as in --tokens tokens.npy"));
  }
  apply_parameter_flags(request.parameters, request.reduction);
  const io::Catalog catalog = open_inputs(request);
  check_destinations(info, request.destinations, catalog);
  // A file is in host memory, and the CPU reads it once in less time than it takes to start CUDA
  // and copy it across.
  const Device device = request.device.value_or(Device::cpu());
  note_ignored_tuning(request.reduction.options, device);

  Timing timing;
  std::vector<Outcome> outcomes;
  const auto reduce_one = catalog.single ? reduce_tensor : reduce_or_skip;
  for (const io::StoredTensor& tensor : catalog.tensors) {
    outcomes.push_back(reduce_one(request.reduction, tensor, device, timing));
  }
  const std::string summary =
      needs_table(request, catalog.single) ? mark_findings(info, outcomes) : "";
  if (request.sort) sort_by_magnitude(info, outcomes);

  deliver(request, outcomes, catalog.single);
  note(summary);
  if (request.time) note_timing(timing, device);
  if (!any_reduced(outcomes)) throw ValueError("no tensor could be reduced; the notes say why");
}

std::string example_of(const OpInfo& info) {
  if (info.op == Op::kDescribe) return "warpfold describe model.safetensors";
  return concat("warpfold ", info.name, " logits.npy", info.takes(Parameter::kK) ? " -k 5" : "",
                info.takes(Parameter::kTokens) ? " --tokens tokens.npy" : "",
                defaults_to_last_axis(info) ? "" : " --axis -1");
}

void add_verb(const Command& program, const OpInfo& info) {
  const auto request = std::make_shared<ReduceRequest>();
  Reduction& reduction = request->reduction;
  reduction.op = info.op;

  const Command verb = program.verb(info.name, info.summary, "Operations", info.alias);
  verb.example(example_of(info));
  verb.arguments(
      "FILE", ".npy or .safetensors files, a checkpoint's index or folder, or - for standard input",
      [request](const std::string& text) { request->inputs.push_back(text); });
  verb.option("--tensor", "NAME", "Only this tensor, or those that match a pattern; repeatable",
              [request](const std::string& name) { request->tensor_names.push_back(name); });
  add_axis_flag(verb, reduction.axes, defaults_to_last_axis(info) ? "-1" : "all");
  add_parameter_flags(verb, &info, request->parameters);
  if (info.family == Family::kReduction) {
    verb.flag("--keepdims", "Keep the reduced axes, with an extent of one", reduction.keepdims);
  }
  add_dtype_flag(verb, "--dtype", "The result's type (default: NumPy's)", reduction.result_type);
  add_dtype_flag(verb, "--untyped-as", "The type of a .npy file that names none, such as bfloat16",
                 request->untyped_as);
  verb.option("-o,--output", "FILE", "Save to one .safetensors file, or a .npy for each output",
              [request](const std::string& path) { request->destinations.emplace_back(path); });
  add_json_flag(verb, request->json);
  verb.flag("--all", "Print a large result whole", request->whole);
  verb.flag("--sort", "Order a table by magnitude, with NaN first", request->sort);
  verb.flag("--time", "Report the time on standard error", request->time);
  add_device_flag(verb, "Where to reduce; auto is the CPU, which needs no copy", request->device);
  verb.option("--piece-size", "BYTES",
              "Reduce this much at a time, such as 512M (default: all, or what fits on the GPU)",
              [&reduction](const std::string& text) { reduction.piece_bytes = parse_size(text); });
  add_options_flags(verb, reduction.options);
  verb.action([request] { run_reduction(*request); });
}

}  // namespace

void add_reduce_verbs(const Command& program) {
  for (const OpInfo& info : all_ops()) add_verb(program, info);
}

}  // namespace warpfold::cli
