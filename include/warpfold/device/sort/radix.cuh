// A stable radix sort of long rows, from the lowest digit up. In each pass one launch counts the
// digits in each part of each row, and another moves the elements. No block waits for another.
#pragma once

#include "warpfold/device/sort/digits.cuh"

namespace warpfold::device {
namespace detail {

// The lanes that have this one's digit. Votes take the same time whatever the digits are.
WARPFOLD_DEVICE uint32 lanes_with_digit(uint32 digit) {
  uint32 lanes = ~0U;
  WARPFOLD_UNROLL
  for (int bit = 0; bit < kRadixBits; ++bit) {
#ifdef __CUDA_ARCH__
    // Left alone, the compiler tests the bit twice and selects.
    uint32 alike;
    asm volatile(
        "{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
        " vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }"
        : "=r"(alike)
        : "r"(digit), "r"(1U << bit));
    lanes &= alike;
#else
    const bool set = (digit >> bit & 1) != 0;
    const uint32 votes = __ballot_sync(kAllLanes, set);
    lanes &= set ? votes : ~votes;
#endif
  }
  return lanes;
}

// The same word. Left alone, the compiler keeps each of its fields in a register of its own.
WARPFOLD_DEVICE uint32 opaque(uint32 word) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(word));
#endif
  return word;
}

template <class T, class Index, int kTile>
struct RadixStorage {
  Index warp_sums[kRadixWarps];
  Index offsets[kRadixDigits];  // From a rank in the tile to the rank in the row.
  Index indices[kTile];
  uint32 counts[kRadixWarps][kRadixDigits];
  T values[kTile];
};

template <class T, SortSettings kSettings, class Index>
WARPFOLD_DEVICE void load_indices(const RadixPart<T, kSettings>& part, Index tile,
                                  Index (&indices)[kSettings.items]) {
  const Index first = tile + part.first_item();
  WARPFOLD_UNROLL
  for (int i = 0; i < kSettings.items; ++i) indices[i] = first + i * kWarpSize;
  if (part.arguments.from.indices == nullptr) return;
  const int rest = part.present(tile, part.first_item());
  const Index* const buffer =
      reinterpret_cast<const Index*>(part.arguments.from.indices) + part.buffer_offset + first;
  WARPFOLD_UNROLL
  for (int i = 0; i < kSettings.items; ++i) {
    if (i * kWarpSize < rest) indices[i] = buffer[i * kWarpSize];
  }
}

// Writes a tile that has been ordered on chip, so that neighbours write neighbouring addresses.
template <class T, SortSettings kSettings, class Storage>
WARPFOLD_DEVICE void store_tile(const RadixPart<T, kSettings>& part, const Storage& shared,
                                int present) {
  using Index = typename RadixPart<T, kSettings>::Index;
  const auto for_each_element = [&](const auto& store) {
    constexpr int kBatch = lesser(kSettings.items, 4);
    WARPFOLD_NO_UNROLL
    for (int first = threadIdx.x; first < present; first += kBatch * kSettings.threads) {
      T values[kBatch];
      Index ranks[kBatch];
      Index indices[kBatch];
      WARPFOLD_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        const int rank = first + i * kSettings.threads;
        values[i] = shared.values[rank];
        indices[i] = shared.indices[rank];
        ranks[i] = shared.offsets[part.digit(sort_key<kSettings.descending>(values[i]))] + rank;
      }
      WARPFOLD_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        if (first + i * kSettings.threads < present) store(ranks[i], values[i], indices[i]);
      }
    }
  };
  const RadixBuffer& to = part.arguments.to;
  if (to.elements == nullptr) {
    for_each_element([&](Index rank, T value, Index index) {
      if (rank < part.row.k) part.row.store(rank, value, static_cast<int64>(index));
    });
    return;
  }
  for_each_element([&](Index rank, T value, Index index) {
    const int64 place = part.buffer_offset + rank;
    reinterpret_cast<T*>(to.elements)[place] = value;
    if (to.indices != nullptr) reinterpret_cast<Index*>(to.indices)[place] = index;
  });
}

}  // namespace detail

template <class T, SortSettings kSettings>
WARPFOLD_DEVICE void count_digits(const SortArgumentsFor<kSettings>& arguments) {
  auto* const counts = shared_memory<uint32>();
  counts[threadIdx.x] = 0;
  __syncthreads();
  wait_for_earlier_kernels();
  const detail::RadixPart<T, kSettings> part{arguments};
  part.count(counts, [](SortKey<T> /*key*/) { return true; });
  part.publish(counts);
}

template <class T, SortSettings kSettings>
WARPFOLD_DEVICE void move_by_digit(const SortArgumentsFor<kSettings>& arguments) {
  using Index = typename SortRow<T, kSettings>::Index;
  constexpr int kItems = kSettings.items;
  constexpr int kTile = kSettings.capacity();
  auto& shared = *shared_memory<detail::RadixStorage<T, Index, kTile>>();
  uint32* const counts = shared.counts[threadIdx.x / kWarpSize];

  wait_for_earlier_kernels();
  const detail::RadixPart<T, kSettings> part{arguments};
  const auto [in_row, in_earlier_parts] = part.occurrences(arguments.counts);
  // The rank in the row of the part's next element with this thread's digit.
  Index next = in_earlier_parts + detail::sum_before_thread(in_row, shared.warp_sums);

  WARPFOLD_NO_UNROLL
  for (Index tile = part.begin; tile < part.end; tile += kTile) {
    T values[kItems];
    part.load(tile, values);
    WARPFOLD_UNROLL
    for (int digit = 0; digit < kRadixDigits; digit += kWarpSize) counts[digit + lane_id()] = 0;
    __syncwarp();

    const int rest = part.present(tile, part.first_item());
    uint32 ranked[kItems];  // The rank among the warp's elements with a digit, above that digit.
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      // Places beyond the end take the last digit, which leaves them at the end of the tile.
      const uint32 digit = i * kWarpSize < rest
                               ? part.digit(sort_key<kSettings.descending>(values[i]))
                               : kRadixDigits - 1;
      const uint32 peers = detail::lanes_with_digit(digit);
      const uint32 rank = counts[digit] + __popc(peers & low_bits(lane_id()));
      __syncwarp();
      if (peers >> lane_id() == 1) counts[digit] = rank + 1;
      __syncwarp();
      ranked[i] = detail::opaque(rank << kRadixBits | digit);
    }
    Index indices[kItems];
    detail::load_indices(part, tile, indices);
    __syncthreads();

    Index in_tile = 0;
    for (const auto& of_warp : shared.counts) in_tile += of_warp[threadIdx.x];
    auto start = static_cast<uint32>(detail::sum_before_thread(in_tile, shared.warp_sums));
    shared.offsets[threadIdx.x] = next - start;
    next += in_tile;
    for (auto& of_warp : shared.counts) {
      const uint32 count = of_warp[threadIdx.x];
      of_warp[threadIdx.x] = start;
      start += count;
    }
    __syncthreads();

    WARPFOLD_UNROLL
    for (uint32& word : ranked) word = counts[word % kRadixDigits] + (word >> kRadixBits);
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      shared.values[ranked[i]] = values[i];
      shared.indices[ranked[i]] = indices[i];
    }
    __syncthreads();
    detail::store_tile(part, shared, part.present(tile));
  }
  if (arguments.to.elements == nullptr) {
    part.row.store_missing(part.number * kSettings.threads + threadIdx.x,
                           part.parts * kSettings.threads);
  }
}

}  // namespace warpfold::device
