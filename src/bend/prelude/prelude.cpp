#include "bend/prelude/prelude.hpp"

#include <span>
#include <string>

#include "gpu/embedded_headers.hpp"

namespace warpfold::bend {

/// The .bend files of this folder. cmake/embed.cmake defines it.
std::span<const gpu::EmbeddedHeader> prelude_files();

std::string_view prelude_text() {
  static const std::string text = [] {
    std::string joined;
    for (const gpu::EmbeddedHeader& file : prelude_files()) joined.append(file.text).append("\n");
    return joined;
  }();
  return text;
}

}  // namespace warpfold::bend
