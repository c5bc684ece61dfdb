// The layouts of whole-tile values: reading them from ops, and carrying them through other ops.
#pragma once

#include <string>

#include "mlir/passes/emitter.hpp"
#include "warpfold/device/layout.cuh"

namespace warpfold::passes {

using device::Layout;
using Shape = llvm::ArrayRef<int64_t>;

inline constexpr llvm::StringLiteral kLayoutAttribute = "warpfold.layout";

/// Ends the pass with an error. MLIR has no exceptions, so it must not be thrown in a callback.
struct Refusal {
  mlir::Location location;
  std::string message;
};

/// For each axis of one tile, the axis of another that it follows, or kNoAxis.
using AxisMap = llvm::SmallVector<int>;
inline constexpr int kNoAxis = -1;

AxisMap identity_axes(int rank);

inline llvm::ArrayRef<device::Digit> digits_of(const Layout& layout) {
  return {layout.digits, layout.digits + layout.digit_count};
}

/// Empty for a scalar.
Shape shape_of(Value value);
llvm::SmallVector<int64_t> shape_of(const Layout& layout);

/// The layout in `op`'s kLayoutAttribute.
Layout attached_layout(Operation* op, int width);

/// The layout of a tile of `shape` whose axes follow those of `layout` as in `axes`. Every lane
/// holds the whole of an axis that follows none.
Layout project(const Layout& layout, const AxisMap& axes, Shape shape, mlir::Location location);

/// Whether each thread holds the same elements in both, in whatever order.
bool same_threads(const Layout& a, const Layout& b);

/// For a broadcast, a transpose or a cast of unit axes, the operand's axis for each of the result.
std::optional<AxisMap> operand_axes(Operation* op);

/// For each of `rank` axes, the entry of `axes` that names it.
AxisMap invert(const AxisMap& axes, int rank);

/// What is known of a value's layout: some of its axes follow those of a tile that it came from.
struct LayoutHint {
  Layout origin;
  AxisMap axes;
  bool after_reduction = false;

  /// The axes of `shape`, other than unit ones, that follow none yet.
  int64_t free_axes(Shape shape) const;
  /// Gives each free axis an unused axis of `origin` with its extent, which undoes a reduction.
  Layout resolve(Shape shape, mlir::Location location) const;
};

}  // namespace warpfold::passes
