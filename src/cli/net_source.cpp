#include "cli/net_source.hpp"

#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "cli/console.hpp"
#include "io/printable.hpp"
#include "net/parse.hpp"

namespace warpfold::cli {
namespace {

constexpr std::string_view kNo = "no-";

// Bend takes several names in one value, between blanks.
Command::Setter for_each_name(Command::Setter setter) {
  return [setter = std::move(setter)](const std::string& text) {
    std::istringstream names(text);
    for (std::string name; names >> name;) setter(name);
  };
}

// False if the net optimiser has no such switch.
bool set_for_nets(net::Optimisations& passes, std::string_view name) {
  const bool on = !name.starts_with(kNo);
  if (!on) name.remove_prefix(kNo.size());
  if (name == "all") {
    passes = on ? net::kAllOptimisations : net::Optimisations{};
    return true;
  }
  bool* const pass = name == "eta"          ? &passes.eta
                     : name == "pre-reduce" ? &passes.pre_reduce
                     : name == "inline"     ? &passes.inline_leaves
                     : name == "prune"      ? &passes.prune
                                            : nullptr;
  if (pass != nullptr) *pass = on;
  return pass != nullptr;
}

// Where the name does not tell, the first word does. No Bend program begins like a net.
bool is_hvm(const SourceFile& file) {
  if (file.name().ends_with(".hvm") || file.name().ends_with(".bend")) {
    return file.name().ends_with(".hvm");
  }
  std::string_view text = file.text();
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  return text.starts_with('@') || text.starts_with("//");
}

LoadedProgram load_hvm(const SourceFile& file, const SourceRequest& request,
                       net::Optimisations passes) {
  const auto refuse = [&](std::string_view what, std::string_view remedy) {
    throw UsageError(concat(what, " is only for Bend, and ", io::in_quotes(file.name()),
                            " holds nets; ", remedy));
  };
  for (const std::string& name : request.switches) {
    if (!set_for_nets(passes, name)) refuse("-O" + name, "use eta, pre-reduce, inline or prune");
  }
  if (!request.bend.arguments.empty()) refuse("an argument", "write its value into @main");
  if (!request.bend.entry.empty()) refuse("-e", "call the entry point @main");
  if (!request.bend.dump.empty()) refuse("a dump of a pass", "'warpfold compile' prints the nets");
  return {
      {.book = net::parse_book(file), .has_entry = true, .dump = {}, .warnings = {}}, {}, passes};
}

LoadedProgram load_bend(SourceFile file, const SourceRequest& request, net::Optimisations passes) {
  if (request.verbose) {
    bend::CompileOptions parsing = request.bend;
    parsing.dump = "parse";
    note(bend::compile(file, parsing).dump);
  }
  bend::Compiled compiled = bend::compile(std::move(file), request.bend);
  for (const std::string& warning : compiled.warnings) report_diagnostics(warning);

  // The compiler has seen to the other passes.
  net::Optimisations asked = passes;
  for (const std::string& name : request.switches) set_for_nets(asked, name);
  passes.pre_reduce = asked.pre_reduce;
  return {std::move(compiled), request.bend.optimisations.encoding, passes};
}

}  // namespace

void add_source_flags(const Command& verb, SourceRequest& request) {
  verb.argument("FILE", "A .bend or .hvm file, or - for standard input",
                [&request](const std::string& path) { request.path = path; });
  verb.option("-O", "[no-]NAME",
              "Switch a pass: all, eta, pre-reduce, inline, prune; for Bend also merge, "
              "float-combinators, linearize-matches[-alt], type-check, check-net-size, "
              "adt-[num-]scott",
              for_each_name([&request](const std::string& name) {
                if (name != "pre-reduce" && name != "no-pre-reduce") {
                  request.bend.optimisations.set(name);
                }
                request.switches.push_back(name);
              }));

  const auto add_level = [&](const char* names, const char* help, bend::Level level) {
    verb.ordered_option(names, "WARNING", help,
                        for_each_name([&request, level](const std::string& name) {
                          request.bend.warnings.set(name, level);
                        }));
  };
  add_level("-W,--warn", "Bend: show this warning, or all", bend::Level::kWarn);
  add_level("-D,--deny", "Bend: make it an error", bend::Level::kDeny);
  add_level("-A,--allow", "Bend: silence it", bend::Level::kAllow);

  verb.option("-e,--entrypoint", "NAME", "Bend: start here, and not at main",
              [&request](const std::string& name) { request.bend.entry = name; });
  verb.flag("-v,--verbose", "Bend: show the parsed program on standard error", request.verbose);
  verb.option("--hvm-bin", "PATH", "Ignored, since no other program is started",
              [](const std::string& /*path*/) {});
}

LoadedProgram load_program(const SourceRequest& request, const DefaultOptimisations& defaults) {
  SourceFile file = SourceFile::read(request.path == "-" ? "/dev/stdin" : request.path);
  return is_hvm(file) ? load_hvm(file, request, defaults.hvm)
                      : load_bend(std::move(file), request, defaults.bend);
}

}  // namespace warpfold::cli
