// Rows of 16-bit elements in shared memory, on their way to or from the tensor cores.
#pragma once

#include "warpfold/device/lanes.cuh"
#include "warpfold/device/memory.cuh"

namespace attention {

using namespace warpfold::device;

/// kRows rows of kColumns elements, in chunks of 16 bytes. Chunk c of row r lies in place
/// c ^ (r % 8), so the eight rows of a matrix, and the chunks of a row, fall in different banks.
template <int kRows, int kColumns>
struct SharedTile {
  static_assert(kColumns % 64 == 0 && kRows % 16 == 0);
  static constexpr int kChunks = kColumns / 8;
  static constexpr int kRowBytes = 2 * kColumns;
  static constexpr int kBytes = kRows * kRowBytes;

  struct alignas(16) Chunk {
    uint32 words[4];
  };

  char* bytes;

  static WARPFOLD_DEVICE int offset(int row, int chunk) {
    return row * kRowBytes + (chunk ^ (row & 7)) * 16;
  }

  /// The place `rows` (a multiple of 8) and `chunks` on from the offset `start`, whose chunk has no
  /// bit in common with `chunks`. For constants, all but one xor folds into the instruction.
  WARPFOLD_DEVICE char* at(int start, int rows, int chunks) const {
    return bytes + (start ^ chunks % 8 * 16) + (rows * kRowBytes + chunks / 8 * 128);
  }

  /// Starts to copy the rows at `source`; the block's kThreads threads must all call it. With
  /// kEdge only `present` rows exist, and the last of them stands in for the rest.
  template <int kThreads, bool kEdge>
  WARPFOLD_DEVICE void start_copy(const uint16* source, int row_stride, int present) const {
    constexpr int kRowsAtOnce = kThreads / kChunks;
    static_assert(kRowsAtOnce % 8 == 0 && kRows % kRowsAtOnce == 0);
    const int row = static_cast<int>(threadIdx.x / kChunks);
    const int chunk = static_cast<int>(threadIdx.x % kChunks);
    const uint16* next = source + (row * row_stride + 8 * chunk);
    WARPFOLD_UNROLL
    for (int done = 0; done < kRows; done += kRowsAtOnce) {
      if constexpr (kEdge) {
        next = source + (lesser(row + done, present - 1) * row_stride + 8 * chunk);
      }
      start_copy_to_shared<16>(at(offset(row, chunk), done, 0), next);
      next = pinned(next + kRowsAtOnce * row_stride);
    }
  }

  /// One warp writes kCount rows from `first` on to the same rows of `target`, if below `present`.
  template <int kCount>
  WARPFOLD_DEVICE void store_rows(uint16* target, int row_stride, int first, int present) const {
    const int chunk = lane_id() % kChunks;
    WARPFOLD_UNROLL
    for (int done = 0; done < kCount; done += kWarpSize / kChunks) {
      const int row = first + done + lane_id() / kChunks;
      if (row >= present) break;
      *reinterpret_cast<Chunk*>(target + (row * row_stride + 8 * chunk)) =
          *reinterpret_cast<const Chunk*>(bytes + offset(row, chunk));
    }
  }
};

}  // namespace attention
