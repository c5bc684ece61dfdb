#include "net/reference_numbers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace warpfold::net::testing {
namespace {

using enum NumberKind;

double value_of(NumberKind type, uint32 payload) {
  if (type == kF24) return std::bit_cast<float>(payload << 8);
  return type == kI24 && payload >= 0x800000 ? payload - 16777216.0 : payload;
}

Number integer(NumberKind type, int64 value) { return make_number(type, value & kPayloadMask); }

/// Rounds to a float, and that to 16 significant bits.
Number real(double value) {
  const auto single = static_cast<float>(value);
  if (std::isnan(single)) return make_number(kF24, 0x7FC001);
  const auto bits = std::bit_cast<uint32>(single);
  const uint32 kept = bits / 256;
  const uint32 dropped = bits % 256;
  return make_number(kF24, dropped > 128 || (dropped == 128 && kept % 2 == 1) ? kept + 1 : kept);
}

Number cast(NumberKind to, Number number) {
  const NumberKind from = kind_of(number);
  const double value = value_of(from, payload_of(number));
  if (from == to) return number;
  if (to == kF24) return real(value);
  if (from != kF24) return integer(to, static_cast<int64>(value));
  if (std::isnan(value)) return integer(to, 0);
  const double least = to == kU24 ? 0 : -8388608;
  return integer(to, static_cast<int64>(std::clamp(std::trunc(value), least, least + 16777215)));
}

Number operate_on_floats(NumberKind op, double x, double y) {
  const auto single = [](double value) -> double { return static_cast<float>(value); };
  if (op == kAdd) return real(x + y);
  if (op == kSubtract) return real(x - y);
  if (op == kMultiply) return real(x * y);
  if (op == kDivide) return real(x / y);
  if (op == kRemainder) return real(std::fmod(x, y));
  if (op == kAnd) return real(std::atan2(x, y));
  if (op == kOr) return real(single(std::log(y)) / single(std::log(x)));
  if (op == kXor) return real(std::pow(x, y));
  if (op == kShiftLeft) return real(std::sin(single(x + y)));
  return real(std::tan(single(x + y)));
}

std::optional<Number> operate_on_integers(NumberKind type, NumberKind op, int64 x, int64 y) {
  if (op == kAdd) return integer(type, x + y);
  if (op == kSubtract) return integer(type, x - y);
  if (op == kMultiply) return integer(type, x * y);
  if (op == kAnd) return integer(type, x & y);
  if (op == kOr) return integer(type, x | y);
  if (op == kXor) return integer(type, x ^ y);
  if (op == kDivide || op == kRemainder) {
    if (y == 0) return std::nullopt;
    return integer(type, op == kDivide ? x / y : x % y);
  }
  if (type == kI24) return integer(type, 0);
  return integer(type, op == kShiftLeft ? x << y % 32 : x >> y % 32);
}

std::optional<Number> operate(NumberKind op, uint32 held, Number number) {
  const NumberKind type = kind_of(number);
  double x = value_of(type, held);
  double y = value_of(type, payload_of(number));
  if (type == kF24 && (op == kShiftLeftFlipped || op == kShiftRightFlipped)) return real(0);
  for (const auto& [flipped, plain] : {std::pair{kSubtractFlipped, kSubtract},
                                       {kDivideFlipped, kDivide},
                                       {kRemainderFlipped, kRemainder},
                                       {kShiftLeftFlipped, kShiftLeft},
                                       {kShiftRightFlipped, kShiftRight}}) {
    if (op != flipped) continue;
    op = plain;
    std::swap(x, y);
  }
  if (op == kEqual) return integer(kU24, x == y);
  if (op == kNotEqual) return integer(kU24, x != y);
  if (op == kLess) return integer(kU24, x < y);
  if (op == kGreater) return integer(kU24, x > y);
  if (type == kF24) return operate_on_floats(op, x, y);
  return operate_on_integers(type, op, static_cast<int64>(x), static_cast<int64>(y));
}

}  // namespace

std::optional<Number> reference_combine(Number a, Number b) {
  for (const auto& [one, other] : {std::pair{a, b}, {b, a}}) {
    if (kind_of(one) == kSymbol && kind_of(other) != kSymbol) {
      const auto named = static_cast<NumberKind>(payload_of(one));
      if (is_type(named) && is_type(kind_of(other))) return cast(named, other);
      return make_number(named, payload_of(other));
    }
    if (is_operator(kind_of(one)) && is_type(kind_of(other))) {
      return operate(kind_of(one), payload_of(one), other);
    }
  }
  return integer(kU24, 0);
}

}  // namespace warpfold::net::testing
