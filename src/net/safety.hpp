// Which references a DUP may copy.
#pragma once

#include <vector>

#include "net/book.hpp"

namespace warpfold::net {

/// For each definition, whether it holds a DUP or mentions, however indirectly, one that does.
std::vector<bool> find_unsafe(const Book& book);

}  // namespace warpfold::net
