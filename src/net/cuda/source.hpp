// The kernel of one program, as text for NVRTC.
#pragma once

#include <string>

#include "net/program.hpp"

namespace warpfold::net {

/// A whole translation unit: the scheduler, the rules and the functions that `main` reaches.
std::string emit_cuda_source(const Program& program, uint32 main);
inline constexpr const char* kKernelName = "warpfold_net_reduce";

}  // namespace warpfold::net
