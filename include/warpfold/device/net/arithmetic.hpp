// What two numbers give when they meet at an operator node. Every engine uses these functions, and
// they give the same bits on the host and on the GPU.
#pragma once

#include "warpfold/device/net/float_functions.hpp"
#include "warpfold/device/net/number.hpp"

// For a function that is large as written, and a few instructions once its operator is a constant.
#ifdef __CUDACC__
#define WARPFOLD_FOLDED WARPFOLD_INLINE
#else
#define WARPFOLD_FOLDED __attribute__((always_inline)) inline
#endif

namespace warpfold::net {

/// Processors differ in the NaNs that they make, so every NaN is narrowed to this one.
inline constexpr uint32 kF24NaN = 0x7FC001;

WARPFOLD_INLINE constexpr int32 widen_i24(uint32 payload) {
  return static_cast<int32>(payload << 8) >> 8;
}

WARPFOLD_INLINE float widen_f24(uint32 payload) { return device::bit_cast<float>(payload << 8); }

/// The payload of the nearest f24. A tie goes to the even one.
WARPFOLD_INLINE uint32 narrow_f24(float value) {
  const auto bits = device::bit_cast<uint32>(value);
  if ((bits & 0x7FFFFFFF) > 0x7F800000) return kF24NaN;
  return (bits + 0x7F + (bits >> 8 & 1)) >> 8;
}

WARPFOLD_INLINE constexpr Number make_u24(uint32 value) {
  return make_number(NumberKind::kU24, value);
}

WARPFOLD_INLINE constexpr Number make_i24(int32 value) {
  return make_number(NumberKind::kI24, static_cast<uint32>(value));
}

WARPFOLD_INLINE Number make_f24(float value) {
  return make_number(NumberKind::kF24, narrow_f24(value));
}

// Here and below, `left` is the payload that the partial application `[op left]` holds, and `right`
// that of the number it meets, whose type decides. Payloads have no bits above the 24th.
WARPFOLD_INLINE constexpr bool divides_by_zero(NumberKind type, NumberKind op, uint32 left,
                                               uint32 right) {
  if (type == NumberKind::kF24) return false;
  if (op == NumberKind::kDivide || op == NumberKind::kRemainder) return right == 0;
  return (op == NumberKind::kDivideFlipped || op == NumberKind::kRemainderFlipped) && left == 0;
}

/// Must not divide by zero.
WARPFOLD_FOLDED constexpr Number operate_u24(NumberKind op, uint32 left, uint32 right) {
  switch (op) {
    case NumberKind::kAdd:
      return make_u24(left + right);
    case NumberKind::kSubtract:
      return make_u24(left - right);
    case NumberKind::kSubtractFlipped:
      return make_u24(right - left);
    case NumberKind::kMultiply:
      return make_u24(left * right);
    case NumberKind::kDivide:
      return make_u24(left / right);
    case NumberKind::kDivideFlipped:
      return make_u24(right / left);
    case NumberKind::kRemainder:
      return make_u24(left % right);
    case NumberKind::kRemainderFlipped:
      return make_u24(right % left);
    case NumberKind::kEqual:
      return make_u24(left == right);
    case NumberKind::kNotEqual:
      return make_u24(left != right);
    case NumberKind::kLess:
      return make_u24(left < right);
    case NumberKind::kGreater:
      return make_u24(left > right);
    case NumberKind::kAnd:
      return make_u24(left & right);
    case NumberKind::kOr:
      return make_u24(left | right);
    case NumberKind::kXor:
      return make_u24(left ^ right);
    case NumberKind::kShiftLeft:
      return make_u24(left << (right & 31));
    case NumberKind::kShiftLeftFlipped:
      return make_u24(right << (left & 31));
    case NumberKind::kShiftRight:
      return make_u24(left >> (right & 31));
    case NumberKind::kShiftRightFlipped:
      return make_u24(right >> (left & 31));
    default:
      return make_u24(0);
  }
}

/// Must not divide by zero. A comparison gives a u24, and a shift, which is undefined, gives +0.
WARPFOLD_FOLDED constexpr Number operate_i24(NumberKind op, uint32 left, uint32 right) {
  const int32 a = widen_i24(left);
  const int32 b = widen_i24(right);
  switch (op) {
    case NumberKind::kAdd:
      return make_i24(a + b);
    case NumberKind::kSubtract:
      return make_i24(a - b);
    case NumberKind::kSubtractFlipped:
      return make_i24(b - a);
    case NumberKind::kMultiply:
      return make_number(NumberKind::kI24, left * right);
    case NumberKind::kDivide:
      return make_i24(a / b);
    case NumberKind::kDivideFlipped:
      return make_i24(b / a);
    case NumberKind::kRemainder:
      return make_i24(a % b);
    case NumberKind::kRemainderFlipped:
      return make_i24(b % a);
    case NumberKind::kEqual:
      return make_u24(a == b);
    case NumberKind::kNotEqual:
      return make_u24(a != b);
    case NumberKind::kLess:
      return make_u24(a < b);
    case NumberKind::kGreater:
      return make_u24(a > b);
    case NumberKind::kAnd:
      return make_i24(a & b);
    case NumberKind::kOr:
      return make_i24(a | b);
    case NumberKind::kXor:
      return make_i24(a ^ b);
    default:
      return make_i24(0);
  }
}

/// A comparison gives a u24. The bitwise operators stand for functions: `&` for atan2, `|` for the
/// logarithm of `right` to the base `left`, `^` for the power, `<<` and `>>` for the sine and the
/// tangent of the sum. The flipped shifts, which are undefined, give 0.0.
WARPFOLD_FOLDED Number operate_f24(NumberKind op, uint32 left, uint32 right) {
  const float a = widen_f24(left);
  const float b = widen_f24(right);
  switch (op) {
    case NumberKind::kAdd:
      return make_f24(a + b);
    case NumberKind::kSubtract:
      return make_f24(a - b);
    case NumberKind::kSubtractFlipped:
      return make_f24(b - a);
    case NumberKind::kMultiply:
      return make_f24(a * b);
    case NumberKind::kDivide:
      return make_f24(a / b);
    case NumberKind::kDivideFlipped:
      return make_f24(b / a);
    case NumberKind::kRemainder:
      return make_f24(float_fmod(a, b));
    case NumberKind::kRemainderFlipped:
      return make_f24(float_fmod(b, a));
    case NumberKind::kEqual:
      return make_u24(a == b);
    case NumberKind::kNotEqual:
      return make_u24(a != b);
    case NumberKind::kLess:
      return make_u24(a < b);
    case NumberKind::kGreater:
      return make_u24(a > b);
    case NumberKind::kAnd:
      return make_f24(float_atan2(a, b));
    case NumberKind::kOr:
      return make_f24(float_log(b) / float_log(a));
    case NumberKind::kXor:
      return make_f24(float_pow(a, b));
    case NumberKind::kShiftLeft:
      return make_f24(float_sin(a + b));
    case NumberKind::kShiftRight:
      return make_f24(float_tan(a + b));
    default:
      return make_number(NumberKind::kF24, 0);
  }
}

/// `to` and the number's kind are types. Between integers the bits stay. A float loses its fraction
/// and saturates, and NaN gives 0.
WARPFOLD_FOLDED Number cast_number(NumberKind to, Number number) {
  const NumberKind from = kind_of(number);
  const uint32 payload = payload_of(number);
  if (from == to) return number;
  if (to == NumberKind::kF24) {
    const int32 value = from == NumberKind::kI24 ? widen_i24(payload) : static_cast<int32>(payload);
    return make_f24(static_cast<float>(value));
  }
  if (from != NumberKind::kF24) return make_number(to, payload);

  if ((payload & 0x7FFFFF) > 0x7F8000) return make_number(to, 0);
  const float least = to == NumberKind::kU24 ? 0.0F : -8388608.0F;
  const float most = to == NumberKind::kU24 ? 16777215.0F : 8388607.0F;
  const float value = device::lesser(device::greater(widen_f24(payload), least), most);
  return make_number(to, static_cast<uint32>(static_cast<int32>(value)));
}

/// The whole rule, which is symmetric in `a` and `b`. Returns false for an integer division by
/// zero, and then leaves `result` alone.
WARPFOLD_INLINE bool combine(Number a, Number b, Number& result) {
  // In the order of kinds, symbols come before types and types before partial applications.
  const bool in_order = kind_of(a) <= kind_of(b);
  const Number low = in_order ? a : b;
  const Number high = in_order ? b : a;
  const NumberKind type = kind_of(low);
  const NumberKind op = kind_of(high);

  if (is_type(type) && !is_type(op)) {
    const uint32 left = payload_of(high);
    const uint32 right = payload_of(low);
    if (divides_by_zero(type, op, left, right)) return false;
    result = type == NumberKind::kU24   ? operate_u24(op, left, right)
             : type == NumberKind::kI24 ? operate_i24(op, left, right)
                                        : operate_f24(op, left, right);
  } else if (type == NumberKind::kSymbol && op != NumberKind::kSymbol) {
    const auto named = static_cast<NumberKind>(payload_of(low) & 31);
    result = is_type(named) && is_type(op) ? cast_number(named, high)
                                           : make_number(named, payload_of(high));
  } else {
    result = make_u24(0);
  }
  return true;
}

}  // namespace warpfold::net
