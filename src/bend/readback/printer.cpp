#include "bend/readback/printer.hpp"

#include <optional>
#include <string_view>

#include "bend/readback/literal.hpp"
#include "bend/term.hpp"

namespace warpfold::bend::readback {
namespace {

/// The names that make a chain of cells a list or a string.
struct Sequence {
  std::string_view nil, nil_tag, cons, cons_tag;
  bool is_text;
};

constexpr Sequence kList{"List/Nil", "List/Nil/tag", "List/Cons", "List/Cons/tag", false};
constexpr Sequence kString{"String/Nil", "String/Nil/tag", "String/Cons", "String/Cons/tag", true};

struct Cell {
  Index head;
  Index tail;
};

class Printer {
 public:
  Printer(const Expressions& expressions, const net::Book& book, const ReadbackOptions& options)
      : in_(expressions),
        book_(book),
        options_(options),
        successor_of_(expressions.variables.size(), kAbsent) {
    for (std::vector<bool>& marks : improper_) marks.resize(expressions.nodes.size());
  }

  std::string print(Index whole) {
    steps_.push_back({Action::kTerm, child(whole, 0)});
    while (!steps_.empty()) {
      const Step step = steps_.back();
      steps_.pop_back();
      take(step);
    }
    return std::move(text_);
  }

 private:
  enum class Action : std::uint8_t {
    kTerm,
    kCharacter,  ///< `index` is the character.
    kArgument,
    kSecondOfPair,
    kRestOfList,
    kAfterCopy,
    kZeroArm,
    kSuccessorArm,
    kEndOfSwitch,
  };

  struct Step {
    Action action;
    Index index;
    std::uint32_t indent = 0;
  };

  // Steps run last first.
  void later(Action action, Index index) { steps_.push_back({action, index, indent_}); }

  /// Looks through references that are printed as their bodies.
  Index child(Index parent, int which) const {
    Index index = in_[parent].children[static_cast<std::size_t>(which)];
    while (in_[index].form == Form::kReference && in_.bodies[in_[index].value] != kAbsent) {
      index = in_[in_.bodies[in_[index].value]].children[0];
    }
    return index;
  }

  void take(const Step& step) {
    indent_ = step.indent;
    switch (step.action) {
      case Action::kTerm:
        return term(step.index);
      case Action::kCharacter:
        return text_.push_back(static_cast<char>(step.index));
      case Action::kArgument:
        text_ += ' ';
        return term(step.index);
      case Action::kSecondOfPair:
        text_ += ", ";
        return term(step.index);
      case Action::kRestOfList:
        return elements(step.index, options_.pretty ? " " : ", ");
      case Action::kAfterCopy:
        text_ += ';';
        break_line(indent_);
        return term(step.index);
      case Action::kZeroArm:
        text_ += " {";
        return arm("0: ", child(child(step.index, 1), 0));
      case Action::kSuccessorArm:
        text_ += ';';
        return arm("_: ", bind_predecessor(step.index, in_[step.index].value));
      case Action::kEndOfSwitch:
        bind_predecessor(step.index, kAbsent);
        text_ += ';';
        break_line(indent_);
        return text_.push_back('}');
    }
  }

  void term(Index index) {
    if (is_proper(index, kString)) return string(index);
    if (is_proper(index, kList)) {
      text_ += '[';
      return elements(index, "");
    }
    const Expression& expression = in_[index];
    switch (expression.form) {
      case Form::kEraser:
        return text_.push_back('*');
      case Form::kNumber:
        return append_number(text_, expression.value);
      case Form::kReference:
        text_ += book_.definitions[expression.value].name;
        return;
      case Form::kVariable:
        return variable(expression.value);
      case Form::kLambda:
        text_ += "λ";
        variable(expression.value);
        return later(Action::kArgument, child(index, 0));
      case Form::kApply:
        return application(index);
      case Form::kPair:
        text_ += '(';
        return both(index, Action::kSecondOfPair, ')');
      case Form::kSuperposition:
        text_ += '{';
        return both(index, Action::kArgument, '}');
      case Form::kOperation:
        text_.append("(").append(spelling(static_cast<Operator>(expression.value))).append(" ");
        return both(index, Action::kArgument, ')');
      case Form::kSwitch:
        return choice(index);
      case Form::kCopy:
        return copy(index);
      default:
        text_ += expression.form == Form::kRepeated ? "..." : "<Invalid>";
    }
  }

  void both(Index index, Action second, char closing) {
    later(Action::kCharacter, static_cast<Index>(closing));
    later(second, child(index, 1));
    later(Action::kTerm, child(index, 0));
  }

  void application(Index index) {
    text_ += '(';
    later(Action::kCharacter, ')');
    do {
      later(Action::kArgument, child(index, 1));
      index = child(index, 0);
    } while (in_[index].form == Form::kApply && !is_proper(index, kString) &&
             !is_proper(index, kList));
    later(Action::kTerm, index);
  }

  void copy(Index index) {
    const auto [first, second] = in_.copies[in_[index].value];
    text_ += "let {";
    variable(first);
    text_ += ' ';
    variable(second);
    text_ += "} = ";
    later(Action::kAfterCopy, child(index, 1));
    later(Action::kTerm, child(index, 0));
  }

  void choice(Index index) {
    text_ += "switch ";
    name(in_[index].value);
    text_ += " = ";
    for (const Action action : {Action::kEndOfSwitch, Action::kSuccessorArm, Action::kZeroArm}) {
      later(action, index);
    }
    later(Action::kTerm, child(index, 0));
  }

  void arm(std::string_view label, Index body) {
    break_line(indent_ + 2);
    text_ += label;
    indent_ += 4;
    later(Action::kTerm, body);
  }

  /// Makes the last arm's variable print as `number-1`, and gives the arm's body.
  Index bind_predecessor(Index choice, Index number) {
    const Index function = child(child(choice, 1), 1);
    if (in_[function].form != Form::kLambda) return function;
    if (in_[function].value != kAbsent) successor_of_[in_[function].value] = number;
    return child(function, 0);
  }

  void break_line(std::uint32_t indent) {
    text_ += options_.pretty ? '\n' : ' ';
    if (options_.pretty) text_.append(indent, ' ');
  }

  void variable(Index index) {
    if (index == kAbsent) return text_.push_back('*');
    if (successor_of_[index] != kAbsent) {
      name(successor_of_[index]);
      text_ += "-1";
      return;
    }
    if (in_.variables[index].unscoped) text_ += '$';
    name(index);
  }

  // In base 26, with the least significant letter first.
  void name(Index variable) {
    std::uint32_t number = in_.variables[variable].name;
    do {
      text_ += static_cast<char>('a' + number % 26);
    } while ((number /= 26) > 0);
  }

  void string(Index index) {
    text_ += '"';
    for (auto cell = cell_at(index, kString); cell; cell = cell_at(cell->tail, kString)) {
      append_quoted(text_, net::payload_of(in_[cell->head].value));
    }
    text_ += '"';
  }

  void elements(Index index, std::string_view separator) {
    const std::optional<Cell> cell = cell_at(index, kList);
    if (!cell) return text_.push_back(']');
    text_ += separator;
    later(Action::kRestOfList, cell->tail);
    later(Action::kTerm, cell->head);
  }

  bool is_reference(Index index, std::string_view name) const {
    return in_[index].form == Form::kReference && book_.definitions[in_[index].value].name == name;
  }

  bool is_variable_of(Index index, Index lambda) const {
    return in_[index].form == Form::kVariable && in_[index].value == in_[lambda].value;
  }

  /// Is it `(x tag)`, for the variable x of `lambda`?
  bool gives_tag(Index index, Index lambda, std::string_view tag) const {
    return in_[index].form == Form::kApply && is_variable_of(child(index, 0), lambda) &&
           is_reference(child(index, 1), tag);
  }

  /// A cell is `(Cons head tail)`, `λx (x tag head tail)` or, in Scott's encoding,
  /// `λ* λx (x head tail)`.
  std::optional<Cell> cell_at(Index index, const Sequence& sequence) const {
    const bool is_scott = options_.encoding == Encoding::kScott;
    const bool is_lambda = in_[index].form == Form::kLambda;
    if (is_lambda && is_scott) {
      if (in_[index].value != kAbsent) return std::nullopt;
      index = child(index, 0);
      if (in_[index].form != Form::kLambda) return std::nullopt;
    }
    const Index outer = is_lambda ? child(index, 0) : index;
    if (in_[outer].form != Form::kApply) return std::nullopt;
    const Index inner = child(outer, 0);
    if (in_[inner].form != Form::kApply) return std::nullopt;

    const Index function = child(inner, 0);
    const bool fits = !is_lambda ? is_reference(function, sequence.cons)
                      : is_scott ? is_variable_of(function, index)
                                 : gives_tag(function, index, sequence.cons_tag);
    const Expression& head = in_[child(inner, 1)];
    const bool is_character =
        head.form == Form::kNumber && net::kind_of(head.value) == net::NumberKind::kU24;
    if (!fits || (sequence.is_text && !is_character)) return std::nullopt;
    return Cell{child(inner, 1), child(outer, 1)};
  }

  /// Does a chain of cells from here end in Nil? One that does not is marked, to be walked once.
  bool is_proper(Index start, const Sequence& sequence) {
    std::vector<bool>& improper = improper_[sequence.is_text ? 1 : 0];
    Index end = start;
    while (!improper[end]) {
      const std::optional<Cell> cell = cell_at(end, sequence);
      if (!cell) break;
      end = cell->tail;
    }
    if (is_reference(end, sequence.nil)) return true;
    if (end != start && in_[end].form == Form::kLambda &&
        gives_tag(child(end, 0), end, sequence.nil_tag)) {
      return true;
    }
    for (Index index = start; index != end; index = cell_at(index, sequence)->tail) {
      improper[index] = true;
    }
    return false;
  }

  const Expressions& in_;
  const net::Book& book_;
  const ReadbackOptions& options_;
  std::vector<Index> successor_of_;  ///< For the variable of an arm that is being printed.
  std::array<std::vector<bool>, 2> improper_;
  std::vector<Step> steps_;
  std::uint32_t indent_ = 0;
  std::string text_;
};

}  // namespace

std::string print(const Expressions& expressions, Index whole, const net::Book& book,
                  const ReadbackOptions& options) {
  return Printer(expressions, book, options).print(whole);
}

}  // namespace warpfold::bend::readback
