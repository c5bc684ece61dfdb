// Runs a program to its end, and serves its IO on the way.
#pragma once

#include "net/machine.hpp"

namespace warpfold::net {

/// Starts the machine, which was made for `book`, and returns the last value. All output has been
/// flushed and all files closed by then, and also if it throws.
///
/// To see whether a value is IO, only a reference at its root is unfolded, and only one that leads
/// to the protocol's magic number. A value that is not IO is returned as it was.
Net run_with_io(Machine& machine, const Book& book, const Streams& streams);

}  // namespace warpfold::net
