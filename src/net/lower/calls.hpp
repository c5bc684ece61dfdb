// Reads the pending pairs of a path as calls: which trees are arguments, which take results, and
// whether the arguments are there yet.
#pragma once

#include <compare>
#include <unordered_set>
#include <vector>

#include "net/lower/path.hpp"

namespace warpfold::net::lower {

/// One function: a definition that meets `(leaf (leaf ... leaf))`. The last leaf is a result.
struct Signature {
  /// A leaf is one of these, or a reference that the function is specialised on. A reference to a
  /// piece stands for a Closure, whose captures are arguments.
  static constexpr Port kArgument = 0;
  static constexpr Port kResult = 8;

  uint32 definition;
  std::vector<Port> leaves;

  auto operator<=>(const Signature&) const = default;
};

struct Call {
  enum Sort : uint8 { kDefinition, kSwitch, kMatch, kApply, kSplit };

  Sort sort;
  Pair pair;
  std::vector<Term> terms;   ///< Those on the left of the spine, and then what is left of it.
  std::vector<Port> leaves;  ///< For each term, as in a Signature.
  bool ready = true;
  bool awaits_result = false;  ///< Some other pending pair will supply an argument.
};

class CallReader {
 public:
  CallReader(Workshop& shop, Path& path);

  /// One for each of the path's pending pairs.
  std::vector<Call> read() const;

  bool is_matcher(Term term) const;
  bool is_produced(Term term) const;

  /// As opposed to a pattern that takes a part of a tuple.
  bool looks_like_argument(Term term) const;

 private:
  void mark_results(Term term);

  Call spine_of_definition(Pair pair) const;
  Port leaf_for(Term term, Direction direction, bool within_arity) const;
  Call read(Pair pair) const;

  Workshop& shop_;
  const SymbolicNet& net_;
  const std::vector<Pair>& pending_;
  std::unordered_set<uint64> produced_;  // Wires whose value a pending pair will compute.
};

}  // namespace warpfold::net::lower
