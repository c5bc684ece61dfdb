// Counts of digits in the parts of long rows, for the radix sort and the radix select.
//
// The grid has `call.parts` consecutive blocks for each row, with a thread for each digit. A part
// is `call.steps` tiles of `capacity()` elements. A row's counts are kRadixDigits numbers for each
// part, and as many again for the totals that `scan_counts` leaves.
#pragma once

#include "warpfold/device/sort/row.cuh"

namespace warpfold::device {
namespace detail {

inline constexpr int kRadixWarps = kRadixDigits / kWarpSize;
inline constexpr int kCountsInFlight = 16;

// How often a digit occurs.
template <class Index>
struct Occurrences {
  Index in_row;
  Index in_earlier_parts;
};

template <class T, SortSettings kSettings>
struct RadixPart {
  using Row = SortRow<T, kSettings>;
  using Index = typename Row::Index;
  static_assert(kSettings.threads == kRadixDigits);

  const SortArgumentsFor<kSettings>& arguments;
  uint32 parts = static_cast<uint32>(arguments.call.parts);
  uint32 row_number = blockIdx.x / parts;
  uint32 number = blockIdx.x % parts;
  Row row{arguments, row_number};
  int64 buffer_offset = row_number * arguments.call.reduced_count;
  Index share = static_cast<Index>(arguments.call.steps) * kSettings.capacity();
  Index begin = number * share;
  Index end = lesser<Index>(begin + share, row.length);

  // Those of this thread's digit, kRadixDigits apart.
  WARPFOLD_DEVICE Index* counts_in(char* counts) const {
    return reinterpret_cast<Index*>(counts) + uint64{row_number} * (parts + 1) * kRadixDigits +
           threadIdx.x;
  }

  // Of this thread's digit.
  WARPFOLD_DEVICE Occurrences<Index> occurrences(char* counts) const {
    const Index* const own = counts_in(counts);
    if (parts > kMostUnscannedParts) return {own[parts * kRadixDigits], own[number * kRadixDigits]};
    Occurrences<Index> sums{};
    WARPFOLD_NO_UNROLL
    for (uint32 first = 0; first < parts; first += kCountsInFlight) {
      const Index* const batch = own + first * kRadixDigits;
      Index loaded[kCountsInFlight];
      WARPFOLD_UNROLL
      for (int i = 0; i < kCountsInFlight; ++i) {
        loaded[i] = first + i < parts ? batch[i * kRadixDigits] : 0;
      }
      WARPFOLD_UNROLL
      for (int i = 0; i < kCountsInFlight; ++i) {
        sums.in_row += loaded[i];
        sums.in_earlier_parts += first + i < number ? loaded[i] : 0;
      }
    }
    return sums;
  }

  WARPFOLD_DEVICE uint32 digit(SortKey<T> key) const {
    return static_cast<uint32>(key >> arguments.shift) % kRadixDigits;
  }

  // The places of the tile at `tile` that lie in the part, less `skipped`.
  WARPFOLD_DEVICE int present(Index tile, uint32 skipped = 0) const {
    return static_cast<int>(lesser<Index>(end - tile, kSettings.capacity())) -
           static_cast<int>(skipped);
  }

  // Item `i` of a thread is `i * kWarpSize` places after this one of its tile.
  static WARPFOLD_DEVICE uint32 first_item() {
    return threadIdx.x / kWarpSize * kSettings.items * kWarpSize + lane_id();
  }

  WARPFOLD_DEVICE void load(Index tile, T (&values)[kSettings.items]) const {
    const Index first = tile + first_item();
    const int rest = present(tile, first_item());
    const auto* buffer = reinterpret_cast<const T*>(arguments.from.elements);
    const T* const elements =
        pinned(buffer == nullptr ? row.address(first) : buffer + buffer_offset + first);
    const int64 stride = kSettings.contiguous || buffer != nullptr ? 1 : row.axis().strides[0];
    WARPFOLD_UNROLL
    for (int i = 0; i < kSettings.items; ++i) {
      values[i] = T{};
      if (i * kWarpSize < rest) {
        values[i] = load_if<Vector<T, 1>>(true, elements + i * kWarpSize * stride)[0];
      }
    }
  }

  // Counts the digits of the part's keys that are `wanted`, in `counts`, which start as zeros.
  template <class Wanted>
  WARPFOLD_DEVICE void count(uint32* counts, const Wanted& wanted) const {
    WARPFOLD_NO_UNROLL
    for (Index tile = begin; tile < end; tile += kSettings.capacity()) {
      T values[kSettings.items];
      load(tile, values);
      const int rest = present(tile, first_item());
      WARPFOLD_UNROLL
      for (int i = 0; i < kSettings.items; ++i) {
        const SortKey<T> key = sort_key<kSettings.descending>(values[i]);
        count_one(counts, digit(key), i * kWarpSize < rest && wanted(key));
      }
    }
  }

  WARPFOLD_DEVICE void publish(const uint32* counts) const {
    __syncthreads();
    counts_in(arguments.counts)[number * kRadixDigits] = counts[threadIdx.x];
  }

  // From sm_80 on, one increment serves all lanes with the same digit. Before, they take turns.
  static WARPFOLD_DEVICE void count_one(uint32* counts, uint32 digit, bool wanted) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ < 800
    const uint32 first = shuffle(digit, 0);
    if (__all_sync(kAllLanes, wanted && digit == first)) {
      if (lane_id() == 0) atomicAdd(counts + digit, uint32{kWarpSize});
      return;
    }
#endif
    if (wanted) atomicAdd(counts + digit, 1U);
  }
};

// The sum of `value` over the block's lower threads. Every thread must call it, and pass a barrier
// before `warp_sums` is used again.
template <class Number>
WARPFOLD_DEVICE Number sum_before_thread(Number value, Number* warp_sums) {
  const Number through = sum_through_lane<kWarpSize>(value);
  if (lane_id() == kWarpSize - 1) warp_sums[threadIdx.x / kWarpSize] = through;
  __syncthreads();
  Number sum = through - value;
  WARPFOLD_UNROLL
  for (uint32 warp = 0; warp < kRadixWarps; ++warp) {
    if (warp < threadIdx.x / kWarpSize) sum += warp_sums[warp];
  }
  return sum;
}

}  // namespace detail

/// Replaces each count by the sum of those in the row's earlier parts, and appends the totals.
/// Each of a row's kScanBlocks blocks takes a few digits, and each thread a stretch of the parts.
template <class T, SortSettings kSettings>
WARPFOLD_DEVICE void scan_counts(const SortArgumentsFor<kSettings>& arguments) {
  using Index = typename SortRow<T, kSettings>::Index;
  constexpr int kDigits = kRadixDigits / kScanBlocks;
  constexpr int kBatch = detail::kCountsInFlight;
  const auto parts = static_cast<uint32>(arguments.call.parts);
  const uint32 stretch = threadIdx.x / kDigits;
  const uint32 share = (parts + kScanBlocks - 1) / kScanBlocks;
  const uint32 end = lesser((stretch + 1) * share, parts);
  Index* const counts = reinterpret_cast<Index*>(arguments.counts) +
                        uint64{blockIdx.x / kScanBlocks} * (parts + 1) * kRadixDigits +
                        blockIdx.x % kScanBlocks * kDigits + threadIdx.x % kDigits;
  const auto for_each_count = [&](const auto& visit) {
    WARPFOLD_NO_UNROLL
    for (uint32 first = stretch * share; first < end; first += kBatch) {
      Index* const batch = counts + first * kRadixDigits;
      Index loaded[kBatch];
      WARPFOLD_UNROLL
      for (int i = 0; i < kBatch; ++i) loaded[i] = first + i < end ? batch[i * kRadixDigits] : 0;
      WARPFOLD_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        if (first + i < end) visit(batch[i * kRadixDigits], loaded[i]);
      }
    }
  };

  wait_for_earlier_kernels();
  Index sum = 0;
  for_each_count([&](Index& /*place*/, Index count) { sum += count; });
  Index* const sums = shared_memory<Index>();
  sums[threadIdx.x] = sum;
  __syncthreads();
  sum = 0;
  WARPFOLD_UNROLL
  for (uint32 other = 0; other < kScanBlocks; ++other) {
    if (other < stretch) sum += sums[other * kDigits + threadIdx.x % kDigits];
  }
  for_each_count([&](Index& place, Index count) {
    place = sum;
    sum += count;
  });
  if (stretch == kScanBlocks - 1) counts[parts * kRadixDigits] = sum;
}

}  // namespace warpfold::device
