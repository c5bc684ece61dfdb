#include <utility>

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
      uses_[slot->pattern.id] = slot;
      slot = slot->parts[1];
    }
    Term& term = *slot;
    check_stack(term.span);
    if (term.kind == TermKind::kVariable) return paste(slot);
    if (term.kind == TermKind::kSwitch) predecessors_.insert(term.arms.back().fields[0].id);
    if (term.kind == TermKind::kSwitch || term.kind == TermKind::kMatch) return visit_branch(term);
    for_each_child(term, [&](Term*& child) { visit(child); });
    if (term.kind == TermKind::kOperation && term.op == Operator::kSubtract) cancel(slot);
  }

 private:
  /// Where a variable's value is to be had inside the branches around the current term.
  struct Consumed {
    VariableId passed_as = 0;
    const Arm* arm = nullptr;
  };

  VariableId original_of(VariableId id) const {
    const auto found = originals_.find(id);
    return found == originals_.end() ? id : found->second;
  }

  // A pasted value may mention a variable that a branch around it has consumed. To capture that
  // would copy it, so the arms take it from `with`, or rebuild it from the fields.
  void visit_branch(Term& branch) {
    visit(branch.parts[0]);
    for (Binding& binding : branch.with) visit(binding.value);
    std::vector<std::pair<VariableId, VariableId>> hidden;
    for (const auto& [binder, value] : branch.with) {
      if (value->kind != TermKind::kVariable || value->name != binder.name) continue;
      const VariableId original = original_of(value->id);
      originals_[binder.id] = original;
      hidden.emplace_back(original, std::exchange(consumed_[original].passed_as, binder.id));
    }
    const Term& subject = *branch.parts[0];
    const bool takes_apart = branch.kind == TermKind::kMatch && subject.kind == TermKind::kVariable;
    for (Arm& arm : branch.arms) {
      if (takes_apart) consumed_[original_of(subject.id)].arm = &arm;
      visit(arm.body);
    }
    if (takes_apart) consumed_[original_of(subject.id)].arm = nullptr;
    for (; !hidden.empty(); hidden.pop_back()) {
      consumed_[hidden.back().first].passed_as = hidden.back().second;
    }
  }

  void recover(Term*& variable) {
    const auto found = consumed_.find(original_of(variable->id));
    if (found == consumed_.end()) return;
    const auto [passed_as, arm] = found->second;
    if (arm != nullptr) {
      variable = terms_.apply(terms_.reference(arm->label.name, variable->span),
                              variables(terms_, arm->fields), variable->span);
      visit(variable);
    } else if (passed_as != 0) {
      variable->id = passed_as;
    }
  }

  void paste(Term*& slot) {
    const auto found = uses_.find(slot->id);
    if (found == uses_.end()) return recover(slot);
    const Span place = slot->span;
    const Term& use = *found->second;
    slot = terms_.copy(*use.parts[0]);
    const bool is_rebuilt = slot->span.begin == use.pattern.span.begin;
    if (slot->kind == TermKind::kVariable || is_rebuilt) slot->span = place;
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
  std::unordered_map<VariableId, const Term*> uses_;
  std::unordered_set<VariableId> predecessors_;
  std::unordered_map<VariableId, VariableId> originals_;  ///< What each `with x` stands for.
  std::unordered_map<VariableId, Consumed> consumed_;     ///< By original.
};

}  // namespace

void expand_uses(Context& context) {
  context.for_each_body(
      [&](Definition& definition) { UseExpander(context.terms).visit(definition.body); });
}

}  // namespace warpfold::bend
