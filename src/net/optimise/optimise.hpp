// The net optimiser. The header of each pass says what it keeps and what it may change.
#pragma once

#include "net/book.hpp"
#include "warpfold/net_settings.hpp"

namespace warpfold::net {

/// Takes time linear in the size of the book. Only `prune` changes the definitions' indices.
void optimise(Book& book, const Optimisations& optimisations);

}  // namespace warpfold::net
