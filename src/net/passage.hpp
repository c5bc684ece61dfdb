// The way of a net into the heap, and out of it.
#pragma once

#include "net/program.hpp"
#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {

/// Leaves the redexes that unfold the definition in the worker's bag, and returns its root.
Port begin_definition(Worker& host, const Program& program, uint32 definition);

/// A copy of the tree, which is not used up. No worker may be running.
Net read_net(const Program& program, Port root);

}  // namespace warpfold::net
