// Finds the loops whose rounds can overlap, such as `loop(n - 1, total + heavy(n))`.
//
// The next round needs nothing of `heavy(n)` but a place to put it, so an idle worker may begin it
// with a wire for `total`. That is done only on demand, so the loop stays in constant memory.
#pragma once

#include "net/program.hpp"

namespace warpfold::net::lower {

/// Sets kDetachable on each call whose result is only calculated with, stored, returned, or passed
/// to the next round of the same function.
void mark_detachable_calls(Program& program, uint32 function);

}  // namespace warpfold::net::lower
