// A program of interaction nets as plain data. Trees are indices, so none is too deep to copy or
// to destroy.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "warpfold/device/net/number.hpp"

namespace warpfold::net {

enum class Kind : std::uint8_t {
  kWire,       ///< `value` is below the net's `wire_count`.
  kReference,  ///< `value` indexes the book's definitions.
  kEraser,
  kNumber,  ///< `value` is a Number.
  kCon,     ///< For this kind and the following, `value` indexes the net's nodes.
  kDup,
  kOperator,
  kSwitch,
};

constexpr bool is_node(Kind kind) { return kind >= Kind::kCon; }

struct Tree {
  Kind kind = Kind::kEraser;
  std::uint32_t value = 0;

  bool operator==(const Tree&) const = default;
};

struct Node {
  Tree left;
  Tree right;
};

struct Redex {
  Tree left;
  Tree right;
  bool marked = false;  ///< Written `&!`. No engine here needs the hint.
};

/// Every node is in exactly one tree. In a definition every wire occurs exactly twice. In a result
/// one may occur once, if its other end is in a part that the root does not reach.
struct Net {
  Tree root;
  std::vector<Redex> redexes;
  std::vector<Node> nodes;
  std::uint32_t wire_count = 0;

  Tree add_node(Kind kind, Tree left, Tree right) {
    nodes.push_back({left, right});
    return {kind, static_cast<std::uint32_t>(nodes.size() - 1)};
  }

  /// Use the result twice.
  Tree add_wire() { return {Kind::kWire, wire_count++}; }
};

struct Definition {
  std::string name;  ///< Without the `@`.
  Net net;

  /// What run-time errors and profiles call it: "@fib", or for compiled code the name of the
  /// user's definition that it came from. Profiles add up the definitions that share a label.
  std::string label;
  std::string place;  ///< "FILE:LINE:COLUMN", or empty.

  /// A compiler's promise that its DUPs only copy variables. Then a reference to it is a closed
  /// term that a DUP can copy by name, so it is never unsafe.
  bool copies_by_name = false;
};

/// A last line of .hvm text that sets `copies_by_name` on every definition but those that it goes
/// on to name. To HVM2 it is a comment.
inline constexpr std::string_view kCopyByNameLine = "// References are copied by name, except:";

struct Book {
  std::vector<Definition> definitions;
  std::uint32_t main = 0;
};

}  // namespace warpfold::net
