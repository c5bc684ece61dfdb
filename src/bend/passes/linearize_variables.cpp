// A net's wire has two ends, so a variable that is used more often needs explicit copies.
#include <utility>

#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

/// `((f a) b)` becomes `(f a b)`, so that later passes see whole calls.
void flatten_call(Term& term) {
  if (term.kind != TermKind::kApply || term.parts[0]->kind != TermKind::kApply) return;
  std::vector<Term*> parts;
  Term* head = &term;
  for (; head->kind == TermKind::kApply; head = head->parts[0]) {
    parts.insert(parts.end(), head->parts.rbegin(), head->parts.rend() - 1);
  }
  parts.push_back(head);
  term.parts.assign(parts.rbegin(), parts.rend());
}

class Linearizer {
 public:
  Linearizer(Context& context, Term* body)
      : context_(context), any_unscoped_(context.has(TermKind::kUnscoped) && has_unscoped(body)) {}

  void run(Term*& body) {
    visit(body);
    if (!inlined_.empty()) {
      paste_inlined(body);
      for_each_term(body, [&](Term& term) {
        for_each_child(term, [&](Term*& child) { paste_inlined(child); });
      });
    }
    for_each_term(body, flatten_call);
  }

 private:
  using Uses = std::vector<Term*>;

  void paste_inlined(Term*& slot) const {
    while (slot->kind == TermKind::kVariable) {
      const auto found = inlined_.find(slot->id);
      if (found == inlined_.end()) return;
      slot = found->second;
    }
  }

  void visit(Term*& slot) {
    Term& term = *slot;
    check_stack(term.span);
    if (term.kind == TermKind::kVariable) {
      uses_[term.id].push_back(&term);
    } else if (term.kind == TermKind::kLet && term.pattern.kind == PatternKind::kVariable &&
               term.pattern.id != 0) {
      visit_let(slot);
    } else {
      for (const ScopedChild& child : scoped_children(term)) visit_scope(child);
    }
  }

  /// Gives each use a variable of its own, and returns a pattern that binds them all.
  Pattern bind_each(const Binder& binder, const Uses& uses) {
    Pattern copies{{.span = binder.span}, PatternKind::kSuperposition};
    for (Term* use : uses) {
      const Binder copy = context_.fresh_variable(binder.name, binder.span);
      use->id = copy.id;
      copies.parts.push_back(variable_pattern(copy));
    }
    if (uses.empty()) return variable_pattern({.span = binder.span});
    return uses.size() == 1 ? copies.parts[0] : copies;
  }

  void visit_scope(const ScopedChild& child) {
    std::vector<Uses> hidden;
    for (const Binder* binder : child.binders)
      hidden.push_back(std::exchange(uses_[binder->id], {}));
    visit(*child.slot);
    for (std::size_t i = 0; i < hidden.size(); ++i) {
      Binder& binder = *child.binders[i];
      const Uses uses = std::exchange(uses_[binder.id], std::move(hidden[i]));
      Pattern pattern = bind_each(binder, uses);
      if (uses.size() < 2) {
        binder = pattern;
        continue;
      }
      binder = context_.fresh_variable(binder.name, binder.span);
      *child.slot =
          context_.terms.let(std::move(pattern), context_.terms.variable(binder), *child.slot);
    }
  }

  void visit_let(Term*& slot) {
    Term& let = *slot;
    Uses uses = std::exchange(uses_[let.pattern.id], {});
    visit(let.parts[1]);
    std::swap(uses, uses_[let.pattern.id]);

    if (uses.size() == 1) {
      // The value is read in this scope, whatever binds the same ids around its use.
      visit(let.parts[0]);
      const VariableId id = uses[0]->id = ++context_.program.last_variable;
      inlined_[id] = let.parts[0];
      slot = let.parts[1];
    } else if (uses.empty() && !(any_unscoped_ && has_unscoped(let.parts[0]))) {
      slot = let.parts[1];
    } else {
      let.pattern = bind_each(let.pattern, uses);
      visit(let.parts[0]);
    }
  }

  Context& context_;
  bool any_unscoped_;
  std::unordered_map<VariableId, Uses> uses_;  ///< In the part of each scope that has been seen.
  std::unordered_map<VariableId, Term*> inlined_;  ///< The values of lets that are used once.
};

}  // namespace

void linearize_variables(Context& context) {
  context.for_each_body(
      [&](Definition& definition) { Linearizer(context, definition.body).run(definition.body); });
}

}  // namespace warpfold::bend
