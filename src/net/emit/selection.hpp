// Which functions are worth compiling.
#pragma once

#include <vector>

#include "net/program.hpp"

namespace warpfold::net {

/// By function: those that a run from `main` is expected to reach, if they are of a size that
/// compiles in good time. Together they have at most `budget` instructions, and
/// those that may run many times have the first claim on it.
std::vector<bool> select_functions(const Program& program, uint32 main, std::size_t budget);

}  // namespace warpfold::net
