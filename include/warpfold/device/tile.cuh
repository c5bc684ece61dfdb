// Reducing a tile that lies in registers, and broadcasting the results back. This header brings in
// all that a kernel author needs: clusters, kinds, layouts and presets.
#pragma once

#include "warpfold/device/clusters.cuh"
#include "warpfold/device/layout_plan.cuh"
#include "warpfold/device/presets.cuh"

namespace warpfold::device {

namespace detail {

// Calls `visit.operator()<i>()` for kCount numbers from kFirst on.
template <int kCount, int kFirst = 0, class Visit>
WARPFOLD_DEVICE void for_each_constant(const Visit& visit) {
  if constexpr (kCount == 1) {
    visit.template operator()<kFirst>();
  } else if constexpr (kCount > 1) {
    for_each_constant<kCount / 2, kFirst>(visit);
    for_each_constant<kCount - kCount / 2, kFirst + kCount / 2>(visit);
  }
}

// The ascending tree over `item.operator()<i>()`.
template <int kCount, int kFirst = 0, class Item, class Combine>
WARPFOLD_DEVICE auto fold_constants(const Item& item, const Combine& combine) {
  if constexpr (kCount == 1) {
    return item.template operator()<kFirst>();
  } else {
    constexpr int kLeft = halved_members(kCount, kCount) / 2;
    using T = decltype(item.template operator()<kFirst>());
    const T left = fold_constants<kLeft, kFirst>(item, combine);
    const T right = fold_constants<kCount - kLeft, kFirst + kLeft>(item, combine);
    return static_cast<T>(combine(left, right));
  }
}

// The elements of an array of any rank; 0 for what is not an array.
template <class T>
inline constexpr int kArrayElements = 0;
template <class T, int kCount>
inline constexpr int kArrayElements<T[kCount]> = kCount* greater(kArrayElements<T>, 1);

template <int kIndex, class T>
WARPFOLD_DEVICE auto& flat_element(T& array) {
  if constexpr (kArrayElements<T> == 0) {
    return array;
  } else {
    constexpr int kInner = sizeof(array[0]) * kArrayElements<T> / sizeof(T);
    return flat_element<kIndex % kInner>(array[kIndex / kInner]);
  }
}

// A number's digits at one level, for the axes in a mask, closed up as ReductionPlan::extract does.
// The digits are constants, so what is left for run time is a few shifts.
template <Layout kLayout, Level kLevel, uint32 kAxes>
WARPFOLD_DEVICE int close_up(int number, int closed = 0) {
  for_each_constant<kLayout.digit_count>([&]<int kI>() {
    constexpr Digit kDigit = kLayout.digits[kLayout.digit_count - 1 - kI];
    if constexpr (kDigit.level == kLevel && (kAxes >> kDigit.axis & 1) != 0) {
      closed = closed * kDigit.count + kDigit.of(number);
    }
  });
  return closed;
}

template <Layout kLayout, Level kLevel>
WARPFOLD_DEVICE bool is_first_copy(int number) {
  for_each_constant<kLayout.digit_count>([&, whole = number]<int kI>() {
    constexpr Digit kDigit = kLayout.digits[kI];
    if constexpr (kDigit.level == kLevel) number -= kDigit.of(whole) * kDigit.stride;
  });
  return number == 0;
}

}  // namespace detail

/// The position along kAxis of the element in register `reg` of the calling thread.
template <Layout kLayout, int kAxis>
WARPFOLD_DEVICE int tile_index(int reg) {
  constexpr LayoutFault kFault = for_width(kLayout, kWarpSize).fault;
  require_no_fault<kFault>();
  static_assert(kFault != LayoutFault::kNone || (kAxis >= -kLayout.rank && kAxis < kLayout.rank),
                "the layout has no such axis");
  const Slot slot = {warp_id(), lane_id(), reg};
  int position = 0;
  detail::for_each_constant<kLayout.digit_count>([&]<int kI>() {
    constexpr Digit kDigit = kLayout.digits[kI];
    if constexpr (kDigit.axis == (kAxis < 0 ? kAxis + kLayout.rank : kAxis)) {
      const int move = kDigit.of(Layout::number(kDigit.level, slot)) * kDigit.weight;
      constexpr bool kByXor = kLayout.by_xor;
      position = kByXor ? position ^ move : position + move;
    }
  });
  return position;
}

/// Of the threads that hold the same elements, true in exactly one: the one to store them.
template <Layout kLayout>
WARPFOLD_DEVICE bool holds_first_copy() {
  constexpr LayoutFault kFault = for_width(kLayout, kWarpSize).fault;
  constexpr int kWarps = kLayout.warps;
  require_no_fault<kFault>();
  return detail::is_first_copy<kLayout, Level::kLane>(lane_id()) &&
         detail::is_first_copy<kLayout, Level::kWarp>(warp_id() % kWarps);
}

/// The barrier that a reduction across warps uses unless it is given another.
struct BlockBarrier {
  WARPFOLD_DEVICE void operator()() const { __syncthreads(); }
};

/// Reduces the axes kAxes of tiles that lie as kLayout says.
///
/// A `tile` is an array of any rank with kRegisters elements, or a functor from a register's number
/// to its value. `values` is an array of kValues results, which lie as kResultLayout says. Elements
/// are combined in the order of registers, lanes and warps, not of their positions, so `combine`
/// should be associative and commutative. Threads that hold the same result get the same bits.
template <Layout kLayout, int... kAxes>
struct TileReduction {
  static_assert(sizeof...(kAxes) > 0, "name at least one axis to reduce");
  static constexpr ReductionPlan kPlan = plan_reduction(kLayout, {kAxes...});
  static constexpr bool kValid = require_no_fault<kPlan.fault>();
  static_assert(kValid || !kValid);  // Naming the class is enough to check the layout.

  static constexpr Layout kResultLayout = kPlan.result;
  static constexpr int kRegisters = kLayout.registers;
  static constexpr int kValues = kPlan.values;
  static constexpr int kWarps = kLayout.warps;
  /// The elements of shared memory that one tile needs: none unless a reduced axis spans warps.
  static constexpr int kSharedElements = kPlan.shared_elements();

  /// Stage 1, which involves no other thread.
  template <class Tile, class T, class Combine>
  static WARPFOLD_DEVICE void in_thread(const Tile& tile, T (&values)[kValues],
                                        const Combine& combine) {
    check_tile<Tile>();
    detail::for_each_constant<kValues>([&]<int kValue>() {
      const auto term = [&]<int kTerm>() -> T {
        constexpr int kRegister = kPlan.source_register(kValue, kTerm);
        if constexpr (detail::kArrayElements<Tile> == 0) {
          return tile(kRegister);
        } else {
          return detail::flat_element<kRegister>(tile);
        }
      };
      values[kValue] = detail::fold_constants<kPlan.folded>(term, combine);
    });
  }

  /// Stage 2. Every lane of the warp must call it.
  template <class T, class Combine>
  static WARPFOLD_DEVICE void across_lanes(T (&values)[kValues], const Combine& combine) {
    detail::for_each_constant<kPlan.cluster_count>([&]<int kI>() {
      cluster_reduce<kPlan.clusters[kI].size, kPlan.clusters[kI].stride>(values, combine);
    });
  }

  /// Stage 3, which does nothing if kSharedElements is 0. Otherwise every thread of the tile's
  /// warps must call it, and `barrier()` must wait for all of them. It waits before it writes to
  /// `shared`, so the memory may have served anything until then, an earlier call included.
  ///
  /// In a larger block each run of kWarps warps has a tile of its own, and needs its own `shared`.
  template <class T, class Combine, class Barrier = BlockBarrier>
  static WARPFOLD_DEVICE void across_warps(T (&values)[kValues], const Combine& combine, T* shared,
                                           const Barrier& barrier = {}) {
    if constexpr (kSharedElements > 0) {
      constexpr uint32 kReduced = kPlan.axes;
      constexpr int kOutputs = kPlan.outputs();
      constexpr int kHolders = kOutputs / kValues;
      const int warp = warp_id() % kWarps;
      const int lane = lane_id();
      // Neighbouring lanes use neighbouring elements, so that no two meet in a bank.
      T* own = shared + detail::close_up<kLayout, Level::kLane, ~kReduced>(
                            lane, detail::close_up<kLayout, Level::kWarp, ~kReduced>(warp));
      barrier();
      if (detail::is_first_copy<kResultLayout, Level::kLane>(lane) &&
          detail::is_first_copy<kLayout, Level::kWarp>(warp)) {
        const int part = detail::close_up<kLayout, Level::kWarp, kReduced>(warp);
        WARPFOLD_UNROLL
        for (int i = 0; i < kValues; ++i) own[part * kOutputs + i * kHolders] = values[i];
      }
      barrier();
      WARPFOLD_UNROLL
      for (int i = 0; i < kValues; ++i) {
        values[i] = detail::fold_constants<kPlan.warp_parts>(
            [&]<int kPart>() -> T { return own[kPart * kOutputs + i * kHolders]; }, combine);
      }
    }
  }

  /// All the stages. `shared` is the last arguments of `across_warps`, needed only if
  /// kSharedElements is above 0.
  template <class Tile, class T, class Combine, class... Shared>
  static WARPFOLD_DEVICE void reduce(const Tile& tile, T (&values)[kValues], const Combine& combine,
                                     Shared... shared) {
    static_assert(kSharedElements == 0 || sizeof...(Shared) > 0,
                  "a reduced axis of this layout spans warps: pass kSharedElements elements of "
                  "shared memory");
    in_thread(tile, values, combine);
    across_lanes(values, combine);
    if constexpr (sizeof...(Shared) > 0) across_warps(values, combine, shared...);
  }

  /// As `reduce`, and then accumulator = combine(result, accumulator), so that it counts once.
  template <class Tile, class T, class Combine, class... Shared>
  static WARPFOLD_DEVICE void accumulate(const Tile& tile, T (&accumulators)[kValues],
                                         const Combine& combine, Shared... shared) {
    T values[kValues];
    reduce(tile, values, combine, shared...);
    WARPFOLD_UNROLL
    for (int i = 0; i < kValues; ++i) accumulators[i] = combine(values[i], accumulators[i]);
  }

  /// Sets each element of the array `tile` to `change(element, its result)`. No data moves, since
  /// every thread already holds the results of its own elements.
  template <class T, class Tile, class Change>
  static WARPFOLD_DEVICE void broadcast(const T (&values)[kValues], Tile& tile,
                                        const Change& change) {
    for_each_element(values, tile,
                     [&](auto& element, const T& value) { element = change(element, value); });
  }

  /// Sets each element of the array `tile` to its result.
  template <class T, class Tile>
  static WARPFOLD_DEVICE void broadcast(const T (&values)[kValues], Tile& tile) {
    for_each_element(values, tile, [](auto& element, const T& value) { element = value; });
  }

 private:
  template <class Tile>
  static WARPFOLD_DEVICE void check_tile() {
    constexpr int kElements = detail::kArrayElements<Tile>;
    static_assert(!kValid || kElements == 0 || kElements == kRegisters,
                  "the tile must have one element for each of the layout's registers");
  }

  template <class T, class Tile, class Visit>
  static WARPFOLD_DEVICE void for_each_element(const T (&values)[kValues], Tile& tile,
                                               const Visit& visit) {
    static_assert(detail::kArrayElements<Tile> > 0, "a broadcast needs an array to write to");
    check_tile<Tile>();
    detail::for_each_constant<kRegisters>([&]<int kRegister>() {
      constexpr int kValue = kPlan.result_register(kRegister);
      visit(detail::flat_element<kRegister>(tile), values[kValue]);
    });
  }
};

}  // namespace warpfold::device
