// A plain evaluator of nets. Of the product it uses only the spelling of numbers.
#pragma once

#include <cstdint>
#include <string>

#include "net/book.hpp"

namespace warpfold::net::testing {

/// A redex that fails is set aside and the run goes on. So in a finished run, nothing but the count
/// depends on the order of work, and an engine must report one of the faults that are set here.
struct Evaluation {
  bool finished = false;  ///< No redex was left within the budget.
  bool divides_by_zero = false;
  bool copies_unsafe_reference = false;
  std::string result;              ///< As `print_tree` gives it. Empty unless `succeeded()`.
  std::uint64_t interactions = 0;  ///< As HVM2's Rust runtime counts them on one thread.

  bool succeeded() const { return finished && !divides_by_zero && !copies_unsafe_reference; }

  /// The result, or else what stood in its way.
  std::string outcome() const;
};

/// Does no IO, and frees no memory until it returns.
Evaluation evaluate(const Book& book, std::uint64_t most_interactions = 1'000'000);

}  // namespace warpfold::net::testing
