// Finds a place for each `let`, and the variables that are used outside their binder.
#pragma once

#include <cstddef>
#include <vector>

#include "bend/readback/expression.hpp"

namespace warpfold::bend::readback {

class CopyPlacer {
 public:
  /// Once `step_limit` is spent on searching, a `let` goes around one of its uses only. The other
  /// variable is then unscoped, which means the same.
  CopyPlacer(Expressions& expressions, Index whole, std::size_t step_limit)
      : out_(expressions), whole_(whole), steps_left_(step_limit) {}

  /// Puts a new kCopy around the smallest term that holds both uses. One may be absent.
  Index wrap_uses(Index first, Index second);

 private:
  Index smallest_around(Index first, Index second);

  Expressions& out_;
  Index whole_;
  std::size_t steps_left_;
  std::vector<std::uint32_t> last_search_;  ///< That passed each expression, counted from `whole_`.
  std::uint32_t search_count_ = 0;
};

void mark_unscoped(Expressions& expressions, Index whole);

}  // namespace warpfold::bend::readback
