// Inlining of the definitions that have no nodes.
#pragma once

#include "net/book.hpp"

namespace warpfold::net {

/// Replaces each reference to a definition that is just a number, an eraser or another reference by
/// the leaf at the end of that chain. A chain that runs into a circle stays.
///
/// Such a reference interacts as its leaf does, so the only change to a result is that the leaf
/// prints in place of the name: `0` for `@List/Nil/tag`.
void inline_leaves(Book& book);

}  // namespace warpfold::net
