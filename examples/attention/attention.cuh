// Flash attention, forward: output = softmax(scale * queries keys^T) values.
//
// A block takes one tile of queries of one head and walks over the keys. Each warp owns whole rows,
// so the softmax involves no other warp. The values arrive while the scores are computed, and the
// next keys while the values are used.
#pragma once

#include "arguments.hpp"
#include "shared_tile.cuh"
#include "softmax.cuh"
#include "tensor_cores.cuh"
#include "warpfold/device/block.cuh"

namespace attention {

struct Tiling {
  int warps;
  int warp_rows;  ///< Queries of each warp: a multiple of 16.
  int keys;       ///< In each step: a multiple of 16.
  int blocks;     ///< To fit on a multiprocessor, which limits the registers.
};

/// With 32 rows to a warp, each key or value that is read from shared memory serves two products.
/// The keys then take the registers that the output leaves.
WARPFOLD_INLINE constexpr Tiling usual_tiling(int head_size) {
  return {.warps = 4, .warp_rows = 32, .keys = head_size == 64 ? 128 : 64, .blocks = 2};
}

/// T is Half or BHalf. Launch `blocks(arguments)` blocks of kThreads threads with kSharedBytes of
/// dynamic shared memory, and call `run` in each.
template <class T, int kHeadSize, template <int, int> class Rows = LayoutRows,
          Tiling kTiling = usual_tiling(kHeadSize)>
class Attention {
  static constexpr int kWarpRows = kTiling.warp_rows;
  static constexpr int kKeys = kTiling.keys;
  static constexpr int kDown = kWarpRows / 16;
  using ScoreRows = Rows<kDown, kKeys / 8>;
  using OutputRows = Rows<kDown, kHeadSize / 8>;
  using Scores = typename ScoreRows::Tile;
  using Output = typename OutputRows::Tile;
  using QueryTile = SharedTile<kTiling.warps * kWarpRows, kHeadSize>;
  using KeyTile = SharedTile<kKeys, kHeadSize>;
  static constexpr int kTileBytes = QueryTile::kBytes + 2 * KeyTile::kBytes;

 public:
  static constexpr int kQueries = kTiling.warps * kWarpRows;
  static constexpr int kThreads = kTiling.warps * kWarpSize;
  static constexpr int kResidentBlocks = kTiling.blocks;
  static constexpr int kSharedBytes = kTileBytes + kTiling.warps * ScoreRows::kScratchBytes;

  static WARPFOLD_INLINE int64 blocks(const Arguments& arguments) {
    return int64{arguments.batch} * arguments.heads * tiles(arguments.query_length, kQueries);
  }

  static WARPFOLD_DEVICE void run(const Arguments& arguments) { Attention(arguments).attend(); }

 private:
  // Heads whose keys and values are meant to share the L2 cache.
  static constexpr int kHeadsAtOnce = 8;

  static WARPFOLD_INLINE int tiles(int length, int size) { return (length + size - 1) / size; }

  // Within each group of heads the last queries come first: under a causal mask they see the most
  // keys, and so the short blocks fill the gaps at the end.
  WARPFOLD_DEVICE explicit Attention(const Arguments& arguments)
      : arguments_(arguments),
        softmax_(arguments.scale,
                 shared_memory<char>() + kTileBytes + warp_id() * ScoreRows::kScratchBytes) {
    const uint32 query_tiles = tiles(arguments.query_length, kQueries);
    const int first_head = blockIdx.x / query_tiles / kHeadsAtOnce * kHeadsAtOnce;
    const uint32 group = lesser(kHeadsAtOnce, arguments.batch * arguments.heads - first_head);
    const uint32 within = blockIdx.x - first_head * query_tiles;
    const uint32 head = first_head + within % group;
    batch_ = head / arguments.heads;
    head_ = head % arguments.heads;
    first_query_ = (query_tiles - 1 - within / group) * kQueries;
  }

  WARPFOLD_DEVICE void attend() {
    const int length = arguments_.key_length;
    const bool causal = arguments_.causal != 0;
    const int seen_by_any = causal ? lesser(length, first_query_ + kQueries) : length;
    const int seen_by_all = causal ? lesser(length, first_query_ + 1) : length;

    // The keys go from last to first, so that every tile that needs a mask is met at the start.
    int first_key = (tiles(seen_by_any, kKeys) - 1) * kKeys;
    start_copy<true>(queries(), arguments_.queries, first_query_, arguments_.query_length);
    start_copy<true>(keys(), arguments_.keys, first_key, length);
    Output output = {};
    WARPFOLD_NO_UNROLL
    for (; first_key + kKeys > seen_by_all; first_key -= kKeys) step<true>(first_key, output);
    WARPFOLD_NO_UNROLL
    for (; first_key >= 0; first_key -= kKeys) step<false>(first_key, output);
    softmax_.finish(output);
    store(output);
  }

  template <bool kEdge>
  WARPFOLD_DEVICE void step(int first_key, Output& output) {
    finish_copies_to_shared();
    __syncthreads();
    start_copy<kEdge>(values(), arguments_.values, first_key, arguments_.key_length);
    Scores scores = {};
    add_scores(scores);

    finish_copies_to_shared();
    __syncthreads();
    if (first_key > 0) start_copy<false>(keys(), arguments_.keys, first_key - kKeys, 0);
    if constexpr (kEdge) mask(first_key, scores);
    softmax_.update(scores, output);
    add_values(scores, output);
  }

  WARPFOLD_DEVICE void add_scores(Scores& scores) const {
    const int lane = lane_id();
    const int query_start = QueryTile::offset(warp_id() * kWarpRows + lane % 16, lane / 16);
    const int key_start = KeyTile::offset(lane / 16 * 8 + lane % 8, lane / 8 % 2);
    WARPFOLD_UNROLL
    for (int chunk = 0; chunk < kHeadSize / 8; chunk += 2) {
      uint32 a[kDown][4];
      WARPFOLD_UNROLL
      for (int down = 0; down < kDown; ++down) {
        load_matrices<false>(a[down], queries().at(query_start, 16 * down, chunk));
      }
      WARPFOLD_UNROLL
      for (int across = 0; across < kKeys / 8; across += 2) {
        uint32 b[4];
        load_matrices<false>(b, keys().at(key_start, 8 * across, chunk));
        multiply_two(scores, across, a, b);
      }
    }
  }

  // Two accumulators side by side lie exactly as the left operand of the next product must.
  WARPFOLD_DEVICE void add_values(const Scores& weights, Output& output) const {
    const int lane = lane_id();
    const int value_start = KeyTile::offset(lane % 16, lane / 16);
    WARPFOLD_UNROLL
    for (int key = 0; key < kKeys; key += 16) {
      uint32 a[kDown][4];
      WARPFOLD_UNROLL
      for (int i = 0; i < 4 * kDown; ++i) {
        const float* pair = &weights[i / 4][key / 8 + i % 4 / 2][i % 2 * 2];
        a[i / 4][i % 4] = pack_pair<T>(pair[0], pair[1]);
      }
      WARPFOLD_UNROLL
      for (int across = 0; across < kHeadSize / 8; across += 2) {
        uint32 b[4];
        load_matrices<true>(b, values().at(value_start, key, across));
        multiply_two(output, across, a, b);
      }
    }
  }

  template <class Tile>
  static WARPFOLD_DEVICE void multiply_two(Tile& sums, int across, const uint32 (&a)[kDown][4],
                                           const uint32 (&b)[4]) {
    WARPFOLD_UNROLL
    for (int down = 0; down < kDown; ++down) {
      multiply_add<T>(sums[down][across], a[down], b[0], b[1]);
      multiply_add<T>(sums[down][across + 1], a[down], b[2], b[3]);
    }
  }

  WARPFOLD_DEVICE void mask(int first_key, Scores& scores) const {
    constexpr Layout kLayout = mma_sync_layout(kQueries, kKeys, kTiling.warps);
    const int last_key = arguments_.key_length - 1;
    const int diagonal = arguments_.causal != 0 ? first_query_ : last_key;
    // Counted from the thread's first column, its other columns are constants.
    const int first_column = tile_index<kLayout, 1>(0);
    WARPFOLD_UNROLL
    for (int reg = 0; reg < kDown * kKeys / 2; ++reg) {
      const int last_seen = lesser(last_key, diagonal + tile_index<kLayout, 0>(reg));
      if (tile_index<kLayout, 1>(reg) - first_column > last_seen - first_key - first_column) {
        scores[reg / (kKeys / 2)][reg / 4 % (kKeys / 8)][reg % 4] = lowest<float>();
      }
    }
  }

  // A warp's output passes through the place of its own queries, to leave in whole rows.
  WARPFOLD_DEVICE void store(const Output& output) const {
    const int first_row = warp_id() * kWarpRows;
    const int start = QueryTile::offset(first_row + lane_id() / 4, 0) + lane_id() % 4 * 4;
    WARPFOLD_UNROLL
    for (int row = 0; row < 2 * kDown; ++row) {
      WARPFOLD_UNROLL
      for (int across = 0; across < kHeadSize / 8; ++across) {
        const float* pair = &output[row / 2][across][row % 2 * 2];
        *reinterpret_cast<uint32*>(queries().at(start, 8 * row, across)) =
            pack_pair<T>(pair[0], pair[1]);
      }
    }
    __syncwarp();
    queries().template store_rows<kWarpRows>(row_of(arguments_.output, first_query_),
                                             arguments_.output.row_stride, first_row,
                                             arguments_.query_length - first_query_);
  }

  template <bool kEdge, class Tile>
  WARPFOLD_DEVICE void start_copy(Tile tile, const Tensor& tensor, int first, int length) const {
    tile.template start_copy<kThreads, kEdge>(row_of(tensor, first), tensor.row_stride,
                                              length - first);
  }

  WARPFOLD_DEVICE uint16* row_of(const Tensor& tensor, int row) const {
    return static_cast<uint16*>(tensor.data) + batch_ * tensor.batch_stride +
           head_ * tensor.head_stride + int64{row} * tensor.row_stride;
  }

  static WARPFOLD_DEVICE QueryTile queries() { return {shared_memory<char>()}; }
  static WARPFOLD_DEVICE KeyTile keys() { return {queries().bytes + QueryTile::kBytes}; }
  static WARPFOLD_DEVICE KeyTile values() { return {keys().bytes + KeyTile::kBytes}; }

  const Arguments& arguments_;
  OnlineSoftmax<ScoreRows, OutputRows> softmax_;
  int batch_;
  int head_;
  int first_query_;
};

}  // namespace attention
