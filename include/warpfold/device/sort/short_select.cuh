// The first few elements of rows that fit the registers of a warp, or of part of one.
//
// A row's elements are dealt into groups. The k-th among the groups' best bounds the k-th of the
// row, and little more than k elements pass that bound. Only those are given keys and ranked.
#pragma once

#include "warpfold/device/sort/network.cuh"
#include "warpfold/device/sort/row.cuh"

namespace warpfold::device {
namespace detail {

// A lane's share of a row. Sets of its items are words with a bit for each.
template <class T, SortSettings kSettings>
struct LaneItems {
  using Value = Wide<T>;
  using Key = SortKey<T>;
  static constexpr int kLanes = kSettings.lanes;
  static constexpr int kItems = kSettings.items;
  static constexpr int kVector = kSettings.vector;
  static constexpr bool kDescending = kSettings.descending;

  Value values[kItems];

  static WARPFOLD_DEVICE uint32 lane() { return threadIdx.x % kLanes; }

  static WARPFOLD_DEVICE uint32 place_of(uint32 item) {
    return (item / kVector * kLanes + lane()) * kVector + item % kVector;
  }

  static WARPFOLD_DEVICE uint32 items_before(uint32 place) {
    const int rest = static_cast<int>(place % (kLanes * kVector) - lane() * kVector);
    return low_bits(place / (kLanes * kVector) * kVector + lesser(greater(rest, 0), kVector));
  }

  // The row's length is a multiple of kVector.
  WARPFOLD_DEVICE void load(const SortRow<T, kSettings>& row) {
    using Loaded = Vector<T, kVector>;
    const T* const elements = pinned(row.address(place_of(0)));
    const int64 step = row.address(kLanes * kVector) - row.address(0);
    const auto length = static_cast<uint32>(row.length);
    Loaded loaded[kItems / kVector];
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems / kVector; ++i) {
      loaded[i] = load_if<Loaded>(place_of(i * kVector) < length, elements + i * step);
    }
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) values[i] = widen(loaded[i / kVector][i % kVector]);
    if (length == kSettings.capacity()) return;
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      if (place_of(i / kVector * kVector) >= length) values[i] = last_value<kDescending, Value>();
    }
  }

  // The key of the k-th among the best of each group.
  WARPFOLD_DEVICE Key bound(uint32 k) const {
    constexpr int kGroups = kSettings.short_groups() / kLanes;
    Key keys[kGroups];
    WARPFOLD_UNROLL
    for (int group = 0; group < kGroups; ++group) {
      keys[group] = sort_key<kDescending>(pairwise<kItems / kGroups>(
          [&](int i) { return values[i * kGroups + group]; },
          [](Value a, Value b) { return earlier_value<kDescending>(a, b); }));
    }
    sort_words<kLanes>(keys);
    Key key = 0;
    WARPFOLD_UNROLL
    for (int i = 0; i < kGroups; ++i) key = greater(key, i <= (k - 1) % kGroups ? keys[i] : 0);
    return __shfl_sync(kAllLanes, key, static_cast<int>((k - 1) / kGroups), kLanes);
  }

  template <class Test>
  WARPFOLD_DEVICE uint32 items_that(const Test& test) const {
    uint32 items = 0;
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      if (test(values[i])) items |= 1U << i;
    }
    return items;
  }

  // The items before `bound`, and of those equal to it no more than are needed to make k.
  WARPFOLD_DEVICE uint32 without_spare_ties(uint32 present, Key bound, uint32 k) const {
    const uint32 before =
        present & items_that([&](Value value) { return sort_key<kDescending>(value) < bound; });
    const uint32 tied =
        present & items_that([&](Value value) { return sort_key<kDescending>(value) == bound; });
    uint32 end = 0;
    WARPFOLD_NO_UNROLL
    for (uint32 step = 1U << exponent_of(kSettings.capacity()); step > 0; step /= 2) {
      const uint32 further = lesser<uint32>(end + step, kSettings.capacity());
      if (sum_of_lanes<kLanes>(__popc(before | (tied & items_before(further)))) <= k) end = further;
    }
    return before | (tied & items_before(end));
  }
};

}  // namespace detail

/// Each block takes `block_rows()` rows of up to `capacity()` elements.
template <class T, SortSettings kSettings>
WARPFOLD_DEVICE void select_in_short_rows(const SortArgumentsFor<kSettings>& arguments) {
  using Row = SortRow<T, kSettings>;
  using Items = detail::LaneItems<T, kSettings>;
  using Candidate = Entry<SortKey<T>, uint32>;
  constexpr int kLanes = kSettings.lanes;
  constexpr bool kDescending = kSettings.descending;

  const uint32 in_block = threadIdx.x / kLanes;
  const auto k = static_cast<uint32>(arguments.k);
  wait_for_earlier_kernels();
  const Row row(arguments,
                static_cast<typename Row::Index>(blockIdx.x) * kSettings.block_rows() + in_block);
  Items items;
  items.load(row);

  // Comparing values is cheaper than making keys. It lets every NaN pass, which is harmless.
  const SortKey<T> bound = items.bound(k);
  const auto limit = value_of_key<kDescending, Wide<T>>(bound);
  const uint32 present = Items::items_before(static_cast<uint32>(row.length));
  uint32 passed = present & items.items_that([&](Wide<T> value) {
    return !(kDescending ? value < limit : value > limit);
  });
  uint32 end = sum_through_lane<kLanes, uint32>(__popc(passed));
  if (__any_sync(kAllLanes, end > 2 * kSettings.kept)) {
    // Fewer than k groups reach beyond the bound, and they hold under a quarter of the row.
    passed = items.without_spare_ties(present, bound, k);
    end = sum_through_lane<kLanes, uint32>(__popc(passed));
  }
  const uint32 count = __shfl_sync(kAllLanes, end, kLanes - 1, kLanes);

  Candidate* const list = shared_memory<Candidate>() + in_block * kSettings.short_list();
  WARPFOLD_NO_UNROLL
  for (; passed != 0; passed &= passed - 1) {
    list[--end].place = Items::place_of(__ffs(static_cast<int>(passed)) - 1);
  }
  __syncwarp();
  WARPFOLD_NO_UNROLL
  for (uint32 i = Items::lane(); i < count; i += kLanes) {
    list[i].key = sort_key<kDescending>(row[list[i].place]);
  }
  __syncwarp();
  WARPFOLD_NO_UNROLL
  for (uint32 i = Items::lane(); i < count; i += 2 * kLanes) {
    const bool has_second = i + kLanes < count;
    const Candidate own[2] = {list[i], list[has_second ? i + kLanes : i]};
    const T values[2] = {row[own[0].place], row[own[1].place]};
    uint32 ranks[2] = {0, 0};
    for (uint32 j = 0; j < count; ++j) {
      const Candidate other = list[j];
      if (other < own[0]) ++ranks[0];
      if (other < own[1]) ++ranks[1];
    }
    if (ranks[0] < k) row.store(ranks[0], values[0], own[0].place);
    if (ranks[1] < k && has_second) row.store(ranks[1], values[1], own[1].place);
  }
  row.store_missing(Items::lane(), kLanes);
}

}  // namespace warpfold::device
