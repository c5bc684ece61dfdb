#include "bend/passes/variable_sets.hpp"

#include <bit>

namespace warpfold::bend {
namespace {

VariableId bits_above(VariableId id, VariableId bit) { return id & ~(bit | (bit - 1)); }

bool has_place_for(const VariableSet& set, VariableId id) {
  return !set.is_leaf() && bits_above(id, set.bit) == set.prefix;
}

void add_leaves(const VariableSet& set, std::vector<const VariableSet*>& leaves) {
  if (set.is_leaf()) return leaves.push_back(&set);
  add_leaves(*set.low, leaves);
  add_leaves(*set.high, leaves);
}

const VariableSet* find_free(Term& term, VariableSets& sets) {
  check_stack(term.span);
  const VariableSet* free = term.kind == TermKind::kVariable ? sets.of(term) : nullptr;
  for (const ScopedChild& child : scoped_children(term)) {
    free = sets.join(free, sets.without(find_free(**child.slot, sets), child.binders));
  }
  return free;
}

}  // namespace

const VariableSet* VariableSets::of(const Term& variable) {
  return &parts_.emplace_back(VariableSet{.prefix = variable.id, .stamp = stamp, .use = &variable});
}

// Neither has a place for the other.
const VariableSet* VariableSets::fork(const VariableSet* one, const VariableSet* other) {
  if (one == nullptr || other == nullptr) return one == nullptr ? other : one;
  if (one->prefix > other->prefix) std::swap(one, other);
  const VariableId bit = std::bit_floor(one->prefix ^ other->prefix);
  return &parts_.emplace_back(
      VariableSet{bits_above(one->prefix, bit), bit, one->size + other->size, stamp, one, other});
}

const VariableSet* VariableSets::join(const VariableSet* first, const VariableSet* second) {
  if (first == nullptr || second == nullptr) return fork(first, second);
  if (first->bit == second->bit && first->prefix == second->prefix) {
    if (first->is_leaf()) return first;
    return fork(join(first->low, second->low), join(first->high, second->high));
  }
  if (first->bit > second->bit && has_place_for(*first, second->prefix)) {
    return (second->prefix & first->bit) == 0 ? fork(join(first->low, second), first->high)
                                              : fork(first->low, join(first->high, second));
  }
  if (second->bit > first->bit && has_place_for(*second, first->prefix)) {
    return (first->prefix & second->bit) == 0 ? fork(join(first, second->low), second->high)
                                              : fork(second->low, join(first, second->high));
  }
  return fork(first, second);
}

const VariableSet* VariableSets::without(const VariableSet* set, VariableId id) {
  if (set->is_leaf() && set->prefix == id) return nullptr;
  if (!has_place_for(*set, id)) return set;
  const bool is_low = (id & set->bit) == 0;
  const VariableSet* side = is_low ? set->low : set->high;
  const VariableSet* rest = without(side, id);
  return rest == side ? set : fork(rest, is_low ? set->high : set->low);
}

const VariableSet* VariableSets::without(const VariableSet* set, const Binders& binders) {
  for (const Binder* binder : binders) {
    if (set != nullptr) set = without(set, binder->id);
  }
  return set;
}

std::vector<const VariableSet*> leaves_of(const VariableSet* set) {
  std::vector<const VariableSet*> leaves;
  if (set != nullptr) add_leaves(*set, leaves);
  return leaves;
}

std::vector<Binder> free_variables(Term* term) {
  VariableSets sets;
  std::vector<Binder> free;
  for (const VariableSet* leaf : leaves_of(find_free(*term, sets))) {
    free.push_back(leaf->variable());
  }
  return free;
}

}  // namespace warpfold::bend
