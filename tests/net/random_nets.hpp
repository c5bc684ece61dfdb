// Seeded generators of books. Each can be printed with `print_book` and read back.
#pragma once

#include <cstdint>

#include "net/book.hpp"

namespace warpfold::net::testing {

/// A few definitions of about `size` nodes each, of all kinds and wired at random, with vicious
/// circles and recursion. It ends within 1000 interactions, but may fail: `evaluate` tells.
Book random_book(std::uint64_t seed, std::uint32_t size = 12);

struct ProgramShape {
  /// Makes the result a tuple of numbers, which no optimisation may change. Otherwise it may hold
  /// lists, trees, closures and references.
  bool only_numbers = false;
  bool may_divide_by_zero = false;
  /// The depth of the recursions that `@main` starts. Some fork, so the work may double with each.
  std::uint32_t depth = 5;
  std::uint64_t most_interactions = 20'000;
};

/// A well-typed program laid out as Bend's compiler does it, without eta-reduction (`eta_reduce`
/// gives the other form). It has counted, guarded, structural, mutual and tail recursion through
/// switches; all three types of number; tuples; lists and trees in the num-scott encoding;
/// closures and partial applications; and copies and erasures of each. It ends within
/// `most_interactions`, and fails only if `may_divide_by_zero`.
Book random_program(std::uint64_t seed, const ProgramShape& shape = {});

}  // namespace warpfold::net::testing
