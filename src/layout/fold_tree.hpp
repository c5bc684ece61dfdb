// The order in which generated code combines terms, which is that of the device headers.
#pragma once

#include <bit>

namespace warpfold::layout {

/// The ascending tree ((x0, x1), (x2, x3))... over `count` terms from `term(first)` on.
template <class Term, class Combine>
auto fold_tree(int count, const Term& term, const Combine& combine, int first = 0) {
  if (count == 1) return term(first);
  const int half = static_cast<int>(std::bit_ceil(static_cast<unsigned>(count)) / 2);
  const auto left = fold_tree(half, term, combine, first);
  return combine(left, fold_tree(count - half, term, combine, first + half));
}

}  // namespace warpfold::layout
