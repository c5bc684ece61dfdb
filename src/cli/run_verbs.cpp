// warpfold run, and Bend's run-rs, run-c and run-cu.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <unordered_map>

#include "base/text.hpp"
#include "bend/readback/readback.hpp"
#include "cli/console.hpp"
#include "cli/flags.hpp"
#include "cli/interrupt.hpp"
#include "cli/net_source.hpp"
#include "cli/run_report.hpp"
#include "cli/verbs.hpp"
#include "io/printable.hpp"
#include "net/io/run.hpp"
#include "net/mentions.hpp"
#include "net/optimise/optimise.hpp"
#include "net/print.hpp"

namespace warpfold::cli {
namespace {

using net::EngineKind;

// In the order of EngineKind.
constexpr auto kEngineNames =
    std::to_array<std::string_view>({"auto", "reference", "interpreter", "native", "cuda"});

struct Request {
  SourceRequest source;
  net::Settings settings;
  std::optional<Device> device;
  bend::ReadbackOptions readback;
  bool without_io = false;
  bool statistics = false;
  bool hvm_statistics = false;
};

EngineKind parse_engine(std::string_view name) {
  const auto* found = std::ranges::find(kEngineNames, name);
  if (found != kEngineNames.end()) return static_cast<EngineKind>(found - kEngineNames.begin());
  throw UsageError(
      concat("unknown engine ", io::in_quotes(name), "; ", suggest(name, kEngineNames)));
}

double parse_seconds(std::string_view text) {
  const std::string_view digits = text.substr(0, text.size() - (text.ends_with('s') ? 1 : 0));
  double seconds = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), seconds);
  if (error == std::errc{} && end == digits.data() + digits.size() && seconds >= 0 &&
      std::isfinite(seconds)) {
    return seconds;
  }
  throw UsageError(concat(io::in_quotes(text), " is not a number of seconds such as 10 or 0.5"));
}

net::Settings settings_for(const Request& request) {
  net::Settings settings = request.settings;
  settings.cancel = &DeferredInterrupt::flag();
  if (!request.device) return settings;
  const bool on_gpu = request.device->is_cuda();
  if (settings.engine != EngineKind::kAuto && (settings.engine == EngineKind::kCuda) != on_gpu) {
    throw UsageError(concat("the engine '", kEngineNames.at(static_cast<int>(settings.engine)),
                            "' does not run on ", to_string(*request.device),
                            "; leave out --engine or --device"));
  }
  settings.cpu_only = !on_gpu;
  if (on_gpu) {
    settings.engine = EngineKind::kCuda;
    settings.device = request.device->index;
  }
  return settings;
}

// Makes the references of a result of `optimised` index the book that it was made from.
void refer_to_original(net::Net& result, const net::Book& optimised, const net::Book& original) {
  std::unordered_map<std::string_view, std::uint32_t> by_name;
  for (const net::Definition& definition : original.definitions) {
    by_name.emplace(definition.name, by_name.size());
  }
  std::vector<std::uint32_t> indices;
  indices.reserve(optimised.definitions.size());
  for (const net::Definition& definition : optimised.definitions) {
    indices.push_back(by_name.at(definition.name));
  }
  net::for_each_tree(result, [&](net::Tree& tree) {
    if (tree.kind == net::Kind::kReference) tree.value = indices[tree.value];
  });
}

class Run {
 public:
  explicit Run(const Request& request) : request_(request), settings_(settings_for(request)) {
    const net::Clock::time_point start = net::Clock::now();
    // A call that is reduced ahead of the run would be missing from the profile.
    const net::Optimisations passes = {.pre_reduce = !settings_.profile, .prune = true};
    program_ = load_program(request.source, {passes, passes});
    if (!program_.compiled.has_entry) {
      throw ValueError("there is nothing to run; define main, or name a definition with -e");
    }
    // Bend's results show the bodies of generated definitions, which must be as they were written.
    book_ = program_.encoding ? program_.compiled.book : std::move(program_.compiled.book);
    net::optimise(book_, program_.optimisations);
    load_seconds_ = net::seconds_since(start);
  }

  void finish() {
    print_result(reduce());
    if (request_.hvm_statistics) print(hvm_statistics_text(statistics_));
    report();
  }

 private:
  net::Net reduce() {
    const DeferredInterrupt deferred;
    RunProgress progress;
    net::Streams streams;
    progress.attach(settings_, streams);
    net::Machine machine(book_, settings_);
    try {
      net::Net result = request_.without_io ? machine.read(machine.start())
                                            : net::run_with_io(machine, book_, streams);
      statistics_ = machine.statistics();
      return result;
    } catch (const Error&) {
      // The profile shows where a run that had to be stopped was stuck.
      statistics_ = machine.statistics();
      progress.clear();
      report();
      throw;
    }
  }

  void print_result(net::Net result) const {
    std::string text;
    if (program_.encoding) {
      bend::ReadbackOptions options = request_.readback;
      options.encoding = *program_.encoding;
      refer_to_original(result, book_, program_.compiled.book);
      std::vector<std::string> warnings;
      text = bend::read_back(result, program_.compiled.book, options, &warnings);
      for (const std::string& warning : warnings) note("warpfold: warning: " + warning);
    } else {
      text = net::print_tree(book_, result, result.root);
    }
    print("Result: ");
    print(text);
    print("\n");
  }

  void report() const {
    if (request_.statistics) note(statistics_text(statistics_, load_seconds_));
    if (settings_.profile) note(profile_text(statistics_, book_, program_.encoding.has_value()));
  }

  const Request& request_;
  net::Settings settings_;
  LoadedProgram program_;
  net::Book book_;
  double load_seconds_ = 0;
  net::Statistics statistics_;
};

void add_settings_flags(const Command& verb, net::Settings& settings) {
  verb.option("--engine", "NAME", "auto (the default), reference, interpreter, native or cuda",
              [&settings](const std::string& name) { settings.engine = parse_engine(name); });
  add_threads_flag(verb, settings.threads);
  verb.option("--memory", "BYTES",
              "The most that the net may take, such as 512M (default: 3/4 of all)",
              [&settings](const std::string& text) { settings.memory_bytes = parse_size(text); });
  verb.option(
      "--timeout", "SECONDS", "Stop with an error after this long",
      [&settings](const std::string& text) { settings.timeout_seconds = parse_seconds(text); });
  verb.flag("--profile", "List calls and time by definition", settings.profile);
}

// Returns the request, for its defaults to be changed. A verb that was not asked for does not keep
// it.
std::shared_ptr<Request> add_verb(const Command& program, std::string_view name,
                                  std::string_view summary) {
  const Command verb = program.verb(name, summary, name == "run" ? kNetGroup : kBendGroup);
  auto request = std::make_shared<Request>();
  request->source.bend.warnings = bend::WarningLevels::for_running();

  verb.example(concat("warpfold ", name, " sort.bend --stats"));
  add_source_flags(verb, request->source);
  verb.optional_arguments(
      "ARGS", "Bend: terms to give to main",
      [request](const std::string& term) { request->source.bend.arguments.push_back(term); });
  add_device_flag(verb, "Where to reduce; auto moves a long parallel run to the GPU",
                  request->device);
  add_settings_flags(verb, request->settings);
  verb.flag("--stats", "Report the engine, time, interactions and memory", request->statistics);
  verb.flag("-s", "Print HVM2's lines of statistics after the result", request->hvm_statistics);
  verb.flag("-l,--linear", "Bend: show the copies in the result", request->readback.linear);
  verb.flag("-p,--pretty", "Bend: print the result over several lines", request->readback.pretty);
  verb.flag("--no-io", "Print a request for IO as the result, and do not serve it",
            request->without_io);
  verb.action([request] {
    exit_on_interrupt();
    Run(*request).finish();
  });
  return request;
}

}  // namespace

void add_run_verbs(const Command& program) {
  add_verb(program, "run", "Run a Bend program or an .hvm file");

  const auto sequential = add_verb(program, "run-rs", "Run with --threads 1 --no-io");
  sequential->settings.threads = 1;
  sequential->without_io = true;

  add_verb(program, "run-c", "Run with --device cpu")->device = Device::cpu();

  const auto on_gpu = add_verb(program, "run-cu", "Run with --device cuda");
  on_gpu->device = Device::cuda();
  on_gpu->source.bend.net_size_limit = bend::kNetSizeLimitOnCuda;
}

}  // namespace warpfold::cli
