// The passes that ask which definitions are reached.
#include "base/text.hpp"
#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

/// Whether each definition is reached from the entry point or from one that `is_root` accepts.
std::vector<bool> find_reached(const Context& context, bool (*is_root)(const Definition&)) {
  std::vector<std::uint32_t> roots;
  for (std::uint32_t i = 0; i < context.program.definitions.size(); ++i) {
    const Definition& definition = context.program.definitions[i];
    if (definition.name == context.entry || is_root(definition)) roots.push_back(i);
  }
  const net::DefinitionGraph graph =
      find_references(context.program, index_definitions(context.program));
  std::vector<bool> reached;
  for (const std::uint32_t distance : net::find_distances(graph, roots)) {
    reached.push_back(distance != net::kUnreached);
  }
  return reached;
}

bool is_declared_by_user(const Definition& definition) {
  return definition.scope != kPreludeScope &&
         (definition.origin == Origin::kWritten || definition.origin == Origin::kConstructor);
}

}  // namespace

// Names are not yet resolved, so a variable that is named like a builtin keeps it too.
void select_prelude(Context& context) {
  Program& program = context.program;
  const DefinitionIndex index = index_definitions(program);
  std::vector<bool> kept(program.definitions.size());
  std::vector<std::uint32_t> pending;
  const auto keep = [&](std::string_view name) {
    const auto found = index.find(name);
    if (found == index.end() || kept[found->second]) return;
    kept[found->second] = true;
    pending.push_back(found->second);
  };
  const auto keep_for_patterns = [&](const Rule& rule) {
    for (const Pattern& pattern : rule.patterns) {
      for_each_pattern(pattern, [&](const Pattern& part) {
        if (part.is_string) keep(kStringEquals);
      });
    }
  };
  keep(context.entry);
  for (const Definition& definition : program.definitions) {
    if (definition.scope != kPreludeScope) keep(definition.name);
  }
  while (!pending.empty()) {
    const Definition& definition = program.definitions[pending.back()];
    pending.pop_back();
    if (definition.net) {
      for (const Binder& reference : definition.net->references) keep(reference.name);
    }
    for (const Rule& rule : definition.rules) {
      keep_for_patterns(rule);
      for_each_term(rule.body, [&](const Term& term) {
        std::ranges::for_each(term.rules, keep_for_patterns);
        if (term.kind == TermKind::kVariable || term.kind == TermKind::kReference) keep(term.name);
        if (term.kind != TermKind::kWith) return;
        keep(term.name + "/bind");
        keep(term.name + "/wrap");
      });
    }
  }
  keep_definitions(program, kept);
}

void warn_of_unused_definitions(Context& context) {
  if (context.entry.empty() || !context.diagnostics.wants(Warning::kUnusedDefinition)) return;
  const std::vector<bool> reached = find_reached(context, is_argument);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const Definition& definition = context.program.definitions[i];
    if (reached[i] || definition.scope != kMainScope) continue;
    context.diagnostics.warn(Warning::kUnusedDefinition, definition.span,
                             concat("'", definition.name, "' is never used"));
  }
}

void prune_definitions(Context& context) {
  const bool entry_only = context.optimisations.prune && !context.entry.empty();
  const auto nothing = [](const Definition&) { return false; };
  keep_definitions(context.program,
                   find_reached(context, entry_only ? +nothing : is_declared_by_user));
}

}  // namespace warpfold::bend
