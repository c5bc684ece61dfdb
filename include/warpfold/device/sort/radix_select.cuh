// Finds the k first elements of long rows, for a large k, and leaves them unsorted.
//
// One launch for each digit, from the highest down, counts it among the keys that still match the
// k-th. Every block of the next launch draws the same conclusion from those counts. They also tell
// it how many survivors the earlier parts have, so the last launch can gather them in their order.
#pragma once

#include "warpfold/device/sort/digits.cuh"

namespace warpfold::device {
namespace detail {

// What a block knows of its row's k-th key. Keys whose bits under `mask` are below `bound` are
// *sure* to survive. Those where they equal it are *tied*, and the first `ties_wanted` survive.
template <class Key, class Index>
struct Cut {
  Key mask;
  Key bound;
  Index ties_wanted;
  Index earlier_sure;  // In the row's earlier parts.
  Index earlier_ties;
  bool settled;  // All ties survive, so further digits change nothing.
};

template <class T, SortSettings kSettings>
class Selector {
 public:
  using Part = RadixPart<T, kSettings>;
  using Index = typename Part::Index;
  using Known = Cut<SortKey<T>, Index>;

  struct Storage {
    Known cut;
    Index warp_sums[2][kRadixWarps];
    uint32 counts[kRadixDigits];
  };
  static_assert(sizeof(Known) <= kCutBytes && sizeof(Storage) <= kCountingSharedBytes);

  static WARPFOLD_DEVICE Storage& shared() { return *shared_memory<Storage>(); }

  static WARPFOLD_DEVICE Known& saved(const Part& part) {
    return reinterpret_cast<Known*>(part.arguments.cuts)[blockIdx.x];
  }

  // Adds the digit that the launch before counted, at `shift`. Every thread must call it.
  static WARPFOLD_DEVICE Known narrowed(const Part& part, int shift) {
    const Known cut = saved(part);
    const auto [in_row, in_earlier_parts] = part.occurrences(part.arguments.earlier_counts);
    const Index lower = sum_before_thread(in_row, shared().warp_sums[0]);
    const Index earlier_lower = sum_before_thread(in_earlier_parts, shared().warp_sums[1]);
    if (cut.settled) {
      if (threadIdx.x == 0) shared().cut = cut;
    } else if (lower < cut.ties_wanted && cut.ties_wanted <= lower + in_row) {
      shared().cut = {cut.mask | SortKey<T>{kRadixDigits - 1} << shift,
                      cut.bound | SortKey<T>{threadIdx.x} << shift,
                      cut.ties_wanted - lower,
                      cut.earlier_sure + earlier_lower,
                      in_earlier_parts,
                      cut.ties_wanted == lower + in_row};
    }
    __syncthreads();
    return shared().cut;
  }
};

}  // namespace detail

template <class T, SortSettings kSettings>
WARPFOLD_DEVICE void count_tied_digits(const SortArgumentsFor<kSettings>& arguments) {
  using Selector = detail::Selector<T, kSettings>;
  uint32* const counts = Selector::shared().counts;
  counts[threadIdx.x] = 0;
  __syncthreads();
  wait_for_earlier_kernels();
  const typename Selector::Part part{arguments};
  typename Selector::Known cut{};
  if (arguments.earlier_counts == nullptr) {
    cut.ties_wanted = lesser(part.row.k, part.row.length);
    cut.settled = cut.ties_wanted == 0;
  } else {
    cut = Selector::narrowed(part, arguments.shift + kRadixBits);
  }
  if (threadIdx.x == 0) Selector::saved(part) = cut;
  if (!cut.settled) {
    part.count(counts, [&](SortKey<T> key) { return (key & cut.mask) == cut.bound; });
  }
  part.publish(counts);
}

/// Writes each row's survivors and their indices to k places of `arguments.to`.
template <class T, SortSettings kSettings>
WARPFOLD_DEVICE void gather_survivors(const SortArgumentsFor<kSettings>& arguments) {
  using Selector = detail::Selector<T, kSettings>;
  using Index = typename Selector::Index;
  constexpr int kItems = kSettings.items;
  constexpr uint32 kTie = 1 << 16;  // One word counts a tile's sure keys, and above them its ties.
  static_assert(kSettings.capacity() < kTie);

  wait_for_earlier_kernels();
  const typename Selector::Part part{arguments};
  auto cut = Selector::narrowed(part, 0);
  const int64 offset = part.row_number * arguments.k;
  T* const survivors = reinterpret_cast<T*>(arguments.to.elements) + offset;
  Index* const indices = reinterpret_cast<Index*>(arguments.to.indices) + offset;

  uint32 turn = 0;  // Tiles take turns with two sets of sums, which saves a barrier.
  WARPFOLD_NO_UNROLL
  for (Index tile = part.begin; tile < part.end; tile += kSettings.capacity(), turn ^= 1) {
    T values[kItems];
    part.load(tile, values);
    const int rest = part.present(tile, part.first_item());
    uint32 sure_items = 0;
    uint32 tied_items = 0;
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      const SortKey<T> key = sort_key<kSettings.descending>(values[i]) & cut.mask;
      if (i * kWarpSize < rest && key < cut.bound) sure_items |= 1U << i;
      if (i * kWarpSize < rest && key == cut.bound) tied_items |= 1U << i;
    }
    uint32* const sums = Selector::shared().counts + turn * detail::kRadixWarps;
    const uint32 in_warp = sum_of_lanes<kWarpSize>(__popc(sure_items) + kTie * __popc(tied_items));
    if (lane_id() == 0) sums[threadIdx.x / kWarpSize] = in_warp;
    __syncthreads();
    uint32 in_tile = 0;
    uint32 before = 0;
    WARPFOLD_UNROLL
    for (uint32 warp = 0; warp < detail::kRadixWarps; ++warp) {
      in_tile += sums[warp];
      if (warp < threadIdx.x / kWarpSize) before += sums[warp];
    }
    Index sure = cut.earlier_sure + before % kTie;
    Index ties = cut.earlier_ties + before / kTie;
    cut.earlier_sure += in_tile % kTie;
    cut.earlier_ties += in_tile / kTie;
    if (in_warp % kTie == 0 && (in_warp == 0 || ties >= cut.ties_wanted)) continue;

    const uint32 lower_lanes = low_bits(lane_id());
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      const bool is_sure = (sure_items >> i & 1) != 0;
      const bool is_tied = (tied_items >> i & 1) != 0;
      const uint32 sure_lanes = __ballot_sync(kAllLanes, is_sure);
      const uint32 tied_lanes = __ballot_sync(kAllLanes, is_tied);
      const Index ties_ahead = ties + __popc(tied_lanes & lower_lanes);
      if (is_sure || (is_tied && ties_ahead < cut.ties_wanted)) {
        const Index place =
            sure + __popc(sure_lanes & lower_lanes) + lesser(ties_ahead, cut.ties_wanted);
        survivors[place] = values[i];
        indices[place] = tile + part.first_item() + i * kWarpSize;
      }
      sure += __popc(sure_lanes);
      ties += __popc(tied_lanes);
    }
  }
}

}  // namespace warpfold::device
