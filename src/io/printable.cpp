#include "io/printable.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

namespace warpfold::io {
namespace {

struct Character {
  std::uint32_t code;
  std::size_t bytes;
};

std::optional<Character> decode_utf8(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text.front());
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return Character{lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return std::nullopt;

  std::uint32_t code = lead & (0x7fU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xc0) != 0x80) return std::nullopt;
    code = code << 6 | (next & 0x3f);
  }
  constexpr std::array<std::uint32_t, 3> kLeast = {0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < kLeast.at(bytes - 2) || code > 0x10ffff || surrogate) return std::nullopt;
  return Character{code, bytes};
}

bool is_control(std::uint32_t code) {
  const bool rearranges = code == 0x061c || code == 0x200e || code == 0x200f ||
                          (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || rearranges;
}

std::string escape(std::uint32_t code) {
  const bool wide = code > 0xff;
  std::string text = wide ? "\\u" : "\\x";
  for (int shift = wide ? 12 : 4; shift >= 0; shift -= 4) {
    text += "0123456789abcdef"[code >> shift & 0xf];
  }
  return text;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::optional<Character> character = decode_utf8(text);
    const std::size_t bytes = character ? character->bytes : 1;
    if (!character) {
      result += escape(static_cast<std::uint8_t>(text.front()));
    } else if (is_control(character->code)) {
      result += escape(character->code);
    } else {
      result += text.substr(0, bytes);
    }
    text.remove_prefix(bytes);
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kMostBytes = 300;
  std::string result = "'";
  result += printable(text.substr(0, kMostBytes));
  return result + (text.size() > kMostBytes ? "...'" : "'");
}

}  // namespace warpfold::io
