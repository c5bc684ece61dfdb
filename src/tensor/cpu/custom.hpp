// A user's reduction on the CPU.
#pragma once

#include "tensor/problem.hpp"
#include "warpfold/device/custom/host_loops.hpp"

namespace warpfold::cpu {

/// Always invariant: a row is cut into blocks of fixed positions, whose states are merged as an
/// ascending binary tree. The problem has a user's reduction and at least one output.
void run_custom(const Problem& problem, const device::HostLoops& loops, int threads);

}  // namespace warpfold::cpu
