// The functions that have been asked for.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "net/lower/calls.hpp"

namespace warpfold::net::lower {

class Library {
 public:
  /// By function.
  const std::vector<Signature>& signatures() const { return signatures_; }

  uint32 function_for(const Signature& signature);

  /// Nothing if it is new, and its definition has too many functions already.
  std::optional<uint32> try_function_for(const Signature& signature);

 private:
  std::vector<Signature> signatures_;
  std::map<Signature, uint32> functions_;
  std::map<uint32, uint32> function_counts_;  // By definition.
};

}  // namespace warpfold::net::lower
