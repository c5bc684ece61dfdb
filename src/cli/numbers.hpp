// Elements of a result, as text.
#pragma once

#include <cstdint>
#include <string>

#include "warpfold/view.hpp"

namespace warpfold::cli {

// Each function takes a dense view on the CPU, and an index that counts through all of it.

double element_value(const ConstView& dense, std::int64_t index);

/// A float has the fewest digits that read back to the same value in its own type.
std::string element_text(const ConstView& dense, std::int64_t index);

/// A float reads back exactly as a double. JSON has no numbers for "NaN", "Infinity" and
/// "-Infinity", so those are strings.
std::string element_json(const ConstView& dense, std::int64_t index);

}  // namespace warpfold::cli
