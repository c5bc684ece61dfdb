#include "bend/passes/context.hpp"

#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

using Names = std::unordered_map<std::string, std::string> Scope::*;

const std::string* look_up(const Program& program, std::uint32_t scope, Names names,
                           const std::string& name) {
  for (const std::uint32_t place : {scope, kPreludeScope}) {
    const auto& table = program.scopes[place].*names;
    if (const auto found = table.find(name); found != table.end()) return &found->second;
  }
  return nullptr;
}

std::vector<std::string_view> visible(const Program& program, std::uint32_t scope, Names names) {
  std::vector<std::string_view> result;
  for (const std::uint32_t place : {scope, kPreludeScope}) {
    for (const auto& [name, full_name] : program.scopes[place].*names) result.emplace_back(name);
  }
  return result;
}

}  // namespace

Context::Context(Program loaded, Diagnostics& sink, const Optimisations& switches)
    : program(std::move(loaded)), terms(program.terms), diagnostics(sink), optimisations(switches) {
  for (const DataType& type : program.types) {
    types_.emplace(type.name, &type);
    for (std::size_t tag = 0; tag < type.constructors.size(); ++tag) {
      constructors_.emplace(type.constructors[tag].name, ConstructorInfo{&type, tag});
    }
  }
}

const std::string* Context::find_value(std::uint32_t scope, const std::string& name) const {
  return look_up(program, scope, &Scope::values, name);
}

const DataType* Context::find_type(std::uint32_t scope, const std::string& name) const {
  const std::string* full_name = look_up(program, scope, &Scope::types, name);
  return full_name == nullptr ? nullptr : types_.at(*full_name);
}

const ConstructorInfo* Context::find_constructor(std::uint32_t scope,
                                                 const std::string& name) const {
  const std::string* full_name = find_value(scope, name);
  return full_name == nullptr ? nullptr : constructor_named(*full_name);
}

const ConstructorInfo* Context::constructor_named(const std::string& full_name) const {
  const auto found = constructors_.find(full_name);
  return found == constructors_.end() ? nullptr : &found->second;
}

std::vector<std::string_view> Context::value_names(std::uint32_t scope) const {
  return visible(program, scope, &Scope::values);
}

std::vector<std::string_view> Context::type_names(std::uint32_t scope) const {
  return visible(program, scope, &Scope::types);
}

std::vector<std::string_view> Context::constructor_names(std::uint32_t scope) const {
  std::vector<std::string_view> names = value_names(scope);
  std::erase_if(names, [&](std::string_view name) {
    return find_constructor(scope, std::string(name)) == nullptr;
  });
  return names;
}

Binder Context::fresh_name(std::string_view stem, Span span) {
  return {std::string(stem) + "__v" + std::to_string(names_made_++), span};
}

Binder Context::fresh_variable(std::string name, Span span) {
  return {std::move(name), span, ++program.last_variable};
}

Definition& Context::add_part_of(const Definition& parent, std::string name, Origin origin,
                                 Term* body) {
  return program.definitions.emplace_back(Definition{.name = std::move(name),
                                                     .span = parent.span,
                                                     .scope = parent.scope,
                                                     .type = {TypeKind::kHole},
                                                     .checked = parent.checked,
                                                     .body = body,
                                                     .origin = origin,
                                                     .owner = written_name(parent)});
}

DefinitionIndex index_definitions(const Program& program) {
  DefinitionIndex index;
  index.reserve(program.definitions.size());
  for (const Definition& definition : program.definitions) {
    index.emplace(definition.name, static_cast<std::uint32_t>(index.size()));
  }
  return index;
}

net::DefinitionGraph find_references(const Program& program, const DefinitionIndex& index) {
  net::DefinitionGraph graph;
  for (const Definition& definition : program.definitions) {
    std::vector<std::uint32_t>& edges = graph.emplace_back();
    const auto add = [&](const std::string& name) {
      // Constructors are not definitions until they are encoded.
      if (const auto found = index.find(name); found != index.end()) edges.push_back(found->second);
    };
    if (definition.net) {
      for (const Binder& reference : definition.net->references) add(reference.name);
      continue;
    }
    for_each_term(definition.body, [&](const Term& term) {
      // An `ask` holds the name of its `bind`.
      if (term.kind == TermKind::kReference || term.kind == TermKind::kAsk) add(term.name);
    });
  }
  return graph;
}

void keep_definitions(Program& program, const std::vector<bool>& kept) {
  std::deque<Definition> result;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (kept[i]) result.push_back(std::move(program.definitions[i]));
  }
  program.definitions = std::move(result);
}

const std::string& written_name(const Definition& definition) {
  return definition.owner.empty() ? definition.name : definition.owner;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace warpfold::bend
