// Merging states across the lanes, warps and blocks that share an output. Every stage is an
// ascending binary tree, so together they continue the tree that each thread began.
#pragma once

#include "warpfold/device/kernels/indexing.cuh"
#include "warpfold/device/lanes.cuh"

namespace warpfold::device {

template <class Op>
inline constexpr bool kMergesWarps = requires(const Op op, typename Op::State state) {
  op.merge_warp(state);
};

/// `cluster_reduce_scatter`, or the reducer's quicker way where it has one.
template <int kSize, int kStride, class Op, int kCount>
WARPFOLD_DEVICE void merge_lanes(const Op& op, typename Op::State (&states)[kCount]) {
  if constexpr (kSize == kWarpSize && kCount == 1 && kMergesWarps<Op>) {
    states[0] = op.merge_warp(states[0]);
  } else if constexpr (kSize > 1) {
    cluster_reduce_scatter<kSize, kStride>(states, Merge<Op>{op});
  }
}

/// A PairwiseStack for a state that all lanes of a warp share. Lane l keeps level l, so any depth
/// takes the registers of one state. Every lane must make every call.
template <class Op>
class WarpStack {
 public:
  using State = typename Op::State;

  WARPFOLD_DEVICE void push(const Op& op, State (&states)[1]) {
    int level = 0;
    WARPFOLD_NO_UNROLL
    for (uint32 carries = pushed_++; (carries & 1) != 0; carries >>= 1) {
      states[0] = op.merge(shuffle(kept_, level++), states[0]);
    }
    kept_ = select(lane_id() == level, states[0], kept_);
  }

  /// `states` is as the last `push` left it: the smallest subtree.
  WARPFOLD_DEVICE void finish(const Op& op, State (&states)[1]) const {
    if (pushed_ == 0) states[0] = op.identity();
    WARPFOLD_NO_UNROLL
    for (uint32 levels = pushed_ & (pushed_ - 1); levels != 0; levels &= levels - 1) {
      states[0] = op.merge(shuffle(kept_, __ffs(static_cast<int>(levels)) - 1), states[0]);
    }
  }

 private:
  State kept_{};
  uint32 pushed_ = 0;
};

/// Merges the states that each warp left in `shared`. See `merge_block`.
template <Geometry kGeometry, class Op, class Sink>
WARPFOLD_DEVICE void merge_warps(const Op& op, const typename Op::State* shared, const Sink& sink) {
  constexpr int kOutputs = kGeometry.block_outputs();
  constexpr int kWarps = kGeometry.warps();
  constexpr int kPitch = kGeometry.pitch();
  constexpr int kSpare = lesser(greater(kGeometry.threads / kOutputs, 1), kWarpSize);
  constexpr int kHelpers =
      kSpare == kWarpSize && kMergesWarps<Op> ? kWarpSize : lesser(kSpare, kWarps);
  constexpr int kEach = greater(kWarps / kHelpers, 1);
  constexpr int kAtOnce = kGeometry.threads / kHelpers;

  constexpr bool kAllBusy = kAtOnce <= kOutputs;
  if (!kAllBusy && threadIdx.x >= greater(kOutputs * kHelpers, kWarpSize)) return;
  const auto helper = static_cast<int>(threadIdx.x % kHelpers);
  WARPFOLD_UNROLL
  for (int first = 0; first < kOutputs; first += kAtOnce) {
    const int output = first + static_cast<int>(threadIdx.x / kHelpers % kAtOnce);
    const bool present = kAllBusy || output < kOutputs;
    typename Op::State state[1] = {op.identity()};
    if (present && helper < kWarps) {
      const auto* own = shared + helper * kEach * kPitch + output + output / 16;
      state[0] = pairwise<kEach>([&](int i) { return own[i * kPitch]; }, Merge<Op>{op});
    }
    merge_lanes<kHelpers, 1>(op, state);
    if (present && helper == 0) sink(output, state[0]);
  }
}

/// Merges the states of the threads that share an output, and calls `sink(output, state)` in one
/// thread for each output of the block. Every thread of the block must call this. With
/// kLanesMerged, the lanes of each warp already hold their merged states.
template <Geometry kGeometry, bool kLanesMerged = false, class Op, class Sink>
WARPFOLD_DEVICE void merge_block(const Op& op, typename Op::State (&states)[kGeometry.outputs],
                                 typename Op::State* shared, const Sink& sink) {
  using Thread = Place<kGeometry>;
  constexpr int kSharing = kLanesMerged ? 1 : Thread::kWarpLanes;
  constexpr int kHeld = greater(Thread::kOutputs / kSharing, 1);
  constexpr int kPitch = kGeometry.pitch();
  constexpr bool kUsesShared = kGeometry.uses_shared();

  merge_lanes<kSharing, Thread::kAcross>(op, states);
  const int member = Thread::lane() % Thread::kWarpLanes;
  if (member < lesser(Thread::kOutputs, kSharing)) {
    WARPFOLD_UNROLL
    for (int j = 0; j < kHeld; ++j) {
      const int output = Thread::output(j * kSharing + member);
      if constexpr (kUsesShared) {
        shared[Thread::lane() / Thread::kWarpLanes * kPitch + output + output / 16] = states[j];
      } else {
        sink(output, states[j]);
      }
    }
  }
  if constexpr (kUsesShared) {
    __syncthreads();
    merge_warps<kGeometry>(op, shared, sink);
  }
}

/// Merges `parts` partial results for each of the block's outputs, which lie part after part, and
/// calls `sink` as `merge_block` does. Every thread of the block must call this.
template <Settings kSettings, class Op, class Sink>
WARPFOLD_DEVICE void merge_partials(const Op& op, const typename Op::State* partials, uint32 parts,
                                    typename Op::State* shared, const Sink& sink) {
  using State = typename Op::State;
  constexpr Geometry kGeometry = kSettings.finishing_geometry();
  constexpr int kOutputs = kSettings.geometry.block_outputs();
  using Thread = Place<kGeometry>;
  constexpr int kBatch = kSettings.finisher == Finisher::kCluster
                             ? kMaxClusterBlocks / Thread::kLanes
                             : kPartialsInFlight;

  // Each lane takes a power of two of consecutive parts, so that the tree is kept.
  uint32 each = kBatch;
  if constexpr (kSettings.finisher != Finisher::kCluster) {
    while (each * Thread::kLanes < parts) each *= 2;
  }
  const uint32 begin = Thread::lane() * each;
  const uint32 end = Thread::output(0) < kOutputs ? lesser(begin + each, parts) : 0;

  State states[Thread::kOutputs];
  const auto load_batch = [&](uint32 first, int i) {
    const auto part = [&](int j) -> State {
      if (first + j >= end) return op.identity();
      return partials[uint64{first + j} * kOutputs + Thread::output(i)];
    };
    return pairwise<kBatch>(part, Merge<Op>{op});
  };
  if constexpr (kSettings.pairwise && kSettings.finisher != Finisher::kCluster) {
    PairwiseStack<Op, kSettings.depth, Thread::kOutputs> stack;
    for (uint32 first = begin; first < end; first += kBatch) {
      WARPFOLD_UNROLL
      for (int i = 0; i < Thread::kOutputs; ++i) states[i] = load_batch(first, i);
      stack.push(op, states);
    }
    stack.finish(op, states);
  } else {
    WARPFOLD_UNROLL
    for (int i = 0; i < Thread::kOutputs; ++i) states[i] = load_batch(begin, i);
    WARPFOLD_NO_UNROLL
    for (uint32 first = begin + kBatch; first < end; first += kBatch) {
      WARPFOLD_UNROLL
      for (int i = 0; i < Thread::kOutputs; ++i) {
        states[i] = op.merge(states[i], load_batch(first, i));
      }
    }
  }
  merge_block<kGeometry>(op, states, shared, [&](int output, const State& state) {
    if (output < kOutputs) sink(output, state);
  });
}

/// Whether this block is the last of `blocks` to get here, in which case it sees what the others
/// wrote before. Every thread must call it. The last arrival leaves the counter at zero again.
WARPFOLD_DEVICE bool arrives_last(uint32* counter, uint32 blocks) {
  __syncthreads();
  uint32 earlier = ~0U;
  if (threadIdx.x == 0) {
#ifdef __CUDA_ARCH__
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(earlier)
                 : "l"(counter), "r"(blocks - 1)
                 : "memory");
#else
    earlier = atomicInc(counter, blocks - 1);
#endif
  }
  return __syncthreads_or(earlier == blocks - 1) != 0;
}

}  // namespace warpfold::device
