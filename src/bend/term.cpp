#include "bend/term.hpp"

#include <array>

#include "bend/stack.hpp"

namespace warpfold::bend {

const char* spelling(Operator op) {
  static constexpr std::array kSpellings = {"+", "-",  "*",  "/", "%", "**", "==", "!=", "<",
                                            ">", "<=", ">=", "&", "|", "^",  "<<", ">>"};
  return kSpellings.at(static_cast<std::size_t>(op));
}

void Terms::check_limit(const Span& span) const {
  if (terms_.size() < limit_) return;
  throw SourceError(span,
                    "the program grows too large when this is copied into every case or use; "
                    "move it to a definition of its own, or bind it with 'let'");
}

Term* Terms::make(TermKind kind, Span span, std::vector<Term*> parts) {
  check_limit(span);
  Term& term = terms_.emplace_back();
  term.kind = kind;
  term.span = span;
  term.parts = std::move(parts);
  return &term;
}

Term* Terms::variable(const Binder& binder) {
  Term* term = make(TermKind::kVariable, binder.span);
  term->name = binder.name;
  term->id = binder.id;
  return term;
}

Term* Terms::reference(std::string name, Span span) {
  Term* term = make(TermKind::kReference, span);
  term->name = std::move(name);
  return term;
}

Term* Terms::number(net::Number number, Span span) {
  Term* term = make(TermKind::kNumber, span);
  term->number = number;
  return term;
}

Term* Terms::lambda(Pattern pattern, Term* body) {
  Term* term = make(TermKind::kLambda, pattern.span, {body});
  term->pattern = std::move(pattern);
  return term;
}

Term* Terms::let(Pattern pattern, Term* value, Term* next) {
  Term* term = make(TermKind::kLet, pattern.span, {value, next});
  term->pattern = std::move(pattern);
  return term;
}

Term* Terms::apply(Term* function, const std::vector<Term*>& arguments, Span span) {
  if (arguments.empty()) return function;
  Term* term = make(TermKind::kApply, span, {function});
  term->parts.insert(term->parts.end(), arguments.begin(), arguments.end());
  return term;
}

Term* Terms::copy(const Term& term) {
  check_stack(term.span);
  check_limit(term.span);
  Term& result = terms_.emplace_back(term);
  for_each_child(result, [&](Term*& child) { child = copy(*child); });
  return &result;
}

}  // namespace warpfold::bend
