#include "net/optimise/eta.hpp"

#include <utility>

#include "net/mentions.hpp"
#include "net/optimise/rebuild.hpp"

namespace warpfold::net {
namespace {

constexpr bool may_vanish(Tree tree) { return tree.kind == Kind::kCon || tree.kind == Kind::kDup; }

void eta_reduce(Net& net) {
  // The places of the nodes to look at. A node is looked at again when a child of it vanishes.
  std::vector<Tree*> pending;
  for_each_tree(net, [&](Tree& tree) {
    if (may_vanish(tree)) pending.push_back(&tree);
  });
  std::vector<Tree*> parents(net.nodes.size());
  for (Tree* place : pending) {
    for (const Tree child : {net.nodes[place->value].left, net.nodes[place->value].right}) {
      if (may_vanish(child)) parents[child.value] = place;
    }
  }

  // For a wire, a node of two wires that has it on the left.
  std::vector<Tree*> waiting(net.wire_count);
  bool changed = false;
  const auto replace = [&](Tree* place, Tree leaf) {
    if (parents[place->value] != nullptr) pending.push_back(parents[place->value]);
    *place = leaf;
    changed = true;
  };
  while (!pending.empty()) {
    Tree* const place = pending.back();
    pending.pop_back();
    if (!is_node(place->kind)) continue;
    const auto [left, right] = net.nodes[place->value];
    if (left.kind == Kind::kEraser && right.kind == Kind::kEraser) replace(place, left);
    if (left.kind != Kind::kWire || right.kind != Kind::kWire) continue;

    Tree* const twin = std::exchange(waiting[left.value], place);
    if (twin == nullptr || twin == place || twin->kind != place->kind) continue;
    if (net.nodes[twin->value].right != right) continue;
    replace(twin, left);
    replace(place, left);
  }
  if (changed) net = rebuild(net, Bindings(net.wire_count));
}

}  // namespace

void eta_reduce(Book& book) {
  for (Definition& definition : book.definitions) eta_reduce(definition.net);
}

}  // namespace warpfold::net
