// From the numbers of outputs and positions to addresses and indices.
#pragma once

#include "warpfold/device/kernels/arguments.cuh"
#include "warpfold/device/kernels/settings.cuh"

namespace warpfold::device {

/// This thread's place in a Geometry.
template <Geometry kGeometry>
struct Place {
  static constexpr int kAcross = kGeometry.across;
  static constexpr int kLanes = kGeometry.lanes;
  static constexpr int kOutputs = kGeometry.outputs;
  static constexpr int kSlots = kGeometry.slots();
  static constexpr int kBlockOutputs = kGeometry.block_outputs();
  static constexpr int kWarpLanes = kGeometry.warp_lanes();

  /// Among the threads that share its outputs.
  static WARPFOLD_DEVICE int lane() { return static_cast<int>(threadIdx.x / kAcross % kLanes); }

  /// The number within the block of the thread's output `i`.
  static WARPFOLD_DEVICE int output(int i) {
    const auto slot =
        static_cast<int>(threadIdx.x / (kAcross * kLanes) * kAcross + threadIdx.x % kAcross);
    return kGeometry.adjacent ? slot * kOutputs + i : i * kSlots + slot;
  }
};

/// A call's axes, for elements of type T. A *row* is all the elements of one output.
template <class T, Settings kSettings>
struct Indexing {
  using Index = If<kSettings.wide_index, uint64, uint32>;
  static constexpr int kKept = kSettings.kept_rank;
  static constexpr int kReduced = kSettings.reduced_rank;

  const Arguments<kKept + kReduced>& call;

  WARPFOLD_DEVICE const Axis& inner_axis() const { return call.axes[kKept + kReduced - 1]; }

  WARPFOLD_DEVICE const T* row(int input, Index output) const {
    return reinterpret_cast<const T*>(call.inputs[input]) +
           offset_of<kKept>(call.axes, output, [=](const Axis& a) { return a.strides[input]; });
  }

  /// From the start of a row.
  WARPFOLD_DEVICE int64 element_offset(int input, Index position) const {
    return offset_of<kReduced>(call.axes + kKept, position, [&](const Axis& axis) {
      const bool contiguous = kSettings.access != Access::kStrided && &axis == &inner_axis();
      return contiguous ? 1 : axis.strides[input];
    });
  }

  /// How many positions from this one on lie along the innermost axis.
  WARPFOLD_DEVICE Index run_from(Index position) const {
    Index run = 0;
    for_coordinates<kReduced>(call.axes + kKept, position, [&](const Axis& axis, Index coordinate) {
      if (&axis == &inner_axis()) run = static_cast<Index>(axis.extent) - coordinate;
    });
    return run;
  }

  /// What a position adds to an index, or to an output's address where the outputs have the axes.
  WARPFOLD_DEVICE int64 result_offset(Index position) const {
    const auto step = [](const Axis& axis) { return axis.result_step; };
    return offset_of<kReduced>(call.axes + kKept, position, step);
  }

  WARPFOLD_DEVICE Index index(Index position) const {
    return call.index_origin + result_offset(position);
  }

  /// The element that a row's token chooses, or null if the token is out of range.
  WARPFOLD_DEVICE const T* chosen(Index output) const {
    const int64 token = call.tokens[row_number(output)];
    if (token < 0 || token >= static_cast<int64>(length(output))) return nullptr;
    return row(0, output) + element_offset(0, token);
  }

  WARPFOLD_DEVICE int64 output_offset(Index output) const {
    return offset_of<kKept>(call.axes, output, [](const Axis& axis) { return axis.result_step; });
  }

  /// The entry of `output` in the arrays that have one for each row.
  WARPFOLD_DEVICE int64 row_number(Index output) const {
    return offset_of<kKept>(call.axes, output, [](const Axis& axis) { return axis.row_step; });
  }

  /// The elements of a row. A given length is clamped to the axis.
  WARPFOLD_DEVICE Index length(Index output) const {
    if constexpr (kSettings.ragged) {
      if (call.lengths.data == nullptr) return call.reduced_count;
      return lesser(greater<int64>(call.lengths[row_number(output)], 0), call.reduced_count);
    } else {
      return call.reduced_count;
    }
  }

  /// The thread's output `i` in the block that starts at `first`. Beyond the last output, threads
  /// repeat earlier ones, so that their loads need no test.
  WARPFOLD_DEVICE Index own_output(Index first, int i) const {
    using Thread = Place<kSettings.geometry>;
    const auto count = static_cast<Index>(call.output_count);
    if constexpr (kSettings.geometry.adjacent) {
      return lesser<Index>(first + Thread::output(0), count - Thread::kOutputs) + i;
    } else {
      return lesser<Index>(first + Thread::output(i), count - 1);
    }
  }
};

}  // namespace warpfold::device
