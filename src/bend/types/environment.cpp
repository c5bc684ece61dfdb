#include "bend/types/environment.hpp"

#include <algorithm>

#include "bend/stack.hpp"

namespace warpfold::bend::types {
namespace {

// A term costs steps in proportion to the size of its type.
constexpr std::size_t kStepsPerTerm = 256;
constexpr std::size_t kSpareSteps = std::size_t{1} << 23;

void fill_holes(const Type& type, Substitution& substitution) {
  check_stack(type.span);
  if (type.kind == TypeKind::kHole) substitution.holes[&type] = kAnyType;
  for (const Type& part : type.parts) fill_holes(part, substitution);
}

}  // namespace

bool has_holes(const Type& type) {
  check_stack(type.span);
  return type.kind == TypeKind::kHole ||
         std::any_of(type.parts.begin(), type.parts.end(), has_holes);
}

Environment::Environment(const Program& program)
    : graph(kSpareSteps + kStepsPerTerm * program.terms.size()),
      variables_(program.last_variable + 1, kAnyType) {
  for (const Definition& definition : program.definitions)
    globals_[definition.name] = {&definition};
  for (const DataType& type : program.types) {
    for (const Constructor& constructor : type.constructors) {
      globals_[constructor.name] = {nullptr, &type, &constructor};
    }
  }
}

TypeId Environment::data(std::string_view name) {
  const auto [entry, is_new] = data_types_.try_emplace(name);
  if (is_new) entry->second = graph.named(Shape::kData, name);
  return entry->second;
}

TypeId Environment::tuple_of(const std::vector<TypeId>& parts) {
  TypeId tuple = parts.back();
  for (std::size_t index = parts.size() - 1; index-- > 0;) {
    tuple = graph.combine(Shape::kPair, parts[index], tuple);
  }
  return tuple;
}

TypeId Environment::convert(const Type& type, Substitution& substitution) {
  check_stack(type.span);
  std::vector<TypeId> parts;
  for (const Type& part : type.parts) parts.push_back(convert(part, substitution));
  switch (type.kind) {
    case TypeKind::kAny:
      break;
    case TypeKind::kNone:
      return id_of(Shape::kNone);
    case TypeKind::kU24:
      return id_of(Shape::kU24);
    case TypeKind::kI24:
      return id_of(Shape::kI24);
    case TypeKind::kF24:
      return id_of(Shape::kF24);
    case TypeKind::kFunction:
      return graph.function(parts[0], parts[1]);
    case TypeKind::kTuple:
      return tuple_of(parts);
    case TypeKind::kHole:
      return substitution.holes.try_emplace(&type, graph.variable()).first->second;
    case TypeKind::kVariable: {
      const TypeId fresh =
          substitution.rigid ? graph.named(Shape::kParameter, type.name) : graph.variable();
      return substitution.variables.try_emplace(type.name, fresh).first->second;
    }
    case TypeKind::kNamed: {
      TypeId applied = data(type.name);
      for (const TypeId part : parts) applied = graph.combine(Shape::kApplied, applied, part);
      return applied;
    }
  }
  return kAnyType;
}

TypeId Environment::declared_type(const Definition& definition) {
  Substitution substitution;
  fill_holes(definition.type, substitution);
  return graph.generalised([&] { return convert(definition.type, substitution); });
}

TypeId Environment::constructor_function(const DataType& owner, const Constructor& constructor) {
  Substitution substitution;
  TypeId type = data(owner.name);
  for (const std::string& parameter : owner.parameters) {
    const TypeId argument = substitution.variables[parameter] = graph.variable();
    type = graph.combine(Shape::kApplied, type, argument);
  }
  for (auto field = constructor.fields.rbegin(); field != constructor.fields.rend(); ++field) {
    type = graph.function(convert(field->type, substitution), type);
  }
  return type;
}

TypeId Environment::global_type(std::string_view name) {
  Global& global = globals_.at(name);
  if (!global.type && global.definition != nullptr) {
    global.type = declared_type(*global.definition);
  } else if (!global.type) {
    global.type =
        graph.generalised([&] { return constructor_function(*global.owner, *global.constructor); });
  }
  return graph.instantiate(*global.type);
}

TypeId Environment::type_of_leaf(const Term& term) {
  if (term.kind == TermKind::kVariable) return graph.instantiate(variables_.at(term.id));
  if (term.kind == TermKind::kReference) return global_type(term.name);
  if (term.kind == TermKind::kString) return data("String");
  if (term.kind != TermKind::kNumber) return id_of(Shape::kNone);
  const net::NumberKind kind = net::kind_of(term.number);
  if (kind == net::NumberKind::kU24) return id_of(Shape::kU24);
  return id_of(kind == net::NumberKind::kI24 ? Shape::kI24 : Shape::kF24);
}

ConstructorType Environment::constructor_type(const Arm& arm) {
  ConstructorType type{{}, global_type(arm.label.name)};
  while (type.fields.size() < arm.fields.size()) {
    type.fields.push_back(graph[type.result].left);
    type.result = graph[type.result].right;
  }
  return type;
}

TypeId Environment::bind_pattern(const Pattern& pattern) {
  check_stack(pattern.span);
  if (pattern.kind == PatternKind::kTuple) {
    std::vector<TypeId> parts;
    for (const Pattern& part : pattern.parts) parts.push_back(bind_pattern(part));
    return tuple_of(parts);
  }
  // The copies of a superposition have one type. New variables in tuples always unify.
  const TypeId type = graph.variable();
  for (const Pattern& part : pattern.parts) graph.unify(type, bind_pattern(part));
  set_variable(pattern, type);
  return type;
}

}  // namespace warpfold::bend::types
