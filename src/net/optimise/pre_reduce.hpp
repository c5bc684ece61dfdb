// Does once, inside a definition, interactions that every call of it would do.
#pragma once

#include "net/book.hpp"

namespace warpfold::net {

/// Each step is an interaction that the runtime is bound to do, and the order of interactions does
/// not affect a normal form. So the printed result stays the same, letter for letter, and so does
/// whether the program ends, divides by zero or copies an unsafe reference. To that end:
/// - A division by zero and the copy of an unsafe reference are left for the run.
/// - A definition stays unsafe if that could ever be noticed.
///
/// A definition gets a fixed number of interactions and grows by at most a fixed number of nodes.
/// Nodes are never copied. A reference is unfolded only if its definition is small and on no cycle
/// of references, and if no message about a division would then name another definition.
void pre_reduce(Book& book);

}  // namespace warpfold::net
