// The text of include/warpfold/device/, which cmake/embed.cmake builds into the library.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace warpfold::gpu {

struct EmbeddedHeader {
  const char* name;  ///< As it is included: "warpfold/device/block.cuh".
  const char* text;
};

std::span<const EmbeddedHeader> embedded_headers();

/// The headers that `text` names, directly or not. A compiler is given only these, so a cache key
/// over them covers all that it reads, and a change to another header leaves the entry good.
std::vector<const EmbeddedHeader*> headers_named_in(std::string_view text);

}  // namespace warpfold::gpu
