// The text of include/warpfold/device/, which cmake/embed.cmake builds into the library.
#pragma once

#include <span>

namespace warpfold::gpu {

struct EmbeddedHeader {
  const char* name;  ///< As it is included: "warpfold/device/block.cuh".
  const char* text;
};

std::span<const EmbeddedHeader> embedded_headers();

}  // namespace warpfold::gpu
