// Builds one thread's code for a tile: where the thread is, and which elements it holds.
#pragma once

#include <mlir/Dialect/SCF/IR/SCF.h>

#include "mlir/passes/tile_layout.hpp"

namespace warpfold::passes {

/// A thread's share of a tile.
struct Fragment {
  Layout layout;
  Value registers;  ///< A vector of `layout.registers` elements.
};

class LaneEmitter : public Emitter {
 public:
  LaneEmitter(Operation* op, int width) : Emitter(op), width_(width) {}

  int width() const { return width_; }

  /// The number of the thread's lane or subgroup. Threads count along x, then y, then z.
  Value number(device::Level level);
  Value digit(device::Digit digit);
  /// `sum + value * factor`, of indices.
  Value add_scaled(Value sum, Value value, int64_t factor);
  Value add(Value value, int64_t offset) { return fold<mlir::arith::AddIOp>(value, index(offset)); }
  Value both(Value a, Value b) { return !a ? b : !b ? a : fold<mlir::arith::AndIOp>(a, b); }

  /// The position of the element in the thread's first register. That of any other lies
  /// `register_offset` further.
  Values first_position(const Layout& layout);
  /// The row-major number of the element in each of the thread's registers.
  Values element_numbers(const Layout& layout);
  /// True in one of the lanes (or subgroups) that hold the same elements. Null means in all.
  Value is_first_copy(const Layout& layout, device::Level level);

  /// Runs `body` where `condition` holds or is null.
  template <class Body>
  void when(Value condition, const Body& body) {
    const InsertionGuard guard(*this);
    if (condition) setInsertionPointToStart(make<mlir::scf::IfOp>(condition, false).thenBlock());
    body();
  }

  Value vector_of(const Values& elements);
  Value pick(Value registers, llvm::ArrayRef<int64_t> numbers);
  /// The registers for `layout`, whose axes follow those of `source` as in `axes`. The thread must
  /// already hold every element that it needs.
  Value rearrange(const Fragment& source, const Layout& layout, const AxisMap& axes);

 private:
  int width_;
  Value thread_;
};

inline int register_offset(const Layout& layout, int axis, int reg) {
  return layout.index(axis, {.reg = reg});
}

}  // namespace warpfold::passes
