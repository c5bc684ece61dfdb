// Turns a net that a pass has worked on in place into a well-formed one.
#pragma once

#include <optional>
#include <vector>

#include "net/book.hpp"

namespace warpfold::net {

/// For each wire, what one of its ends was joined to, if that end is no longer in the net.
using Bindings = std::vector<std::optional<Tree>>;

/// Follows a wire to what it leads to, and takes the wires on the way out of `bindings`.
Tree follow(Tree tree, Bindings& bindings);

/// Puts each binding in the place of its wire's other end, leaves out the nodes and wires that are
/// no longer in use, and numbers the rest in the order of printing.
Net rebuild(const Net& net, Bindings bindings);

}  // namespace warpfold::net
