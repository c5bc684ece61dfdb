// What can be wrong with a layout or with a reduction over it, in words that serve both as a
// compiler's diagnostic and as a tool's message.
#pragma once

#include "warpfold/device/platform.cuh"

// A static_assert takes only a literal, so the one list of messages is a macro.
// clang-format off
#define WARPFOLD_LAYOUT_FAULTS(X)                                                                  \
  X(kRankTooHigh, "a layout can have at most 16 axes")                                             \
  X(kRanksDiffer, "every list or basis of a layout must have one entry for each axis")             \
  X(kCountBelowOne, "every count in a layout's tiles must be at least 1")                          \
  X(kNegativeStride, "a layout's strides and bases must not be negative")                          \
  X(kZeroStride, "an axis that is spread over several lanes or warps needs a stride above 0")      \
  X(kOverlap, "two axes of the layout claim the same lanes or warps: each stride must be a "       \
              "multiple of the next smaller stride times its count")                               \
  X(kTooWide, "the layout needs more lanes than a warp has: a count of lanes times its stride "    \
              "must not exceed the width, so spread the rest over warps")                          \
  X(kTooManyWarps, "a layout can span at most 64 warps")                                           \
  X(kTooManyRegisters, "a layout can give each lane at most 65536 registers")                      \
  X(kDiagonalBasis, "each basis of a layout must move along one axis only")                        \
  X(kDependentBases, "a basis of the layout is the xor of others: mark copies with a zero basis")  \
  X(kHoles, "the layout's bases skip some positions of an axis, which no lane would hold")         \
  X(kPresetShape, "the matrix instruction has no accumulator of this shape: each extent must be "  \
                  "a positive multiple of the instruction's own")                                  \
  X(kBadWidth, "a warp's width must be a power of two, at most 64")                                \
  X(kAxisOutOfRange, "the layout has no such axis")                                                \
  X(kAxisRepeated, "an axis to reduce is named twice")                                             \
  X(kClusterSize, "a reduced axis must lie over a number of lanes that is a power of two: pad it " \
                  "with the identity")                                                             \
  X(kClusterStride, "the lanes of a reduced axis must lie a power of two apart")
// clang-format on

namespace warpfold::device {

enum class LayoutFault {
  kNone,
#define WARPFOLD_FAULT(name, message) name,
  WARPFOLD_LAYOUT_FAULTS(WARPFOLD_FAULT)
#undef WARPFOLD_FAULT
};

/// Empty for kNone.
WARPFOLD_INLINE constexpr const char* fault_message(LayoutFault fault) {
#define WARPFOLD_FAULT(name, message) \
  if (fault == LayoutFault::name) return message;
  WARPFOLD_LAYOUT_FAULTS(WARPFOLD_FAULT)
#undef WARPFOLD_FAULT
  return "";
}

/// Stops the compilation with the fault's message, if there is a fault.
template <LayoutFault kFault>
WARPFOLD_INLINE constexpr bool require_no_fault() {
#define WARPFOLD_FAULT(name, message) static_assert(kFault != LayoutFault::name, message);
  WARPFOLD_LAYOUT_FAULTS(WARPFOLD_FAULT)
#undef WARPFOLD_FAULT
  return kFault == LayoutFault::kNone;
}

}  // namespace warpfold::device
