// Small helpers for messages.
#pragma once

#include <cstdint>
#include <span>
#include <sstream>
#include <string>
#include <string_view>

namespace warpfold {

/// The arguments, one after another, whatever the program's locale.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// "did you mean 'sum'?" if a choice is near `word`, or else "use one of: a, b, c".
std::string suggest(std::string_view word, std::span<const std::string_view> choices);

/// "512 B", "1.5 MiB".
std::string format_bytes(std::int64_t bytes);

}  // namespace warpfold
