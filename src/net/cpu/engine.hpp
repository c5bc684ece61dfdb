// The engines that run on the CPU.
#pragma once

#include <memory>

#include "net/engine.hpp"

namespace warpfold::net {

/// For any engine of the settings but kCuda. With kNative, throws CompileError if there is no
/// compiler.
std::unique_ptr<Engine> make_cpu_engine(const Job& job);

}  // namespace warpfold::net
