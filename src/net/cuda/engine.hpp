// The engine that runs on a GPU.
#pragma once

#include <memory>

#include "net/engine.hpp"

namespace warpfold::net {

/// Throws DeviceError if the settings' card cannot be used.
std::unique_ptr<Engine> make_cuda_engine(const Job& job);

}  // namespace warpfold::net
