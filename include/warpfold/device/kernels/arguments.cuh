// What the host passes to a kernel. The planner includes this header too.
#pragma once

#include "warpfold/device/reducer.cuh"

namespace warpfold::device {

inline constexpr int kMaxResults = 8;

/// Divides numbers below 2^31 by a multiplication and a shift.
struct Divisor {
  uint32 multiplier;
  uint32 shift;

  static WARPFOLD_INLINE Divisor of(uint32 divisor) {
    uint32 shift = 0;
    while ((uint64{1} << shift) < divisor) ++shift;
    const uint64 excess = (uint64{1} << shift) - divisor;
    return {static_cast<uint32>((excess << 32) / divisor + 1), shift};
  }

  WARPFOLD_INLINE uint32 divide(uint32 value) const {
    return (static_cast<uint32>(uint64{value} * multiplier >> 32) + value) >> shift;
  }
};

/// Strides count elements.
struct Axis {
  int64 extent;
  Divisor divisor;    ///< By the extent; unset for the outermost axis, and for 64-bit indices.
  int64 result_step;  ///< A kept axis's stride in the outputs; a reduced one's in the index.
  int64 row_step;     ///< A kept axis's stride in the arrays that have an entry for each row.
  int64 strides[kMaxInputs];
};

/// From the lowest address of an input to the end of its highest element. Kernels read nothing
/// else.
struct Span {
  const char* begin;
  const char* end;
};

/// An int32 or int64 for each row.
struct RowNumbers {
  const void* data;
  bool is_64_bit;

  WARPFOLD_INLINE int64 operator[](int64 row) const {
    if (is_64_bit) return static_cast<const int64*>(data)[row];
    return static_cast<const int32*>(data)[row];
  }
};

struct Call {
  int64 output_count;
  int64 reduced_count;
  int64 steps;  ///< Turns of a block's loop.
  int64 parts;  ///< Blocks that share an output.
  /// The next kernel may be placed at once: this grid leaves half of the multiprocessors free, or
  /// fills them all. Beside any other it would be placed unevenly, and lose more than it gains.
  bool releases_next;
  bool prefetches;  ///< Blocks ask L2 for their first packs before they wait for earlier kernels.

  const char* inputs[kMaxInputs];
  Span spans[kMaxInputs];
  char* outputs[kMaxResults];
  int64 index_origin;
  RowNumbers lengths;
  RowNumbers tokens;

  char* partials;
  uint32* counters;
  /// For a launch that merges partial results: how many each output has, and where they are.
  int64 earlier_parts;
  const char* earlier_partials;

  /// Where a reduction leaves each row's result for the launch that broadcasts it.
  char* scales;

  /// The bytes of a reducer that has members.
  alignas(8) char reducer[64];
};

/// The kept axes come first, and each list has its outermost axis first. The axes are last, so the
/// arguments for fewer of them are a prefix of the arguments for more.
template <int kAxes>
struct Arguments : Call {
  Axis axes[kAxes];
};

/// Calls `visit(axis, coordinate)` for the coordinates of a row-major `number`, innermost first.
template <int kRank, class Index, class Visit>
WARPFOLD_INLINE void for_coordinates(const Axis* axes, Index number, const Visit& visit) {
  WARPFOLD_UNROLL
  for (int i = kRank - 1; i > 0; --i) {
    const auto extent = static_cast<Index>(axes[i].extent);
    const Index outer = sizeof(Index) == 4 ? axes[i].divisor.divide(number) : number / extent;
    visit(axes[i], number - outer * extent);
    number = outer;
  }
  visit(axes[0], number);
}

/// The sum of the coordinates of `number`, each times `step_of(axis)`.
template <int kRank, class Index, class StepOf>
WARPFOLD_INLINE int64 offset_of(const Axis* axes, Index number, const StepOf& step_of) {
  int64 offset = 0;
  for_coordinates<kRank>(axes, number, [&](const Axis& axis, Index coordinate) {
    offset += static_cast<int64>(coordinate) * step_of(axis);
  });
  return offset;
}

}  // namespace warpfold::device
