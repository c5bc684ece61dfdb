// The definitions and statements of the imp syntax, lowered to the core tree as they are read.
#include <array>
#include <utility>

#include "bend/syntax/imp_expressions.hpp"
#include "bend/syntax/indentation.hpp"

namespace warpfold::bend {
namespace {

enum class Effect : std::uint8_t {
  kReturns,   ///< The term is the result.
  kAssigns,   ///< The term is the value for the pattern.
  kAsks,      ///< Alike, with `<-`.
  kDeclares,  ///< The term lacks its last part, which is the rest of the block.
};

/// A statement, or a whole block, which has the effect of its last statement.
struct Lowered {
  Effect effect = Effect::kReturns;
  Term* term = nullptr;
  Pattern pattern{};
  Span span{};
};

bool same_pattern(const Pattern& left, const Pattern& right) {
  return left.kind == right.kind && left.name == right.name &&
         std::ranges::equal(left.parts, right.parts, same_pattern);
}

/// The branches of one statement, which must all end alike.
class Branches {
 public:
  Term* add(Lowered branch) {
    Term* term = branch.term;
    if (first_.term == nullptr) {
      first_ = std::move(branch);
    } else if ((branch.effect == Effect::kReturns) != (first_.effect == Effect::kReturns)) {
      throw SourceError(branch.span,
                        "one branch returns and another assigns, but Bend has no early return; "
                        "end every branch with 'return', or all by assigning the same variable");
    } else if (branch.effect != first_.effect || !same_pattern(branch.pattern, first_.pattern)) {
      const auto line = first_.span.file->position(first_.span.begin).line;
      throw SourceError(branch.span, "this branch must end with the same assignment as line " +
                                         std::to_string(line) +
                                         "; to set several variables, assign a tuple in each");
    }
    return term;
  }

  Lowered finish(Term* term) {
    first_.term = term;
    return std::move(first_);
  }

 private:
  Lowered first_;
};

struct Habit {
  std::string_view word;
  std::string_view advice;
};

constexpr std::array<Habit, 14> kHabits = {{
    {"for", "Bend has no 'for' loop; use 'fold' over data, 'bend' to count, or a comprehension"},
    {"while", "Bend has no 'while' loop; use 'bend' with a 'when' condition, or recursion"},
    {"break", "Bend has no loops to leave; use 'bend' or recursion"},
    {"continue", "Bend has no loops to continue; use 'bend' or recursion"},
    {"pass", "a block must end with a value; write 'return *' for none"},
    {"try", "Bend has no exceptions; return a Result and match on it"},
    {"raise", "Bend has no exceptions; return Result/Err(value)"},
    {"print", "return the value, or write '* <- IO/print(text)' in a block 'with IO:'"},
    {"let", "'let' is not used in a 'def'; write 'name = value'"},
    {"import", "an import belongs at the top level; move it out of the definition"},
    {"elif", "this 'elif' has no 'if'; align it with one"},
    {"else", "this 'else' has no 'if' or 'when'; align it with one"},
    {"case", "this 'case' is out of place; indent it under a 'match', 'fold' or 'switch'"},
    {"when", "this 'when' is out of place; indent it under a 'bend'"},
}};

class ImpStatements {
 public:
  explicit ImpStatements(Parser& parser)
      : parser_(parser), scanner_(parser.scanner), terms_(parser.terms), expressions_(parser) {}

  // definition = [ "checked" | "unchecked" ] name [ "(" parameters ] [ "->" type ] block
  Definition definition(Indentation indentation, bool top_level) {
    const Scanner::Nested nested(scanner_, Lines::kOne);
    const std::optional<bool> checked = take_checked(scanner_);
    Binder name = scanner_.name("the definition's name");
    Definition result{std::move(name.name), name.span};
    Rule rule;
    std::vector<Type> types;
    if (scanner_.at("(")) result.checked = parameters(rule.patterns, types);
    rule.span = scanner_.since(name.span.begin);
    Type returned;
    if (scanner_.take("->")) {
      returned = parse_type(scanner_, Syntax::kImp);
      result.checked = true;
    }
    result.type = function_type(std::move(types), std::move(returned));
    result.checked = checked.value_or(result.checked);

    if (!top_level) parser_.locals.add(result.name, parameter_names(rule));
    const Lowered body = block(indentation, "after the head of the definition", top_level);
    if (body.effect != Effect::kReturns) {
      throw SourceError(body.span, in_quotes(result.name) +
                                       " ends with an assignment; add a 'return' for its result");
    }
    rule.body = body.term;
    result.rules.push_back(std::move(rule));
    return result;
  }

 private:
  // parameters = { name [ ":" type ] [ "," ] } ")"
  // Returns whether any has a type.
  bool parameters(std::vector<Pattern>& patterns, std::vector<Type>& types) {
    const Span opening = scanner_.here();
    scanner_.take("(");
    const Scanner::Nested nested(scanner_, Lines::kMany);
    bool annotated = false;
    while (scanner_.before(")", opening)) {
      const Binder name = scanner_.name("a parameter's name");
      patterns.push_back(variable_pattern(name));
      types.push_back({TypeKind::kAny, {}, {}, name.span});
      if (scanner_.take(":")) {
        types.back() = parse_type(scanner_, Syntax::kImp);
        annotated = true;
      }
      if (scanner_.at("=")) scanner_.fail("Bend has no default values; pass it in every call");
      scanner_.take(",");
    }
    return annotated;
  }

  // block = ":" one or more indented lines, each a statement
  Lowered block(Indentation head, std::string_view after, bool top_level = false) {
    scanner_.expect(":", after);
    Block lines(scanner_, head, "a statement");
    const std::size_t outer_locals = parser_.locals.count();
    Chain chain;
    for (;;) {
      Lowered last = statement(lines.indentation(), chain);
      // What follows a whole definition is another, however it is indented.
      const bool complete = top_level && last.effect == Effect::kReturns &&
                            compare_next_line(scanner_, lines.indentation()) < 0;
      if (!complete && lines.continues()) {
        append(chain, std::move(last));
        continue;
      }
      if (last.effect == Effect::kDeclares) {
        throw SourceError(last.span, "a block cannot end with this; add a 'return' after it");
      }
      parser_.locals.keep(outer_locals);
      last.term = chain.finish(last.term);
      return last;
    }
  }

  void append(Chain& chain, Lowered statement) {
    if (statement.effect == Effect::kReturns) {
      refuse_habit();
      scanner_.fail("this can never run, because what comes before it returns; remove it");
    }
    Term* term = statement.term;
    if (statement.effect != Effect::kDeclares) {
      term = terms_.let(std::move(statement.pattern), term, nullptr);
      term->span = statement.span;
      if (statement.effect == Effect::kAsks) term->kind = TermKind::kAsk;
    }
    chain.add(term);
  }

  // statement = if | match | bend | with | "def" definition | simple [ ";" ] end of line
  // The reads of maps that come before it go to `chain`.
  Lowered statement(Indentation indentation, Chain& chain) {
    const std::uint32_t begin = scanner_.skip();
    if (scanner_.take_word("def")) return local_definition(indentation);
    const std::string_view word = at_assignment_to_word() ? "" : scanner_.word();
    if (word == "if") return conditional(indentation, chain);
    if (word == "match") return match(TermKind::kMatch, indentation, chain);
    if (word == "fold") return match(TermKind::kFold, indentation, chain);
    if (word == "switch") return match(TermKind::kSwitch, indentation, chain);
    if (word == "bend") return bend(indentation, chain);
    if (word == "with") return with(indentation);
    Lowered result = simple(word);
    result.span = scanner_.since(begin);
    expressions_.hoist_reads(chain);
    end_line(scanner_);
    return result;
  }

  bool at_assignment_to_word() {
    Scanner ahead = scanner_;
    ahead.advance(ahead.word().size());
    return ahead.take_equals();
  }

  // simple = "return" bare tuple | "use" name "=" bare tuple | "open" name ":" name | assignment
  Lowered simple(std::string_view word) {
    if (word != "return" && word != "use" && word != "open") return assignment();
    const std::uint32_t begin = scanner_.skip();
    scanner_.take_word(word);
    if (word == "return") return {Effect::kReturns, expressions_.bare_tuple()};
    Binder name = scanner_.name(word == "use" ? "a name to bind" : "a type's name");
    Term* term = terms_.make(word == "use" ? TermKind::kUse : TermKind::kOpen, {});
    if (word == "use") {
      term->pattern = variable_pattern(std::move(name));
      scanner_.expect("=", "before the value");
      term->parts = {expressions_.bare_tuple(), nullptr};
    } else {
      term->name = std::move(name.name);
      term->pattern.span = name.span;
      scanner_.expect(":", "after the type");
      term->parts = {terms_.variable(scanner_.name("the variable to open")), nullptr};
    }
    term->span = scanner_.since(begin);
    return {Effect::kDeclares, term};
  }

  void refuse_habit() {
    for (const Habit& habit : kHabits) {
      if (scanner_.word() == habit.word) scanner_.fail(habit.advice);
    }
  }

  // assignment = bare tuple pattern ( "=" | "<-" ) bare tuple | update
  Lowered assignment() {
    const Scanner start = scanner_;
    const char first = scanner_.next();
    if (first == '"') scanner_.fail("a string is not a statement; comments begin with '#'");
    // In `x-=1` the sign would otherwise end the name.
    const std::string_view word = scanner_.word();
    const bool fused = word.size() > 1 && (word.back() == '-' || word.back() == '/') &&
                       scanner_.peek(static_cast<std::uint32_t>(word.size())) == '=';
    const std::vector<Span> brackets = take_brackets_before_entry();
    Pattern pattern = parse_bare_tuple_pattern(scanner_);
    if (fused) {
      pattern.name.pop_back();
      --pattern.span.end;
      scanner_ = start;
      scanner_.advance(pattern.name.size());
    }
    if (scanner_.take_equals()) return {Effect::kAssigns, expressions_.bare_tuple(), pattern};
    if (scanner_.take("<-")) return {Effect::kAsks, expressions_.bare_tuple(), pattern};
    if (pattern.kind == PatternKind::kVariable && !pattern.name.empty()) {
      if (Term* value = update(pattern, brackets)) return {Effect::kAssigns, value, pattern};
    }
    const char found = scanner_.next();
    scanner_ = start;
    refuse_habit();
    if (found == ':') scanner_.fail("only parameters and results have types; write 'name = value'");
    scanner_.fail(
        "expected a statement; a value must be assigned ('x = ...'), run in a 'with' block "
        "('x <- ...') or returned ('return ...')");
  }

  // `(m[k]) = v`. Brackets around any other pattern are a part of that.
  std::vector<Span> take_brackets_before_entry() {
    Scanner ahead = scanner_;
    std::vector<Span> brackets;
    for (; ahead.at("("); ahead.take("(")) brackets.push_back(ahead.here());
    const Scanner inside = ahead;
    ahead.advance(ahead.word().size());
    if (!ahead.at("[")) return {};
    scanner_ = inside;
    return brackets;
  }

  // update = name [ subscript ] ( operator "=" | "@=" ) bare tuple | name subscript "=" bare tuple
  // Returns the variable's new value, or null if this is no update.
  Term* update(const Binder& name, const std::vector<Span>& brackets) {
    Term* key = scanner_.at("[") ? expressions_.subscript() : nullptr;
    for (const Span& opening : brackets) scanner_.close(")", opening);
    const bool sets = key != nullptr && scanner_.take_equals();
    const bool maps = !sets && scanner_.take("@=");
    Operator op{};
    if (!sets && !maps &&
        !(scanner_.take_operator(op) && scanner_.peek() == '=' && scanner_.take_equals())) {
      return nullptr;
    }
    Term* value = expressions_.bare_tuple();
    const Span span = scanner_.since(name.span.begin);
    Term* old = terms_.variable(name);
    if (sets) return parser_.call("Map/set", {old, key, value}, span);
    if (key == nullptr) {
      return maps ? terms_.apply(value, {old}, span) : make_operation(terms_, op, old, value, span);
    }
    if (!maps) {
      const Binder entry = parser_.make_up("entry", span);
      value = terms_.lambda(variable_pattern(entry),
                            make_operation(terms_, op, terms_.variable(entry), value, span));
    }
    return parser_.call("Map/map", {old, key, value}, span);
  }

  Lowered local_definition(Indentation indentation) {
    Definition local = definition(indentation, false);
    Term* term = terms_.make(TermKind::kDefinition, local.span, {nullptr});
    term->pattern = variable_pattern({std::move(local.name), local.span});
    term->rules = std::move(local.rules);
    return {Effect::kDeclares, term, {}, local.span};
  }

  bool take_aligned(std::string_view keyword, Indentation indentation) {
    return compare_next_line(scanner_, indentation) == 0 && scanner_.take_word(keyword);
  }

  Term* condition() {
    Term* term = expressions_.expression();
    if (scanner_.at("=")) scanner_.fail("'=' assigns; compare with '=='");
    return term;
  }

  // if = "if" expression block { "elif" expression block } "else" block
  Lowered conditional(Indentation indentation, Chain& outer) {
    const Scanner::Nested nested(scanner_);
    const Span head = scanner_.here();
    scanner_.take_word("if");
    Branches branches;
    Chain chain;
    Chain* reads = &outer;
    do {
      Term* value = condition();
      expressions_.hoist_reads(*std::exchange(reads, &chain));
      Term* then = branches.add(block(indentation, "after the condition"));
      Term* test = make_if(terms_, value->span, value, then);
      chain.add(test, &test->arms[0].body);
    } while (take_aligned("elif", indentation));
    if (!take_aligned("else", indentation)) {
      throw SourceError(head,
                        "this 'if' has no 'else'; Bend has no early return and every branch gives "
                        "a value, so put what follows under an 'else:' aligned with the 'if'");
    }
    if (scanner_.word() == "if") scanner_.fail("write 'else if' as 'elif'");
    return branches.finish(chain.finish(branches.add(block(indentation, "after 'else'"))));
  }

  // match = match head ":" one or more indented lines, each: "case" label block
  Lowered match(TermKind kind, Indentation indentation, Chain& outer) {
    const Scanner::Nested nested(scanner_);
    Term* term = parse_match_head(parser_, kind, [this] { return expressions_.expression(); });
    expressions_.hoist_reads(outer);
    scanner_.expect(":", "before the cases");
    Block cases(scanner_, indentation, "a 'case'");
    Branches branches;
    do {
      if (!scanner_.take_word("case")) scanner_.fail_expected("'case'");
      Binder label = parse_case_label(scanner_, *term);
      Term* body = branches.add(block(cases.indentation(), "after the case"));
      term->arms.push_back({std::move(label), {}, body});
    } while (cases.continues());
    check_cases(*term);
    return branches.finish(term);
  }

  // bend = "bend" bindings ":" two indented lines: "when" expression block, and "else" block
  Lowered bend(Indentation indentation, Chain& outer) {
    const Scanner::Nested nested(scanner_);
    const std::uint32_t begin = scanner_.skip();
    scanner_.take_word("bend");
    Term* term = terms_.make(TermKind::kBend, {});
    term->with = parse_bindings(parser_, [this] { return expressions_.expression(); });
    term->span = scanner_.since(begin);
    expressions_.hoist_reads(outer);
    scanner_.expect(":", "after the state");

    Block arms(scanner_, indentation, "'when' and a condition");
    if (!scanner_.take_word("when")) scanner_.fail_expected("'when' and a condition");
    Term* value = condition();
    Chain test;
    expressions_.hoist_reads(test);
    term->parts.push_back(test.finish(value));
    Branches branches;
    term->parts.push_back(branches.add(block(arms.indentation(), "after the condition")));
    if (!take_aligned("else", arms.indentation())) {
      throw SourceError(term->span, "this 'bend' has no 'else'; add one, aligned with 'when'");
    }
    term->parts.push_back(branches.add(block(arms.indentation(), "after 'else'")));
    return branches.finish(term);
  }

  // with = "with" name block
  Lowered with(Indentation indentation) {
    const Scanner::Nested nested(scanner_);
    const std::uint32_t begin = scanner_.skip();
    scanner_.take_word("with");
    Binder type = scanner_.name("a type's name");
    Term* term = terms_.make(TermKind::kWith, scanner_.since(begin));
    term->name = std::move(type.name);
    term->pattern.span = type.span;
    Lowered body = block(indentation, "after the type");
    term->parts = {std::exchange(body.term, term)};
    return body;
  }

  Parser& parser_;
  Scanner& scanner_;
  Terms& terms_;
  ImpExpressions expressions_;
};

}  // namespace

Definition parse_imp_definition(Parser& parser) {
  return ImpStatements(parser).definition(parser.scanner.skip_lines(), true);
}

}  // namespace warpfold::bend
