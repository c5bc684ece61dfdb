// The types and definitions that every program can use.
#pragma once

#include <string_view>

namespace warpfold::bend {

/// Bend source with no imports.
std::string_view prelude_text();

}  // namespace warpfold::bend
