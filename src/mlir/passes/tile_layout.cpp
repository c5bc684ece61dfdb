#include "mlir/passes/tile_layout.hpp"

#include "base/text.hpp"
#include "layout/nested_text.hpp"
#include "layout/presets.hpp"

namespace warpfold::passes {
namespace {

using device::Digit;
using device::Level;

/// The code is unrolled, and a lane has about 256 registers.
constexpr int kMaxRegisters = 4096;

Layout checked(const Layout& layout, mlir::Location location) {
  if (!layout.valid()) {
    throw Refusal{location, layout::describe_fault(layout.fault, layout.fault_axis)};
  }
  if (layout.registers > kMaxRegisters) {
    throw Refusal{location,
                  concat("each lane would hold ", layout.registers, " elements, and the limit is ",
                         kMaxRegisters, "; use a smaller tile or more lanes")};
  }
  return layout;
}

std::string layout_text(Operation* op) {
  const mlir::Attribute attribute = op->getAttr(kLayoutAttribute);
  if (auto text = mlir::dyn_cast<mlir::StringAttr>(attribute)) return text.str();
  if (auto opaque = mlir::dyn_cast<mlir::OpaqueAttr>(attribute)) return opaque.getAttrData().str();
  throw Refusal{op->getLoc(),
                "warpfold.layout must be a string that holds a preset's name or a "
                "nested_layout, or an #iree_vector_ext.nested_layout"};
}

llvm::SmallVector<Digit> thread_digits(const Layout& layout) {
  return llvm::filter_to_vector(digits_of(layout),
                                [](Digit digit) { return digit.level != Level::kRegister; });
}

AxisMap long_axes(Shape shape) {
  return llvm::filter_to_vector(identity_axes(shape.size()),
                                [&](int axis) { return shape[axis] != 1; });
}

}  // namespace

AxisMap identity_axes(int rank) { return llvm::to_vector(llvm::seq(rank)); }

Shape shape_of(Value value) {
  auto type = mlir::dyn_cast<VectorType>(value.getType());
  return type ? type.getShape() : Shape();
}

llvm::SmallVector<int64_t> shape_of(const Layout& layout) {
  llvm::SmallVector<int64_t> shape;
  for (int axis = 0; axis < layout.rank; ++axis) shape.push_back(layout.extent(axis));
  return shape;
}

Layout attached_layout(Operation* op, int width) {
  const std::string text = layout_text(op);
  try {
    const device::NestedForm form = layout::looks_like_preset(text)
                                        ? layout::find_preset(text, width).form
                                        : layout::parse_nested(text);
    return checked(device::for_width(device::nested_layout(form), width), op->getLoc());
  } catch (const Error& error) {
    throw Refusal{op->getLoc(), concat("in warpfold.layout: ", error.what())};
  }
}

Layout project(const Layout& layout, const AxisMap& axes, Shape shape, mlir::Location location) {
  using device::detail::add_digit;
  Layout result = {.rank = static_cast<int>(axes.size()), .warps = layout.warps};
  if (result.rank > device::kMaxLayoutRank) result.fault = device::LayoutFault::kRankTooHigh;
  const AxisMap followers = invert(axes, layout.rank);
  for (Digit digit : digits_of(layout)) {
    digit.axis = followers[digit.axis];
    if (digit.level == Level::kRegister) digit.stride = result.registers;
    if (digit.axis != kNoAxis) add_digit(result, digit);
  }
  for (int axis = result.rank - 1; axis >= 0; --axis) {
    if (axes[axis] != kNoAxis) continue;
    const int count = std::min<int64_t>(shape[axis], device::kMaxLayoutRegisters + 1);
    add_digit(result, {Level::kRegister, result.registers, count, axis, 1});
  }
  return checked(result, location);
}

bool same_threads(const Layout& a, const Layout& b) { return thread_digits(a) == thread_digits(b); }

std::optional<AxisMap> operand_axes(Operation* op) {
  namespace vector = mlir::vector;
  if (auto transpose = mlir::dyn_cast<vector::TransposeOp>(op)) {
    return AxisMap(transpose.getPermutation());
  }
  if (!mlir::isa<vector::BroadcastOp, vector::ShapeCastOp>(op) ||
      mlir::cast<VectorType>(op->getResult(0).getType()).isScalable()) {
    return std::nullopt;
  }
  const Shape from = shape_of(op->getOperand(0));
  const Shape to = shape_of(op->getResult(0));
  AxisMap axes(to.size(), kNoAxis);
  if (mlir::isa<vector::BroadcastOp>(op)) {
    for (const int axis : long_axes(from)) axes[axis + to.size() - from.size()] = axis;
    return axes;
  }
  // The element counts agree, so equal extents so far leave no axis over on either side.
  for (const auto [source, target] : llvm::zip(long_axes(from), long_axes(to))) {
    if (from[source] != to[target]) return std::nullopt;
    axes[target] = source;
  }
  return axes;
}

AxisMap invert(const AxisMap& axes, int rank) {
  AxisMap inverse(rank, kNoAxis);
  for (const auto [axis, other] : llvm::enumerate(axes)) {
    if (other != kNoAxis) inverse[other] = axis;
  }
  return inverse;
}

int64_t LayoutHint::free_axes(Shape shape) const {
  return llvm::count_if(long_axes(shape), [&](int axis) { return axes[axis] == kNoAxis; });
}

Layout LayoutHint::resolve(Shape shape, mlir::Location location) const {
  AxisMap all = axes;
  for (const int axis : long_axes(shape)) {
    for (int other = 0; other < origin.rank && all[axis] == kNoAxis; ++other) {
      if (origin.extent(other) == shape[axis] && !llvm::is_contained(all, other)) all[axis] = other;
    }
  }
  return project(origin, all, shape, location);
}

}  // namespace warpfold::passes
