// The engine that moves a net between the CPU and a GPU.
#pragma once

#include <memory>

#include "net/engine.hpp"

namespace warpfold::net {

/// With kCuda the run begins on the card, and this throws DeviceError if that cannot be used. With
/// kAuto nothing is asked of a card until the run has proved long and parallel.
std::unique_ptr<Engine> make_cuda_engine(const Job& job);

}  // namespace warpfold::net
