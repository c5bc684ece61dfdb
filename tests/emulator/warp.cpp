#include "emulator/warp.hpp"

#include <algorithm>

namespace warpfold::emulator {
namespace {

// What a shuffle gets from a lane that takes no part. Hardware leaves it undefined.
constexpr Word kUndefined = ~Word{0};

Word bit(int lane) { return Word{1} << lane; }

Word merge(WarpOp op, Word left, Word right) {
  switch (op) {
    case WarpOp::kAdd:
      return left + right;
    case WarpOp::kMin:
      return std::min<long long>(left, right);
    case WarpOp::kMax:
      return std::max<long long>(left, right);
    case WarpOp::kAnd:
      return left & right;
    case WarpOp::kOr:
      return left | right;
    default:
      return left ^ right;
  }
}

}  // namespace

int Warp::find(Word mask) const {
  int index = 0;
  while (index < meeting_count_ && meetings_[index].mask != mask) ++index;
  return index;
}

bool Warp::conflicts(WarpOp op, Word mask) const {
  const int index = find(mask);
  return index < meeting_count_ && meetings_[index].op != op;
}

Word Warp::arrive(int lane, WarpOp op, Word mask, Word value, int source_lane) {
  values_[lane] = value;
  sources_[lane] = source_lane;
  const int index = find(mask);
  if (index == meeting_count_) meetings_[meeting_count_++] = {op, mask, 0};
  meetings_[index].arrived |= bit(lane);
  return complete_if_all_arrived(index);
}

Word Warp::leave(int lane) {
  alive_ &= ~bit(lane);
  Word released = 0;
  for (int index = meeting_count_ - 1; index >= 0; --index) {
    released |= complete_if_all_arrived(index);
  }
  return released;
}

Word Warp::complete_if_all_arrived(int index) {
  const Meeting meeting = meetings_[index];
  if (meeting.arrived != (meeting.mask & alive_)) return 0;
  meetings_[index] = meetings_[--meeting_count_];
  compute(meeting.op, meeting.arrived);
  return meeting.arrived;
}

void Warp::compute(WarpOp op, Word lanes) {
  if (op >= WarpOp::kShuffleIndex && op <= WarpOp::kShuffleXor) {
    for_each_lane(lanes, [&](int lane) {
      const int source = sources_[lane];
      results_[lane] = (lanes & bit(source)) != 0 ? values_[source] : kUndefined;
    });
  } else if (op == WarpOp::kMatchAny) {
    for_each_lane(lanes, [&](int lane) {
      results_[lane] = 0;
      for_each_lane(lanes, [&](int other) {
        if (values_[other] == values_[lane]) results_[lane] |= bit(other);
      });
    });
  } else if (op != WarpOp::kSync) {
    const Word combined = combine(op, lanes);
    for_each_lane(lanes, [&](int lane) { results_[lane] = combined; });
  }
}

Word Warp::combine(WarpOp op, Word lanes) const {
  if (op >= WarpOp::kAdd) {
    Word total = values_[std::countr_zero(lanes)];
    for_each_lane(lanes & (lanes - 1), [&](int lane) { total = merge(op, total, values_[lane]); });
    return total;
  }
  Word ballot = 0;
  for_each_lane(lanes, [&](int lane) { ballot |= values_[lane] != 0 ? bit(lane) : 0; });
  if (op == WarpOp::kBallot) return ballot;
  return (op == WarpOp::kAny ? ballot != 0 : ballot == lanes) ? 1 : 0;
}

}  // namespace warpfold::emulator
