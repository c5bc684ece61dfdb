#include "bend/readback/ports.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "warpfold/error.hpp"

namespace warpfold::bend::readback {
namespace {

using net::Kind;

constexpr std::uint32_t kNowhere = ~std::uint32_t{0};

void require(bool condition, const char* fault) {
  if (!condition) throw ValueError(std::string("the result is not a valid net: ") + fault);
}

bool is_child(End end) { return net::is_node(end.kind) && end.slot == kPrincipal; }

}  // namespace

Ports::Ports(const net::Net& net, std::size_t definition_count) {
  attach_trees(net, definition_count);
  find_pairs();
  if (!net.redexes.empty()) bypass_redexes();
  find_originals();
}

End Ports::add_node(Kind kind) {
  kinds_.push_back(kind);
  ends_.insert(ends_.end(), 3, End{Kind::kWire, kPrincipal, kNowhere});
  return {kind, kPrincipal, size() - 1};
}

void Ports::join(End one, End other) {
  ends_[index(one.value, one.slot)] = other;
  ends_[index(other.value, other.slot)] = one;
}

void Ports::attach_trees(const net::Net& net, std::size_t definition_count) {
  ends_.reserve(3 * (net.nodes.size() + net.redexes.size() + 1));
  std::vector<End> first_ends(net.wire_count);
  std::vector<std::uint8_t> end_counts(net.wire_count);
  std::vector<bool> reached(net.nodes.size());

  std::vector<std::pair<End, net::Tree>> pending{{add_node(Kind::kWire), net.root}};
  const auto add_children = [&](End node, net::Tree left, net::Tree right) {
    pending.push_back({{node.kind, kLeft, node.value}, left});
    pending.push_back({{node.kind, kRight, node.value}, right});
  };
  for (auto redex = net.redexes.begin(); !pending.empty() || redex != net.redexes.end();) {
    if (pending.empty()) {
      add_children(add_node(Kind::kWire), redex->left, redex->right);
      ++redex;
    }
    const auto [holder, tree] = pending.back();
    pending.pop_back();
    if (net::is_node(tree.kind)) {
      require(tree.value < reached.size(), "a node is missing");
      require(!reached[tree.value], "a node is inside itself, or in two places");
      reached[tree.value] = true;
      const End node = add_node(tree.kind);
      join(holder, node);
      add_children(node, net.nodes[tree.value].left, net.nodes[tree.value].right);
    } else if (tree.kind == Kind::kWire) {
      require(tree.value < net.wire_count, "a wire is missing");
      require(++end_counts[tree.value] <= 2, "a wire has more than two ends");
      if (end_counts[tree.value] == 2) join(holder, first_ends[tree.value]);
      first_ends[tree.value] = holder;
    } else {
      require(tree.kind != Kind::kReference || tree.value < definition_count,
              "a reference names no definition");
      ends_[index(holder.value, holder.slot)] = {tree.kind, kPrincipal, tree.value};
    }
  }
}

// The nodes whose right slot gives the result of a redex `@f ~ (a (b result))`.
std::vector<bool> Ports::find_call_results() const {
  std::vector<bool> results(size());
  for (std::uint32_t node = kTerminal + 1; node < size(); ++node) {
    const End left = across(node, kLeft);
    const End right = across(node, kRight);
    if (kinds_[node] != Kind::kWire || is_child(left) == is_child(right)) continue;
    End last = is_child(left) ? left : right;
    while (is_child(across(last.value, kRight))) last = across(last.value, kRight);
    results[last.value] = true;
  }
  return results;
}

// A subtree's nodes have consecutive numbers, so it is closed if its wires end within that range.
void Ports::find_pairs() {
  struct Subtree {
    std::uint32_t last;
    std::uint32_t lowest_reached;
    std::uint32_t highest_reached;
  };
  const std::vector<bool> call_results = find_call_results();
  std::vector<Subtree> subtrees(size());
  pairs_.resize(size());
  for (std::uint32_t node = size(); node-- > 0;) {
    Subtree whole{node, node, node};
    for (const Slot slot : {kLeft, kRight}) {
      const End end = across(node, slot);
      const bool is_wire = end.kind == Kind::kWire || end.slot != kPrincipal;
      Subtree part{node, node, node};
      bool is_value = end.kind != Kind::kEraser;
      if (is_child(end)) {
        part = subtrees[end.value];
        is_value = part.lowest_reached >= end.value && part.highest_reached <= part.last;
      } else if (is_wire && !(end.slot == kRight && call_results[end.value])) {
        part = {node, end.value, end.value};
        is_value = false;
      }
      if (slot == kLeft) pairs_[node] = is_value;
      whole = {std::max(whole.last, part.last), std::min(whole.lowest_reached, part.lowest_reached),
               std::max(whole.highest_reached, part.highest_reached)};
    }
    subtrees[node] = whole;
  }
}

void Ports::bypass_redexes() {
  for (std::size_t port = 0; port < ends_.size(); ++port) {
    if (port != index(kTerminal, kPrincipal) && kinds_[port / 3] == Kind::kWire) continue;
    End& end = ends_[port];
    while (end.kind == Kind::kWire && end.slot != kPrincipal) {
      end = across(end.value, end.slot == kLeft ? kRight : kLeft);
    }
  }
}

void Ports::find_originals() {
  originals_.resize(size());
  for (std::uint32_t node = 0; node < size(); ++node) {
    const End source = across(node, kPrincipal);
    const bool is_copy = source.kind == Kind::kDup && source.slot != kPrincipal;
    originals_[node] = is_copy && source.value < node ? originals_[source.value] : source;
  }
}

}  // namespace warpfold::bend::readback
