// The parts of terms that both syntaxes write alike.
#include "bend/syntax/literals.hpp"
#include "bend/syntax/parser.hpp"

namespace warpfold::bend {
namespace {

bool is_default(const Arm& arm) { return arm.label.span.file->text()[arm.label.span.begin] == '_'; }

// switch label = the next number | "_"
Binder parse_switch_label(Scanner& scanner, const std::vector<Arm>& arms) {
  if (!arms.empty() && is_default(arms.back())) {
    scanner.fail("no case can follow '_'; move it to the end of the switch");
  }
  const std::uint32_t begin = scanner.skip();
  if (!arms.empty() && scanner.take_word("_")) return {{}, scanner.since(begin)};
  const Span span = scanner.here();
  const auto count = static_cast<std::uint32_t>(arms.size());
  if (take_number(scanner) != net::make_number(net::NumberKind::kU24, count)) {
    throw SourceError(span, "expected the case " + std::to_string(count) +
                                (arms.empty() ? "" : " or '_'") +
                                "; a switch counts up from 0, so use 'if' to test other numbers");
  }
  return {{}, scanner.since(begin)};
}

}  // namespace

// bindings = { name [ "=" value ] [ "," ] }
std::vector<Binding> parse_bindings(Parser& parser, const ParseValue& parse_value) {
  Scanner& scanner = parser.scanner;
  std::vector<Binding> bindings;
  while (!scanner.word().empty()) {
    Binder binder = scanner.name("a name");
    Term* value = scanner.take_equals() ? parse_value() : parser.terms.variable(binder);
    bindings.push_back({std::move(binder), value});
    if (scanner.take(",")) scanner.skip_lines();
  }
  return bindings;
}

// match head = keyword [ name "=" ] value [ "with" bindings ]
Term* parse_match_head(Parser& parser, TermKind kind, const ParseValue& parse_value) {
  Scanner& scanner = parser.scanner;
  const std::uint32_t begin = scanner.skip();
  scanner.advance(scanner.word().size());
  Binder binder = scanner.take_name_and_equals();
  Term* value = parse_value();
  if (binder.name.empty()) {
    binder = {value->kind == TermKind::kVariable ? value->name : "", value->span};
  }
  Term* match = parser.terms.make(kind, scanner.since(begin), {value});
  match->pattern = variable_pattern(std::move(binder));
  if (scanner.take_word("with")) {
    match->with = parse_bindings(parser, parse_value);
    if (match->with.empty()) scanner.fail_expected("a name after 'with'");
  }
  return match;
}

// label = switch label | name | "_" | "*"
Binder parse_case_label(Scanner& scanner, const Term& match) {
  const std::uint32_t begin = scanner.skip();
  Binder label;
  if (match.kind == TermKind::kSwitch) {
    label = parse_switch_label(scanner, match.arms);
  } else if (scanner.take("*") || scanner.take_word("_")) {
    label.span = scanner.since(begin);
  } else if (at_number(scanner)) {
    scanner.fail("'match' and 'fold' take constructors; use 'switch' for numbers");
  } else {
    label = scanner.name("a constructor's name or '_'");
    if (scanner.at("(") || scanner.at("{")) {
      scanner.fail("a case names only the constructor; in it, the fields of x are x.FIELD");
    }
  }
  return label;
}

void check_cases(const Term& match) {
  if (match.arms.empty()) throw SourceError(match.span, "this has no cases; add at least one");
  if (match.kind == TermKind::kSwitch && !is_default(match.arms.back())) {
    throw SourceError(match.span, "this switch has no default; add a last case '_'");
  }
}

Term* make_if(Terms& terms, const Span& span, Term* condition, Term* then) {
  Term* term = terms.make(TermKind::kSwitch, span, {condition});
  term->pattern.span = condition->span;
  term->arms.resize(2);
  for (Arm& arm : term->arms) arm.label.span = span;
  term->arms[1].body = then;
  return term;
}

// variable = [ "$" ] name
Term* parse_variable(Parser& parser, std::string_view expected) {
  Scanner& scanner = parser.scanner;
  const std::uint32_t begin = scanner.skip();
  if (!scanner.take("$")) return parser.terms.variable(scanner.name(expected));
  Term* term = parser.terms.variable(scanner.name("a name after '$'"));
  term->kind = TermKind::kUnscoped;
  term->span = scanner.since(begin);
  return term;
}

Term* make_operation(Terms& terms, Operator op, Term* left, Term* right, const Span& span) {
  Term* term = terms.make(TermKind::kOperation, span, {left, right});
  term->op = op;
  return term;
}

Term* make_tree_node(Parser& parser, const Term* children) {
  if (children->parts.size() != 2) {
    throw SourceError(children->span, "a tree's node has two children, as in ![!1, !2]");
  }
  return parser.call("Tree/Node", children->parts, children->span);
}

Term* check_count(Term* term) {
  if (term->parts.size() >= 2) return term;
  throw SourceError(term->span, term->kind == TermKind::kTuple
                                    ? "a tuple has two or more parts, as in (a, b)"
                                    : "a superposition has two or more parts, as in {a b}");
}

}  // namespace warpfold::bend
