#include "net/optimise/optimise.hpp"

#include "net/optimise/eta.hpp"
#include "net/optimise/inline_leaves.hpp"
#include "net/optimise/pre_reduce.hpp"
#include "net/optimise/prune.hpp"

namespace warpfold::net {

void optimise(Book& book, const Optimisations& optimisations) {
  // An unused definition would cost time, and could keep one that it mentions from being reduced.
  if (optimisations.prune) prune(book);
  if (optimisations.eta) eta_reduce(book);
  if (optimisations.pre_reduce) pre_reduce(book);
  if (optimisations.inline_leaves) inline_leaves(book);
  if (optimisations.prune) prune(book);
}

}  // namespace warpfold::net
