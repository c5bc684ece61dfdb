#include "net/optimise/inline_leaves.hpp"

#include "net/mentions.hpp"

namespace warpfold::net {

void inline_leaves(Book& book) {
  const auto is_leaf = [&](std::uint32_t index) {
    const Net& net = book.definitions[index].net;
    return net.redexes.empty() && !is_node(net.root.kind);
  };
  std::vector<Tree> replacements(book.definitions.size());
  for (std::uint32_t index = 0; index < replacements.size(); ++index) {
    replacements[index] = {Kind::kReference, index};
  }

  // Follows each chain to its end, or to a definition that an earlier chain has passed.
  std::vector<bool> seen(replacements.size());
  std::vector<std::uint32_t> chain;
  for (std::uint32_t start = 0; start < replacements.size(); ++start) {
    Tree end{Kind::kReference, start};
    for (chain.clear(); end.kind == Kind::kReference && !seen[end.value] && is_leaf(end.value);) {
      seen[end.value] = true;
      chain.push_back(end.value);
      end = book.definitions[end.value].net.root;
    }
    if (end.kind == Kind::kReference) end = replacements[end.value];
    const bool is_circle = end.kind == Kind::kReference && is_leaf(end.value);
    if (is_circle) continue;
    for (const std::uint32_t link : chain) replacements[link] = end;
  }

  for (Definition& definition : book.definitions) {
    for_each_tree(definition.net, [&](Tree& tree) {
      if (tree.kind == Kind::kReference) tree = replacements[tree.value];
    });
  }
}

}  // namespace warpfold::net
