// The definitions of the fun syntax: an optional signature, then rules.
#include "bend/syntax/literals.hpp"
#include "bend/syntax/parser.hpp"

namespace warpfold::bend {
namespace {

/// The left side of a rule or of a signature.
struct Head {
  Binder name;
  std::vector<Pattern> patterns;
  std::vector<Type> types;  ///< One for each pattern.
  bool annotated = false;
  Span span;
};

// parameter = "(" name ":" type ")" | pattern
void take_parameter(Scanner& scanner, Head& head) {
  const std::uint32_t begin = scanner.skip();
  Scanner ahead = scanner;
  if (ahead.take("(") && !ahead.word().empty()) {
    ahead.advance(ahead.word().size());
    if (ahead.at(":")) {
      scanner.take("(");
      const Span opening = scanner.since(begin);
      head.patterns.push_back(variable_pattern(scanner.name("a parameter's name")));
      scanner.take(":");
      head.types.push_back(parse_type(scanner, Syntax::kFun));
      head.annotated = true;
      scanner.close(")", opening);
      return;
    }
  }
  head.patterns.push_back(parse_rule_pattern(scanner));
  head.types.push_back({TypeKind::kAny, {}, {}, head.patterns.back().span});
}

[[noreturn]] void fail_without_equals(Scanner& scanner, const Head& head) {
  const std::string& name = head.name.name;
  if (name == "class" || name == "struct" || name == "enum" || name == "data") {
    throw SourceError(head.name.span,
                      "Bend has no " + in_quotes(name) + "; declare data with 'type' or 'object'");
  }
  if (name == "return" || name == "if" || name == "else" || name == "for" || name == "print") {
    throw SourceError(head.name.span,
                      "only definitions can stand at the top level; indent this under a 'def'");
  }
  if (!scanner.advice().empty()) scanner.fail_expected("'='");
  throw SourceError(head.span,
                    "expected '=' and a body after this; a definition is written "
                    "'name x = value', or 'def name(x):' with an indented block");
}

// head = name { parameter } | "(" name { parameter } ")"
Head parse_head(Scanner& scanner) {
  const std::uint32_t begin = scanner.skip();
  const bool grouped = scanner.take("(");
  const Span opening = scanner.since(begin);
  Head head{scanner.name("a definition"), {}, {}, false, {}};
  if (grouped) {
    while (scanner.before(")", opening)) take_parameter(scanner, head);
  }
  head.span = scanner.since(begin);
  while (!scanner.at("=") && !scanner.at(":")) {
    const char c = scanner.peek();
    const bool at_pattern =
        is_name_character(c) || std::string_view("*([{$'\"`+").find(c) != std::string_view::npos;
    if (grouped || !at_pattern || scanner.word() == "def") fail_without_equals(scanner, head);
    take_parameter(scanner, head);
    head.span = scanner.since(begin);
  }
  return head;
}

// Whether a rule of `name` comes next. After a local definition a call of it may come instead,
// which looks the same up to the missing '='.
bool at_rule_of(Scanner scanner, std::string_view name) {
  int depth = scanner.take("(") ? 1 : 0;
  const bool grouped = depth > 0;
  if (!scanner.take_word(name)) return false;
  while (depth > 0 || !scanner.take_equals()) {
    const char c = scanner.next();
    const std::string_view word = scanner.word();
    if (depth == 0 && (grouped || scanner.at_left_margin())) return false;
    if (word == "let" || word == "use" || word == "ask" || word == "def") return false;
    if (c == '"') {
      take_string(scanner);
    } else if (c == '\'' || c == '`') {
      take_number(scanner);
    } else if (!word.empty()) {
      scanner.advance(word.size());
    } else if (c == '(' || c == '[' || c == '{') {
      ++depth;
      scanner.advance(1);
    } else if (depth > 0 && (c == ')' || c == ']' || c == '}')) {
      --depth;
      scanner.advance(1);
    } else if (!scanner.take("*") && !(depth > 0 && scanner.take(","))) {
      return false;
    }
  }
  return true;
}

// rule = head "=" term
Rule finish_rule(Parser& parser, Head head) {
  if (!parser.scanner.take_equals()) fail_without_equals(parser.scanner, head);
  return {std::move(head.patterns), parse_fun_term(parser), head.span};
}

void check_signature(Head& head) {
  for (Pattern& pattern : head.patterns) {
    if (pattern.kind == PatternKind::kConstructor && pattern.parts.empty()) {
      pattern.kind = PatternKind::kVariable;
    }
    if (pattern.kind != PatternKind::kVariable) {
      throw SourceError(pattern.span,
                        "a signature's parameters are names; put the rules on the lines after it, "
                        "or begin with 'def' for a definition with an indented block");
    }
  }
}

}  // namespace

// definition = [ "checked" | "unchecked" ] ( rule { rule } | signature ( "=" term | rule { rule } )
// ) signature = head ":" type
Definition parse_fun_definition(Parser& parser) {
  Scanner& scanner = parser.scanner;
  const std::optional<bool> checked = take_checked(scanner);
  Head head = parse_head(scanner);
  Definition definition{head.name.name, head.name.span};
  const bool has_signature = head.annotated || scanner.at(":");
  definition.checked = checked.value_or(has_signature);

  if (has_signature) {
    if (head.name.name == "class" || head.name.name == "if") {
      if (Scanner ahead = scanner; ahead.take(":") && ahead.peek() == '\n') {
        fail_without_equals(scanner, head);
      }
    }
    check_signature(head);
    Type result = scanner.take(":") ? parse_type(scanner, Syntax::kFun) : Type{};
    definition.type = function_type(std::move(head.types), std::move(result));
    if (scanner.at("=")) {
      definition.rules.push_back(finish_rule(parser, std::move(head)));
      return definition;
    }
    if (Scanner ahead = scanner; ahead.take("("), ahead.word() != definition.name) {
      throw SourceError(head.span, "this signature has no rule after it; add '" + definition.name +
                                       " ... = value', or begin with 'def' for an indented block");
    }
    head = parse_head(scanner);
  }
  definition.rules.push_back(finish_rule(parser, std::move(head)));
  while (at_rule_of(scanner, definition.name)) {
    definition.rules.push_back(finish_rule(parser, parse_head(scanner)));
  }
  return definition;
}

}  // namespace warpfold::bend
