// The arithmetic of nets, written again on wide values and with the C library's functions.
#pragma once

#include <optional>

#include "warpfold/device/net/number.hpp"

namespace warpfold::net::testing {

/// What `a` and `b` give at an operator node, or nothing for an integer division by zero.
std::optional<Number> reference_combine(Number a, Number b);

}  // namespace warpfold::net::testing
