// A term that was read from a net. It is flat, so that nothing recurses over it, and a few words
// for each node, because results have millions.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace warpfold::bend::readback {

using Index = std::uint32_t;
inline constexpr Index kAbsent = ~Index{0};

enum class Form : std::uint8_t {
  kWhole,     ///< {term}: holds a result or a definition's body.
  kInvalid,   ///< A part of the net that is no term.
  kRepeated,  ///< A part that was reached a second time.
  kEraser,
  kNumber,         ///< `value` is a Number.
  kReference,      ///< `value` indexes the book.
  kVariable,       ///< `value` indexes the variables.
  kLambda,         ///< {body}; `value` is its variable, or absent.
  kApply,          ///< {function, argument}.
  kPair,           ///< {left, right}.
  kSuperposition,  ///< {left, right}.
  kOperation,      ///< {left, right}; `value` is an Operator.
  kSwitch,         ///< {number, kArms}; `value` is the variable that names the number.
  kArms,           ///< {for zero, a function of the predecessor}.
  kCopy,           ///< {value, next}; `value` indexes the copies.
};

struct Expression {
  Form form = Form::kInvalid;
  std::uint32_t value = kAbsent;
  std::array<Index, 2> children{kAbsent, kAbsent};
  Index parent = kAbsent;
};

struct Variable {
  std::uint32_t name = 0;  ///< 0 is "a". Each whole term counts from 0.
  Index use = kAbsent;     ///< The last one that was read.
  bool unscoped = false;
};

struct Expressions {
  std::vector<Expression> nodes;
  std::vector<Variable> variables;
  std::vector<std::array<Index, 2>> copies;  ///< The variables of each `let {a b}`, or absent.
  std::vector<Index> bodies;  ///< For each definition, what is printed in its place, or absent.

  Expression& operator[](Index index) { return nodes[index]; }
  const Expression& operator[](Index index) const { return nodes[index]; }
};

}  // namespace warpfold::bend::readback
