#include "bend/types/graph.hpp"

#include <algorithm>
#include <utility>

#include "bend/stack.hpp"

namespace warpfold::bend::types {
namespace {

constexpr std::uint32_t kGeneric = ~std::uint32_t{0};

bool has_parts(Shape shape) { return shape >= Shape::kFunction; }

bool can_be_number(Shape shape) {
  return shape == Shape::kU24 || shape == Shape::kI24 || shape == Shape::kF24 ||
         shape == Shape::kNumber || shape == Shape::kAny;
}

}  // namespace

TypeGraph::TypeGraph(std::size_t step_limit) : steps_left_(step_limit) {
  for (const Shape shape : {Shape::kAny, Shape::kNone, Shape::kU24, Shape::kI24, Shape::kF24}) {
    add({shape});
  }
}

void TypeGraph::step() {
  check_stack(place_);
  if (steps_left_ == 0) {
    throw SourceError(place_,
                      "the types here grow too large to check; annotate the definitions that they "
                      "come from with Any, or mark this one 'unchecked'");
  }
  --steps_left_;
}

TypeId TypeGraph::add(TypeNode node) {
  step();
  node.link = static_cast<TypeId>(nodes_.size());
  nodes_.push_back(node);
  return node.link;
}

TypeId TypeGraph::named(Shape shape, std::string_view name) {
  return add({.shape = shape, .level = shape == Shape::kData ? 0 : level_, .name = name});
}

TypeId TypeGraph::combine(Shape shape, TypeId left, TypeId right) {
  nodes_[find(left)].enclosed = true;
  nodes_[find(right)].enclosed = true;
  const TypeId type = add({.shape = shape, .left = left, .right = right});
  take_level_of_parts(type);
  return type;
}

TypeId TypeGraph::find(TypeId type) {
  while (nodes_[type].link != type) type = nodes_[type].link = nodes_[nodes_[type].link].link;
  return type;
}

bool TypeGraph::first_visit(TypeId type) {
  step();
  return std::exchange(nodes_[type].visit, walk_) != walk_;
}

void TypeGraph::take_level_of_parts(TypeId type) {
  TypeNode& node = nodes_[type];
  node.level = std::max(nodes_[find(node.left)].level, nodes_[find(node.right)].level);
}

std::optional<TypeId> TypeGraph::unify(TypeId one, TypeId other) {
  found_cycle_ = false;
  if (!common_types_.empty()) decltype(common_types_)().swap(common_types_);
  return unify_nodes(one, other);
}

std::optional<TypeId> TypeGraph::unify_nodes(TypeId one, TypeId other) {
  step();
  one = find(one);
  other = find(other);
  if (one == other) return one;
  for (const Shape unknown : {Shape::kVariable, Shape::kNumber}) {
    if (nodes_[other].shape == unknown) std::swap(one, other);
    if (nodes_[one].shape == unknown) return bind(one, other) ? std::optional(other) : std::nullopt;
  }
  if (one == kAnyType || other == kAnyType) {
    ++walk_;
    forget_variables(one == kAnyType ? other : one);
    return kAnyType;
  }
  // There is one node for each declared type and each parameter.
  if (nodes_[one].shape != nodes_[other].shape || !has_parts(nodes_[one].shape))
    return std::nullopt;
  return unify_parts(one, other);
}

std::optional<TypeId> TypeGraph::unify_parts(TypeId one, TypeId other) {
  const std::uint64_t key = std::uint64_t{one} << 32 | other;
  if (const auto known = common_types_.find(key); known != common_types_.end()) {
    return known->second;
  }
  const TypeNode first = nodes_[one];
  const TypeNode second = nodes_[other];
  const std::optional<TypeId> left = unify_nodes(first.left, second.left);
  const std::optional<TypeId> right = left ? unify_nodes(first.right, second.right) : std::nullopt;
  if (!right) return std::nullopt;

  // Two types that both fit `Any` need not fit each other, so only equal ones are merged.
  if (find(first.left) != find(second.left) || find(first.right) != find(second.right)) {
    return common_types_[key] = combine(first.shape, *left, *right);
  }
  other = find(other);
  nodes_[find(one)].link = other;
  take_level_of_parts(other);
  return other;
}

bool TypeGraph::bind(TypeId variable, TypeId type) {
  const TypeNode node = nodes_[variable];
  if (node.shape == Shape::kNumber && !can_be_number(nodes_[type].shape)) return false;
  ++walk_;
  found_cycle_ = !admit(type, node);
  if (found_cycle_) return false;
  nodes_[type].enclosed |= node.enclosed;
  nodes_[variable].link = type;
  return true;
}

// Lowers the variables of `type` to the level of `variable`. False if it is one of them.
bool TypeGraph::admit(TypeId type, const TypeNode& variable) {
  type = find(type);
  if (type == variable.link) return false;
  const TypeNode node = nodes_[type];
  const bool may_hold_it = variable.enclosed && node.level == variable.level;
  if ((node.level <= variable.level && !may_hold_it) || !first_visit(type)) return true;
  if (!has_parts(node.shape)) {
    nodes_[type].level = variable.level;
    return true;
  }
  if (!admit(node.left, variable) || !admit(node.right, variable)) return false;
  take_level_of_parts(type);
  return true;
}

void TypeGraph::forget_variables(TypeId type) {
  type = find(type);
  const TypeNode node = nodes_[type];
  if (node.level == 0 || node.shape == Shape::kParameter || !first_visit(type)) return;
  if (has_parts(node.shape)) {
    forget_variables(node.left);
    forget_variables(node.right);
    take_level_of_parts(type);
  } else {
    nodes_[type].link = kAnyType;
  }
}

TypeId TypeGraph::generalise(TypeId type) {
  step();
  type = find(type);
  const TypeNode node = nodes_[type];
  if (node.level <= level_ || node.level == kGeneric) return type;
  if (has_parts(node.shape)) {
    generalise(node.left);
    generalise(node.right);
    take_level_of_parts(type);
  } else {
    nodes_[type].level = kGeneric;
  }
  return type;
}

TypeId TypeGraph::instantiate(TypeId type) {
  ++walk_;
  return copy_generic(type);
}

TypeId TypeGraph::copy_generic(TypeId type) {
  type = find(type);
  const TypeNode node = nodes_[type];
  if (node.level != kGeneric) return type;
  if (!first_visit(type)) return node.copy;
  TypeId copy = 0;
  if (has_parts(node.shape)) {
    const TypeId left = copy_generic(node.left);
    copy = combine(node.shape, left, copy_generic(node.right));
  } else {
    copy = node.shape == Shape::kNumber ? number() : variable();
  }
  return nodes_[type].copy = copy;
}

}  // namespace warpfold::bend::types
