// Guesses which way values flow through a definition's ports.
//
// A net does not say: `(a (b c))` may take two arguments, or take one and return a pair, and
// eta-reduction hides even that much. So a token is sent in at the port, and follows the wires as a
// value would, through calls and both arms of switches, until it meets something that consumes or
// produces. A wrong guess costs speed, and never changes a result.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "net/lower/cases.hpp"

namespace warpfold::net::lower {

enum class Direction : uint8 {
  kAbsent,     ///< The spine is shorter than that, as far as the token could tell.
  kHidden,     ///< It leads into an eraser or a match, so the spine may be that long.
  kUnused,     ///< It is only erased.
  kLikelyOut,  ///< It is passed through from an earlier port.
  kLikelyIn,   ///< It is passed through to a later port.
  kOut,
  kIn,
};

/// A place in a definition that holds a tree: the root, a redex's side or a node's child.
struct Position {
  uint32 definition;
  uint32 index;
};

class Directions {
 public:
  explicit Directions(const Survey& survey) : survey_(survey) {}

  Position root(uint32 definition) const;
  static Position child(uint32 definition, uint32 node, bool right) {
    return {definition, 2 * node + (right ? 1 : 0)};
  }
  Tree tree_at(Position position) const;
  Position position_of(uint32 definition, uint32 node) {
    return {definition, map_of(definition).above[node]};
  }

  /// Of `(x0 (x1 (x2 ...)))` at the position, the direction of the x with this index.
  Direction of(Position position, uint32 index);

  /// How many of them are arguments.
  uint32 arity(Position position);

  /// For a function that begins with a switch on the tag of some data.
  struct Match {
    std::vector<Position> arms;  ///< The last takes the tag before the fields.
    std::vector<Reading> readings;
  };
  const Match& match_at(Position matcher);

 private:
  struct Map {
    std::vector<uint32> above;   ///< By node, its position.
    std::vector<uint32> across;  ///< By position of a wire, that of its other end.
    std::vector<Kind> kinds;     ///< By node.
    std::vector<bool> is_data;   ///< By node.
    std::vector<bool> holds_field;
    std::unordered_map<uint64, Direction> known;  ///< By position and index.
  };
  class Trace;

  Map& map_of(uint32 definition);

  const Survey& survey_;
  std::vector<std::unique_ptr<Map>> maps_;  // By definition.

  std::map<std::pair<uint32, uint32>, Match> matches_;
  int open_matches_ = 0;
};

}  // namespace warpfold::net::lower
