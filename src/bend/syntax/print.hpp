// The core tree as text in the fun syntax.
#pragma once

#include <string>

#include "bend/program.hpp"

namespace warpfold::bend {

enum class Layout : std::uint8_t { kOneLine, kPretty };

/// Prints any kind of term. Variables go by `name` alone. No newline follows.
std::string print_term(const Term& term, Layout layout = Layout::kOneLine);

/// The types and definitions that are not the prelude's, as they are after any pass: a definition
/// has a `body`, `rules` or a `net`.
std::string print_program(const Program& program, Layout layout = Layout::kOneLine);

}  // namespace warpfold::bend
