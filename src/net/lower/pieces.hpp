// Cuts parts out of a function's net, and makes definitions of them.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "net/lower/path.hpp"

namespace warpfold::net::lower {

/// A lambda that waits for nothing. Its definition is `(capture (capture ... lambda))`.
struct Closure {
  Port reference;
  std::vector<Term> captures;
};

/// Each function returns a call that does what the part did, or nothing if the part has too many
/// connections, or if too much has been cut out of its definition already.
class Pieces {
 public:
  explicit Pieces(Survey& survey) : survey_(survey) {}

  /// For a pending switch or match, so that it can run beside calls, and so that what follows it is
  /// not written out for each arm.
  std::optional<Pair> cut_branch(Path& path, Pair branch);

  /// For redexes whose loose wires are all results.
  std::optional<Pair> cut_redexes(Path& path, const std::vector<Pair>& redexes);

  /// For an argument that is a small lambda, so that the callee can be specialised on it.
  std::optional<Closure> cut_closure(Path& path, Term term, std::size_t most_nodes);

  /// The definition `(f f)`, which applies its first argument to the others.
  uint32 applier(uint32 origin);

 private:
  std::optional<uint32> find_or_add(Piece piece);

  Survey& survey_;
  std::map<std::vector<uint32>, uint32> known_;
  std::map<uint32, std::size_t> node_counts_;  // By origin.
  std::map<uint32, uint32> appliers_;          // By origin.
};

}  // namespace warpfold::net::lower
