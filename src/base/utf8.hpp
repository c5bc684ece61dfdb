// Single characters of UTF-8.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace warpfold {

constexpr bool is_utf8_continuation(char byte) { return (byte & 0xC0) == 0x80; }

struct Utf8Character {
  char32_t code = 0;
  std::size_t size = 0;  ///< In bytes; 0 if the text is empty or does not start with a character.
};

/// Reads the first character. Surrogates and overlong forms are not characters.
constexpr Utf8Character decode_utf8(std::string_view text) {
  if (text.empty() || is_utf8_continuation(text[0])) return {};
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return {first, 1};
  const std::size_t size = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  if (first >= 0xF8 || text.size() < size) return {};
  char32_t code = first & (0x7F >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if (!is_utf8_continuation(byte)) return {};
    code = code << 6 | (byte & 0x3F);
  }
  const char32_t least = size == 2 ? 0x80 : size == 3 ? 0x800 : 0x10000;
  if (code < least || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return {};
  return {code, size};
}

/// `code` is at most 0x10FFFF.
inline void append_utf8(std::string& text, char32_t code) {
  const int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const char32_t mark = following == 0 ? 0 : 0xFF80 >> following;
  text += static_cast<char>(mark | code >> 6 * following);
  for (int rest = following - 1; rest >= 0; --rest) {
    text += static_cast<char>(0x80 | (code >> 6 * rest & 0x3F));
  }
}

}  // namespace warpfold
