// Guesses the constructors that a match is meant for. Nets have no types, so the guess rests on how
// many arguments each arm takes. Other constructors are left to the general rules.
#pragma once

#include <vector>

#include "net/lower/path.hpp"

namespace warpfold::net::lower {

struct Case {
  uint32 tag_value;
  uint32 field_count;
};

/// `match` is `(matcher (extra (extra ... result)))`.
std::vector<Case> likely_cases(Workshop& shop, const SymbolicNet& net, Term match);

}  // namespace warpfold::net::lower
