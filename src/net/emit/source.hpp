// Writes a program's functions as C++, for the host's compiler and for NVRTC alike. The text holds
// only numbers from the program, never a name.
#pragma once

#include <string>

#include "net/program.hpp"

namespace warpfold::net {

/// Follows an include of "warpfold/device/net/native.hpp". Defines, in `warpfold::net`, the array
/// `kNativeEntries` for a worker's `native`. `selected` is from `select_functions`.
std::string emit_functions(const Program& program, const std::vector<bool>& selected);

/// A whole translation unit for the CPU. It exports the table's address as kHostSymbol.
std::string emit_host_source(const Program& program, uint32 main);
inline constexpr const char* kHostSymbol = "warpfold_net_entries";

}  // namespace warpfold::net
