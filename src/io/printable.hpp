// Text from files, made safe to show on a terminal.
#pragma once

#include <string>
#include <string_view>

namespace warpfold::io {

/// Escapes control characters, marks that reorder text and bytes that are not UTF-8, as in "\x1b".
std::string printable(std::string_view text);

/// Printable, in single quotes, and cut short if it would swamp a message.
std::string in_quotes(std::string_view text);

}  // namespace warpfold::io
