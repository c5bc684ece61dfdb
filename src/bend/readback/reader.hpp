// Reads the term that a net stands for.
#pragma once

#include <optional>

#include "bend/readback/expression.hpp"
#include "bend/readback/ports.hpp"

namespace warpfold::bend::readback {

/// Adds a kWhole with a `let {a b}` for each copy. Each port is read once.
Index read_showing_copies(const Ports& ports, Expressions& expressions);

/// Adds a kWhole in which a copied value is written out at each use. That may be exponentially
/// long, or endless. Then this gives up in time proportional to the net, and adds nothing.
std::optional<Index> read_repeating_copies(const Ports& ports, Expressions& expressions);

}  // namespace warpfold::bend::readback
