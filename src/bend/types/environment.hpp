// The types of a program's names.
#pragma once

#include <string_view>
#include <unordered_map>

#include "bend/program.hpp"
#include "bend/types/graph.hpp"

namespace warpfold::bend::types {

/// What the variables and holes of one annotation stand for.
struct Substitution {
  bool rigid = false;  ///< Whether new variables are of Shape::kParameter.
  std::unordered_map<std::string_view, TypeId> variables{};
  std::unordered_map<const Type*, TypeId> holes{};
};

/// A constructor's type, with new variables.
struct ConstructorType {
  std::vector<TypeId> fields;
  TypeId result = 0;
};

/// A global's annotation is converted when it is first needed.
class Environment {
 public:
  explicit Environment(const Program& program);

  TypeGraph graph;

  /// Adds to `substitution` what is not there yet.
  TypeId convert(const Type& type, Substitution& substitution);

  /// The annotation, generalised, with `Any` for its holes.
  TypeId declared_type(const Definition& definition);

  void set_global(std::string_view name, TypeId type) { globals_.at(name).type = type; }
  void set_variable(const Binder& binder, TypeId type) { variables_.at(binder.id) = type; }

  /// Of a variable, a reference, a number, a string or an eraser.
  TypeId type_of_leaf(const Term& term);

  ConstructorType constructor_type(const Arm& arm);
  TypeId list_of(TypeId element) { return graph.combine(Shape::kApplied, data("List"), element); }

  /// `parts` has at least one.
  TypeId tuple_of(const std::vector<TypeId>& parts);

  /// The pattern's type, with a new variable for each of its variables.
  TypeId bind_pattern(const Pattern& pattern);

 private:
  struct Global {
    const Definition* definition = nullptr;
    const DataType* owner = nullptr;
    const Constructor* constructor = nullptr;
    std::optional<TypeId> type{};
  };

  TypeId data(std::string_view name);
  TypeId global_type(std::string_view name);
  TypeId constructor_function(const DataType& owner, const Constructor& constructor);

  std::unordered_map<std::string_view, Global> globals_;
  std::unordered_map<std::string_view, TypeId> data_types_;
  std::vector<TypeId> variables_;
};

bool has_holes(const Type& type);

constexpr bool is_comparison(Operator op) {
  return op >= Operator::kEqual && op <= Operator::kGreaterOrEqual;
}

}  // namespace warpfold::bend::types
