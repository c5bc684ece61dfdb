#include "net/number_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>

#include "net/print.hpp"
#include "warpfold/device/net/arithmetic.hpp"

namespace warpfold::net {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

/// Tells whether a decimal that no float holds is too large, or else too small.
bool is_too_large(std::string_view text) {
  const std::size_t mark = std::min(text.find_first_of("eE"), text.size());
  double exponent = 0;
  for (const char letter : text.substr(mark)) {
    if (letter >= '0' && letter <= '9') exponent = 10 * exponent + (letter - '0');
  }
  if (text.find('-') != kNowhere) exponent = -exponent;
  const auto point = static_cast<double>(text.find('.'));
  return point - static_cast<double>(text.find_first_not_of("0.")) + exponent > 0;
}

std::optional<float> read_float(std::string_view text) {
  float value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size() || error == std::errc::invalid_argument) return {};
  if (error == std::errc::result_out_of_range) return is_too_large(text) ? HUGE_VALF : 0;
  return value;
}

std::optional<uint32> read_integer(std::string_view text) {
  const int base = text.starts_with("0x") ? 16 : text.starts_with("0b") ? 2 : 10;
  if (base != 10) text.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (end != text.data() + text.size() || error != std::errc{}) return {};
  return static_cast<uint32>(value);
}

/// The fewest digits that give the float back, laid out as Rust's `{:?}` does.
std::string print_float(float value) {
  if (std::isnan(value)) return "+NaN";
  if (std::isinf(value)) return value < 0 ? "-inf" : "+inf";
  const float size = std::fabs(value);
  char buffer[32];
  std::string digits(
      buffer, std::to_chars(buffer, std::end(buffer), size, std::chars_format::scientific).ptr);
  const std::size_t mark = digits.find('e');
  const int exponent = std::stoi(digits.substr(mark + 1));
  digits.resize(mark);

  const std::string sign = std::signbit(value) ? "-" : "";
  if (size >= 1e16F || (size != 0 && size < 1e-4F)) {
    return sign + digits + "e" + std::to_string(exponent);
  }
  std::erase(digits, '.');
  if (exponent < 0) return sign + "0." + std::string(-exponent - 1, '0') + digits;
  const auto point = static_cast<std::size_t>(exponent) + 1;
  digits.resize(std::max(digits.size(), point + 1), '0');
  return sign + digits.insert(point, 1, '.');
}

std::string opening(uint32 kind) {
  return std::string("[").append(kSymbolNames[kind < kSymbolNames.size() ? kind : 0]);
}

}  // namespace

std::optional<Number> read_literal(std::string_view text) {
  const bool negative = text.starts_with('-');
  const bool has_sign = negative || text.starts_with('+');
  if (has_sign) text.remove_prefix(1);
  if (text.starts_with('-')) return {};

  if (text.find('.') != kNowhere || text.find("inf") != kNowhere || text.find("NaN") != kNowhere) {
    const std::optional<float> value = read_float(text);
    if (!value) return {};
    return make_f24(negative ? -*value : *value);
  }
  const std::optional<uint32> value = read_integer(text);
  if (!value) return {};
  return make_number(has_sign ? NumberKind::kI24 : NumberKind::kU24, negative ? -*value : *value);
}

std::string print_number(Number number) {
  const uint32 payload = payload_of(number);
  switch (kind_of(number)) {
    case NumberKind::kSymbol:
      return opening(payload) + "]";
    case NumberKind::kU24:
      return std::to_string(payload);
    case NumberKind::kI24:
      return std::string(widen_i24(payload) < 0 ? "" : "+") + std::to_string(widen_i24(payload));
    case NumberKind::kF24:
      return print_float(widen_f24(payload));
    default:
      break;
  }
  std::string text = opening(static_cast<uint32>(kind_of(number))) + "0x";
  for (int shift = 24; shift >= 0; shift -= 4) text += "0123456789ABCDEF"[payload >> shift & 15];
  return text + "]";
}

}  // namespace warpfold::net
