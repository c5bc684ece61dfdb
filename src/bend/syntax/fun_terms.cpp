// The terms of the fun syntax.
#include "bend/syntax/literals.hpp"
#include "bend/syntax/parser.hpp"

namespace warpfold::bend {
namespace {

class FunTerms {
 public:
  explicit FunTerms(Parser& parser)
      : parser_(parser), scanner_(parser.scanner), terms_(parser.terms) {}

  // term = { prefix } ( compound | atom )
  Term* term() {
    const Scanner::Nested nested(scanner_, Lines::kMany);
    Chain chain;
    while (Term* next = prefix()) chain.add(next);
    Term* last = compound();
    return chain.finish(last != nullptr ? last : atom());
  }

 private:
  // prefix = ( "λ" | "@" ) binding | statement [ ";" ]
  // The term that follows is left for the caller to fill in. Null if no prefix comes next.
  Term* prefix() {
    const std::uint32_t begin = scanner_.skip();
    if (scanner_.take("@") || scanner_.take(kLambdaSign)) {
      Term* lambda = terms_.lambda(parse_binding_pattern(scanner_), nullptr);
      lambda->span = scanner_.since(begin);
      return lambda;
    }
    Term* term = statement();
    if (term == nullptr) return nullptr;
    term->parts.push_back(nullptr);
    scanner_.take(";");
    return term;
  }

  // statement = ( "let" | "ask" ) binding "=" term | "use" name "=" term | "open" name name
  //           | "def" definition
  Term* statement() {
    const std::uint32_t begin = scanner_.skip();
    if (scanner_.take_word("let")) return assignment(TermKind::kLet, begin);
    if (scanner_.take_word("ask")) return assignment(TermKind::kAsk, begin);
    if (scanner_.take_word("use")) return assignment(TermKind::kUse, begin);
    if (scanner_.take_word("open")) {
      Term* open = with_type_name(TermKind::kOpen);
      open->parts = {terms_.variable(scanner_.name("the variable to open"))};
      open->span = scanner_.since(begin);
      return open;
    }
    if (!scanner_.take_word("def")) return nullptr;
    Definition definition = parse_fun_definition(parser_);
    Term* local = terms_.make(TermKind::kDefinition, definition.span);
    local->pattern = variable_pattern({std::move(definition.name), definition.span});
    local->rules = std::move(definition.rules);
    return local;
  }

  Term* assignment(TermKind kind, std::uint32_t begin) {
    Term* result = terms_.make(kind, {});
    result->pattern = kind == TermKind::kUse ? variable_pattern(scanner_.name("a name to bind"))
                                             : parse_binding_pattern(scanner_);
    result->span = scanner_.since(begin);
    scanner_.expect("=", "before the value");
    result->parts = {term()};
    return result;
  }

  Term* with_type_name(TermKind kind) {
    Binder type = scanner_.name("a type's name");
    Term* term = terms_.make(kind, type.span);
    term->name = std::move(type.name);
    term->pattern.span = type.span;
    return term;
  }

  // compound = if | match | bend | "with" name braced
  // Null if none comes next.
  Term* compound() {
    const std::uint32_t begin = scanner_.skip();
    const std::string_view word = scanner_.word();
    if (word == "match") return match(TermKind::kMatch);
    if (word == "switch") return match(TermKind::kSwitch);
    if (word == "fold") return match(TermKind::kFold);
    if (scanner_.take_word("if")) return conditional(begin);
    if (scanner_.take_word("bend")) return bend(begin);
    if (!scanner_.take_word("with")) return nullptr;
    Term* with = with_type_name(TermKind::kWith);
    with->span = scanner_.since(begin);
    with->parts = {braced()};
    return with;
  }

  Span open_brace() {
    const std::uint32_t begin = scanner_.skip();
    if (scanner_.at(":")) {
      scanner_.fail("expected '{'; blocks after ':' belong in a definition that begins with 'def'");
    }
    if (!scanner_.take("{")) scanner_.fail_expected("'{'");
    return scanner_.since(begin);
  }

  // braced = "{" term [ ";" ] "}"
  Term* braced() {
    const Span opening = open_brace();
    Term* body = term();
    scanner_.take(";");
    scanner_.close("}", opening);
    return body;
  }

  // if = "if" term braced { "elif" term braced } "else" braced
  Term* conditional(std::uint32_t begin) {
    Chain chain;
    do {
      Term* condition = term();
      const Span span = scanner_.since(begin);
      Term* test = make_if(terms_, span, condition, braced());
      chain.add(test, &test->arms[0].body);
      begin = scanner_.skip();
    } while (scanner_.take_word("elif"));
    if (!scanner_.take_word("else")) scanner_.fail_expected("'else', which every 'if' needs");
    if (scanner_.word() == "if") scanner_.fail("write 'else if' as 'elif'");
    return chain.finish(braced());
  }

  // match = match head "{" { [ "|" ] label ":" term [ ";" ] } "}"
  Term* match(TermKind kind) {
    Term* result = parse_match_head(parser_, kind, [this] { return term(); });
    const Span opening = open_brace();
    while (scanner_.before("}", opening)) {
      scanner_.take("|");
      Binder label = parse_case_label(scanner_, *result);
      scanner_.expect(":", "after the case");
      result->arms.push_back({std::move(label), {}, term()});
      scanner_.take(";");
    }
    check_cases(*result);
    return result;
  }

  // bend = "bend" bindings "{" "when" term ":" term [ ";" ] "else" ":" term [ ";" ] "}"
  Term* bend(std::uint32_t begin) {
    Term* result = terms_.make(TermKind::kBend, {});
    result->with = parse_bindings(parser_, [this] { return term(); });
    result->span = scanner_.since(begin);
    const Span opening = open_brace();
    if (!scanner_.take_word("when")) scanner_.fail_expected("'when' and a condition");
    result->parts.push_back(term());
    scanner_.expect(":", "after the condition");
    result->parts.push_back(term());
    scanner_.take(";");
    if (!scanner_.take_word("else")) scanner_.fail_expected("'else', which every 'bend' needs");
    scanner_.expect(":", "after 'else'");
    result->parts.push_back(term());
    scanner_.take(";");
    scanner_.close("}", opening);
    return result;
  }

  // atom = literal | "*" | "$" name | name | "(" group | "[" terms "]" | "{" terms "}"
  //      | "![" terms "]" | "!" term
  Term* atom() {
    if (Term* literal = take_literal(scanner_, terms_)) return literal;
    const std::uint32_t begin = scanner_.skip();
    if (scanner_.take("(")) return group(scanner_.since(begin));
    if (scanner_.take("*")) return terms_.make(TermKind::kEraser, scanner_.since(begin));
    if (scanner_.take("[")) return collection(TermKind::kList, "]", scanner_.since(begin));
    if (scanner_.take("{")) {
      return check_count(collection(TermKind::kSuperposition, "}", scanner_.since(begin)));
    }
    if (scanner_.take("![")) {
      return make_tree_node(parser_, collection(TermKind::kList, "]", scanner_.since(begin)));
    }
    if (scanner_.take("!")) {
      Term* value = term();
      return parser_.call("Tree/Leaf", {value}, scanner_.since(begin));
    }
    return parse_variable(parser_, "a term");
  }

  // terms = { term [ "," ] }
  Term* collection(TermKind kind, std::string_view closer, const Span& opening,
                   std::vector<Term*> parts = {}) {
    while (scanner_.before(closer, opening)) {
      parts.push_back(term());
      scanner_.take(",");
    }
    return terms_.make(kind, scanner_.since(opening.begin), std::move(parts));
  }

  // group = operator term term ")" | term "," terms ")" | term { term } ")"
  Term* group(const Span& opening) {
    if (Operator op{}; at_operator() && scanner_.take_operator(op)) return operation(op, opening);
    std::vector<Term*> parts = {term()};
    if (scanner_.take(",")) {
      return check_count(collection(TermKind::kTuple, ")", opening, std::move(parts)));
    }
    while (scanner_.before(")", opening)) {
      refuse_infix();
      parts.push_back(term());
    }
    if (parts.size() == 1) return parts[0];
    return terms_.make(TermKind::kApply, scanner_.since(opening.begin), std::move(parts));
  }

  // After "(", `+1` is a number, and `*` before "," or ")" is the eraser.
  bool at_operator() {
    Scanner ahead = scanner_;
    return !at_number(scanner_) && !(ahead.take("*") && (ahead.at(",") || ahead.at(")")));
  }

  void refuse_infix() {
    if (scanner_.at(",")) {
      scanner_.fail("a call has no commas: (f a b); in a tuple a call needs its own parentheses");
    }
    if (std::string_view("+%<>&|^").find(scanner_.next()) != std::string_view::npos &&
        !at_number(scanner_)) {
      scanner_.fail("outside 'def', an operator comes before its operands: (+ a b)");
    }
  }

  Term* operation(Operator op, const Span& opening) {
    Term* left = term();
    Term* right = term();
    if (is_name_character(scanner_.next()) && !scanner_.at_left_margin()) {
      scanner_.fail("an operator takes two operands; nest it for more: (+ a (+ b c))");
    }
    scanner_.close(")", opening);
    return make_operation(terms_, op, left, right, scanner_.since(opening.begin));
  }

  Parser& parser_;
  Scanner& scanner_;
  Terms& terms_;
};

}  // namespace

Term* parse_fun_term(Parser& parser) { return FunTerms(parser).term(); }

}  // namespace warpfold::bend
