// What a reduction kernel is specialised on. The planner includes this header too.
#pragma once

#include "warpfold/device/pack.cuh"

namespace warpfold::device {

/// How a block's threads are laid over outputs. All numbers are powers of two.
///
/// Counting through the threads, `across` neighbours serve different outputs, then `lanes` such
/// groups share those outputs, and then the next outputs begin. So `across` is one where lanes run
/// along a row, and the lanes of an output form a cluster with a stride of `across`.
struct Geometry {
  int threads = 32;
  int across = 1;
  int lanes = 1;
  int outputs = 1;        ///< For each thread.
  bool adjacent = false;  ///< A thread's outputs are neighbours, and so loaded as one vector.

  bool operator==(const Geometry&) const = default;

  WARPFOLD_INLINE constexpr int slots() const { return threads / lanes; }
  WARPFOLD_INLINE constexpr int block_outputs() const { return slots() * outputs; }
  WARPFOLD_INLINE constexpr int warp_lanes() const {
    return lesser(lanes, greater(1, kWarpSize / across));
  }
  WARPFOLD_INLINE constexpr int warps() const { return lanes / warp_lanes(); }

  /// Adjacent outputs pass through shared memory even from one warp, so that stores coalesce.
  WARPFOLD_INLINE constexpr bool uses_shared() const {
    return warps() > 1 || (adjacent && outputs > 1);
  }
  /// States for each warp, with padding against bank conflicts.
  WARPFOLD_INLINE constexpr int pitch() const {
    return (block_outputs() + block_outputs() / 16) | 1;
  }
  WARPFOLD_INLINE constexpr int shared_states() const {
    return uses_shared() ? warps() * pitch() : 0;
  }

  /// The geometry in which the same block merges up to `parts` partial results for each output.
  WARPFOLD_INLINE constexpr Geometry for_partials(int parts) const {
    const int wide = lesser(block_outputs(), threads);
    return {threads, wide, lesser(threads / wide, parts), block_outputs() / wide, false};
  }
};

/// How elements reach registers.
enum class Access {
  kAligned,  ///< Contiguous runs of whole, aligned packs: one load for each.
  kPeeled,   ///< One run of any length and alignment: aligned packs, and its ends one by one.
  kShifted,  ///< Contiguous runs of any length and alignment: two aligned loads and a shift.
  kStaged,   ///< Short rows without gaps: the block copies them to shared memory first.
  kStrided,  ///< Any strides: one load for each position, of a thread's adjacent outputs.
};

/// Who finishes an output.
enum class Finisher {
  kBlock,       ///< Its only block.
  kCluster,     ///< The first block of its cluster, from distributed shared memory.
  kLastBlock,   ///< The last of its blocks to arrive, from global memory.
  kNextLaunch,  ///< Another kernel.
};

inline constexpr int kMaxClusterBlocks = 8;

/// Partial results that a thread loads at once.
inline constexpr int kPartialsInFlight = 4;

/// The shared memory that stages `bytes` bytes of rows, which may start at any address.
WARPFOLD_INLINE constexpr int staging_bytes(int bytes) {
  return (bytes + kPackBytes - 1) / kPackBytes * kPackBytes + 3 * kPackBytes;
}

/// The shared memory that holds `bytes` bytes of one row, which may start at any address. An odd
/// number of packs spreads short rows over the banks.
template <class Size>
WARPFOLD_INLINE constexpr Size held_row_bytes(Size bytes) {
  return (((bytes + kPackBytes - 1) / kPackBytes + 1) | 1) * kPackBytes;
}

struct Settings {
  Geometry geometry{};
  int unroll = 1;  ///< Packs of one output that a thread loads in each step.
  Access access = Access::kAligned;
  Finisher finisher = Finisher::kBlock;
  int kept_rank = 1;
  int reduced_rank = 1;

  /// Packs are merged as one ascending binary tree, whatever the geometry; a thread then takes at
  /// most 2^depth steps. Otherwise each thread keeps a running state.
  bool pairwise = false;
  int depth = 0;

  bool held = false;  ///< The block keeps its elements in shared memory, to broadcast over them.
  bool elementwise = false;      ///< Strided elements go to the reducer's Columns, not into packs.
  bool wide_index = false;       ///< Positions and outputs are counted in 64 bits.
  bool scattered_index = false;  ///< An element's index is not its position.
  bool ragged = false;           ///< Each row has its own length.
  bool any_split = false;        ///< With kLastBlock: a row may also have just one block.

  bool operator==(const Settings&) const = default;

  WARPFOLD_INLINE constexpr Geometry finishing_geometry() const {
    return geometry.for_partials(finisher == Finisher::kCluster ? kMaxClusterBlocks
                                                                : geometry.threads);
  }

  /// Shared memory holds the states that warps exchange, then those that a cluster's blocks send,
  /// then the results to broadcast, then staged or held rows.
  WARPFOLD_INLINE constexpr int exchange_states() const {
    const int finishing = finisher == Finisher::kBlock ? 0 : finishing_geometry().shared_states();
    return greater(geometry.shared_states(), finishing);
  }
  WARPFOLD_INLINE constexpr int sent_states() const {
    return finisher == Finisher::kCluster ? kMaxClusterBlocks * geometry.block_outputs() : 0;
  }
  WARPFOLD_INLINE constexpr int staging_offset(int state_bytes) const {
    const int states = exchange_states() + sent_states() + (held ? geometry.block_outputs() : 0);
    return (states * state_bytes + 15) / 16 * 16;
  }
};

}  // namespace warpfold::device
