// Writes the instructions of one function.
#pragma once

#include "net/lower/library.hpp"
#include "net/lower/pieces.hpp"

namespace warpfold::net::lower {

/// Asks the library for the functions that it calls. Throws TooMuchEffort.
void write_function(Workshop& shop, Library& library, Pieces& pieces, const Signature& signature);

/// Writes a function that only makes the redex, and leaves it to the general rules.
void write_redex(Workshop& shop, const Signature& signature);

}  // namespace warpfold::net::lower
