// Walks over terms that know where variables are bound.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "bend/program.hpp"
#include "bend/stack.hpp"

namespace warpfold::bend {

/// Calls `visit(Term&)` on a term and then on all inside it, from left to right. A term's children
/// are read after the call.
template <class Visit>
void for_each_term(Term* root, const Visit& visit) {
  std::vector<Term*> pending{root};
  while (!pending.empty()) {
    Term* term = pending.back();
    pending.pop_back();
    visit(*term);
    const auto older = static_cast<std::ptrdiff_t>(pending.size());
    for_each_child(*term, [&](Term* child) {
      // A large tree is scattered over more memory than the caches hold.
      __builtin_prefetch(child);
      __builtin_prefetch(&child->parts);
      __builtin_prefetch(&child->rules);
      pending.push_back(child);
    });
    std::reverse(pending.begin() + older, pending.end());
  }
}

/// Calls `visit` on a pattern and on all inside it.
template <class AnyPattern, class Visit>
void for_each_pattern(AnyPattern& pattern, const Visit& visit) {
  visit(pattern);
  for (auto& part : pattern.parts) for_each_pattern(part, visit);
}

using Binders = std::vector<Binder*>;

/// The named, scoped variables of a pattern.
Binders binders_of(Pattern& pattern);

struct ScopedChild {
  Term** slot;
  Binders binders;  ///< What the parent binds for it. A later binder hides an earlier one.
};

/// A local definition's rules must have been compiled.
std::vector<ScopedChild> scoped_children(Term& term);

bool has_unscoped(const Pattern& pattern);
bool has_unscoped(Term* term);

/// Gives every binder in `term` a new id, rising from the outside in.
void renumber(Term* term, Program& program);

/// `λa λb body`.
Term* abstract(Terms& terms, const std::vector<Binder>& parameters, Term* body);

std::vector<Term*> variables(Terms& terms, const std::vector<Binder>& binders);

/// `use name = value; next`.
Term* make_use(Terms& terms, const Binder& name, Term* value, Term* next);

Term* make_u24(Terms& terms, std::uint32_t value, Span span);

/// `(op left amount)`, or just `left` if the amount is zero.
Term* offset(Terms& terms, Operator op, Term* left, std::uint32_t amount);

}  // namespace warpfold::bend
