// Sets of variables that share their parts, so that the free variables of all the terms of a
// definition take hardly more time to find than those of one.
#pragma once

#include <deque>

#include "bend/passes/scopes.hpp"

namespace warpfold::bend {

/// A Patricia tree over ids, which is never changed. Null is the empty set.
struct VariableSet {
  VariableId prefix = 0;  ///< The bits above `bit` that all ids share. For a leaf, the id.
  VariableId bit = 0;     ///< The one that tells `low` from `high`. Zero for a leaf.
  std::uint32_t size = 1;
  std::uint32_t stamp = 0;
  const VariableSet* low = nullptr;
  const VariableSet* high = nullptr;
  const Term* use = nullptr;  ///< Of a leaf.

  bool is_leaf() const { return bit == 0; }
  Binder variable() const { return {use->name, use->span, use->id}; }
};

/// Owns the sets. A part of an operand is reused only if the operation touches none of its ids.
class VariableSets {
 public:
  const VariableSet* of(const Term& variable);
  const VariableSet* join(const VariableSet* first, const VariableSet* second);
  const VariableSet* without(const VariableSet* set, const Binders& binders);

  std::uint32_t stamp = 0;  ///< For the parts that are made from now on.

 private:
  const VariableSet* fork(const VariableSet* one, const VariableSet* other);
  const VariableSet* without(const VariableSet* set, VariableId id);

  std::deque<VariableSet> parts_;
};

/// In the order of their ids, which is that of their binders.
std::vector<const VariableSet*> leaves_of(const VariableSet* set);

/// The variables that `term` uses and does not bind, in the order of their binders.
std::vector<Binder> free_variables(Term* term);

}  // namespace warpfold::bend
