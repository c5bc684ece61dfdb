// Seeded input. Each value is a function of its index, so a row can be repeated in any layout.
#pragma once

#include <vector>

#include "support/tensor.hpp"
#include "warpfold/op.hpp"

namespace warpfold::test {

std::uint64_t random_bits(std::uint64_t seed, std::int64_t index);

/// Evenly spread from `low` to `high`.
Values uniform(Real low, Real high, std::uint64_t seed = 0);

Values one_of(std::vector<Real> choices, std::uint64_t seed = 0);

/// About one element in `period` comes from `rare`.
Values sprinkled(Values common, Values rare, std::int64_t period, std::uint64_t seed = 0);

/// Values on which a lost, repeated or misplaced element is likely to change `op`'s result. They
/// are finite unless it skips or counts those that are not.
Values telling_values(Op op, DType type, std::uint64_t seed = 0);

}  // namespace warpfold::test
