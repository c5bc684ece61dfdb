// Finds what follows from one call alone.
//
// Calls that are ready run side by side, and the function goes on when all have returned. In
// `f(g(x)) + h(y)` that would keep f waiting for h, and a recursion through h would run every f in
// turn. So `f(g(x))` becomes a call of its own.
#pragma once

#include <optional>
#include <vector>

#include "net/lower/calls.hpp"

namespace warpfold::net::lower {

struct Chain {
  std::vector<Pair> pairs;         ///< Its redexes. Its loose wires are all results.
  std::vector<std::size_t> calls;  ///< The pending pairs that it takes the place of.
  std::vector<Term> watched;       ///< The wires whose waiting pairs it takes the place of.
  std::vector<Pair> rest;          ///< Trees that were cut off, since they need other results too.
};

/// Nothing unless another call or a branch depends on `calls[first]` and on no other result. Adds
/// to the net only what nothing is connected with yet.
std::optional<Chain> find_chain(Workshop& shop, SymbolicNet& net, const CallReader& reader,
                                const std::vector<Call>& calls, std::size_t first);

}  // namespace warpfold::net::lower
