#include "bend/compile.hpp"

#include <algorithm>
#include <array>
#include <new>

#include "base/text.hpp"
#include "bend/passes/nets.hpp"
#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"
#include "bend/syntax/load.hpp"
#include "bend/syntax/print.hpp"
#include "bend/types/check.hpp"
#include "net/optimise/eta.hpp"
#include "net/optimise/inline_leaves.hpp"
#include "net/optimise/prune.hpp"
#include "net/print.hpp"

namespace warpfold::bend {
namespace {

// Nested wildcards and `use` can make a program grow exponentially. The passes may make this many
// terms, and this many more for each term, pattern or character of a string that was written.
constexpr std::size_t kTermAllowance = 1'500'000;
constexpr std::size_t kTermAllowancePerTerm = 20;

void limit_growth(Context& context) {
  std::size_t written = context.terms.size();
  for (const Definition& definition : context.program.definitions) {
    for (const Rule& rule : definition.rules) {
      for_each_term(rule.body, [&](const Term& term) { written += term.text.size(); });
      for (const Pattern& pattern : rule.patterns) {
        for_each_pattern(pattern, [&](const Pattern&) { written += 2; });  // An element and a cell.
      }
    }
  }
  context.terms.set_limit(kTermAllowance + kTermAllowancePerTerm * written);
}

struct Job {
  Context& context;
  const CompileOptions& options;
  const Optimisations& switches;
  net::Book& book;
};

struct Pass {
  std::string_view name;
  void (*run)(Job&);
};

template <void (*kPass)(Context&)>
void on_terms(Job& job) {
  kPass(job.context);
}

void prepare(Job& job) {
  find_entry(job.context, job.options.entry);
  add_arguments(job.context, job.options.arguments);
  select_prelude(job.context);
  limit_growth(job.context);
}

void resolve(Job& job) {
  resolve_types(job.context);
  resolve_names(job.context);
  if (!job.context.diagnostics.has_errors()) warn_of_unused_definitions(job.context);
}

void check(Job& job) {
  check_unscoped(job.context);
  job.context.diagnostics.stop_if_errors();
  if (job.switches.type_check) check_types(job.context.program, job.context.diagnostics);
}

void linearize_matches(Job& job) {
  const MatchLinearization level = job.switches.linearize_matches;
  if (level == MatchLinearization::kBindersOnly) move_binders_into_arms(job.context);
  if (level == MatchLinearization::kFull) close_arms(job.context);
}

void float_if_wanted(Job& job) {
  if (job.switches.float_combinators) float_combinators(job.context);
}

void merge_if_wanted(Job& job) {
  if (job.switches.merge) merge_definitions(job.context);
}

void emit(Job& job) { job.book = emit_book(job.context); }

void reduce_eta(Job& job) {
  if (job.switches.eta) net::eta_reduce(job.book);
}

void check_nets(Job& job) {
  check_recursion_cycles(job.context, job.book);
  if (job.switches.check_net_size)
    check_net_sizes(job.context, job.book, job.options.net_size_limit);
}

void inline_if_wanted(Job& job) {
  if (!job.switches.inline_leaves) return;
  net::inline_leaves(job.book);
  if (job.switches.prune && !job.context.entry.empty()) net::prune(job.book);
}

void mark(Job& job) { mark_parallel_calls(job.book); }

constexpr auto kPasses = std::to_array<Pass>({
    {"parse", prepare},
    {"complete-matches", on_terms<complete_matches>},
    {"compile-rules", on_terms<compile_rules>},
    {"resolve-names", resolve},
    {"expand-use", on_terms<expand_uses>},
    {"lift", on_terms<lift_recursion>},
    {"lower-with", on_terms<lower_asks>},
    {"type-check", check},
    {"apply-arguments", on_terms<apply_arguments>},
    {"linearize-matches", linearize_matches},
    {"encode-matches", on_terms<encode_matches>},
    {"linearize-variables", on_terms<linearize_variables>},
    {"encode-literals", on_terms<encode_literals>},
    {"share-constants", on_terms<share_constants>},
    {"float-combinators", float_if_wanted},
    {"merge", merge_if_wanted},
    {"expand-main", on_terms<expand_entry>},
    {kLastPassOnTerms, on_terms<prune_definitions>},
    {"emit", emit},
    {"eta", reduce_eta},
    {"check-nets", check_nets},
    {"inline", inline_if_wanted},
    {"mark-parallel", mark},
});

Compiled run_passes(SourceFile file, const CompileOptions& options) {
  Diagnostics diagnostics(options.warnings);
  const std::string name = file.name();
  Context context(load_program(std::move(file), diagnostics), diagnostics, options.optimisations);
  diagnostics.stop_if_errors();
  context.main_file = &*std::ranges::find(context.program.files, name, &SourceFile::name);

  Compiled result;
  Job job{context, options, options.optimisations, result.book};
  bool has_nets = false;
  for (const Pass& pass : kPasses) {
    pass.run(job);
    diagnostics.stop_if_errors();
    has_nets |= pass.run == emit;
    if (pass.name != options.dump) continue;
    if (has_nets) {
      result.dump = net::print_book(result.book);
    } else {
      make_names_distinct(context);
      result.dump =
          print_program(context.program, options.pretty ? Layout::kPretty : Layout::kOneLine);
    }
    result.book = {};
    break;
  }
  result.has_entry = !context.entry.empty();
  result.warnings = diagnostics.messages();
  return result;
}

}  // namespace

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names;
  names.reserve(kPasses.size());
  for (const Pass& pass : kPasses) names.push_back(pass.name);
  return names;
}

Compiled compile(SourceFile file, const CompileOptions& options) {
  const std::vector<std::string_view> names = pass_names();
  if (!options.dump.empty() && std::ranges::count(names, options.dump) == 0) {
    throw ValueError(concat("unknown pass '", options.dump, "'; ", suggest(options.dump, names)));
  }
  const std::string name = file.name();
  Compiled result;
  try {
    run_on_large_stack([&] { result = run_passes(std::move(file), options); });
  } catch (const std::bad_alloc&) {
    throw OutOfMemoryError(concat("there is not enough memory to compile ", name));
  }
  return result;
}

}  // namespace warpfold::bend
