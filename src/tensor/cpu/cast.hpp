// Conversions between element types.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/cpu/target.hpp"
#include "warpfold/dtype.hpp"

namespace warpfold::cpu {

/// Converts `count` dense elements, at any alignment, between arrays that do not overlap.
///
/// Floats round to nearest. A float becomes an integer by truncating and saturating, with zero for
/// NaN. Integers wrap. Everything but zero is true.
using Cast = void(const std::byte* source, std::int64_t count, std::byte* destination);

Cast* cast_between(Target target, DType from, DType to);

/// From a floating type to bool, with false for NaN.
Cast* cast_numbers_to_bool(DType from);

/// Vector versions for float16 and bfloat16, which no compiler finds. Null for other pairs.
Cast* half_cast_between(Target target, DType from, DType to);

/// Whether the cast leaves every element's bits as they are.
constexpr bool keeps_bits(DType from, DType to) {
  const auto is_integer = [](DType type) { return type != DType::kBool && !is_floating(type); };
  return from == to || (is_integer(from) && is_integer(to) && size_of(from) == size_of(to));
}

}  // namespace warpfold::cpu
