// A net as a graph that can be walked in any direction.
#pragma once

#include <cstdint>
#include <vector>

#include "net/book.hpp"

namespace warpfold::bend::readback {

enum Slot : std::uint8_t { kPrincipal, kLeft, kRight };

/// What a port leads to: a leaf, a slot of a node, or with Kind::kWire nothing at all.
struct End {
  net::Kind kind = net::Kind::kWire;
  Slot slot = kPrincipal;
  std::uint32_t value = 0;

  bool is(net::Kind other_kind, Slot other_slot) const {
    return kind == other_kind && slot == other_slot;
  }
};

/// Nodes are numbered from the root, parents first and right before left. That is the order in
/// which Bend writes out copies.
class Ports {
 public:
  /// Throws ValueError if the net is malformed.
  Ports(const net::Net& net, std::size_t definition_count);

  End root() const { return across(kTerminal, kPrincipal); }
  End across(std::uint32_t node, Slot slot) const { return ends_[index(node, slot)]; }

  /// One more than the highest number of a node.
  std::uint32_t size() const { return static_cast<std::uint32_t>(ends_.size() / 3); }
  static std::size_t index(std::uint32_t node, Slot slot) { return std::size_t{node} * 3 + slot; }

  /// A CON is a pair and not a lambda if its left child is a value that needs no variable.
  bool is_pair(std::uint32_t node) const { return pairs_[node]; }

  /// Where the value that a DUP copies comes from, past all other copying.
  End original(std::uint32_t node) const { return originals_[node]; }

 private:
  /// The root and each redex get a node of Kind::kWire, whose slots hold their trees.
  static constexpr std::uint32_t kTerminal = 0;

  End add_node(net::Kind kind);
  void join(End one, End other);
  void attach_trees(const net::Net& net, std::size_t definition_count);
  std::vector<bool> find_call_results() const;
  void find_pairs();
  void bypass_redexes();
  void find_originals();

  std::vector<net::Kind> kinds_;
  std::vector<End> ends_;
  std::vector<bool> pairs_;
  std::vector<End> originals_;
};

}  // namespace warpfold::bend::readback
