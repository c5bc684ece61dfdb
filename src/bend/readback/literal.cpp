#include "bend/readback/literal.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <iterator>
#include <string_view>

#include "base/utf8.hpp"

namespace warpfold::bend::readback {
namespace {

// The code points at which runs of escaped characters begin and end, in turn.
constexpr std::uint32_t kEscapeBounds[] = {
#include "bend/readback/escape_bounds.inc"
};

bool needs_escape(std::uint32_t code_point) {
  const auto* next =
      std::upper_bound(std::begin(kEscapeBounds), std::end(kEscapeBounds), code_point);
  return (next - std::begin(kEscapeBounds)) % 2 == 1;
}

template <class... Value>
void append_digits(std::string& text, Value... value_and_format) {
  char digits[48];  // The largest f24 has 39 before the point.
  text.append(digits, std::to_chars(digits, std::end(digits), value_and_format...).ptr);
}

}  // namespace

void append_number(std::string& text, net::Number number) {
  const std::uint32_t payload = net::payload_of(number);
  if (net::kind_of(number) == net::NumberKind::kI24) {
    const std::int32_t value = static_cast<std::int32_t>(payload << 8) >> 8;
    if (value >= 0) text += '+';
    append_digits(text, value);
  } else if (net::kind_of(number) != net::NumberKind::kF24) {
    append_digits(text, payload);
  } else if (const auto value = std::bit_cast<float>(payload << 8); std::isnan(value)) {
    text += "NaN";
  } else {
    append_digits(text, double{value}, std::chars_format::fixed, 3);
  }
}

void append_quoted(std::string& text, std::uint32_t code_point) {
  constexpr std::u32string_view kSpecial(U"\0\t\n\r\"\\", 6);
  constexpr std::string_view kLetters = "0tnr\"\\";
  if (const std::size_t special = kSpecial.find(code_point); special != kSpecial.npos) {
    text += '\\';
    text += kLetters[special];
  } else if (code_point > 0x10FFFF || (code_point >= 0xD800 && code_point <= 0xDFFF)) {
    append_utf8(text, 0xFFFD);
  } else if (needs_escape(code_point)) {
    text += "\\u{";
    append_digits(text, code_point, 16);
    text += '}';
  } else {
    append_utf8(text, code_point);
  }
}

}  // namespace warpfold::bend::readback
