// Removal of unused definitions.
#pragma once

#include "net/book.hpp"

namespace warpfold::net {

/// Keeps, in their order, the definitions that the entry point mentions, however indirectly. Their
/// indices change; nothing that a run does or prints changes.
void prune(Book& book);

}  // namespace warpfold::net
