// Which references a DUP may copy.
#pragma once

#include <cstdint>
#include <vector>

#include "net/book.hpp"
#include "net/mentions.hpp"

namespace warpfold::net {

/// For each definition, whether it holds a DUP or mentions, however indirectly, one that does,
/// and is not `copies_by_name`.
std::vector<bool> find_unsafe(const Book& book);

/// For each definition, the fewest references that lead from it to a DUP, or kUnreached if it is
/// safe.
std::vector<std::uint32_t> find_distances_to_dup(const Book& book);

}  // namespace warpfold::net
