// What a sorting kernel is specialised on, and what the host passes to it. The planner includes
// this header too.
#pragma once

#include "warpfold/device/kernels/arguments.cuh"

namespace warpfold::device {

inline constexpr int kRadixBits = 8;
inline constexpr int kRadixDigits = 1 << kRadixBits;

/// Up to this many blocks of a row each add up the counts of all. For more, a launch of kScanBlocks
/// blocks for each row does it once.
inline constexpr int kMostUnscannedParts = 32;
inline constexpr int kScanBlocks = 32;

inline constexpr int kCountingSharedBytes = 8 * kRadixDigits;
inline constexpr int kCutBytes = 48;  ///< What a block of a radix select keeps between launches.

/// A *row* is the elements that are sorted together.
struct SortSettings {
  int threads = 0;
  int lanes = 0;   ///< Threads of a block that share a row.
  int items = 0;   ///< What a thread holds at once: elements, or in a stream the keys of runs.
  int vector = 1;  ///< Elements in one load.
  int unroll = 0;  ///< Loads that a stream keeps in flight.
  int kept = 0;    ///< For a selection: a power of two that is at least k.
  bool descending = false;
  bool contiguous = false;  ///< Along the axis, in the input and the outputs.
  bool across = false;      ///< Neighbouring threads load and store neighbouring rows.
  bool cluster = false;     ///< The blocks of a row are a cluster.
  int kept_rank = 1;
  bool wide_index = false;
  bool ragged = false;
  bool survivors = false;  ///< The input is what a radix select gathered, with `from.indices`.

  bool operator==(const SortSettings&) const = default;

  WARPFOLD_INLINE constexpr int block_rows() const { return threads / lanes; }
  WARPFOLD_INLINE constexpr int capacity() const { return lanes * items; }

  // The network's shared memory: elements and 16-bit places for each row, then words that warps
  // exchange. The padding spreads rows, and threads' stretches of places, over the banks.
  WARPFOLD_INLINE constexpr int element_pitch() const {
    return capacity() + (across ? 1 : lanes % kWarpSize);
  }
  WARPFOLD_INLINE constexpr int place_pitch() const { return capacity() + 2 * lanes + 2; }
  WARPFOLD_INLINE constexpr int exchange_words() const {
    return lanes > kWarpSize ? capacity() : 0;
  }

  /// A selection bounds the k-th element by the k-th among the best of this many groups.
  WARPFOLD_INLINE constexpr int short_groups() const { return greater(4 * kept, lanes); }
  WARPFOLD_INLINE constexpr int short_list() const { return greater(2 * kept, capacity() / 4) + 1; }
  WARPFOLD_INLINE constexpr int stream_groups() const { return lesser(2 * kept, threads); }
  WARPFOLD_INLINE constexpr int stream_list() const {
    return greater(4 * kept, 16 * lesser(kept, 128));
  }
  /// Entries of a stream's shared memory, before those that a cluster gathers.
  WARPFOLD_INLINE constexpr int stream_entries() const {
    return 1 + stream_list() + threads + kept;
  }
};

/// Rows of elements with their indices, between two passes of a radix sort.
struct RadixBuffer {
  char* elements;
  char* indices;
};

struct SortCall {
  int64 k;
  char* values;    ///< Null if not wanted.
  int64* indices;  ///< Likewise.

  RadixBuffer from;  ///< Null in the first pass, which reads the input.
  RadixBuffer to;    ///< Null in the last, which writes the outputs.
  int shift;         ///< Of the pass's digit.
  char* counts;      ///< Of that digit.

  char* earlier_counts;  ///< A radix select's, of the digit above; null for the highest.
  char* cuts;
};

/// As with Arguments, those for fewer axes are a prefix of those for more.
template <int kAxes>
struct SortArguments : SortCall {
  Arguments<kAxes> call;
};

}  // namespace warpfold::device
