// How a number of a net is stored: a 24-bit payload and a kind, in the 32 bits of its port.
#pragma once

#include "warpfold/device/platform.cuh"

namespace warpfold::net {

using device::int32;
using device::int64;
using device::uint16;
using device::uint32;
using device::uint64;
using device::uint8;

/// A symbol's payload is a kind: `[+]`, or the cast `[f24]`. A number whose kind is an operator is
/// that operator with its left operand given: `[+1]`.
enum class NumberKind : uint8 {
  kSymbol,
  kU24,
  kI24,
  kF24,
  kAdd,
  kSubtract,
  kSubtractFlipped,
  kMultiply,
  kDivide,
  kDivideFlipped,
  kRemainder,
  kRemainderFlipped,
  kEqual,
  kNotEqual,
  kLess,
  kGreater,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftLeftFlipped,
  kShiftRight,
  kShiftRightFlipped,
};

/// From the top: the payload, five bits of kind, and the three that mark a port as a number.
using Number = uint32;

inline constexpr uint32 kPayloadMask = 0xFFFFFF;
inline constexpr uint32 kNumberTag = 2;

WARPFOLD_INLINE constexpr Number make_number(NumberKind kind, uint32 payload) {
  return payload << 8 | static_cast<uint32>(kind) << 3 | kNumberTag;
}

WARPFOLD_INLINE constexpr NumberKind kind_of(Number number) {
  return static_cast<NumberKind>(number >> 3 & 31);
}

WARPFOLD_INLINE constexpr uint32 payload_of(Number number) { return number >> 8; }

WARPFOLD_INLINE constexpr bool is_type(NumberKind kind) {
  return kind >= NumberKind::kU24 && kind <= NumberKind::kF24;
}

WARPFOLD_INLINE constexpr bool is_operator(NumberKind kind) {
  return kind >= NumberKind::kAdd && kind <= NumberKind::kShiftRightFlipped;
}

WARPFOLD_INLINE constexpr bool is_comparison(NumberKind kind) {
  return kind >= NumberKind::kEqual && kind <= NumberKind::kGreater;
}

}  // namespace warpfold::net
