// Elements of every type as one exact number. None of the library's conversions is used.
#pragma once

#include <cstddef>
#include <limits>

#include "warpfold/dtype.hpp"

namespace warpfold::test {

/// Holds any element exactly, 64-bit integers included.
using Real = long double;
static_assert(std::numeric_limits<Real>::digits >= 64);

inline constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
inline constexpr Real kNaN = std::numeric_limits<Real>::quiet_NaN();

/// The finite ends of the type's range.
Real lowest(DType type);
Real highest(DType type);

/// The smallest positive subnormal of a floating type.
Real tiniest(DType type);

/// The low bits of `bits`, as an integer type reads them.
Real wrap(std::uint64_t bits, DType type);

/// An integer in two's complement.
std::uint64_t bits_of(Real integer);

/// The nearest float, ties to even; for an integer type, truncated and saturated, and 0 for NaN.
Real round_to(Real value, DType type);

/// The cast to a result type: as `round_to`, except that an integer wraps.
Real cast(Real value, DType from, DType to);

Real load(const std::byte* element, DType type);

/// Stores `round_to(value, type)`.
void store(std::byte* element, DType type, Real value);

}  // namespace warpfold::test
