#include "net/optimise/rebuild.hpp"

#include <utility>

namespace warpfold::net {
namespace {

class Rebuilder {
 public:
  Rebuilder(const Net& net, Bindings bindings)
      : old_(net), bindings_(std::move(bindings)), new_wires_(net.wire_count) {}

  Net run() && {
    new_.root = copy(old_.root);
    for (const Redex& redex : old_.redexes) copy_redex(redex);
    // What is still bound hangs on a tree that leads back into itself. It never interacts, but may
    // hold the far end of a wire of the result.
    for (std::uint32_t index = 0; index < bindings_.size(); ++index) {
      if (!bindings_[index]) continue;
      const Tree wire{Kind::kWire, index};
      const Tree bound = follow(wire, bindings_);
      if (bound != wire) copy_redex({wire, bound});
    }
    return std::move(new_);
  }

 private:
  void copy_redex(const Redex& redex) {
    const Tree left = copy(redex.left);
    new_.redexes.push_back({left, copy(redex.right), redex.marked});
  }

  Tree copy(Tree tree) {
    const Tree top = copy_top(tree);
    while (!uncopied_.empty()) {
      const auto [node, side] = uncopied_.back();
      uncopied_.pop_back();
      const Tree child = copy_top(new_.nodes[node].*side);
      new_.nodes[node].*side = child;
    }
    return top;
  }

  Tree copy_top(Tree tree) {
    tree = follow(tree, bindings_);
    if (tree.kind == Kind::kWire) {
      std::optional<Tree>& wire = new_wires_[tree.value];
      if (!wire) wire = new_.add_wire();
      return *wire;
    }
    if (!is_node(tree.kind)) return tree;
    const Node& node = old_.nodes[tree.value];
    const Tree top = new_.add_node(tree.kind, node.left, node.right);
    uncopied_.emplace_back(top.value, &Node::right);
    uncopied_.emplace_back(top.value, &Node::left);
    return top;
  }

  const Net& old_;
  Bindings bindings_;
  Net new_;
  std::vector<std::optional<Tree>> new_wires_;
  /// Places in the new nodes that still hold trees of the old net.
  std::vector<std::pair<std::uint32_t, Tree Node::*>> uncopied_;
};

}  // namespace

Tree follow(Tree tree, Bindings& bindings) {
  while (tree.kind == Kind::kWire && bindings[tree.value]) {
    tree = *std::exchange(bindings[tree.value], std::nullopt);
  }
  return tree;
}

Net rebuild(const Net& net, Bindings bindings) { return Rebuilder(net, std::move(bindings)).run(); }

}  // namespace warpfold::net
