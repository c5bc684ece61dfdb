// Books from text.
#pragma once

#include <string_view>

#include "net/parse.hpp"

namespace warpfold::net::testing {

inline Book book_of(std::string_view text) { return parse_book(SourceFile("f.hvm", text)); }

}  // namespace warpfold::net::testing
