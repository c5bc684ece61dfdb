// `fold`, `bend` and local definitions all become closed functions of their free variables.
#include "bend/passes/passes.hpp"
#include "bend/passes/variable_sets.hpp"

namespace warpfold::bend {
namespace {

/// The variables that are operands in `body`, outside its arms and functions.
std::unordered_set<VariableId> find_sure_operands(const Term* body) {
  std::unordered_set<VariableId> operands;
  for (std::vector<const Term*> pending{body}; !pending.empty();) {
    const Term& term = *pending.back();
    pending.pop_back();
    if (term.kind == TermKind::kLambda || term.kind == TermKind::kBend ||
        term.kind == TermKind::kAsk) {
      continue;
    }
    for (const Term* part : term.parts) {
      const bool takes_numbers =
          term.kind == TermKind::kOperation || term.kind == TermKind::kSwitch;
      if (takes_numbers && part->kind == TermKind::kVariable) operands.insert(part->id);
      pending.push_back(part);
    }
  }
  return operands;
}

class Lifter {
 public:
  Lifter(Context& context, const Definition& owner)
      : context_(context), terms_(context.terms), owner_(owner) {}

  void visit(Term& term) {
    check_stack(term.span);
    while (term.kind == TermKind::kDefinition) lift_definition(term);
    if (term.kind == TermKind::kVariable) return replace_by_call(term);
    if (term.kind == TermKind::kBend) return lift_bend(term);
    if (term.kind == TermKind::kFold) return lift_fold(term);
    for_each_child(term, [&](Term* child) { visit(*child); });
  }

 private:
  /// What stands for `fork`, a `~` field or the name of a local definition.
  struct Call {
    std::string function;
    std::vector<Binder> arguments;
  };

  Term* make_call(const Call& call, const Span& span) {
    std::vector<Term*> arguments = variables(terms_, call.arguments);
    for (Term* argument : arguments) argument->span = span;
    return terms_.apply(terms_.reference(call.function, span), arguments, span);
  }

  void replace_by_call(Term& variable) {
    const auto found = calls_.find(variable.id);
    if (found != calls_.end()) variable = std::move(*make_call(found->second, variable.span));
  }

  /// The free variables that `body` will have once its calls are in place, but for `own`.
  std::vector<Binder> captures_of(Term* body, const std::unordered_set<VariableId>& own) {
    std::vector<Binder> captures;
    for (const Binder& variable : free_variables(body)) {
      if (own.contains(variable.id)) continue;
      if (const auto found = calls_.find(variable.id); found != calls_.end()) {
        captures.insert(captures.end(), found->second.arguments.begin(),
                        found->second.arguments.end());
      } else {
        captures.push_back(variable);
      }
    }
    std::ranges::sort(captures, {}, &Binder::id);
    const auto same = [](const Binder& a, const Binder& b) { return a.id == b.id; };
    captures.erase(std::unique(captures.begin(), captures.end(), same), captures.end());
    return captures;
  }

  void define(const std::string& name, const std::vector<Binder>& parameters, Term* body) {
    context_.add_part_of(owner_, name, Origin::kLifted, abstract(terms_, parameters, body));
  }

  void lift_definition(Term& term) {
    Term* body = term.rules.front().body;
    const Call call{
        owner_.name + "__local_" + std::to_string(local_count_++) + "_" + term.pattern.name,
        captures_of(body, {term.pattern.id})};
    calls_[term.pattern.id] = call;
    visit(*body);
    define(call.function, call.arguments, body);
    term = std::move(*term.parts[0]);
  }

  void lift_bend(Term& term) {
    Term* body = terms_.make(TermKind::kSwitch, term.span, {term.parts[0]});
    body->arms.resize(2);
    body->arms[0].body = term.parts[2];
    body->arms[1].body = term.parts[1];
    body->arms[1].fields.emplace_back();
    std::vector<Binder> state;
    std::vector<Term*> initial;
    for (const Binding& binding : term.with) {
      visit(*binding.value);
      state.push_back(binding.binder);
      initial.push_back(binding.value);
    }
    Term* function = abstract(terms_, state, body);
    const Call call{owner_.name + "__bend" + std::to_string(bend_count_++),
                    captures_of(function, {term.pattern.id})};
    calls_[term.pattern.id] = call;
    visit(*body);
    define(call.function, call.arguments, function);
    term = std::move(*terms_.apply(make_call(call, term.span), initial, term.span));
  }

  // Each use of a `~` field is a call of its own, which keeps it lazy and copies no function. A
  // number that is needed anyway is computed once, or a fold for the maximum would be exponential.
  void fold_fields(Arm& arm, Call call) {
    const Constructor& constructor = context_.constructor_named(arm.label.name)->constructor();
    const std::unordered_set<VariableId> operands = find_sure_operands(arm.body);
    for (std::size_t i = 0; i < arm.fields.size(); ++i) {
      if (!constructor.fields[i].recursive) continue;
      // The call takes the field under a new id, which tells it from the folded field.
      const Binder folded = arm.fields[i];
      call.arguments[0] = arm.fields[i] = context_.fresh_variable(folded.name, folded.span);
      if (operands.contains(folded.id)) {
        arm.body = terms_.let(variable_pattern(folded), make_call(call, folded.span), arm.body);
      } else {
        calls_[folded.id] = call;
      }
    }
  }

  void lift_fold(Term& term) {
    const Binder subject = context_.fresh_variable("value", term.parts[0]->span);
    Term* body = terms_.make(TermKind::kMatch, term.span, {terms_.variable(subject)});
    body->arms = std::move(term.arms);
    std::vector<Binder> state;
    for (const Binding& binding : term.with) {
      state.push_back(context_.fresh_variable(binding.binder.name, binding.binder.span));
      body->with.push_back({binding.binder, terms_.variable(state.back())});
    }
    Term* function = abstract(terms_, state, body);
    Call call{owner_.name + "__fold" + std::to_string(fold_count_++),
              captures_of(function, {subject.id})};
    call.arguments.insert(call.arguments.begin(), subject);

    for (Arm& arm : body->arms) fold_fields(arm, call);
    visit(*body);
    define(call.function, call.arguments, function);

    Term* result = make_call(call, term.span);
    visit(*term.parts[0]);
    result->parts[1] = term.parts[0];
    for (const Binding& binding : term.with) {
      visit(*binding.value);
      result->parts.push_back(binding.value);
    }
    term = std::move(*result);
  }

  Context& context_;
  Terms& terms_;
  const Definition& owner_;
  std::unordered_map<VariableId, Call> calls_;
  int local_count_ = 0;
  int bend_count_ = 0;
  int fold_count_ = 0;
};

}  // namespace

void lift_recursion(Context& context) {
  context.for_each_body([&](Definition& definition) {
    if (definition.origin == Origin::kWritten) Lifter(context, definition).visit(*definition.body);
  });
}

}  // namespace warpfold::bend
