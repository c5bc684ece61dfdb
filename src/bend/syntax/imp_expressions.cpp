#include "bend/syntax/imp_expressions.hpp"

#include "bend/syntax/literals.hpp"

namespace warpfold::bend {
namespace {

int precedence(Operator op) {
  switch (op) {
    case Operator::kOr:
      return 0;
    case Operator::kXor:
      return 1;
    case Operator::kAnd:
      return 2;
    case Operator::kEqual:
    case Operator::kNotEqual:
      return 3;
    case Operator::kLess:
    case Operator::kGreater:
    case Operator::kLessOrEqual:
    case Operator::kGreaterOrEqual:
      return 4;
    case Operator::kShiftLeft:
    case Operator::kShiftRight:
      return 5;
    case Operator::kAdd:
    case Operator::kSubtract:
      return 6;
    case Operator::kMultiply:
    case Operator::kDivide:
    case Operator::kRemainder:
      return 7;
    case Operator::kPower:
      break;
  }
  return 8;
}

// In `{a {b c}}` the inner brace opens a superposition, and not the fields of a.
bool at_fields(Scanner scanner) {
  if (!scanner.take("{")) return false;
  scanner.skip_lines();
  scanner.advance(scanner.word().size());
  return scanner.at(":") || scanner.at("}") || scanner.take_equals();
}

}  // namespace

void ImpExpressions::hoist_reads(Chain& chain, std::size_t first) {
  for (std::size_t index = first; index < reads_.size(); ++index) chain.add(reads_[index]);
  reads_.resize(first);
}

// Keeps reads under the binder of a lambda or a comprehension, which their keys may use.
Term* ImpExpressions::after_reads(std::size_t first, Term* term) {
  Chain chain;
  hoist_reads(chain, first);
  return chain.finish(term);
}

// bare tuple = expression { "," expression }
Term* ImpExpressions::bare_tuple() {
  const std::uint32_t begin = scanner_.skip();
  std::vector<Term*> parts = {expression()};
  while (scanner_.take(",")) parts.push_back(expression());
  if (parts.size() == 1) return parts[0];
  return terms_.make(TermKind::kTuple, scanner_.since(begin), std::move(parts));
}

Term* ImpExpressions::expression() { return operations(0); }

// expression = operand { operator operand }, grouped by precedence and then from the left
Term* ImpExpressions::operations(int loosest) {
  const std::uint32_t begin = scanner_.skip();
  Term* left = operand();
  for (;;) {
    scanner_.skip();
    Scanner ahead = scanner_;
    Operator op{};
    if (!ahead.take_operator(op) || precedence(op) < loosest) return left;
    scanner_ = ahead;
    Term* right = operations(precedence(op) + 1);
    left = make_operation(terms_, op, left, right, scanner_.since(begin));
  }
}

// operand = lambda | "!" expression | atom { call }
Term* ImpExpressions::operand() {
  const std::uint32_t begin = scanner_.skip();
  if (scanner_.take_word("lambda") || scanner_.take(kLambdaSign)) return lambda(begin);
  if (!scanner_.at("![") && scanner_.take("!")) {
    const Scanner::Nested nested(scanner_);
    Term* value = expression();
    return parser_.call("Tree/Leaf", {value}, scanner_.since(begin));
  }
  Term* term = atom();
  if (!scanner_.at("(")) return term;
  // Commas are optional, so in `{f(x) (a, b)}` a second call would swallow an element.
  do {
    term = call(term, begin);
  } while (scanner_.at("(") && scanner_.touches_previous());
  return term;
}

// lambda = ( "lambda" | "λ" ) binding { [ "," ] binding } ":" expression
Term* ImpExpressions::lambda(std::uint32_t begin) {
  const Scanner::Nested nested(scanner_);
  Chain chain;
  do {
    Term* term = terms_.lambda(parse_binding_pattern(scanner_), nullptr);
    term->span = scanner_.since(begin);
    chain.add(term);
    if (scanner_.take(",")) scanner_.skip_lines();
    if (scanner_.next() == '\n') scanner_.fail_expected("':' before the lambda's body");
  } while (!scanner_.take(":"));
  const std::size_t first_read = reads_.size();
  Term* body = expression();
  return chain.finish(after_reads(first_read, body));
}

// atom = literal | "*" | "(" group | "[" list | "{" braces | "![" elements "]" | named
Term* ImpExpressions::atom() {
  if (Term* literal = take_literal(scanner_, terms_)) return literal;
  const std::uint32_t begin = scanner_.skip();
  if (scanner_.take("*")) return terms_.make(TermKind::kEraser, scanner_.since(begin));
  if (!scanner_.take("(") && !scanner_.take("[") && !scanner_.take("{") && !scanner_.take("![")) {
    return named();
  }
  const Scanner::Nested nested(scanner_, Lines::kMany);
  const Span opening = scanner_.since(begin);
  switch (opening.file->text()[begin]) {
    case '(':
      return group(opening);
    case '[':
      return list(opening);
    case '{':
      return braces(opening);
    default:
      return make_tree_node(parser_, collection(TermKind::kList, "]", opening, {}));
  }
}

// named = variable | name subscript | name construction
Term* ImpExpressions::named() {
  if (scanner_.word() == "-") {
    scanner_.fail("Bend has no unary minus; subtract from zero: 0 - x, +0 - x or 0.0 - x");
  }
  if (scanner_.word() == "return" && scanner_.at_start_of_line()) {
    scanner_.fail("expected an expression, found 'return'; close the bracket on an earlier line");
  }
  Term* variable = parse_variable(parser_, "an expression");
  if (variable->kind != TermKind::kVariable) return variable;
  if (variable->name == "not" && is_letter(scanner_.next()) && scanner_.word() != "for") {
    throw SourceError(variable->span, "Bend has no 'not'; compare with zero: x == 0");
  }
  if (scanner_.at("[")) return map_read(*variable);
  return scanner_.at("{") && at_fields(scanner_) ? construction(variable) : variable;
}

// subscript = "[" expression "]"
Term* ImpExpressions::subscript() {
  const std::uint32_t begin = scanner_.skip();
  scanner_.take("[");
  const Span opening = scanner_.since(begin);
  const Scanner::Nested nested(scanner_, Lines::kMany);
  Term* key = expression();
  if (scanner_.at(":")) scanner_.fail("Bend has no slices; take a list apart with 'match'");
  scanner_.close("]", opening);
  return key;
}

Term* ImpExpressions::map_read(const Term& map) {
  Term* key = subscript();
  const Span span = scanner_.since(map.span.begin);
  if (scanner_.at("[") && scanner_.touches_previous()) {
    scanner_.fail("only a variable can have a subscript; assign the inner map to one first");
  }
  const Binder value = parser_.make_up("read", span);
  Pattern pair;
  pair.kind = PatternKind::kTuple;
  pair.span = span;
  pair.parts = {variable_pattern(value), variable_pattern({map.name, map.span})};
  Term* get = parser_.call("Map/get", {terms_.variable(map.name, map.span), key}, span);
  reads_.push_back(terms_.let(std::move(pair), get, nullptr));
  return terms_.variable(value);
}

// The comma is optional, but without one `f(a and b)` is more likely a mistake than a long call.
void ImpExpressions::separator() {
  if (!scanner_.take(",") && !scanner_.advice().empty()) scanner_.fail_expected("','");
}

// call = "(" { expression [ "," ] } { name "=" expression [ "," ] } ")"
Term* ImpExpressions::call(Term* function, std::uint32_t begin) {
  const std::uint32_t parenthesis = scanner_.skip();
  scanner_.take("(");
  const Span opening = scanner_.since(parenthesis);
  const Scanner::Nested nested(scanner_, Lines::kMany);
  std::vector<Term*> arguments;
  std::vector<Binder> names;
  while (scanner_.before(")", opening)) {
    if (Binder name = scanner_.take_name_and_equals(); !name.name.empty()) {
      names.push_back(std::move(name));
    } else if (!names.empty()) {
      scanner_.fail("an argument with no name cannot follow a named one; name it or move it");
    }
    arguments.push_back(expression());
    separator();
  }
  return finish_call(function, arguments, std::move(names), scanner_.since(begin));
}

// construction = "{" { name ":" expression [ "," ] } "}"
Term* ImpExpressions::construction(Term* constructor) {
  const std::uint32_t brace = scanner_.skip();
  scanner_.take("{");
  const Span opening = scanner_.since(brace);
  const Scanner::Nested nested(scanner_, Lines::kMany);
  std::vector<Term*> arguments;
  std::vector<Binder> names;
  while (scanner_.before("}", opening)) {
    names.push_back(scanner_.name("a field's name"));
    scanner_.expect(":", "after the field's name");
    arguments.push_back(expression());
    scanner_.take(",");
  }
  return finish_call(constructor, arguments, std::move(names),
                     scanner_.since(constructor->span.begin));
}

Term* ImpExpressions::finish_call(Term* function, const std::vector<Term*>& arguments,
                                  std::vector<Binder> names, const Span& span) {
  Term* term = terms_.apply(function, arguments, span);
  if (names.empty()) return term;
  if (function->kind != TermKind::kVariable) {
    throw SourceError(names[0].span, "only a call of a definition by its name can name arguments");
  }
  NamedCall named{term, std::move(names)};
  if (const std::vector<std::string>* parameters = parser_.locals.find(function->name)) {
    order_arguments(named, *parameters);
  } else {
    parser_.named_calls.push_back(std::move(named));
  }
  return term;
}

// elements = { expression [ "," ] }
Term* ImpExpressions::collection(TermKind kind, std::string_view closer, const Span& opening,
                                 std::vector<Term*> parts) {
  if (!parts.empty()) separator();
  while (scanner_.before(closer, opening)) {
    parts.push_back(expression());
    separator();
  }
  return terms_.make(kind, scanner_.since(opening.begin), std::move(parts));
}

// group = expression [ "," elements ] ")"
Term* ImpExpressions::group(const Span& opening) {
  if (scanner_.at(")")) scanner_.fail("Bend has no empty tuple; write '*' for no value");
  Term* first = expression();
  if (scanner_.at(",")) return check_count(collection(TermKind::kTuple, ")", opening, {first}));
  scanner_.close(")", opening);
  return first;
}

// list = elements "]" | expression "for" comprehension
Term* ImpExpressions::list(const Span& opening) {
  if (scanner_.take("]")) return terms_.make(TermKind::kList, scanner_.since(opening.begin));
  const std::size_t first_read = reads_.size();
  Term* first = expression();
  if (scanner_.take_word("for")) return comprehension(after_reads(first_read, first), opening);
  return collection(TermKind::kList, "]", opening, {first});
}

// comprehension = bare tuple pattern "in" expression [ "if" expression ] "]"
Term* ImpExpressions::comprehension(Term* element, const Span& opening) {
  Pattern pattern = parse_bare_tuple_pattern(scanner_);
  if (!scanner_.take_word("in")) scanner_.fail_expected("'in' and a list");
  Term* source = expression();
  const std::size_t first_read = reads_.size();
  Term* condition = scanner_.take_word("if") ? expression() : nullptr;
  if (scanner_.word() == "for") {
    scanner_.fail("a comprehension has one 'for'; nest two, and join them with List/flatten");
  }
  scanner_.close("]", opening);

  const Span span = scanner_.since(opening.begin);
  const Binder list = parser_.make_up("list", source->span);
  const auto field = [&](const char* name) { return terms_.variable(list.name + name, span); };
  Term* step = parser_.call("List/Cons", {element, field(".tail")}, span);
  if (condition != nullptr) {
    Term* test = make_if(terms_, condition->span, condition, step);
    test->arms[0].body = field(".tail");
    step = after_reads(first_read, test);
  }
  Term* fold = terms_.make(TermKind::kFold, span, {source});
  fold->pattern = variable_pattern(list);
  fold->arms.resize(2);
  fold->arms[0].label = {"List/Nil", span};
  fold->arms[0].body = terms_.reference("List/Nil", span);
  fold->arms[1].label = {"List/Cons", span};
  fold->arms[1].body = terms_.let(std::move(pattern), field(".head"), step);
  return fold;
}

// braces = { expression ":" expression [ "," ] } "}" | elements "}"
Term* ImpExpressions::braces(const Span& opening) {
  Term* map = terms_.reference("Map/empty", opening);
  if (scanner_.take("}")) return map;
  Term* key = expression();
  if (!scanner_.at(":")) {
    return check_count(collection(TermKind::kSuperposition, "}", opening, {key}));
  }
  for (;; key = expression()) {
    scanner_.expect(":", "after the key");
    Term* value = expression();
    map = parser_.call("Map/set", {map, key, value}, scanner_.since(opening.begin));
    separator();
    if (!scanner_.before("}", opening)) return map;
  }
}

}  // namespace warpfold::bend
