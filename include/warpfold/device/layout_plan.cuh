// The planner: from a layout, the axes to reduce and the warp's width to the steps of a reduction.
//
// 1. In each thread, `folded` registers are combined into each of `values` results.
// 2. Across lanes, every result is reduced over each of `clusters` in turn.
// 3. Across warps, if `warp_parts` is above 1, that many partial results meet in shared memory.
//
// Copies take no part in any step, so they count once. The device headers, the command and the
// MLIR passes all follow this plan.
#pragma once

#include "warpfold/device/layout.cuh"
#include "warpfold/device/shuffle_counts.cuh"

namespace warpfold::device {

/// `size` lanes that lie `stride` apart, as in `cluster_reduce` and `gpu.subgroup_reduce`.
struct LaneCluster {
  int size = 1;
  int stride = 1;
  int axis = 0;  ///< The reduced axis that they lie along.

  constexpr bool operator==(const LaneCluster&) const = default;
};

/// With a fault, only `fault` and `fault_axis` mean anything.
struct ReductionPlan {
  LayoutFault fault = LayoutFault::kNone;
  int fault_axis = -1;  ///< The axis that the fault lies in, or -1.
  Layout source = {};
  Layout result = {};  ///< Without the reduced axes. Their lanes and warps hold copies.
  uint32 axes = 0;     ///< Bit d is set if axis d is reduced.

  int folded = 1;
  int values = 1;

  int cluster_count = 0;
  LaneCluster clusters[6] = {};  ///< By ascending axis, then by ascending stride.
  int lane_bits = 0;             ///< All the xor offsets of the clusters.

  int warp_parts = 1;

  WARPFOLD_INLINE constexpr bool valid() const { return fault == LayoutFault::kNone; }
  WARPFOLD_INLINE constexpr bool reduces(int axis) const { return (axes >> axis & 1) != 0; }

  /// The source register that is term number `term` (below `folded`) of result number `value`.
  WARPFOLD_INLINE constexpr int source_register(int value, int term) const {
    return compose(Level::kRegister, value, term);
  }

  /// The result that a source register goes into, and that a broadcast brings back to it.
  WARPFOLD_INLINE constexpr int result_register(int reg) const {
    return extract(Level::kRegister, false, reg);
  }

  /// Which of the `warp_parts` partial results a warp has.
  WARPFOLD_INLINE constexpr int warp_part(int warp) const {
    return extract(Level::kWarp, true, warp);
  }

  /// The number of results of the whole tile.
  WARPFOLD_INLINE constexpr int outputs() const {
    int product = 1;
    for (int axis = 0; axis < result.rank; ++axis) product *= result.extent(axis);
    return product;
  }

  /// The row-major number of the output in a slot of `result`.
  WARPFOLD_INLINE constexpr int output(Slot slot) const {
    int number = 0;
    for (int axis = 0; axis < result.rank; ++axis) {
      number = number * result.extent(axis) + result.index(axis, slot);
    }
    return number;
  }

  /// The elements of shared memory that step 3 needs.
  WARPFOLD_INLINE constexpr int shared_elements() const {
    return warp_parts > 1 ? warp_parts * outputs() : 0;
  }

  /// The 32-bit words that a lane's results fill. Elements of 1 or 2 bytes share words.
  WARPFOLD_INLINE constexpr int words(int element_bytes = 4) const {
    return element_bytes <= 2 ? (values * element_bytes + 3) / 4
                              : values * ((element_bytes + 3) / 4);
  }

  /// Each lane's shuffles in step 2 if every word takes its own butterfly.
  WARPFOLD_INLINE constexpr int butterfly_shuffles(int element_bytes = 4) const {
    int total = 0;
    for (int i = 0; i < cluster_count; ++i) {
      total += device::butterfly_shuffles(words(element_bytes), clusters[i].size);
    }
    return total;
  }

  /// Each lane's shuffles in step 2 with halving where it pays, as the headers do it.
  WARPFOLD_INLINE constexpr int shuffles(int element_bytes = 4) const {
    const int item_words = (element_bytes + 3) / 4;
    int total = 0;
    for (int i = 0; i < cluster_count; ++i) {
      total +=
          item_words * every_lane_shuffles(words(element_bytes) / item_words, clusters[i].size);
    }
    return total;
  }

  /// The reduced (or the kept) digits of a register's, lane's or warp's number, closed up.
  WARPFOLD_INLINE constexpr int extract(Level level, bool reduced, int number) const {
    int closed = 0;
    for (int i = source.digit_count - 1; i >= 0; --i) {
      const Digit digit = source.digits[i];
      if (digit.level == level && reduces(digit.axis) == reduced) {
        closed = closed * digit.count + digit.of(number);
      }
    }
    return closed;
  }

  /// The lowest number from which `extract` gives these two.
  WARPFOLD_INLINE constexpr int compose(Level level, int kept, int reduced) const {
    int number = 0;
    for (int i = 0; i < source.digit_count; ++i) {
      const Digit digit = source.digits[i];
      if (digit.level != level) continue;
      int& rest = reduces(digit.axis) ? reduced : kept;
      number += rest % digit.count * digit.stride;
      rest /= digit.count;
    }
    return number;
  }

  constexpr bool operator==(const ReductionPlan&) const = default;
};

namespace detail {

WARPFOLD_INLINE constexpr ReductionPlan faulty_plan(LayoutFault fault, int axis = -1) {
  return {.fault = fault, .fault_axis = axis};
}

WARPFOLD_INLINE constexpr Layout without_reduced_axes(const ReductionPlan& plan) {
  Layout result = {.warps = plan.source.warps, .by_xor = plan.source.by_xor};
  int renumbered[kMaxLayoutRank] = {};
  for (int axis = 0; axis < plan.source.rank; ++axis) {
    if (!plan.reduces(axis)) renumbered[axis] = result.rank++;
  }
  for (int i = 0; i < plan.source.digit_count; ++i) {
    Digit digit = plan.source.digits[i];
    if (plan.reduces(digit.axis)) continue;
    digit.axis = renumbered[digit.axis];
    if (digit.level == Level::kRegister) digit.stride = result.registers;
    add_digit(result, digit);
  }
  return result;
}

WARPFOLD_INLINE constexpr void add_cluster(ReductionPlan& plan, Digit digit) {
  plan.lane_bits |= (digit.count - 1) * digit.stride;
  if (plan.cluster_count > 0) {
    LaneCluster& last = plan.clusters[plan.cluster_count - 1];
    if (last.axis == digit.axis && last.size * last.stride == digit.stride) {
      last.size *= digit.count;
      return;
    }
  }
  plan.clusters[plan.cluster_count++] = {digit.count, digit.stride, digit.axis};
}

}  // namespace detail

/// Negative axes count from the last.
WARPFOLD_INLINE constexpr ReductionPlan plan_reduction(const Layout& layout, const IntList& axes,
                                                       int width = kWarpSize) {
  ReductionPlan plan = {.source = for_width(layout, width)};
  if (!plan.source.valid()) return detail::faulty_plan(plan.source.fault, plan.source.fault_axis);
  if (axes.size > kMaxLayoutRank) return detail::faulty_plan(LayoutFault::kAxisRepeated);
  for (int i = 0; i < axes.size; ++i) {
    const int axis = axes[i] < 0 ? axes[i] + layout.rank : axes[i];
    if (axis < 0 || axis >= layout.rank) return detail::faulty_plan(LayoutFault::kAxisOutOfRange);
    if (plan.reduces(axis)) return detail::faulty_plan(LayoutFault::kAxisRepeated, axis);
    plan.axes |= 1U << axis;
  }
  for (int axis = 0; axis < layout.rank; ++axis) {
    for (int i = 0; i < layout.digit_count; ++i) {
      const Digit digit = layout.digits[i];
      if (digit.axis != axis || !plan.reduces(axis)) continue;
      if (digit.level == Level::kRegister) {
        plan.folded *= digit.count;
      } else if (digit.level == Level::kWarp) {
        plan.warp_parts *= digit.count;
      } else if (!is_power_of_two(digit.count)) {
        return detail::faulty_plan(LayoutFault::kClusterSize, axis);
      } else if (!is_power_of_two(digit.stride)) {
        return detail::faulty_plan(LayoutFault::kClusterStride, axis);
      } else {
        detail::add_cluster(plan, digit);
      }
    }
  }
  plan.result = detail::without_reduced_axes(plan);
  plan.values = plan.result.registers;
  return plan;
}

}  // namespace warpfold::device
