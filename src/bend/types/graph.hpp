// Types under inference: a union-find graph in which equal parts are shared.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/source.hpp"

namespace warpfold::bend::types {

using TypeId = std::uint32_t;

enum class Shape : std::uint8_t {
  kAny,
  kNone,
  kU24,
  kI24,
  kF24,
  kData,       ///< A declared type, before its arguments.
  kVariable,   ///< Not known yet.
  kNumber,     ///< A variable that can only become u24, i24 or f24.
  kParameter,  ///< A variable of an annotation, seen from inside: it fits only itself.
  // These have a left and a right part.
  kFunction,
  kPair,     ///< Longer tuples nest to the right, as their values do.
  kApplied,  ///< `Result(A, B)` is Result applied to A, applied to B.
};

/// The first five shapes have one node each.
constexpr TypeId id_of(Shape shape) { return static_cast<TypeId>(shape); }
inline constexpr TypeId kAnyType = id_of(Shape::kAny);

struct TypeNode {
  Shape shape = Shape::kAny;
  bool enclosed = false;    ///< A variable that may be a part of another type.
  std::uint32_t level = 0;  ///< No variable in it belongs to a deeper `let`. 0 if it has none.
  TypeId link = 0;          ///< Itself, or a type that it is equal to.
  TypeId left = 0;
  TypeId right = 0;
  std::uint32_t visit = 0;  ///< The last walk that passed.
  TypeId copy = 0;          ///< What that walk made of it.
  std::string_view name{};  ///< Of a kData or kParameter.
};

/// Each walk passes a shared part once, and skips the parts whose level shows that they hold
/// nothing for it. Types can still double with each `let`, so all work counts against a limit.
class TypeGraph {
 public:
  /// Past `step_limit` every function throws a SourceError at the place last given to `work_at`.
  explicit TypeGraph(std::size_t step_limit);
  void work_at(const Span& span) { place_ = span; }

  TypeId variable() { return add({Shape::kVariable, false, level_}); }
  TypeId number() { return add({Shape::kNumber, false, level_}); }
  TypeId named(Shape shape, std::string_view name);
  TypeId combine(Shape shape, TypeId left, TypeId right);
  TypeId function(TypeId from, TypeId to) { return combine(Shape::kFunction, from, to); }

  TypeId find(TypeId type);

  /// A copy, since adding a type moves the nodes.
  TypeNode operator[](TypeId type) { return nodes_[find(type)]; }

  /// Makes the two equal if they can be. `Any` fits all, and the variables that it meets become
  /// `Any`. The result is the common type, with `Any` wherever either has it.
  std::optional<TypeId> unify(TypeId one, TypeId other);

  /// Did the last `unify` fail because a type would have had to contain itself?
  bool found_cycle() const { return found_cycle_; }

  /// The variables that are made while it lives can be generalised afterwards.
  class Deeper {
   public:
    explicit Deeper(TypeGraph& graph) : graph_(graph) { ++graph_.level_; }
    ~Deeper() { --graph_.level_; }
    Deeper(const Deeper&) = delete;
    Deeper& operator=(const Deeper&) = delete;

   private:
    TypeGraph& graph_;
  };

  /// From now on `instantiate` replaces the variables that belong to a deeper level than this.
  TypeId generalise(TypeId type);
  TypeId instantiate(TypeId type);

  /// Generalises the type that `make` gives, over the variables that it made.
  template <class Make>
  TypeId generalised(Make&& make) {
    TypeId type = 0;
    {
      const Deeper deeper(*this);
      type = make();
    }
    return generalise(type);
  }

 private:
  TypeId add(TypeNode node);
  void step();
  bool first_visit(TypeId type);
  void take_level_of_parts(TypeId type);

  std::optional<TypeId> unify_nodes(TypeId one, TypeId other);
  std::optional<TypeId> unify_parts(TypeId one, TypeId other);
  bool bind(TypeId variable, TypeId type);
  bool admit(TypeId type, const TypeNode& variable);
  void forget_variables(TypeId type);
  TypeId copy_generic(TypeId type);

  std::vector<TypeNode> nodes_;
  std::unordered_map<std::uint64_t, TypeId> common_types_;  ///< Of pairs that differ by an `Any`.
  std::uint32_t level_ = 0;
  std::uint32_t walk_ = 0;
  std::size_t steps_left_;
  bool found_cycle_ = false;
  Span place_{};
};

}  // namespace warpfold::bend::types
