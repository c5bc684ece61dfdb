// Makes the arms of matches closed terms, which can then be floated and so become lazy.
#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

void close_arms_in(Terms& terms, Term& term, Captures& captures) {
  check_stack(term.span);
  if (term.kind == TermKind::kVariable) captures.use(term);
  const bool is_branch = term.kind == TermKind::kMatch || term.kind == TermKind::kSwitch;
  for (const ScopedChild& child : scoped_children(term)) {
    if (is_branch && child.slot == &term.arms.front().body) captures.open();
    captures.bind(child.binders);
    close_arms_in(terms, **child.slot, captures);
  }
  if (!is_branch) return;
  for (const Binder& variable : captures.close()) {
    term.with.push_back({variable, terms.variable(variable)});
  }
}

}  // namespace

void close_arms(Context& context) {
  context.for_each_body([&](Definition& definition) {
    Captures captures;
    close_arms_in(context.terms, *definition.body, captures);
  });
}

}  // namespace warpfold::bend
