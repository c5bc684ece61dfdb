// Sorts rows that fit on chip.
//
// The network moves 32-bit words, each a *digit* of a key above the element's place, so that a step
// is one minimum or maximum. Where keys are longer than a digit, it takes their leading bits, and
// the few neighbours with equal digits are then put right. A row with too many of those is sorted
// digit by digit instead, from the lowest.
#pragma once

#include "warpfold/device/sort/network.cuh"
#include "warpfold/device/sort/row.cuh"

namespace warpfold::device {
namespace detail {

// The threads of one row. Those of a warp, or of the block if a row has several warps, take every
// branch together.
template <class T, SortSettings kSettings>
class RowSorter {
 public:
  static constexpr int kLanes = kSettings.lanes;
  static constexpr int kItems = kSettings.items;

  WARPFOLD_DEVICE RowSorter(uint32 row_in_block, uint32 length) : length_(length) {
    constexpr int kRows = kSettings.block_rows();
    auto* places = reinterpret_cast<uint16*>(exchange() + kSettings.exchange_words());
    places_ = places + row_in_block * kSettings.place_pitch();
    constexpr int kPlaces = (kRows * kSettings.place_pitch() + 7) / 8 * 8;
    elements_ = reinterpret_cast<T*>(places + kPlaces) + row_in_block * kSettings.element_pitch();
  }

  WARPFOLD_DEVICE T& element(uint32 place) const { return elements_[place]; }

  // The place of the element whose rank is `rank + further`, where `further` is a constant.
  WARPFOLD_DEVICE uint16& place(uint32 rank, int further = 0) const {
    const uint32 near = rank + further % kItems;
    return (places_ + (near + near / kItems * 2))[further / kItems * (kItems + 2)];
  }

  // `own[i]` is the element at place i * kLanes + lane, or a copy of another beyond the row's end.
  WARPFOLD_DEVICE void sort(const T (&own)[kItems]) const {
    uint32 words[kItems];
    const bool exact = leading_digits(own, words);
    WARPFOLD_NO_UNROLL
    for (int pass = -1;; ++pass) {
      sort_words<kLanes>(words, exchange());
      if (pass > 0) {
        WARPFOLD_UNROLL
        for (uint32& word : words) word = place(word & kPlaceMask);
        synchronise();
      }
      uint16* const stretch = places_ + lane() * (kItems + 2);
      WARPFOLD_UNROLL
      for (int i = 0; i < kItems; ++i) stretch[i] = words[i] & kPlaceMask;
      synchronise();
      if (kPasses == 1 || pass == kPasses - 1) return;
      if (pass < 0 && (!any(!exact) || repair(words))) return;
      digits_of_pass(pass + 1, words);
    }
  }

 private:
  using Key = SortKey<T>;
  static constexpr int kPlaceBits = greater(exponent_of(kSettings.capacity()), 1);
  static constexpr uint32 kPlaceMask = (1U << kPlaceBits) - 1;
  static constexpr uint32 kBeyondEnd = ~kPlaceMask + kSettings.capacity() - 1;
  static constexpr int kDigitBits = 32 - kPlaceBits;
  static constexpr int kPasses = (8 * sizeof(T) + kDigitBits - 1) / kDigitBits;
  static constexpr int kRepairRounds = 10;

  struct Range {
    Key least;
    Key most;
  };

  static WARPFOLD_DEVICE uint32 lane() { return threadIdx.x % kLanes; }
  static WARPFOLD_DEVICE uint32* exchange() { return shared_memory<uint32>(); }
  static WARPFOLD_DEVICE Key key_of(T value) { return sort_key<kSettings.descending>(value); }

  static WARPFOLD_DEVICE void synchronise() {
    if constexpr (kLanes > kWarpSize) {
      __syncthreads();
    } else {
      __syncwarp();
    }
  }

  static WARPFOLD_DEVICE bool any(bool vote) {
    if constexpr (kLanes > kWarpSize) return __syncthreads_or(vote) != 0;
    return __any_sync(kAllLanes, vote) != 0;
  }

  static WARPFOLD_DEVICE Range range_of_row(Range range) {
    const auto join = [](Range a, Range b) {
      return Range{lesser(a.least, b.least), greater(a.most, b.most)};
    };
    range = cluster_reduce<lesser(kLanes, kWarpSize)>(range, join);
    if constexpr (kLanes > kWarpSize) {
      auto* ranges = shared_memory<Range>();
      if (lane_id() == 0) ranges[threadIdx.x / kWarpSize] = range;
      __syncthreads();
      range = cluster_reduce<kLanes / kWarpSize>(ranges[lane() % (kLanes / kWarpSize)], join);
    }
    return range;
  }

  // Digits span only the range of the row's keys. Returns whether they hold all of it.
  WARPFOLD_DEVICE bool leading_digits(const T (&own)[kItems], uint32 (&words)[kItems]) const {
    Key keys[kItems];
    Range range{~Key{0}, 0};
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      keys[i] = key_of(own[i]);
      range = {lesser(range.least, keys[i]), greater(range.most, keys[i])};
    }
    int shift = 0;
    if constexpr (kPasses > 1) {
      range = range_of_row(range);
      shift = greater(64 - __clzll(static_cast<int64>(range.most - range.least)) - kDigitBits, 0);
    } else {
      range.least = 0;
    }
    const auto rest = static_cast<int>(length_ - lane());
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      const uint32 at = i * kLanes + lane();
      const auto digit = static_cast<uint32>((keys[i] - range.least) >> shift);
      words[i] = i * kLanes < rest ? (digit << kPlaceBits) + at : kBeyondEnd;
    }
    return shift == 0;
  }

  // The low bits of a word are the element's rank after the pass before. Few rows come here, so
  // this is a loop, which shifts new words in at the end since it cannot index registers.
  WARPFOLD_DEVICE void digits_of_pass(int pass, uint32 (&words)[kItems]) const {
    constexpr int kBatch = lesser(kItems, 4);
    WARPFOLD_NO_UNROLL
    for (uint32 first = lane(); first < kSettings.capacity(); first += kBatch * kLanes) {
      WARPFOLD_UNROLL
      for (int i = kBatch; i < kItems; ++i) words[i - kBatch] = words[i];
      WARPFOLD_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        const uint32 rank = first + i * kLanes;
        const Key key = key_of(element(pass == 0 ? rank : place(rank)));
        const auto digit = static_cast<uint32>(key >> pass * kDigitBits);
        words[kItems - kBatch + i] = rank < length_ ? (digit << kPlaceBits) + rank : kBeyondEnd;
      }
    }
    synchronise();
  }

  // Odd-even transposition among neighbours with equal digits. Returns whether it came to an end.
  WARPFOLD_DEVICE bool repair(const uint32 (&words)[kItems]) const {
    static_assert(kItems % 2 == 0 && kItems <= 32);
    // The last word of a warp cannot see the next, so it counts as tied.
    const uint32 next = __shfl_down_sync(kAllLanes, words[0], 1);
    uint32 tied = lane_id() == kWarpSize - 1 ? 1U << (kItems - 1) : 0;
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      if ((words[i] ^ (i + 1 < kItems ? words[(i + 1) % kItems] : next)) <= kPlaceMask)
        tied |= 1U << i;
    }
    const uint32 first = lane() * kItems;
    tied &= low_bits(length_ > first ? lesser<uint32>(length_ - first - 1, kItems) : 0);

    bool swapped = false;
    WARPFOLD_NO_UNROLL
    for (int phase = 0; phase < 2 * kRepairRounds; ++phase) {
      for (uint32 rest = tied & 0x55555555U << phase % 2; rest != 0; rest &= rest - 1) {
        const uint32 rank = first + __ffs(static_cast<int>(rest)) - 1;
        const uint16 low = place(rank);
        const uint16 high = place(rank + 1);
        if (key_of(element(high)) < key_of(element(low))) {
          place(rank) = high;
          place(rank + 1) = low;
          swapped = true;
        }
      }
      synchronise();
      // The phase before left its own pairs in order.
      if (!any(swapped) && phase > 0) return true;
      swapped = false;
    }
    return false;
  }

  uint32 length_;
  uint16* places_;
  T* elements_;
};

}  // namespace detail

/// Each block sorts `block_rows()` rows of up to `capacity()` elements.
template <class T, SortSettings kSettings>
WARPFOLD_DEVICE void sort_short_rows(const SortArgumentsFor<kSettings>& arguments) {
  using Row = SortRow<T, kSettings>;
  using Sorter = detail::RowSorter<T, kSettings>;
  constexpr int kLanes = kSettings.lanes;
  constexpr int kItems = kSettings.items;
  constexpr int kRows = kSettings.block_rows();

  // The row and lane for which this thread loads and stores.
  const uint32 in_block = kSettings.across ? threadIdx.x % kRows : threadIdx.x / kLanes;
  const uint32 lane = kSettings.across ? threadIdx.x / kRows : threadIdx.x % kLanes;
  const auto first_row = static_cast<typename Row::Index>(blockIdx.x) * kRows;
  wait_for_earlier_kernels();
  const Row row(arguments, first_row + in_block);
  const auto length = static_cast<uint32>(row.length);
  const Sorter sorter(in_block, length);

  T own[kItems];
  const T filler = length > 0 && length < kSettings.capacity() ? row[0] : T{};
  const T* const elements = pinned(row.address(lane));
  const int64 step = row.address(kLanes) - row.address(0);
  WARPFOLD_UNROLL
  for (int i = 0; i < kItems; ++i) {
    own[i] = filler;
    if (i * kLanes < static_cast<int>(length - lane))
      own[i] = load_if<Vector<T, 1>>(true, elements + i * step)[0];
  }
  WARPFOLD_UNROLL
  for (int i = 0; i < kItems; ++i) sorter.element(i * kLanes + lane) = own[i];

  if constexpr (kSettings.across) {
    const uint32 own_row = threadIdx.x / kLanes;
    const Sorter own_sorter(own_row, Row(arguments, first_row + own_row).length);
    __syncthreads();
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) own[i] = own_sorter.element(i * kLanes + threadIdx.x % kLanes);
    own_sorter.sort(own);
    __syncthreads();
  } else {
    sorter.sort(own);
  }

  const auto index_of = [&](uint32 place) -> typename Row::Index {
    if constexpr (!kSettings.survivors) return place;
    const auto* indices = reinterpret_cast<const typename Row::Index*>(arguments.from.indices);
    return indices[(first_row + in_block) * arguments.k + place];
  };
  constexpr int kBatch = lesser(kItems, 8);
  const auto results = static_cast<uint32>(lesser(row.length, row.k));
  uint32 rank = lane;
  WARPFOLD_NO_UNROLL
  for (; rank + (kBatch - 1) * kLanes < results; rank += kBatch * kLanes) {
    typename Row::Index indices[kBatch];
    WARPFOLD_UNROLL
    for (int i = 0; i < kBatch; ++i) {
      const uint32 place = sorter.place(rank, i * kLanes);
      own[i] = sorter.element(place);
      indices[i] = index_of(place);
    }
    WARPFOLD_UNROLL
    for (int i = 0; i < kBatch; ++i) row.store(rank, own[i], indices[i], i * kLanes);
  }
  WARPFOLD_NO_UNROLL
  for (; rank < results; rank += kLanes) {
    row.store(rank, sorter.element(sorter.place(rank)), index_of(sorter.place(rank)));
  }
  row.store_missing(lane, kLanes);
}

}  // namespace warpfold::device
