// The core tree: what both syntaxes are lowered to, and what the passes rewrite.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "base/source.hpp"
#include "warpfold/device/net/number.hpp"

namespace warpfold::bend {

/// Tells one variable from all others in a program. Zero until names are resolved.
using VariableId = std::uint32_t;

/// A place that binds a variable, or a name that a statement mentions.
struct Binder {
  std::string name{};  ///< Empty for `*`, and for `_` where that is a wildcard.
  Span span{};
  VariableId id = 0;
};

enum class PatternKind : std::uint8_t {
  kVariable,       ///< `name`, or `*` if that is empty. In a rule it may name a constructor.
  kUnscoped,       ///< `$name`; `name` is without the `$`.
  kTuple,          ///< Two or more `parts`.
  kSuperposition,  ///< Two or more `parts`.
  // The rest occur only in rules.
  kConstructor,  ///< `name` as written, and a part for each field.
  kNumber,       ///< `number`, a u24's value. Characters are numbers.
  kList,         ///< A part for each element. A string is a list of numbers with `is_string`.
};

struct Pattern : Binder {
  PatternKind kind = PatternKind::kVariable;
  bool is_string = false;
  std::uint32_t number = 0;
  std::vector<Pattern> parts{};
};

inline Pattern variable_pattern(Binder binder) { return {std::move(binder)}; }

enum class Operator : std::uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kPower,
  kEqual,
  kNotEqual,
  kLess,
  kGreater,
  kLessOrEqual,
  kGreaterOrEqual,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
};

/// "+", "<=", "**".
const char* spelling(Operator op);

struct Term;

/// One equation of a definition. An imp `def f(x, y)` is one rule of variable patterns.
struct Rule {
  std::vector<Pattern> patterns{};
  Term* body = nullptr;
  Span span{};  ///< The left side.
};

/// One case of a kMatch, kFold or kSwitch.
struct Arm {
  /// The constructor as written. Any other name is a wildcard that binds the value, and `_` or `*`
  /// (an empty name) is one that does not. A switch sets only the span.
  Binder label{};
  /// Left empty by the parsers. The passes put here `x.field` for each field, or `n-k`.
  std::vector<Binder> fields{};
  Term* body = nullptr;
};

/// `name = value` in a `with` clause or in the state of a `bend`. For a bare `with a` the parser
/// makes the variable `a` the value.
struct Binding {
  Binder binder{};
  Term* value = nullptr;
};

enum class TermKind : std::uint8_t {
  kVariable,       ///< `name` as written, local or global. Once resolved: local, with an `id`.
  kReference,      ///< `name` is a global's full name, which no variable or import can hide.
  kUnscoped,       ///< `$name`; `name` is without the `$`.
  kEraser,         ///< `*`.
  kNumber,         ///< `number`: a u24, i24 or f24. Characters and symbols are u24.
  kString,         ///< `text`.
  kList,           ///< `parts` are the elements.
  kTuple,          ///< Two or more `parts`.
  kSuperposition,  ///< Two or more `parts`.
  kLambda,         ///< `pattern`; `parts` = {body}.
  kApply,          ///< `parts` = {function, one or more arguments}.
  kOperation,      ///< `op`; `parts` = {left, right}.
  kLet,            ///< `pattern`; `parts` = {value, next}.
  kMatch,          ///< `parts` = {value}; `with`; `arms`. See below for `pattern`.
  kSwitch,         ///< Alike; `arms` are 0, 1, ... and the default. `if` is {else, then}.
  // The rest are gone before types are checked.
  kUse,         ///< `pattern` is a variable; `parts` = {value, next}.
  kFold,        ///< As kMatch.
  kBend,        ///< `with` is the state; `parts` = {condition, when, else}. `fork` is a variable.
  kOpen,        ///< `name` is the type as written, at `pattern.span`; `parts` = {variable, next}.
  kWith,        ///< `name` is the type as written, at `pattern.span`; `parts` = {body}.
  kAsk,         ///< `pattern`; `parts` = {value, next}. `wrap` is a variable.
  kDefinition,  ///< A local definition: `pattern` is its name; `rules`; `parts` = {next}.
};

/// In `match x = e`, and in `match x` for a variable x, `pattern` is the variable x. If the value
/// has no name, as in `if` or `match f(y)`, it is `*`, and the arms can name no fields.
struct Term {
  TermKind kind = TermKind::kEraser;
  Operator op = Operator::kAdd;
  net::Number number = 0;
  VariableId id = 0;
  Span span{};  ///< For a statement, its head alone.
  std::string name{};
  std::u32string text{};
  Pattern pattern{};
  std::vector<Term*> parts{};
  std::vector<Binding> with{};
  std::vector<Arm> arms{};
  std::vector<Rule> rules{};
};

/// Owns terms, so that no tree is too deep to destroy. Passes rewrite terms in place: a term must
/// have one parent only.
class Terms {
 public:
  Term* make(TermKind kind, Span span, std::vector<Term*> parts = {});
  Term* variable(const Binder& binder);
  Term* variable(std::string name, Span span) { return variable({std::move(name), span}); }
  Term* reference(std::string name, Span span);
  Term* number(net::Number number, Span span);
  Term* lambda(Pattern pattern, Term* body);
  Term* let(Pattern pattern, Term* value, Term* next);

  /// With no arguments, the function itself.
  Term* apply(Term* function, const std::vector<Term*>& arguments, Span span);

  /// A deep copy, with the same variable ids.
  Term* copy(const Term& term);

  std::size_t size() const { return terms_.size(); }

  /// Past this many terms, making one throws a SourceError.
  void set_limit(std::size_t limit) { limit_ = limit; }

 private:
  void check_limit(const Span& span) const;

  std::size_t limit_ = SIZE_MAX;
  std::deque<Term> terms_;
};

/// Calls `visit(Term*&)` on each direct child: parts, `with` values, arms, then rules.
template <class AnyTerm, class Visit>
void for_each_child(AnyTerm& term, Visit&& visit) {
  for (auto& part : term.parts) visit(part);
  for (auto& binding : term.with) visit(binding.value);
  for (auto& arm : term.arms) visit(arm.body);
  for (auto& rule : term.rules) visit(rule.body);
}

}  // namespace warpfold::bend
