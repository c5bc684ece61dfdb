#include "net/lower/pieces.hpp"

#include <algorithm>

#include "net/mentions.hpp"

namespace warpfold::net::lower {
namespace {

// Copies symbolic trees into a piece.
class Cutter {
 public:
  Cutter(const Survey& survey, const SymbolicNet& net, uint32 origin) : survey_(survey), net_(net) {
    piece.origin = origin;
  }

  struct Connection {
    Term outside;
    Tree inside;
  };

  Tree copy(Term root) {
    const Tree tree = begin(net_.resolve(root));
    while (!unfilled_.empty()) {
      const auto [index, node] = unfilled_.back();
      unfilled_.pop_back();
      const Node children = {begin(node.left), begin(node.right)};
      piece.net.nodes[index] = children;
    }
    return tree;
  }

  /// The values that were met, and then the wires that were met only once.
  std::vector<Connection> connections() const {
    std::vector<Connection> all = values;
    for (const auto& [wire, tree] : open_wires_) all.push_back({{Term::kWire, wire}, tree});
    std::ranges::sort(all.begin() + static_cast<int64>(values.size()), all.end(), {},
                      [](const Connection& connection) { return connection.inside.value; });
    return all;
  }

  /// Puts the connections in front of the root, and of the tree that it will meet.
  Term connect(SymbolicNet& net, const std::vector<Connection>& connections, Term rest) {
    for (auto next = connections.rbegin(); next != connections.rend(); ++next) {
      piece.net.root = piece.net.add_node(Kind::kCon, next->inside, piece.net.root);
      rest = net.add_pair(next->outside, rest);
    }
    return rest;
  }

  Piece piece;
  std::vector<Connection> values;

 private:
  Tree begin(Term term) {
    if (term.sort == Term::kConstant) return leaf_tree(term.value);
    if (term.sort == Term::kValue)
      return values.emplace_back(Connection{term, piece.net.add_wire()}).inside;
    if (term.sort == Term::kWire) {
      const auto [entry, fresh] = open_wires_.try_emplace(term.value);
      if (fresh) return entry->second = piece.net.add_wire();
      return open_wires_.extract(entry).mapped();
    }
    const SymbolicNode node = net_.node(term);
    const Tree tree = piece.net.add_node(kind_for(node.tag), {}, {});
    if (node.tag == Tag::kOperator) {
      piece.operator_origins[tree.value] = survey_.origin_of(node.definition, node.index);
    }
    unfilled_.emplace_back(tree.value, node);
    return tree;
  }

  const Survey& survey_;
  const SymbolicNet& net_;
  std::map<uint64, Tree> open_wires_;
  std::vector<std::pair<uint32, SymbolicNode>> unfilled_;
};

std::optional<Pair> call_of(std::optional<uint32> definition, Term tree) {
  if (!definition) return {};
  return Pair{constant(make_reference(*definition, false, 0)), tree};
}

// As opposed to a tuple, or to data in some encoding, which would only make more code.
bool is_function(const SymbolicNet& net, Term term, const Survey& survey, std::size_t most_nodes) {
  if (!net.is(term, Tag::kCon) || net.as_data(term, survey)) return false;
  bool computes = net.node(term).left.sort == Term::kWire;
  std::size_t nodes = 0;
  net.walk(term, [&](Term part) {
    nodes += part.sort == Term::kNode ? 1 : 0;
    computes |= net.is(part, Tag::kOperator) || net.is(part, Tag::kSwitch);
  });
  return computes && nodes <= most_nodes && net.loose_wires(term).empty();
}

uint32 origin_of(const SymbolicNode& node, const Path& path, const Survey& survey) {
  return node.definition == kNoDefinition ? path.current : survey[node.definition].origin;
}

}  // namespace

std::optional<Pair> Pieces::cut_branch(Path& path, Pair branch) {
  const SymbolicNode node = path.net.node(branch.tree);
  Cutter cutter(survey_, path.net, origin_of(node, path, survey_));
  Net& net = cutter.piece.net;
  const Tree arms = cutter.copy(node.left);
  const Tree result = net.add_wire();
  net.root = net.add_node(Kind::kCon, net.add_node(kind_for(node.tag), arms, result), result);
  const auto connections = cutter.connections();
  if (connections.size() + 1 >= kMaxArguments) return {};
  const Term tree =
      cutter.connect(path.net, connections, path.net.add_pair(branch.head, node.right));
  return call_of(find_or_add(std::move(cutter.piece)), tree);
}

std::optional<Pair> Pieces::cut_redexes(Path& path, const std::vector<Pair>& redexes) {
  Cutter cutter(survey_, path.net, path.current);
  for (const Pair& pair : redexes) {
    const Redex redex = {cutter.copy(pair.head), cutter.copy(pair.tree)};
    cutter.piece.net.redexes.push_back(redex);
  }
  auto connections = cutter.connections();
  const std::size_t results = connections.size() - cutter.values.size();
  if (results == 0 || results >= kMaxResults / 2 || connections.size() >= kMaxArguments) return {};
  // A reference must meet a node to be unfolded.
  if (connections.size() == 1) connections.insert(connections.begin(), {Term{}, Tree{}});
  cutter.piece.arity = static_cast<uint32>(connections.size() - results);
  const Cutter::Connection last = connections.back();
  connections.pop_back();
  cutter.piece.net.root = last.inside;
  const Term tree = cutter.connect(path.net, connections, last.outside);
  return call_of(find_or_add(std::move(cutter.piece)), tree);
}

std::optional<Closure> Pieces::cut_closure(Path& path, Term term, std::size_t most_nodes) {
  term = path.net.resolve(term);
  if (!is_function(path.net, term, survey_, most_nodes)) return {};
  Cutter cutter(survey_, path.net, origin_of(path.net.node(term), path, survey_));
  cutter.piece.net.root = cutter.copy(term);
  cutter.piece.arity = static_cast<uint32>(cutter.values.size());
  cutter.connect(path.net, cutter.values, {});
  const std::optional<uint32> definition = find_or_add(std::move(cutter.piece));
  if (!definition) return {};
  Closure closure = {make_reference(*definition, false, 0), {}};
  for (const Cutter::Connection& value : cutter.values) closure.captures.push_back(value.outside);
  return closure;
}

std::optional<uint32> Pieces::find_or_add(Piece piece) {
  std::vector<uint32> key = {piece.origin, piece.arity.value_or(kMaxArguments)};
  for_each_tree(piece.net, [&](Tree tree) {
    key.insert(key.end(), {static_cast<uint32>(tree.kind), tree.value});
  });
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  std::size_t& nodes = node_counts_[piece.origin];
  nodes += piece.net.nodes.size();
  if (nodes > 1024 + 8 * survey_[piece.origin].net->nodes.size()) return {};
  return known_[key] = survey_.add_piece(std::move(piece));
}

uint32 Pieces::applier(uint32 origin) {
  const auto [entry, fresh] = appliers_.try_emplace(origin);
  if (fresh) {
    Piece piece;
    piece.origin = origin;
    const Tree wire = piece.net.add_wire();
    piece.net.root = piece.net.add_node(Kind::kCon, wire, wire);
    entry->second = survey_.add_piece(std::move(piece));
  }
  return entry->second;
}

}  // namespace warpfold::net::lower
