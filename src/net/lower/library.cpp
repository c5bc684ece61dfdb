#include "net/lower/library.hpp"

#include <algorithm>

namespace warpfold::net::lower {
namespace {

constexpr uint32 kFunctionsPerDefinition = 16;

// Copies a symbolic tree into `piece`. Values and loose wires become its parameters.
Tree copy_tree(const SymbolicNet& net, Term root, Net& piece, std::vector<Term>& arguments,
               std::vector<Tree>& parameters) {
  const std::vector<Term> loose = net.loose_wires(root);
  std::map<uint64, Tree> wires;
  std::vector<std::pair<uint32, SymbolicNode>> unfilled;
  const auto copy = [&](Term term) {
    if (term.sort == Term::kConstant) return leaf_tree(term.value);
    if (term.sort == Term::kNode) {
      const Tree tree = piece.add_node(kind_for(net.node(term).tag), {}, {});
      unfilled.emplace_back(tree.value, net.node(term));
      return tree;
    }
    if (term.sort == Term::kValue ||
        std::ranges::binary_search(loose, term.value, {}, &Term::value)) {
      arguments.push_back(term);
      return parameters.emplace_back(piece.add_wire());
    }
    const auto [entry, fresh] = wires.try_emplace(term.value);
    if (fresh) entry->second = piece.add_wire();
    return entry->second;
  };
  const Tree tree = copy(root);
  while (!unfilled.empty()) {
    const auto [index, node] = unfilled.back();
    unfilled.pop_back();
    const Node children = {copy(node.left), copy(node.right)};
    piece.nodes[index] = children;
  }
  return tree;
}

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

std::optional<Pair> Library::cut_out(Path& path, const Call& branch) {
  const SymbolicNode node = path.net.node(branch.pair.tree);
  Net piece;
  std::vector<Term> arguments;
  std::vector<Tree> parameters;
  const Tree arms = copy_tree(path.net, node.left, piece, arguments, parameters);
  const Tree result = piece.add_wire();
  piece.root = piece.add_node(Kind::kCon, piece.add_node(kind_for(node.tag), arms, result), result);
  for (auto parameter = parameters.rbegin(); parameter != parameters.rend(); ++parameter) {
    piece.root = piece.add_node(Kind::kCon, *parameter, piece.root);
  }
  const uint32 origin =
      node.definition == kNoDefinition ? path.current : survey_[node.definition].origin;
  if (parameters.size() + 1 >= kMaxArguments) return {};
  const std::optional<uint32> definition = piece_for(std::move(piece), origin);
  if (!definition) return {};
  arguments.push_back(branch.pair.head);
  return Pair{constant(make_reference(*definition, false, 0)),
              path.net.add_spine(arguments, node.right)};
}

std::optional<uint32> Library::piece_for(Net net, uint32 origin) {
  std::vector<uint32> key = {origin};
  for (const Node& node : net.nodes) {
    key.insert(key.end(), {static_cast<uint32>(node.left.kind), node.left.value,
                           static_cast<uint32>(node.right.kind), node.right.value});
  }
  if (const auto found = pieces_.find(key); found != pieces_.end()) return found->second;
  std::size_t& nodes = piece_nodes_[origin];
  nodes += net.nodes.size();
  if (nodes > 256 + 8 * survey_[origin].net->nodes.size()) return {};
  return pieces_[key] = survey_.add_piece(std::move(net), origin);
}

uint32 Library::applier(uint32 origin) {
  const auto [entry, fresh] = appliers_.try_emplace(origin);
  if (fresh) {
    Net net;
    const Tree wire = net.add_wire();
    net.root = net.add_node(Kind::kCon, wire, wire);
    entry->second = survey_.add_piece(std::move(net), origin);
  }
  return entry->second;
}

}  // namespace warpfold::net::lower
