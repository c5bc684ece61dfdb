#include "net/lower/library.hpp"

#include <algorithm>

namespace warpfold::net::lower {
namespace {

constexpr uint32 kFunctionsPerDefinition = 16;

}  // namespace

uint32 Library::function_for(const Signature& signature) {
  const auto [entry, fresh] = functions_.try_emplace(signature, signatures_.size());
  if (fresh) {
    signatures_.push_back(signature);
    ++function_counts_[signature.definition];
  }
  return entry->second;
}

std::optional<uint32> Library::try_function_for(const Signature& signature) {
  // Specialised functions leave room for those that are not.
  const bool special = std::ranges::any_of(signature.leaves, is_leaf);
  const uint32 most = special ? kFunctionsPerDefinition : 2 * kFunctionsPerDefinition;
  if (!functions_.contains(signature) && function_counts_[signature.definition] >= most) return {};
  return function_for(signature);
}

}  // namespace warpfold::net::lower
