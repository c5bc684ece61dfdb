// Scratch for captured calls. A graph keeps the addresses that it captured and may be replayed on
// any stream, so each call in it needs a block of its own for as long as the graph lives.
#pragma once

#include <cstddef>

#include "gpu/scratch.hpp"

namespace warpfold::gpu {

inline constexpr std::size_t kCounterBytes = Scratch::kCounters * sizeof(std::uint32_t);

/// A block of at least `bytes` that starts with zeroed counters and belongs to the graph being
/// captured on `stream`. It adds no node to the graph. The device's context must be current.
std::byte* take_graph_block(int device, Stream stream, std::size_t bytes);

}  // namespace warpfold::gpu
