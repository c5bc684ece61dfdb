#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

class UseExpander {
 public:
  explicit UseExpander(Terms& terms) : terms_(terms) {}

  void visit(Term*& slot) {
    // A value is expanded only where it is pasted, so one that is never used costs nothing.
    while (slot->kind == TermKind::kUse) {
      values_[slot->pattern.id] = slot->parts[0];
      slot = slot->parts[1];
    }
    Term& term = *slot;
    check_stack(term.span);
    if (term.kind == TermKind::kVariable) return paste(slot);
    if (term.kind == TermKind::kSwitch) predecessors_.insert(term.arms.back().fields[0].id);
    for_each_child(term, [&](Term*& child) { visit(child); });
    if (term.kind == TermKind::kOperation && term.op == Operator::kSubtract) cancel(slot);
  }

 private:
  void paste(Term*& slot) {
    const auto found = values_.find(slot->id);
    if (found == values_.end()) return;
    const Span place = slot->span;
    slot = terms_.copy(*found->second);
    if (slot->kind == TermKind::kVariable) slot->span = place;
    visit(slot);
  }

  // After the cases 0 and 1, `n` is rebuilt as `n-2 + 2`. Then `n - 2` is just `n-2`.
  void cancel(Term*& difference) const {
    const Term& sum = *difference->parts[0];
    if (sum.kind != TermKind::kOperation || sum.op != Operator::kAdd) return;
    const Term& base = *sum.parts[0];
    const Term& added = *sum.parts[1];
    const Term& subtracted = *difference->parts[1];
    if (base.kind == TermKind::kVariable && predecessors_.contains(base.id) &&
        added.kind == TermKind::kNumber && subtracted.kind == TermKind::kNumber &&
        added.number == subtracted.number && net::kind_of(added.number) == net::NumberKind::kU24) {
      difference = sum.parts[0];
    }
  }

  Terms& terms_;
  std::unordered_map<VariableId, const Term*> values_;
  std::unordered_set<VariableId> predecessors_;
};

}  // namespace

void expand_uses(Context& context) {
  context.for_each_body(
      [&](Definition& definition) { UseExpander(context.terms).visit(definition.body); });
}

}  // namespace warpfold::bend
