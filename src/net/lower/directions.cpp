#include "net/lower/directions.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <set>
#include <tuple>
#include <utility>

namespace warpfold::net::lower {
namespace {

constexpr int kStepsPerTrace = 1500;
constexpr std::size_t kCallsPerTrace = 128;
constexpr int kMostTurns = 60;
constexpr int kMostOpenMatches = 16;
constexpr std::size_t kMostArms = 256;
constexpr uint32 kNone = 0xFFFFFFFF;

// Turns still to take, the next in the lowest bit, below a leading 1. A 1 is a turn to the right.
using Turns = uint64;
constexpr Turns kNoTurns = 1;

int count_of(Turns turns) { return std::bit_width(turns) - 1; }
Turns before(bool right, Turns turns) { return turns << 1 | (right ? 1 : 0); }

uint32 root_index(const Net& net) {
  return static_cast<uint32>(2 * (net.nodes.size() + net.redexes.size()));
}

}  // namespace

class Directions::Trace {
 public:
  Trace(Directions& directions, Position start, uint32 index)
      : directions_(directions), start_(start), index_(index) {
    Turns turns = before(false, kNoTurns);
    for (uint32 step = 0; step < index; ++step) turns = before(true, turns);
    tokens_.push_back({start, turns, kNone, true, false});
  }

  Direction run() {
    for (int step = 0; step < kStepsPerTrace && !tokens_.empty() && best_ < Direction::kOut;
         ++step) {
      const Token token = tokens_.front();
      tokens_.pop_front();
      if (count_of(token.turns) < kMostTurns) token.down ? descend(token) : ascend(token);
    }
    return best_;
  }

 private:
  struct Token {
    Position at;
    Turns turns;
    uint32 caller;  // An index into `callers_`.
    bool down;
    bool arrived;  // It has taken the last of the turns that it began with.
  };
  struct Caller {
    Position reference;
    uint32 caller;
    uint32 arm = kNone;  // If set, the token entered there, and `reference` is the match's result.
    uint32 fields = 0;
  };

  void conclude(const Token& token, Direction direction) {
    if (direction == Direction::kUnused && !token.arrived) direction = Direction::kHidden;
    if (token.arrived || direction == Direction::kHidden) best_ = std::max(best_, direction);
  }

  void send(Token token, uint32 index, bool down, Turns turns) {
    token.at.index = index;
    token.down = down;
    token.turns = turns;
    tokens_.push_back(token);
  }

  void descend(Token token) {
    const Net& net = *directions_.survey_[token.at.definition].net;
    const Map& map = directions_.map_of(token.at.definition);
    const Tree tree = directions_.tree_at(token.at);
    const bool here = token.turns == kNoTurns;
    switch (tree.kind) {
      case Kind::kWire:
        return send(token, map.across[token.at.index], false, token.turns);
      case Kind::kEraser:
        return conclude(token, Direction::kUnused);
      case Kind::kNumber:
        if (here) conclude(token, Direction::kOut);
        return;
      case Kind::kReference:
        if (here) return conclude(token, Direction::kOut);
        if (callers_.size() >= kCallsPerTrace) return;
        if (!entered_.insert({tree.value, kNone, token.turns}).second) return;
        callers_.push_back({token.at, token.caller});
        token.caller = static_cast<uint32>(callers_.size() - 1);
        token.at = directions_.root(tree.value);
        return tokens_.push_back(token);
      case Kind::kCon:
        if (here && map.is_data[tree.value]) return conclude(token, Direction::kOut);
        if (here && directions_.survey_.is_matcher(net, net.nodes[tree.value].left)) {
          return conclude(token, Direction::kIn);
        }
        // A pair, a function and an application all go the way of their right side.
        if (here) return send(token, 2 * tree.value + 1, true, kNoTurns);
        if (map.is_data[tree.value] && !token.arrived) return;
        token.arrived |= count_of(token.turns) == 1;
        return send(token, 2 * tree.value + (token.turns & 1), true, token.turns >> 1);
      case Kind::kDup:
        if (here) return conclude(token, Direction::kIn);
        send(token, 2 * tree.value, true, token.turns);
        return send(token, 2 * tree.value + 1, true, token.turns);
      default:
        if (here) conclude(token, Direction::kIn);
    }
  }

  void ascend(Token token) {
    const Net& net = *directions_.survey_[token.at.definition].net;
    const uint32 index = token.at.index;
    if (token.caller == kNone && index == start_.index) return come_back(token);
    if (token.caller != kNone && callers_[token.caller].arm == index) return leave_arm(token);
    if (index == root_index(net)) {
      if (token.caller == kNone || callers_[token.caller].arm != kNone) {
        return conclude(token, Direction::kLikelyIn);
      }
      token.at = callers_[token.caller].reference;
      token.caller = callers_[token.caller].caller;
      return tokens_.push_back(token);
    }
    if (index >= 2 * net.nodes.size()) return send(token, index ^ 1, true, token.turns);

    const Map& map = directions_.map_of(token.at.definition);
    const uint32 node = index / 2;
    const bool right = index % 2 == 1;
    const bool here = token.turns == kNoTurns;
    switch (map.kinds[node]) {
      case Kind::kCon:
        if (here && !right && map.holds_field[node]) return conclude(token, Direction::kIn);
        if (right && directions_.survey_.is_matcher(net, net.nodes[node].left)) {
          return enter_arms(token, child(token.at.definition, node, false));
        }
        return send(token, map.above[node], false, before(right, token.turns));
      case Kind::kDup:
        if (here) return conclude(token, Direction::kOut);
        return send(token, map.above[node], false, token.turns);
      case Kind::kOperator:
        if (here) conclude(token, right ? Direction::kOut : Direction::kIn);
        return;
      default:
        return cross_switch(token, node, right);
    }
  }

  // What a match returns is what any arm does after taking its fields.
  void enter_arms(const Token& token, Position matcher) {
    conclude(token, Direction::kUnused);
    const Match& match = directions_.match_at(matcher);
    if (match.readings.empty()) return;
    for (const auto& [tag, fields] : match.readings[0].type->field_counts) {
      const uint32 skipped = fields + (tag + 1 == match.arms.size() ? 1 : 0);
      if (count_of(token.turns) + skipped >= kMostTurns) continue;
      Turns turns = token.turns;
      for (uint32 step = 0; step < skipped; ++step) turns = before(true, turns);
      const Position arm = match.arms[tag];
      if (!entered_.insert({arm.definition, arm.index, turns}).second) continue;
      callers_.push_back({token.at, token.caller, arm.index, skipped});
      tokens_.push_back(
          {arm, turns, static_cast<uint32>(callers_.size() - 1), true, token.arrived});
    }
  }

  void leave_arm(Token token) {
    const Caller caller = callers_[token.caller];
    const auto rights =
        static_cast<uint32>(std::min(std::countr_one(token.turns), count_of(token.turns)));
    // It leads to a field.
    if (rights < caller.fields) return conclude(token, Direction::kLikelyOut);
    tokens_.push_back(
        {caller.reference, token.turns >> caller.fields, caller.caller, true, token.arrived});
  }

  // In `?((zero (predecessor other)) result)` the result is either arm.
  void cross_switch(const Token& token, uint32 node, bool from_result) {
    const Turns turns = token.turns;
    if (from_result) {
      send(token, 2 * node, true, before(false, turns));
      send(token, 2 * node, true, before(true, before(true, turns)));
    } else if (count_of(turns) >= 1 && (turns & 1) == 0) {
      send(token, 2 * node + 1, true, turns >> 1);
    } else if (count_of(turns) >= 2 && (turns & 3) == 3) {
      send(token, 2 * node + 1, true, turns >> 2);
    } else if (count_of(turns) == 2) {
      conclude(token, Direction::kOut);
    }
  }

  void come_back(const Token& token) {
    const auto exit = static_cast<uint32>(std::countr_one(token.turns));
    conclude(token, exit > index_ ? Direction::kLikelyIn : Direction::kLikelyOut);
  }

  Directions& directions_;
  Position start_;
  uint32 index_;
  Direction best_ = Direction::kAbsent;
  std::deque<Token> tokens_;
  std::vector<Caller> callers_;
  std::set<std::tuple<uint32, uint32, Turns>> entered_;
};

Position Directions::root(uint32 definition) const {
  return {definition, root_index(*survey_[definition].net)};
}

Tree Directions::tree_at(Position position) const {
  const Net& net = *survey_[position.definition].net;
  const std::size_t pair = position.index / 2;
  const bool right = position.index % 2 == 1;
  if (pair < net.nodes.size()) return right ? net.nodes[pair].right : net.nodes[pair].left;
  if (position.index == root_index(net)) return net.root;
  const Redex& redex = net.redexes[pair - net.nodes.size()];
  return right ? redex.right : redex.left;
}

Direction Directions::of(Position position, uint32 index) {
  const Piece* piece = survey_[position.definition].piece;
  if (piece != nullptr && piece->arity && position.index == root(position.definition).index) {
    return index < *piece->arity ? Direction::kIn : Direction::kOut;
  }
  const auto [entry, fresh] =
      map_of(position.definition).known.try_emplace(uint64{position.index} << 8 | index);
  Direction& direction = entry->second;
  if (fresh) direction = Trace(*this, position, index).run();
  return direction;
}

uint32 Directions::arity(Position position) {
  uint32 count = 0;
  for (; count < kMaxArguments; ++count) {
    const Direction direction = of(position, count);
    if (direction <= Direction::kHidden || direction == Direction::kLikelyOut ||
        direction == Direction::kOut) {
      break;
    }
  }
  return count;
}

// The arms of `(?((zero rest) r) r)`, where `rest` is another such function or the last arm.
const Directions::Match& Directions::match_at(Position matcher) {
  static const Match kUnknown;
  if (open_matches_ == kMostOpenMatches) return kUnknown;
  const auto follow = [&](Position position) {
    const Tree tree = tree_at(position);
    return tree.kind == Kind::kReference ? root(tree.value) : position;
  };
  matcher = follow(matcher);
  const auto [entry, fresh] = matches_.try_emplace({matcher.definition, matcher.index});
  Match& match = entry->second;
  if (!fresh) return match;

  Position last = matcher;
  while (match.arms.size() < kMostArms) {
    const Position next = follow(last);
    const Net& net = *survey_[next.definition].net;
    const Tree tree = tree_at(next);
    if (tree.kind != Kind::kCon || !survey_.is_matcher(net, tree)) break;
    const Tree arms = net.nodes[net.nodes[tree.value].left.value].left;
    if (arms.kind != Kind::kCon) break;
    match.arms.push_back(child(next.definition, arms.value, false));
    last = child(next.definition, arms.value, true);
  }
  match.arms.push_back(last);

  ++open_matches_;
  std::vector<ArmShape> shapes;
  for (const Position arm : match.arms) {
    const uint32 count = arity(arm);
    shapes.push_back({static_cast<int>(count), of(arm, count) == Direction::kHidden});
  }
  --open_matches_;
  shapes.back().arity = std::max(shapes.back().arity - 1, 0);
  match.readings = read_match(survey_, shapes);
  return match;
}

Directions::Map& Directions::map_of(uint32 definition) {
  if (definition >= maps_.size()) maps_.resize(survey_.size());
  if (maps_[definition]) return *maps_[definition];
  Map& map = *(maps_[definition] = std::make_unique<Map>());
  const Net& net = *survey_[definition].net;
  const std::size_t nodes = net.nodes.size();
  map = {std::vector<uint32>(nodes), std::vector<uint32>(root_index(net) + 1),
         std::vector<Kind>(nodes),   std::vector<bool>(nodes),
         std::vector<bool>(nodes),   {}};
  std::vector<uint32> first_end(net.wire_count, kNone);
  for (uint32 index = 0; index <= root_index(net); ++index) {
    const Tree tree = tree_at({definition, index});
    if (tree.kind == Kind::kWire) {
      const uint32 other = std::exchange(first_end[tree.value], index);
      if (other != kNone) map.across[map.across[index] = other] = index;
    } else if (is_node(tree.kind)) {
      map.above[tree.value] = index;
      map.kinds[tree.value] = tree.kind;
      if (const std::optional<DataShape> shape = survey_.data_shape(net, tree)) {
        map.is_data[tree.value] = true;
        for (uint32 node : shape->field_nodes) map.holds_field[node] = true;
      }
    }
  }
  return map;
}

}  // namespace warpfold::net::lower
