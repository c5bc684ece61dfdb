// The net optimiser. The header of each pass says what it keeps and what it may change.
#pragma once

#include "net/book.hpp"

namespace warpfold::net {

struct Optimisations {
  bool eta = false;
  bool pre_reduce = false;
  bool inline_leaves = false;
  bool prune = false;
};

/// The passes that leave every program's printed result as it is, letter for letter.
inline constexpr Optimisations kExactOptimisations{.pre_reduce = true, .prune = true};

inline constexpr Optimisations kAllOptimisations{
    .eta = true, .pre_reduce = true, .inline_leaves = true, .prune = true};

/// Takes time linear in the size of the book. Only `prune` changes the definitions' indices.
void optimise(Book& book, const Optimisations& optimisations);

}  // namespace warpfold::net
