// Integer arithmetic for sizes.
#pragma once

#include <bit>
#include <cstdint>

namespace warpfold {

constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// The least power of two that is at least `value`; one for anything smaller.
constexpr std::int64_t ceil_pow2(std::int64_t value) {
  return value <= 1 ? 1 : static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(value));
}

/// The greatest power of two that is at most `value`; one for anything smaller.
constexpr std::int64_t floor_pow2(std::int64_t value) {
  return value <= 1 ? 1 : static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(value));
}

constexpr bool is_pow2(std::int64_t value) { return value > 0 && (value & (value - 1)) == 0; }

}  // namespace warpfold
