// Numbers and characters as results show them.
#pragma once

#include <string>

#include "warpfold/device/net/number.hpp"

namespace warpfold::bend::readback {

/// "4", "+4", "1.500", "inf", "NaN".
void append_number(std::string& text, net::Number number);

/// As between double quotes. What cannot be seen by itself is escaped, and a number that is no
/// character becomes U+FFFD.
void append_quoted(std::string& text, std::uint32_t code_point);

}  // namespace warpfold::bend::readback
