// The reducers under test. The host compiler, nvcc and the emulator all take this text.
#pragma once

#include "warpfold/device/reducer.cuh"

namespace warpfold::test {

/// Exact in any order, and changed by any element that is lost, repeated, or paired with the wrong
/// partner or index.
struct Checksum {
  using Input = device::int16;
  using State = device::uint64;
  static constexpr int kInputs = 2;

  State salt;

  WARPFOLD_INLINE State identity() const { return 0; }
  WARPFOLD_INLINE State map(Input x, Input y, device::int64 index) const {
    return (x + salt) * (y + salt * salt) * (2 * index + 1);
  }
  WARPFOLD_INLINE State merge(State a, State b) const { return a + b; }
  WARPFOLD_INLINE device::Results<State, int> finish(State state, device::int64 count) const {
    return {state, static_cast<int>(count)};
  }
};

struct PlainSum {
  using Input = float;
  using State = float;
  static constexpr bool kUsesIndex = false;
  static constexpr bool kCommutative = true;

  WARPFOLD_INLINE State identity() const { return 0; }
  WARPFOLD_INLINE State map(float x, device::int64 /*index*/) const { return x; }
  WARPFOLD_INLINE State merge(State a, State b) const { return a + b; }
  WARPFOLD_INLINE float finish(State state, device::int64 /*count*/) const { return state; }
};

}  // namespace warpfold::test
