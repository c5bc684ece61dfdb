// Numbers, characters, symbols and strings, which both syntaxes write alike.
#pragma once

#include <optional>

#include "bend/syntax/scanner.hpp"

namespace warpfold::bend {

/// Whether a digit comes next, with or without a sign.
bool at_number(Scanner& scanner);

/// Takes a number, a character or a symbol, if one comes next.
std::optional<net::Number> take_number(Scanner& scanner);

/// The scanner must be at the opening quotation mark.
std::u32string take_string(Scanner& scanner);

/// Takes any of them as a term. Null if none comes next.
Term* take_literal(Scanner& scanner, Terms& terms);

}  // namespace warpfold::bend
