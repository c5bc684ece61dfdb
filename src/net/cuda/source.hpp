// The kernel of one program, as text for NVRTC.
#pragma once

#include <cstddef>
#include <string>

#include "net/program.hpp"

namespace warpfold::net {

/// A whole translation unit: the scheduler, the rules and the functions that `main` reaches.
std::string emit_cuda_source(const Program& program, uint32 main);
inline constexpr const char* kKernelName = "warpfold_net_reduce";

/// The same with no functions. It interprets any program.
std::string interpreter_cuda_source();

/// The stack that a lane may use beyond the limit at which it stops recursing: two compiled
/// functions, and the longest chain of calls in the runtime.
std::size_t stack_reserve_bytes(const Program& program, uint32 main);

}  // namespace warpfold::net
