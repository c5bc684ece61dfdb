// A stable radix sort of long rows, from the lowest digit up. Each pass is two launches: one counts
// the digits in each part of each row, and one moves the elements. No block waits for another.
//
// The grid has `call.parts` consecutive blocks for each row, with a thread for each digit. A part
// is `call.steps` tiles of `capacity()` elements.
#pragma once

#include "warpfold/device/sort/row.cuh"

namespace warpfold::device {
namespace detail {

template <class T, SortSettings kSettings>
struct RadixPart {
  using Row = SortRow<T, kSettings>;
  using Index = typename Row::Index;
  static_assert(kSettings.threads == kRadixDigits);

  const SortArgumentsFor<kSettings>& arguments;
  uint32 parts = static_cast<uint32>(arguments.call.parts);
  uint32 number = blockIdx.x % parts;
  Row row{arguments, blockIdx.x / parts};
  int64 buffer_offset = blockIdx.x / parts * arguments.call.reduced_count;
  Index share = static_cast<Index>(arguments.call.steps) * kSettings.capacity();
  Index begin = number * share;
  Index end = lesser<Index>(begin + share, row.length);

  // How often this thread's digit occurs in a part of the row.
  WARPFOLD_DEVICE uint32& count(uint32 part) const {
    const uint64 block = blockIdx.x - number + part;
    return reinterpret_cast<uint32*>(arguments.call.partials)[block * kRadixDigits + threadIdx.x];
  }

  WARPFOLD_DEVICE uint32 digit(T value) const {
    return static_cast<uint32>(sort_key<kSettings.descending>(value) >> arguments.shift) %
           kRadixDigits;
  }

  // Loads the elements at `first` and then at every `step`-th place, up to the part's end.
  WARPFOLD_DEVICE void load(Index first, int step, T (&values)[kSettings.items]) const {
    const auto* buffer = reinterpret_cast<const T*>(arguments.from.elements);
    const T* elements = buffer == nullptr ? row.address(first) : buffer + buffer_offset + first;
    const int64 stride = buffer == nullptr ? row.address(step) - row.address(0) : step;
    WARPFOLD_UNROLL
    for (int i = 0; i < kSettings.items; ++i) {
      values[i] = T{};
      if (first + i * step < end) values[i] = elements[i * stride];
    }
  }

  WARPFOLD_DEVICE Index index(Index place) const {
    const auto* buffer = reinterpret_cast<const Index*>(arguments.from.indices);
    return buffer == nullptr ? place : buffer[buffer_offset + place];
  }

  WARPFOLD_DEVICE void store(Index rank, T value, Index index) const {
    if (arguments.to.elements == nullptr) {
      if (rank < row.k) row.store(rank, value, static_cast<int64>(index));
      return;
    }
    reinterpret_cast<T*>(arguments.to.elements)[buffer_offset + rank] = value;
    if (arguments.to.indices != nullptr) {
      reinterpret_cast<Index*>(arguments.to.indices)[buffer_offset + rank] = index;
    }
  }
};

// The sum of `value` over the block's lower threads. Every thread must call it.
template <class Number>
WARPFOLD_DEVICE Number sum_before_thread(Number value, Number* warp_sums) {
  const Number through = sum_through_lane<kWarpSize>(value);
  if (lane_id() == kWarpSize - 1) warp_sums[threadIdx.x / kWarpSize] = through;
  __syncthreads();
  Number sum = through - value;
  WARPFOLD_UNROLL
  for (uint32 warp = 0; warp < kRadixDigits / kWarpSize; ++warp) {
    if (warp < threadIdx.x / kWarpSize) sum += warp_sums[warp];
  }
  __syncthreads();
  return sum;
}

// The lanes that have this one's digit. Votes take the same time whatever the digits are.
WARPFOLD_DEVICE uint32 lanes_with_digit(uint32 digit) {
  uint32 lanes = ~0U;
  WARPFOLD_UNROLL
  for (int bit = 0; bit < kRadixBits; ++bit) {
    const bool set = (digit >> bit & 1) != 0;
    const uint32 votes = __ballot_sync(kAllLanes, set);
    lanes &= set ? votes : ~votes;
  }
  return lanes;
}

template <class T, class Index, int kTile>
struct RadixStorage {
  Index warp_sums[kRadixDigits / kWarpSize];
  Index offsets[kRadixDigits];  // From a rank in the tile to the rank in the row.
  Index indices[kTile];
  uint32 counts[kRadixDigits / kWarpSize][kRadixDigits];
  T values[kTile];
};

}  // namespace detail

template <class T, SortSettings kSettings>
WARPFOLD_DEVICE void count_digits(const SortArgumentsFor<kSettings>& arguments) {
  auto* const counts = shared_memory<uint32>();
  counts[threadIdx.x] = 0;
  __syncthreads();
  wait_for_earlier_kernels();
  const detail::RadixPart<T, kSettings> part{arguments};
  for (auto first = part.begin + threadIdx.x; first < part.end; first += kSettings.capacity()) {
    T values[kSettings.items];
    part.load(first, kSettings.threads, values);
    WARPFOLD_UNROLL
    for (int i = 0; i < kSettings.items; ++i) {
      if (first + i * kSettings.threads < part.end) atomicAdd(counts + part.digit(values[i]), 1U);
    }
  }
  __syncthreads();
  part.count(part.number) = counts[threadIdx.x];
}

template <class T, SortSettings kSettings>
WARPFOLD_DEVICE void move_by_digit(const SortArgumentsFor<kSettings>& arguments) {
  using Index = typename SortRow<T, kSettings>::Index;
  constexpr int kItems = kSettings.items;
  constexpr int kTile = kSettings.capacity();
  auto& shared = *shared_memory<detail::RadixStorage<T, Index, kTile>>();
  const uint32 warp = threadIdx.x / kWarpSize;

  wait_for_earlier_kernels();
  const detail::RadixPart<T, kSettings> part{arguments};
  Index in_row = 0;
  Index next = 0;  // The rank in the row of the part's next element with this thread's digit.
  for (uint32 other = 0; other < part.parts; ++other) {
    const uint32 count = part.count(other);
    in_row += count;
    next += other < part.number ? count : 0;
  }
  next += detail::sum_before_thread(in_row, shared.warp_sums);

  for (Index tile = part.begin; tile < part.end; tile += kTile) {
    const Index first = tile + warp * kItems * kWarpSize + lane_id();
    T values[kItems];
    Index indices[kItems];
    part.load(first, kWarpSize, values);
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      indices[i] = first + i * kWarpSize < part.end ? part.index(first + i * kWarpSize) : 0;
    }
    // Places beyond the end take the last digit, which leaves them at the end of the tile.
    const auto digit_of = [&](int i) {
      return first + i * kWarpSize < part.end ? part.digit(values[i]) : kRadixDigits - 1;
    };

    uint32* const counts = shared.counts[warp];
    WARPFOLD_UNROLL
    for (int digit = 0; digit < kRadixDigits; digit += kWarpSize) counts[digit + lane_id()] = 0;
    __syncwarp();
    uint32 ranks[kItems];
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      const uint32 peers = detail::lanes_with_digit(digit_of(i));
      ranks[i] = counts[digit_of(i)] + __popc(peers & low_bits(lane_id()));
      __syncwarp();
      if (peers >> lane_id() == 1) counts[digit_of(i)] = ranks[i] + 1;
      __syncwarp();
    }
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

    // Ordering the tile on chip first lets neighbouring threads write neighbouring addresses.
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      const uint32 rank = counts[digit_of(i)] + ranks[i];
      shared.values[rank] = values[i];
      shared.indices[rank] = indices[i];
    }
    __syncthreads();
    const auto present = static_cast<uint32>(lesser<Index>(part.end - tile, kTile));
    WARPFOLD_NO_UNROLL
    for (uint32 rank = threadIdx.x; rank < present; rank += kSettings.threads) {
      const T value = shared.values[rank];
      part.store(shared.offsets[part.digit(value)] + rank, value, shared.indices[rank]);
    }
  }
  if (arguments.to.elements == nullptr) {
    part.row.store_missing(part.number * kSettings.threads + threadIdx.x,
                           part.parts * kSettings.threads);
  }
}

}  // namespace warpfold::device
