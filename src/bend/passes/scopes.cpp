#include "bend/passes/scopes.hpp"

#include <utility>

namespace warpfold::bend {
namespace {

void add_named(Binders& binders, Binder& binder) {
  if (!binder.name.empty()) binders.push_back(&binder);
}

class Renumberer {
 public:
  explicit Renumberer(Program& program) : program_(program) {}

  void visit(Term& term) {
    check_stack(term.span);
    if (term.kind == TermKind::kUnscoped) term.id = unscoped(term.id);
    if (term.kind == TermKind::kVariable) {
      if (const auto found = new_ids_.find(term.id); found != new_ids_.end()) {
        term.id = found->second;
      }
    }
    for_each_pattern(term.pattern, [&](Pattern& part) {
      if (part.kind == PatternKind::kUnscoped) part.id = unscoped(part.id);
    });

    // A binder may be shared by several children, so it is changed only after the last.
    std::vector<std::pair<Binder*, VariableId>> changes;
    std::unordered_map<const Binder*, VariableId> chosen;
    for (const ScopedChild& child : scoped_children(term)) {
      std::vector<VariableId> hidden;
      for (Binder* binder : child.binders) {
        const auto [choice, is_new] = chosen.try_emplace(binder, program_.last_variable + 1);
        if (is_new) changes.emplace_back(binder, ++program_.last_variable);
        const auto entry = new_ids_.try_emplace(binder->id, binder->id).first;
        hidden.push_back(std::exchange(entry->second, choice->second));
      }
      visit(**child.slot);
      for (std::size_t i = hidden.size(); i-- > 0;) new_ids_[child.binders[i]->id] = hidden[i];
    }
    for (const auto& [binder, id] : changes) binder->id = id;
  }

 private:
  VariableId unscoped(VariableId id) {
    const auto [entry, is_new] = new_ids_.try_emplace(id, program_.last_variable + 1);
    if (is_new) ++program_.last_variable;
    return entry->second;
  }

  Program& program_;
  std::unordered_map<VariableId, VariableId> new_ids_;
};

}  // namespace

Binders binders_of(Pattern& pattern) {
  Binders binders;
  for_each_pattern(pattern, [&](Pattern& part) {
    if (part.kind == PatternKind::kVariable) add_named(binders, part);
  });
  return binders;
}

std::vector<ScopedChild> scoped_children(Term& term) {
  std::vector<ScopedChild> children;
  children.reserve(term.parts.size() + term.with.size() + term.arms.size());
  Binders passed;
  for (Binding& binding : term.with) add_named(passed, binding.binder);
  for (Term*& part : term.parts) children.push_back({&part, {}});

  switch (term.kind) {
    case TermKind::kLambda:
    case TermKind::kLet:
    case TermKind::kUse:
    case TermKind::kAsk:
      children.back().binders = binders_of(term.pattern);
      break;
    case TermKind::kDefinition:
      children.back().binders = binders_of(term.pattern);
      children.push_back({&term.rules.front().body, binders_of(term.pattern)});
      break;
    case TermKind::kBend:
      for (ScopedChild& child : children) child.binders = passed;
      add_named(children[1].binders, term.pattern);  // `fork`.
      break;
    default:
      break;
  }
  for (Binding& binding : term.with) children.push_back({&binding.value, {}});
  for (Arm& arm : term.arms) {
    Binders& binders = children.emplace_back(ScopedChild{&arm.body, passed}).binders;
    for (Binder& field : arm.fields) add_named(binders, field);
  }
  return children;
}

bool has_unscoped(const Pattern& pattern) {
  bool found = false;
  for_each_pattern(pattern,
                   [&](const Pattern& part) { found |= part.kind == PatternKind::kUnscoped; });
  return found;
}

bool has_unscoped(Term* term) {
  bool found = false;
  for_each_term(term, [&](const Term& part) {
    found |= part.kind == TermKind::kUnscoped || has_unscoped(part.pattern);
  });
  return found;
}

void renumber(Term* term, Program& program) { Renumberer(program).visit(*term); }

Term* abstract(Terms& terms, const std::vector<Binder>& parameters, Term* body) {
  for (std::size_t i = parameters.size(); i-- > 0;) {
    body = terms.lambda(variable_pattern(parameters[i]), body);
  }
  return body;
}

std::vector<Term*> variables(Terms& terms, const std::vector<Binder>& binders) {
  std::vector<Term*> result;
  result.reserve(binders.size());
  for (const Binder& binder : binders) result.push_back(terms.variable(binder));
  return result;
}

Term* make_use(Terms& terms, const Binder& name, Term* value, Term* next) {
  Term* use = terms.let(variable_pattern(name), value, next);
  use->kind = TermKind::kUse;
  return use;
}

Term* make_u24(Terms& terms, std::uint32_t value, Span span) {
  return terms.number(net::make_number(net::NumberKind::kU24, value & net::kPayloadMask), span);
}

Term* offset(Terms& terms, Operator op, Term* left, std::uint32_t amount) {
  if (amount == 0) return left;
  Term* result =
      terms.make(TermKind::kOperation, left->span, {left, make_u24(terms, amount, left->span)});
  result->op = op;
  return result;
}

}  // namespace warpfold::bend
