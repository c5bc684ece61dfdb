// The checks of the fields of Options that only some operations take.
#pragma once

#include "warpfold/reduce.hpp"

namespace warpfold {

/// Reads no element. `mask` has the reduced axes.
void check_parameters(const OpInfo& info, const ConstView& input, std::uint64_t mask,
                      const Options& options);

/// Checks that every one of `lengths`, which are on the CPU, is from zero to `extent`.
void check_lengths(std::string_view operation, const ConstView& lengths, std::int64_t extent);

}  // namespace warpfold
