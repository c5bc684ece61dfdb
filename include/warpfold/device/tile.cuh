// Reducing a tile that lies in registers, and broadcasting the results back. This header brings in
// all that a kernel author needs: clusters, kinds, layouts and presets.
//
// By default NVRTC refuses generic lambdas, so loops over constants are recursive templates here.
#pragma once

#include "warpfold/device/clusters.cuh"
#include "warpfold/device/layout_plan.cuh"
#include "warpfold/device/presets.cuh"

namespace warpfold::device {

namespace detail {

// The ascending tree over kCount of `items`, from number kFirst on.
template <class T, int kCount, int kFirst = 0, class Items, class Combine>
WARPFOLD_DEVICE T fold_items(const Items& items, const Combine& combine) {
  if constexpr (kCount == 1) {
    return items.template at<kFirst>();
  } else {
    constexpr int kLeft = halved_members(kCount, kCount) / 2;
    const T left = fold_items<T, kLeft, kFirst>(items, combine);
    const T right = fold_items<T, kCount - kLeft, kFirst + kLeft>(items, combine);
    return combine(left, right);
  }
}

template <class T, int kPitch>
struct SpacedItems {
  const T* first;

  template <int kNumber>
  WARPFOLD_DEVICE T at() const {
    return first[kNumber * kPitch];
  }
};

struct TakeSecond {
  template <class First, class Second>
  WARPFOLD_DEVICE Second operator()(const First&, const Second& second) const {
    return second;
  }
};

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
template <Layout kLayout, Level kLevel, uint32 kAxes, int kDigits = kLayout.digit_count>
WARPFOLD_DEVICE int close_up(int number, int closed = 0) {
  if constexpr (kDigits == 0) {
    return closed;
  } else {
    constexpr Digit kDigit = kLayout.digits[kDigits - 1];
    if constexpr (kDigit.level == kLevel && (kAxes >> kDigit.axis & 1) != 0) {
      closed = closed * kDigit.count + kDigit.of(number);
    }
    return close_up<kLayout, kLevel, kAxes, kDigits - 1>(number, closed);
  }
}

// Layout::first_copy, likewise.
template <Layout kLayout, Level kLevel, int kDigits = kLayout.digit_count>
WARPFOLD_DEVICE int first_copy(int number) {
  if constexpr (kDigits == 0) {
    return 0;
  } else {
    constexpr Digit kDigit = kLayout.digits[kDigits - 1];
    return first_copy<kLayout, kLevel, kDigits - 1>(number) +
           (kDigit.level == kLevel ? kDigit.of(number) * kDigit.stride : 0);
  }
}

template <Layout kLayout, Level kLevel>
WARPFOLD_DEVICE bool is_first_copy(int number) {
  return first_copy<kLayout, kLevel>(number) == number;
}

// Layout::index, likewise.
template <Layout kLayout, int kAxis, int kDigits = kLayout.digit_count>
WARPFOLD_DEVICE int position(Slot slot) {
  if constexpr (kDigits == 0) {
    return 0;
  } else {
    constexpr Digit kDigit = kLayout.digits[kDigits - 1];
    constexpr bool kByXor = kLayout.by_xor;
    const int rest = position<kLayout, kAxis, kDigits - 1>(slot);
    const int move =
        kDigit.axis == kAxis ? kDigit.of(Layout::number(kDigit.level, slot)) * kDigit.weight : 0;
    return kByXor ? rest ^ move : rest + move;
  }
}

}  // namespace detail

/// The position along kAxis of the element in register `reg` of the calling thread.
template <Layout kLayout, int kAxis>
WARPFOLD_DEVICE int tile_index(int reg) {
  constexpr LayoutFault kFault = for_width(kLayout, kWarpSize).fault;
  require_no_fault<kFault>();
  static_assert(kFault != LayoutFault::kNone || (kAxis >= -kLayout.rank && kAxis < kLayout.rank),
                "the layout has no such axis");
  return detail::position<kLayout, (kAxis < 0 ? kAxis + kLayout.rank : kAxis)>(
      {warp_id(), lane_id(), reg});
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
  static_assert(kValid, "this reduction is impossible, for the reason in the other message");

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
    fold_values<kValues>(tile, values, combine);
  }

  /// Stage 2. Every lane of the warp must call it.
  template <class T, class Combine>
  static WARPFOLD_DEVICE void across_lanes(T (&values)[kValues], const Combine& combine) {
    reduce_clusters<0>(values, combine);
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
        values[i] = detail::fold_items<T, kPlan.warp_parts>(
            detail::SpacedItems<T, kOutputs>{own + i * kHolders}, combine);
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
    static_assert(detail::kArrayElements<Tile> > 0, "a broadcast needs an array to write to");
    check_tile<Tile>();
    change_elements<kRegisters>(values, tile, change);
  }

  /// Sets each element of the array `tile` to its result.
  template <class T, class Tile>
  static WARPFOLD_DEVICE void broadcast(const T (&values)[kValues], Tile& tile) {
    broadcast(values, tile, detail::TakeSecond{});
  }

 private:
  template <class Tile>
  static WARPFOLD_DEVICE void check_tile() {
    constexpr int kElements = detail::kArrayElements<Tile>;
    static_assert(!kValid || kElements == 0 || kElements == kRegisters,
                  "the tile must have one element for each of the layout's registers");
  }

  // The elements that go into result number kValue.
  template <class Tile, int kValue>
  struct Terms {
    const Tile& tile;

    template <int kTerm>
    WARPFOLD_DEVICE auto at() const {
      constexpr int kRegister = kPlan.source_register(kValue, kTerm);
      if constexpr (detail::kArrayElements<Tile> == 0) {
        return tile(kRegister);
      } else {
        return detail::flat_element<kRegister>(tile);
      }
    }
  };

  template <int kCount, int kFirst = 0, class Tile, class T, class Combine>
  static WARPFOLD_DEVICE void fold_values(const Tile& tile, T (&values)[kValues],
                                          const Combine& combine) {
    if constexpr (kCount == 1) {
      values[kFirst] = detail::fold_items<T, kPlan.folded>(Terms<Tile, kFirst>{tile}, combine);
    } else {
      fold_values<kCount / 2, kFirst>(tile, values, combine);
      fold_values<kCount - kCount / 2, kFirst + kCount / 2>(tile, values, combine);
    }
  }

  template <int kFirst, class T, class Combine>
  static WARPFOLD_DEVICE void reduce_clusters(T (&values)[kValues], const Combine& combine) {
    if constexpr (kFirst < kPlan.cluster_count) {
      cluster_reduce<kPlan.clusters[kFirst].size, kPlan.clusters[kFirst].stride>(values, combine);
      reduce_clusters<kFirst + 1>(values, combine);
    }
  }

  template <int kCount, int kFirst = 0, class T, class Tile, class Change>
  static WARPFOLD_DEVICE void change_elements(const T (&values)[kValues], Tile& tile,
                                              const Change& change) {
    if constexpr (kCount == 1) {
      constexpr int kValue = kPlan.result_register(kFirst);
      auto& element = detail::flat_element<kFirst>(tile);
      element = change(element, values[kValue]);
    } else {
      change_elements<kCount / 2, kFirst>(values, tile, change);
      change_elements<kCount - kCount / 2, kFirst + kCount / 2>(values, tile, change);
    }
  }
};

}  // namespace warpfold::device
