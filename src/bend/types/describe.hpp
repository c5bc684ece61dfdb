// Types in words, for messages.
#pragma once

#include <string>

#include "bend/types/graph.hpp"

namespace warpfold::bend::types {

/// "expected u24, but found List(_a)", and the remedy if one is plain. Call it just after the two
/// failed to unify. Long types are cut short.
std::string describe_mismatch(TypeGraph& graph, TypeId expected, TypeId found);

/// In the imp syntax: "(u24 -> _a) -> List(_a)".
std::string describe(TypeGraph& graph, TypeId type);

}  // namespace warpfold::bend::types
