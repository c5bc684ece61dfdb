#include "net/lower/symbolic.hpp"

#include <algorithm>

namespace warpfold::net::lower {

Term SymbolicNet::add_wire() {
  wires_.emplace_back();
  return {Term::kWire, wires_.size() - 1};
}

Term SymbolicNet::add_node(const SymbolicNode& node) {
  nodes_.push_back(node);
  return {Term::kNode, nodes_.size() - 1};
}

Term SymbolicNet::add_spine(const std::vector<Term>& terms, Term last) {
  for (auto term = terms.rbegin(); term != terms.rend(); ++term) last = add_pair(*term, last);
  return last;
}

Term SymbolicNet::add_copy(const Net& net, uint32 definition, const Program& program) {
  const std::size_t first_wire = wires_.size();
  const std::size_t first_node = nodes_.size();
  wires_.resize(first_wire + net.wire_count);
  nodes_.resize(first_node + net.nodes.size());
  const auto copy = [&](Tree tree) -> Term {
    if (tree.kind == Kind::kWire) return {Term::kWire, first_wire + tree.value};
    if (!is_node(tree.kind)) return constant(program.leaf(tree));
    nodes_[first_node + tree.value].tag = tag_for(tree.kind);
    return {Term::kNode, first_node + tree.value};
  };
  for (uint32 index = 0; index < net.nodes.size(); ++index) {
    SymbolicNode& node = nodes_[first_node + index];
    node.left = copy(net.nodes[index].left);
    node.right = copy(net.nodes[index].right);
    node.definition = definition;
    node.index = index;
  }
  for (auto redex = net.redexes.rbegin(); redex != net.redexes.rend(); ++redex) {
    active.push_back({copy(redex->left), copy(redex->right)});
  }
  return copy(net.root);
}

Term SymbolicNet::resolve(Term term) const {
  while (term.sort == Term::kWire && wires_[term.value].bound) term = *wires_[term.value].bound;
  return term;
}

SymbolicNode SymbolicNet::node(Term term) const {
  SymbolicNode node = nodes_[term.value];
  node.left = resolve(node.left);
  node.right = resolve(node.right);
  return node;
}

uint32 SymbolicNet::binary_operator(const SymbolicNode& node) const {
  if (node.tag != Tag::kOperator || !node.left.is_number() || !is(node.right, Tag::kOperator)) {
    return 0;
  }
  const Number symbol = number_in(node.left.value);
  const bool names_one = kind_of(symbol) == NumberKind::kSymbol &&
                         is_operator(static_cast<NumberKind>(payload_of(symbol)));
  return names_one ? payload_of(symbol) : 0;
}

Term SymbolicNet::rightmost(Term term) const {
  for (term = resolve(term); is(term, Tag::kCon);) term = resolve(nodes_[term.value].right);
  return term;
}

void SymbolicNet::bind(Term wire, Term term) {
  Wire& state = wires_[wire.value];
  state.bound = term;
  if (state.waiter) active.push_back(*state.waiter);
  state.waiter.reset();
}

bool SymbolicNet::wait(Term wire, Pair pair) {
  if (wires_[wire.value].waiter) return false;
  wires_[wire.value].waiter = pair;
  watched_.push_back(wire.value);
  return true;
}

std::vector<std::pair<Term, Pair>> SymbolicNet::waiting() {
  std::erase_if(watched_, [&](uint64 wire) { return !wires_[wire].waiter; });
  std::vector<std::pair<Term, Pair>> pairs;
  pairs.reserve(watched_.size());
  for (uint64 wire : watched_) pairs.emplace_back(Term{Term::kWire, wire}, *wires_[wire].waiter);
  return pairs;
}

std::vector<Term> SymbolicNet::loose_wires(Term term) const {
  std::vector<Term> ends;
  walk(term, [&](Term part) {
    if (part.sort == Term::kWire) ends.push_back(part);
  });
  std::ranges::sort(ends, {}, &Term::value);
  std::vector<Term> loose;
  for (Term end : ends) {
    if (!loose.empty() && loose.back() == end) {
      loose.pop_back();
    } else {
      loose.push_back(end);
    }
  }
  return loose;
}

std::optional<std::pair<uint32, std::vector<Term>>> SymbolicNet::as_data(
    Term term, const Survey& survey) const {
  if (!is(term, Tag::kCon)) return {};
  const SymbolicNode lambda = node(term);
  if (lambda.right.sort != Term::kWire || !is(lambda.left, Tag::kCon)) return {};
  const SymbolicNode call = node(lambda.left);
  if (call.left.sort != Term::kConstant) return {};
  std::vector<Term> fields;
  Term rest = call.right;
  for (; is(rest, Tag::kCon) && fields.size() < kMaxFields; rest = node(rest).right) {
    fields.push_back(node(rest).left);
  }
  const uint32 constructor = survey.constructor(call.left.value, fields.size());
  if (rest != lambda.right || constructor == 0) return {};
  return std::pair(constructor, std::move(fields));
}

}  // namespace warpfold::net::lower
