#include "gpu/embedded_headers.hpp"

#include <algorithm>

namespace warpfold::gpu {
namespace {

void add_headers_named_in(std::string_view text, std::vector<const EmbeddedHeader*>& headers) {
  for (const EmbeddedHeader& header : embedded_headers()) {
    if (std::ranges::count(headers, &header) != 0) continue;
    if (text.find(header.name) == std::string_view::npos) continue;
    headers.push_back(&header);
    add_headers_named_in(header.text, headers);
  }
}

}  // namespace

std::vector<const EmbeddedHeader*> headers_named_in(std::string_view text) {
  std::vector<const EmbeddedHeader*> headers;
  add_headers_named_in(text, headers);
  return headers;
}

}  // namespace warpfold::gpu
