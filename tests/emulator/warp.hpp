// The lanes of a warp, and the collectives that they meet in.
#pragma once

#include <array>
#include <bit>

#include "emulator/abi.hpp"

namespace warpfold::emulator {

inline constexpr int kMostLanes = 64;

template <class Visit>
void for_each_lane(Word lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

class Warp {
 public:
  void start(Word lanes) {
    alive_ = lanes;
    meeting_count_ = 0;
  }

  /// Whether lanes with this mask already wait in a collective of another kind.
  bool conflicts(WarpOp op, Word mask) const;

  // These two return the lanes whose collective is now complete.
  Word arrive(int lane, WarpOp op, Word mask, Word value, int source_lane);
  Word leave(int lane);

  Word result(int lane) const { return results_[lane]; }

 private:
  struct Meeting {
    WarpOp op;
    Word mask;
    Word arrived;
  };

  int find(Word mask) const;
  Word complete_if_all_arrived(int index);
  void compute(WarpOp op, Word lanes);
  Word combine(WarpOp op, Word lanes) const;

  Word alive_ = 0;
  int meeting_count_ = 0;
  std::array<Meeting, kMostLanes> meetings_{};
  std::array<Word, kMostLanes> values_{};
  std::array<int, kMostLanes> sources_{};
  std::array<Word, kMostLanes> results_{};
};

}  // namespace warpfold::emulator
