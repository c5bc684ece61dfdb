// How the numbers of nets are spelled.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "warpfold/device/net/number.hpp"

namespace warpfold::net {

/// What stands between the brackets of each symbol, indexed by NumberKind.
inline constexpr std::array<std::string_view, 23> kSymbolNames = {
    "?", "u24", "i24", "f24", "+", "-", ":-", "*",  "/",   ":/", "%",  ":%",
    "=", "!",   "<",   ">",   "&", "|", "^",  "<<", ":<<", ">>", ":>>"};

/// Reads "7", "0x7", "0b111", "-7", "7.0", "+inf" or "+NaN". As in HVM2, an integer of up to 64
/// bits is cut to 24.
std::optional<Number> read_literal(std::string_view text);

}  // namespace warpfold::net
