// The patterns of assignments, lambdas and rules.
#include "bend/syntax/literals.hpp"
#include "bend/syntax/parser.hpp"

namespace warpfold::bend {
namespace {

using ParsePattern = Pattern (*)(Scanner&);

// parts = { pattern [ "," ] } closer
void take_parts(Scanner& scanner, Pattern& pattern, std::string_view closer, ParsePattern parse) {
  while (scanner.before(closer, pattern.span)) {
    pattern.parts.push_back(parse(scanner));
    scanner.take(",");
  }
  pattern.span = scanner.since(pattern.span.begin);
}

Pattern open(Scanner& scanner, PatternKind kind) {
  const std::uint32_t begin = scanner.skip();
  scanner.advance(1);
  Pattern pattern;
  pattern.kind = kind;
  pattern.span = scanner.since(begin);
  return pattern;
}

// superposition = "{" pattern pattern { pattern } "}"
Pattern parse_superposition(Scanner& scanner, ParsePattern parse) {
  const Scanner::Nested nested(scanner, Lines::kMany);
  Pattern pattern = open(scanner, PatternKind::kSuperposition);
  take_parts(scanner, pattern, "}", parse);
  if (pattern.parts.size() < 2) {
    throw SourceError(pattern.span, "a superposition has two or more parts, as in {a b}");
  }
  return pattern;
}

Pattern number_pattern(std::uint32_t number, const Span& span) {
  Pattern pattern;
  pattern.kind = PatternKind::kNumber;
  pattern.number = number;
  pattern.span = span;
  return pattern;
}

// constructor or tuple = "(" name { pattern } ")" | "(" pattern "," parts ")"
Pattern parse_constructor_or_tuple(Scanner& scanner) {
  const Scanner::Nested nested(scanner, Lines::kMany);
  Pattern pattern = open(scanner, PatternKind::kTuple);
  Pattern head = parse_rule_pattern(scanner);
  if (scanner.take(",")) {
    pattern.parts.push_back(std::move(head));
    take_parts(scanner, pattern, ")", parse_rule_pattern);
    if (pattern.parts.size() >= 2) return pattern;
    throw SourceError(pattern.span, "a tuple has two or more parts, as in (a, b)");
  }
  if (head.kind != PatternKind::kVariable || head.name.empty()) {
    throw SourceError(head.span, "expected a constructor's name here, or ',' after it for a tuple");
  }
  pattern.kind = PatternKind::kConstructor;
  pattern.name = std::move(head.name);
  take_parts(scanner, pattern, ")", parse_rule_pattern);
  return pattern;
}

}  // namespace

// binding = "*" | "$" name | name | "(" binding { "," binding } ")" | superposition
Pattern parse_binding_pattern(Scanner& scanner) {
  switch (scanner.next()) {
    case '*':
      return open(scanner, PatternKind::kVariable);
    case '{':
      return parse_superposition(scanner, parse_binding_pattern);
    case '$': {
      Pattern pattern = open(scanner, PatternKind::kUnscoped);
      pattern.name = scanner.name("a name after '$'").name;
      pattern.span = scanner.since(pattern.span.begin);
      return pattern;
    }
    case '(': {
      const Scanner::Nested nested(scanner, Lines::kMany);
      Pattern pattern = open(scanner, PatternKind::kTuple);
      do {
        pattern.parts.push_back(parse_binding_pattern(scanner));
      } while (scanner.take(",") && !scanner.at(")"));
      if (pattern.parts.size() == 1 && !scanner.word().empty()) {
        scanner.fail("expected ',' or ')'; to take a constructor apart, use 'match' or 'open'");
      }
      scanner.close(")", pattern.span);
      pattern.span = scanner.since(pattern.span.begin);
      return pattern.parts.size() == 1 ? std::move(pattern.parts[0]) : std::move(pattern);
    }
    default:
      if (at_number(scanner)) scanner.fail_expected("a name to bind");
      return variable_pattern(scanner.name("a name to bind"));
  }
}

// bare tuple = binding { "," binding }
Pattern parse_bare_tuple_pattern(Scanner& scanner) {
  Pattern first = parse_binding_pattern(scanner);
  if (!scanner.at(",")) return first;
  Pattern tuple;
  tuple.kind = PatternKind::kTuple;
  tuple.parts.push_back(std::move(first));
  while (scanner.take(",")) tuple.parts.push_back(parse_binding_pattern(scanner));
  tuple.span = scanner.since(tuple.parts[0].span.begin);
  return tuple;
}

// pattern = "*" | name | number | character | symbol | string | "[" parts "]" | superposition
//         | constructor or tuple
Pattern parse_rule_pattern(Scanner& scanner) {
  const std::uint32_t begin = scanner.skip();
  if (const auto number = take_number(scanner)) {
    if (net::kind_of(*number) != net::NumberKind::kU24) {
      throw SourceError(scanner.since(begin),
                        "a pattern can match only a u24; compare other numbers with 'if' and '=='");
    }
    return number_pattern(net::payload_of(*number), scanner.since(begin));
  }
  switch (scanner.peek()) {
    case '*':
      return open(scanner, PatternKind::kVariable);
    case '(':
      return parse_constructor_or_tuple(scanner);
    case '{':
      return parse_superposition(scanner, parse_rule_pattern);
    case '$':
      scanner.fail("a rule cannot bind an unscoped variable; use a lambda in its body");
    case '[': {
      const Scanner::Nested nested(scanner, Lines::kMany);
      Pattern pattern = open(scanner, PatternKind::kList);
      take_parts(scanner, pattern, "]", parse_rule_pattern);
      return pattern;
    }
    case '"': {
      const std::u32string text = take_string(scanner);
      Pattern pattern;
      pattern.kind = PatternKind::kList;
      pattern.is_string = true;
      pattern.span = scanner.since(begin);
      for (const char32_t letter : text) {
        pattern.parts.push_back(number_pattern(letter, pattern.span));
      }
      return pattern;
    }
    default:
      return variable_pattern(scanner.name("a pattern"));
  }
}

}  // namespace warpfold::bend
