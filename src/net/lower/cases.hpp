// Guesses the data types that a match is meant for. Nets have no types, so the guess rests on how
// many arms it has and how many arguments each takes. Other data is left to the general rules.
#pragma once

#include <vector>

#include "net/lower/survey.hpp"

namespace warpfold::net::lower {

/// What the net of one arm shows.
struct ArmShape {
  int arity;
  bool may_take_more;
};

struct Reading {
  const DataType* type;
  int extra;  ///< The arguments that every arm takes after its fields.
};

/// The best come first.
std::vector<Reading> read_match(const Survey& survey, const std::vector<ArmShape>& arms);

}  // namespace warpfold::net::lower
