// Which definitions mention which.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "net/book.hpp"

namespace warpfold::net {

/// Calls `visit` on the root, on both sides of every redex and on both children of every node.
template <class SomeNet, class Visit>
void for_each_tree(SomeNet& net, const Visit& visit) {
  visit(net.root);
  for (auto& redex : net.redexes) {
    visit(redex.left);
    visit(redex.right);
  }
  for (auto& node : net.nodes) {
    visit(node.left);
    visit(node.right);
  }
}

/// For each definition, those that its edges lead to.
using DefinitionGraph = std::vector<std::vector<std::uint32_t>>;

/// Has an edge for each reference, from the definition that holds it.
DefinitionGraph find_mentions(const Book& book);

DefinitionGraph reversed(const DefinitionGraph& graph);

inline constexpr std::uint32_t kUnreached = UINT32_MAX;

/// For each definition, the fewest edges that lead to it from any of `starts`, or kUnreached.
std::vector<std::uint32_t> find_distances(const DefinitionGraph& graph,
                                          std::span<const std::uint32_t> starts);

struct CallOrder {
  /// Every definition comes after all that it leads to, but for those that also lead back to it.
  std::vector<std::uint32_t> callees_first;
  std::vector<bool> is_on_cycle;
  /// The same for definitions that lead to each other. Those are adjacent in `callees_first`.
  std::vector<std::uint32_t> component;
};

CallOrder find_call_order(const DefinitionGraph& graph);

}  // namespace warpfold::net
