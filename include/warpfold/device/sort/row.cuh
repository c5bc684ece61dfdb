// One row of a sort: where its elements come from and its results go.
#pragma once

#include "warpfold/device/block.cuh"
#include "warpfold/device/kernels/indexing.cuh"
#include "warpfold/device/lanes.cuh"
#include "warpfold/device/memory.cuh"
#include "warpfold/device/sort/keys.cuh"
#include "warpfold/device/sort/settings.cuh"

namespace warpfold::device {

template <SortSettings kSettings>
using SortArgumentsFor = SortArguments<kSettings.kept_rank + 1>;

namespace detail {

WARPFOLD_INLINE constexpr Settings indexing_settings(const SortSettings& sort) {
  Settings settings{};
  settings.kept_rank = sort.kept_rank;
  settings.reduced_rank = 1;
  settings.wide_index = sort.wide_index;
  settings.ragged = sort.ragged;
  return settings;
}

}  // namespace detail

/// Reads the row's length from global memory, if it has one of its own.
template <class T, SortSettings kSettings>
struct SortRow {
  using Index = If<kSettings.wide_index, uint64, uint32>;
  using Axes = Indexing<T, detail::indexing_settings(kSettings)>;

  const SortArgumentsFor<kSettings>& arguments;
  const T* elements;
  int64 output_offset;
  Index length = 0;  ///< Zero beyond the last row, as is `k`.
  Index k = 0;

  WARPFOLD_DEVICE SortRow(const SortArgumentsFor<kSettings>& given, Index number)
      : arguments(given) {
    const Axes axes{given.call};
    elements = axes.row(0, number);
    output_offset = axes.output_offset(number);
    if (number < static_cast<Index>(given.call.output_count)) {
      length = axes.length(number);
      k = static_cast<Index>(given.k);
    }
  }

  WARPFOLD_DEVICE const Axis& axis() const { return arguments.call.axes[kSettings.kept_rank]; }

  WARPFOLD_DEVICE const T* address(Index place) const {
    return elements + static_cast<int64>(place) * (kSettings.contiguous ? 1 : axis().strides[0]);
  }

  WARPFOLD_DEVICE T operator[](Index place) const { return *address(place); }

  /// Stores result number `rank + further`. Stores with one `rank` and constants for `further`
  /// share their address arithmetic.
  WARPFOLD_DEVICE void store(Index rank, T value, int64 index, int further = 0) const {
    const int64 step = kSettings.contiguous ? 1 : axis().result_step;
    const int64 offset = output_offset + static_cast<int64>(rank) * step;
    if constexpr (kSame<T, Bool>) value = cast<Bool>(widen(value));
    auto* const values = reinterpret_cast<T*>(arguments.values);
    if (values != nullptr) (values + offset)[further * step] = value;
    if (arguments.indices != nullptr) (arguments.indices + offset)[further * step] = index;
  }

  /// Fills the results that a row shorter than k lacks, as thread `thread` of `threads`.
  WARPFOLD_DEVICE void store_missing(Index thread, Index threads) const {
    if constexpr (kSettings.ragged) {
      WARPFOLD_NO_UNROLL
      for (Index rank = length + thread; rank < k; rank += threads) {
        store(rank, kSettings.descending ? lowest<T>() : highest<T>(), -1);
      }
    }
  }
};

/// The sum of `value` over this and the lower of kLanes neighbouring lanes. Every lane must call
/// it.
template <int kLanes, class Number>
WARPFOLD_DEVICE Number sum_through_lane(Number value) {
  WARPFOLD_UNROLL
  for (int step = 1; step < kLanes; step *= 2) {
    const Number lower = __shfl_up_sync(kAllLanes, value, step, kLanes);
    if (lane_id() % kLanes >= step) value += lower;
  }
  return value;
}

/// Every lane must call it, and gets the sum over its kLanes neighbouring lanes.
template <int kLanes>
WARPFOLD_DEVICE uint32 sum_of_lanes(uint32 value) {
  WARPFOLD_UNROLL
  for (int bit = 1; bit < kLanes; bit *= 2) value += shuffle_xor(value, bit);
  return value;
}

/// A word whose lowest `count` bits are set, for a count of up to 32.
WARPFOLD_INLINE uint32 low_bits(uint32 count) { return static_cast<uint32>((1ULL << count) - 1); }

}  // namespace warpfold::device
