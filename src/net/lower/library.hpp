// The functions that have been asked for, and the pieces that were cut out of definitions.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "net/lower/calls.hpp"

namespace warpfold::net::lower {

class Library {
 public:
  explicit Library(Survey& survey) : survey_(survey) {}

  /// By function.
  const std::vector<Signature>& signatures() const { return signatures_; }

  uint32 function_for(const Signature& signature);

  /// Nothing if it is new, and its definition has too many functions already.
  std::optional<uint32> try_function_for(const Signature& signature);

  /// A call that does what the pending switch or match does, so that it can run beside others, and
  /// so that what follows it is not written out for each arm. Nothing if there are too many.
  std::optional<Pair> cut_out(Path& path, const Call& branch);

  /// The definition `(f f)`, which applies its first argument to the others.
  uint32 applier(uint32 origin);

 private:
  std::optional<uint32> piece_for(Net net, uint32 origin);

  Survey& survey_;
  std::vector<Signature> signatures_;
  std::map<Signature, uint32> functions_;
  std::map<uint32, uint32> function_counts_;  // By definition.
  std::map<std::vector<uint32>, uint32> pieces_;
  std::map<uint32, std::size_t> piece_nodes_;  // By origin.
  std::map<uint32, uint32> appliers_;          // By origin.
};

}  // namespace warpfold::net::lower
