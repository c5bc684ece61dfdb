// A program's functions as C++ for the CPU. The text holds only numbers from the program, never a
// name.
#pragma once

#include <string>

#include "net/program.hpp"

namespace warpfold::net {

/// A whole translation unit, with the functions that `main` reaches. Its one symbol points to their
/// entries.
std::string emit_host_source(const Program& program, uint32 main);
inline constexpr const char* kHostSymbol = "warpfold_net_entries";

}  // namespace warpfold::net
