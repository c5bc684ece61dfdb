#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

/// Equal for bodies that differ only in their variables and in references that have been merged.
std::u32string fingerprint(const Definition& definition, const DefinitionIndex& index,
                           const std::vector<std::uint32_t>& survivor) {
  // A result shows the name of a written definition, and the body of a floated one.
  std::u32string key(1, static_cast<char32_t>(definition.origin));
  const auto add = [&](auto value) { key += static_cast<char32_t>(value); };
  std::unordered_map<VariableId, std::size_t> order{{0, 0}};
  const auto add_variable = [&](VariableId id) {
    add(order.try_emplace(id, order.size()).first->second);
  };
  for_each_term(definition.body, [&](const Term& term) {
    add(term.kind);
    add(term.op);
    add(term.parts.size());
    add(term.kind == TermKind::kReference ? survivor[index.at(term.name)] : term.number);
    add_variable(term.id);
    for_each_pattern(term.pattern, [&](const Pattern& part) {
      add(part.kind);
      add(part.parts.size());
      add_variable(part.id);
    });
  });
  return key;
}

}  // namespace

// Callees come first, so that definitions which differ only in equal callees are merged too.
// Constructors are left alone: results are read back by their names.
void merge_definitions(Context& context) {
  std::deque<Definition>& definitions = context.program.definitions;
  const DefinitionIndex index = index_definitions(context.program);
  std::vector<std::uint32_t> survivor(definitions.size());
  for (std::uint32_t i = 0; i < survivor.size(); ++i) survivor[i] = i;

  std::unordered_map<std::u32string, std::uint32_t> first_with_body;
  std::vector<bool> kept(definitions.size(), true);
  const net::CallOrder order = net::find_call_order(find_references(context.program, index));
  for (const std::uint32_t i : order.callees_first) {
    const Definition& definition = definitions[i];
    if (definition.net || definition.origin == Origin::kConstructor) continue;
    if (definition.name == context.entry) continue;
    survivor[i] =
        first_with_body.try_emplace(fingerprint(definition, index, survivor), i).first->second;
    kept[i] = survivor[i] == i;
  }

  const auto redirect = [&](std::string& name) {
    name = definitions[survivor[index.at(name)]].name;
  };
  for (Definition& definition : definitions) {
    if (definition.net) {
      for (Binder& reference : definition.net->references) redirect(reference.name);
      continue;
    }
    for_each_term(definition.body, [&](Term& term) {
      if (term.kind == TermKind::kReference) redirect(term.name);
    });
  }
  keep_definitions(context.program, kept);
}

}  // namespace warpfold::bend
