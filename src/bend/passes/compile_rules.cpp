// Rules become a decision tree that looks at the arguments from left to right.
#include <map>

#include "base/text.hpp"
#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

// A test for each letter is the fastest, but takes some forty terms. So in a set of rules with more
// letters than this, the rest of a string is compared by a call once no other rule shares it.
constexpr std::size_t kMostLettersTested = 256;

/// What one rule asks of one value. The tail of a list pattern is that pattern with some elements
/// skipped, so that no literal has to become a deep tree.
struct Cell {
  const Pattern* pattern = nullptr;  ///< Null takes anything.
  std::size_t skipped = 0;

  bool takes_anything() const {
    return pattern == nullptr || pattern->kind == PatternKind::kVariable;
  }
};

/// What is left of a rule. Cells, like the values that they test, are stacks.
struct Row {
  std::size_t rule = 0;
  std::vector<Cell> cells{};
  std::vector<std::pair<const Pattern*, std::string>> aliases{};
};

struct Values {
  std::vector<Binder> untested{};
  std::vector<Binder> passed{};  ///< Those that a rule may name although none will test them.
};

/// What a test has left of a value.
struct Remains {
  TermKind kind = TermKind::kApply;  ///< Or a tuple, a superposition, or a number.
  std::vector<Binder> parts{};
  std::string_view constructor{};
  std::uint32_t number = 0;  ///< Added to the part, if there is one.
};

using Rows = std::vector<Row>;

class RuleCompiler {
 public:
  RuleCompiler(Context& context, std::uint32_t scope, const Binder& name, std::vector<Rule>& rules)
      : context_(context), terms_(context.terms), scope_(scope), name_(name), rules_(rules) {}

  Term* run() {
    if (!check_rules()) return terms_.make(TermKind::kEraser, name_.span);
    const std::vector<Pattern>& first = rules_.front().patterns;
    if (rules_.size() == 1 && std::ranges::all_of(first, [](const Pattern& pattern) {
          return pattern.kind == PatternKind::kVariable || pattern.kind == PatternKind::kUnscoped;
        })) {
      Term* body = rules_.front().body;
      for (std::size_t i = first.size(); i-- > 0;) body = terms_.lambda(first[i], body);
      return body;
    }

    std::vector<Binder> parameters;
    for (const Pattern& pattern : first) parameters.push_back(fresh(pattern.span));
    Rows rows;
    for (const Rule& rule : rules_) {
      Row& row = rows.emplace_back(Row{rows.size()});
      for (std::size_t i = first.size(); i-- > 0;) row.cells.push_back({&rule.patterns[i]});
    }
    reached_.resize(rules_.size());
    Term* body = decide({{parameters.rbegin(), parameters.rend()}}, std::move(rows));
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      if (reached_[i] || failed_) continue;
      context_.diagnostics.warn(Warning::kUnreachableMatch, rules_[i].span,
                                "this rule is never used, since earlier ones take all its cases");
    }
    return abstract(terms_, parameters, body);
  }

 private:
  Binder fresh(const Span& span) { return context_.fresh_name("part", span); }

  Term* fail(const Span& span, const std::string& message) {
    if (!failed_) context_.diagnostics.error(span, message);
    failed_ = true;
    return terms_.make(TermKind::kEraser, span);
  }

  bool check_rules() {
    const std::size_t arity = rules_.front().patterns.size();
    for (Rule& rule : rules_) {
      if (rule.patterns.size() != arity) {
        fail(rule.span,
             concat("this rule of '", name_.name, "' has ",
                    count_of(rule.patterns.size(), "pattern"), ", but the first has ", arity));
      }
      std::unordered_set<std::string_view> bound;
      for (Pattern& pattern : rule.patterns) {
        for_each_pattern(pattern, [&](Pattern& part) { check_pattern(part, bound); });
      }
    }
    return !failed_;
  }

  void check_pattern(Pattern& pattern, std::unordered_set<std::string_view>& bound) {
    if (pattern.is_string) letters_ += pattern.parts.size();
    if (pattern.kind != PatternKind::kVariable && pattern.kind != PatternKind::kConstructor) return;
    if (const ConstructorInfo* found = context_.find_constructor(scope_, pattern.name)) {
      const std::size_t fields = found->constructor().fields.size();
      if (fields != pattern.parts.size()) {
        fail(pattern.span, concat("'", pattern.name, "' has ", count_of(fields, "field"),
                                  ", but this pattern gives ", pattern.parts.size()));
      }
      pattern.kind = PatternKind::kConstructor;
      pattern.name = found->constructor().name;
    } else if (pattern.kind == PatternKind::kConstructor) {
      fail(pattern.span, concat("unknown constructor '", pattern.name, "'",
                                near_miss(pattern.name, context_.constructor_names(scope_))));
    } else if (!pattern.name.empty() && pattern.name != "_" && !bound.insert(pattern.name).second) {
      context_.diagnostics.warn(
          Warning::kRepeatedBind, pattern.span,
          concat("'", pattern.name, "' is bound twice in this rule; only the last one counts"));
    }
  }

  /// Null unless the cell is a constructor, a list or a string.
  const ConstructorInfo* constructor_of(const Cell& cell) const {
    const Pattern& pattern = *cell.pattern;
    if (pattern.kind == PatternKind::kConstructor) return context_.constructor_named(pattern.name);
    if (pattern.kind != PatternKind::kList) return nullptr;
    const bool is_empty = cell.skipped == pattern.parts.size();
    if (pattern.is_string)
      return context_.constructor_named(is_empty ? "String/Nil" : "String/Cons");
    return context_.constructor_named(is_empty ? "List/Nil" : "List/Cons");
  }

  bool test_same_values(const Cell& a, const Cell& b) const {
    const Pattern& first = *a.pattern;
    const Pattern& second = *b.pattern;
    if (first.kind == second.kind && first.kind != PatternKind::kConstructor) {
      return first.kind == PatternKind::kList ? first.is_string == second.is_string
                                              : first.parts.size() == second.parts.size();
    }
    const ConstructorInfo* one = constructor_of(a);
    const ConstructorInfo* other = constructor_of(b);
    return one != nullptr && other != nullptr && one->type == other->type;
  }

  std::string describe(const Cell& cell) const {
    if (const ConstructorInfo* found = constructor_of(cell)) return "a '" + found->type->name + "'";
    if (cell.pattern->kind == PatternKind::kNumber) return "a number";
    return (cell.pattern->kind == PatternKind::kTuple ? "a tuple of " : "a superposition of ") +
           std::to_string(cell.pattern->parts.size());
  }

  /// The row for when its top cell fits `value`, which has `part_count` parts.
  static Row advance(Row row, const Binder& value, std::size_t part_count) {
    const Cell cell = row.cells.back();
    row.cells.pop_back();
    if (cell.takes_anything()) {
      if (cell.pattern != nullptr && !cell.pattern->name.empty()) {
        row.aliases.emplace_back(cell.pattern, value.name);
      }
      row.cells.resize(row.cells.size() + part_count);
    } else if (cell.pattern->kind != PatternKind::kList) {
      for (std::size_t i = part_count; i-- > 0;) row.cells.push_back({&cell.pattern->parts[i]});
    } else if (part_count > 0) {
      row.cells.push_back({cell.pattern, cell.skipped + 1});
      row.cells.push_back({&cell.pattern->parts[cell.skipped]});
    }
    return row;
  }

  /// A value that a rule names is put together again, since keeping it for the rule would copy it.
  Term* rebuild(const std::string& value, const Span& span) {
    check_stack(span);
    const auto found = tested_.find(value);
    if (found == tested_.end()) return terms_.variable(value, span);
    const Remains& remains = found->second;
    std::vector<Term*> parts;
    for (const Binder& part : remains.parts) parts.push_back(rebuild(part.name, span));
    if (remains.kind == TermKind::kApply) {
      return terms_.apply(terms_.reference(std::string(remains.constructor), span), parts, span);
    }
    if (remains.kind != TermKind::kNumber) return terms_.make(remains.kind, span, parts);
    return parts.empty() ? make_u24(terms_, remains.number, span)
                         : offset(terms_, Operator::kAdd, parts[0], remains.number);
  }

  Term* decide_after(const Binder& value, Remains remains, Values values, Rows rows) {
    tested_[value.name] = std::move(remains);
    Term* result = decide(std::move(values), std::move(rows));
    tested_.erase(value.name);
    return result;
  }

  Term* choose(const Values& values, Row row) {
    for (std::size_t i = values.untested.size(); i-- > 0;) {
      row = advance(std::move(row), values.untested[i], 0);
    }
    Term* body = rules_[row.rule].body;
    if (reached_[row.rule]) body = terms_.copy(*body);
    reached_[row.rule] = true;
    for (std::size_t i = row.aliases.size(); i-- > 0;) {
      const auto& [pattern, value] = row.aliases[i];
      body = make_use(terms_, *pattern, rebuild(value, pattern->span), body);
    }
    return body;
  }

  Term* decide(Values values, Rows rows) {
    check_stack(name_.span);
    if (failed_) return terms_.make(TermKind::kEraser, name_.span);
    if (std::ranges::all_of(rows.front().cells, &Cell::takes_anything)) {
      return choose(values, std::move(rows.front()));
    }
    const Binder value = std::move(values.untested.back());
    values.untested.pop_back();

    Cell test;
    std::size_t test_count = 0;
    for (const Row& row : rows) {
      const Cell& cell = row.cells.back();
      if (cell.takes_anything()) continue;
      if (cell.pattern->kind == PatternKind::kUnscoped) {
        return fail(cell.pattern->span,
                    "an unscoped variable cannot be bound by a rule that has cases; use a lambda");
      }
      if (test_count++ == 0) test = cell;
      if (!test_same_values(cell, test)) {
        return fail(cell.pattern->span,
                    concat("this pattern is ", describe(cell), ", but an earlier rule has ",
                           describe(test), " here"));
      }
    }
    if (test.pattern == nullptr) return pass_over(value, std::move(values), std::move(rows));
    if (test.pattern->kind == PatternKind::kNumber) return test_number(value, values, rows);
    if (test.pattern->is_string && test_count == 1 && letters_ > kMostLettersTested) {
      return compare_string(value, test, std::move(values), std::move(rows));
    }
    if (const ConstructorInfo* found = constructor_of(test)) {
      return test_constructor(value, *found->type, values, rows);
    }
    return take_apart(value, *test.pattern, std::move(values), std::move(rows));
  }

  Term* pass_over(const Binder& value, Values values, Rows rows) {
    for (Row& row : rows) {
      row = advance(std::move(row), value, 0);
    }
    values.passed.push_back(value);
    return decide(std::move(values), std::move(rows));
  }

  Term* take_apart(const Binder& value, const Pattern& shape, Values values, Rows rows) {
    Pattern pattern{{.span = value.span}, shape.kind};
    std::vector<Binder> parts;
    for (const Pattern& part : shape.parts) {
      parts.push_back(fresh(part.span));
      pattern.parts.push_back(variable_pattern(parts.back()));
    }
    values.untested.insert(values.untested.end(), parts.rbegin(), parts.rend());
    for (Row& row : rows) row = advance(std::move(row), value, parts.size());
    const TermKind kind =
        shape.kind == PatternKind::kTuple ? TermKind::kTuple : TermKind::kSuperposition;
    Term* rest = decide_after(value, {kind, parts}, std::move(values), std::move(rows));
    return terms_.let(std::move(pattern), terms_.variable(value), rest);
  }

  /// The other values go to the arms as arguments, so that rules are lazy under every switch.
  Term* make_test(TermKind kind, Term* subject, const Values& values) {
    Term* test = terms_.make(kind, subject->span, {subject});
    const auto pass = [&](const Binder& value) {
      test->with.push_back({value, terms_.variable(value)});
    };
    std::ranges::for_each(values.passed, pass);
    std::for_each(values.untested.rbegin(), values.untested.rend(), pass);
    return test;
  }

  /// Which rows ask for each constructor or number, and which take anything.
  struct Cases {
    std::map<std::size_t, std::vector<std::size_t>> specific;
    std::vector<std::size_t> general;
  };

  Cases sort_cases(const Rows& rows) const {
    Cases cases;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Cell& cell = rows[i].cells.back();
      if (cell.takes_anything()) {
        cases.general.push_back(i);
      } else {
        const ConstructorInfo* found = constructor_of(cell);
        cases.specific[found == nullptr ? cell.pattern->number : found->tag].push_back(i);
      }
    }
    return cases;
  }

  static Rows rows_for(const Rows& rows, const std::vector<std::size_t>& specific,
                       const Cases& cases, const Binder& value, std::size_t part_count) {
    std::vector<std::size_t> chosen;
    std::ranges::merge(specific, cases.general, std::back_inserter(chosen));
    Rows result;
    for (const std::size_t i : chosen) result.push_back(advance(rows[i], value, part_count));
    return result;
  }

  Term* test_constructor(const Binder& value, const DataType& type, const Values& values,
                         const Rows& rows) {
    Cases cases = sort_cases(rows);
    Term* match = make_test(TermKind::kMatch, terms_.variable(value), values);
    for (const Constructor& constructor : type.constructors) {
      Rows fitting = rows_for(rows, cases.specific[match->arms.size()], cases, value,
                              constructor.fields.size());
      if (fitting.empty()) {
        return fail(name_.span, concat("the rules of '", name_.name, "' have no case for '",
                                       constructor.name, "'; add one, or a rule with '*' there"));
      }
      Arm arm{.label = {constructor.name, value.span}};
      for (const Field& field : constructor.fields) {
        arm.fields.push_back(context_.fresh_name(field.name, value.span));
      }
      Values inner = values;
      inner.untested.insert(inner.untested.end(), arm.fields.rbegin(), arm.fields.rend());
      arm.body = decide_after(value, {.parts = arm.fields, .constructor = constructor.name},
                              std::move(inner), std::move(fitting));
      match->arms.push_back(std::move(arm));
    }
    return match;
  }

  Term* compare_string(const Binder& value, const Cell& cell, Values values, Rows rows) {
    Rows others;
    for (Row& row : rows) {
      const bool is_general = row.cells.back().takes_anything();
      if (!is_general) row.cells.back() = {};
      row = advance(std::move(row), value, 0);
      if (is_general) others.push_back(row);
    }
    if (others.empty()) {
      return fail(name_.span, concat("the rules of '", name_.name,
                                     "' match strings, so they need a last rule for all others"));
    }
    const Span& span = cell.pattern->span;
    Term* rest = terms_.make(TermKind::kString, span);
    for (std::size_t i = cell.skipped; i < cell.pattern->parts.size(); ++i) {
      rest->text += static_cast<char32_t>(cell.pattern->parts[i].number);
    }
    Term* equal = terms_.apply(terms_.reference(std::string(kStringEquals), span),
                               {terms_.variable(value), rest}, span);
    const auto names_values = [](const Row& row) { return !row.aliases.empty(); };
    if (std::ranges::any_of(rows, names_values)) values.passed.push_back(value);
    Term* test = make_test(TermKind::kSwitch, equal, values);
    test->arms.resize(2);
    test->arms[0].body = decide(values, std::move(others));
    test->arms[1].fields.emplace_back();
    test->arms[1].body = decide(std::move(values), std::move(rows));
    return test;
  }

  // Each switch subtracts the gap to the next number from the predecessor that the last one left.
  Term* test_number(const Binder& value, const Values& values, const Rows& rows) {
    const Cases cases = sort_cases(rows);
    if (cases.general.empty()) {
      return fail(name_.span, concat("the rules of '", name_.name,
                                     "' match numbers, so they need a last rule for all others"));
    }
    Term* first = nullptr;
    Term** slot = &first;
    Binder rest = value;
    std::uint32_t subtracted = 0;
    for (const auto& [key, specific] : cases.specific) {
      const auto number = static_cast<std::uint32_t>(key);
      Term* subject =
          offset(terms_, Operator::kSubtract, terms_.variable(rest), number - subtracted);
      Term* body = decide_after(value, {.kind = TermKind::kNumber, .number = number}, values,
                                rows_for(rows, specific, cases, value, 0));
      rest = fresh(value.span);
      subtracted = number + 1;
      Term* test = *slot = make_test(TermKind::kSwitch, subject, values);
      test->arms.resize(2);
      test->arms[0].body = body;
      test->arms[1].fields.push_back(rest);
      slot = &test->arms.back().body;
    }
    Values inner = values;
    inner.passed.push_back(rest);
    *slot = decide_after(value, {.kind = TermKind::kNumber, .parts = {rest}, .number = subtracted},
                         std::move(inner), rows_for(rows, {}, cases, value, 0));
    return first;
  }

  Context& context_;
  Terms& terms_;
  std::uint32_t scope_;
  const Binder& name_;
  std::vector<Rule>& rules_;
  std::unordered_map<std::string, Remains> tested_;  ///< On the way to the current case.
  std::vector<bool> reached_;
  std::size_t letters_ = 0;  ///< In all the patterns.
  bool failed_ = false;
};

void compile_local_rules(Context& context, std::uint32_t scope, Term& term) {
  check_stack(term.span);
  for_each_child(term, [&](Term* child) { compile_local_rules(context, scope, *child); });
  if (term.kind != TermKind::kDefinition) return;
  Term* body = RuleCompiler(context, scope, term.pattern, term.rules).run();
  term.rules = {Rule{.body = body, .span = term.pattern.span}};
}

}  // namespace

void compile_rules(Context& context) {
  for (Definition& definition : context.program.definitions) {
    if (definition.rules.empty()) continue;
    for (const Rule& rule : definition.rules) {
      compile_local_rules(context, definition.scope, *rule.body);
    }
    const Binder name{definition.name, definition.span};
    definition.body = RuleCompiler(context, definition.scope, name, definition.rules).run();
    definition.rules.clear();
  }
}

}  // namespace warpfold::bend
