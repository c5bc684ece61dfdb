// Each thread's share of whole-tile values, built on demand from the ops that define them.
#pragma once

#include "mlir/passes/lane_emitter.hpp"

namespace warpfold::passes {

/// An op, looking through the vector.mask around it.
struct MaskedOp {
  explicit MaskedOp(Operation* outer);

  Operation* op;
  Value mask;  ///< Null without a vector.mask.
};

/// Whether `op` has one result, each element of which depends only on the same one of its operands.
bool is_elementwise(Operation* op);

/// `value` with the same elements as another shape, or as a scalar. Refuses a type that differs
/// in their number or their type.
Value reshape_registers(Emitter& emit, Value value, Type type);

class Fragments {
 public:
  explicit Fragments(int width) : width_(width) {}

  /// The thread's registers of `tile` for `user`, which may be the op that defines it. Null for
  /// null.
  Value get(Value tile, const Layout& layout, Operation* user);

  /// Records registers that no other layout can be made from without moving data between threads.
  void fix(Value tile, const Fragment& fragment) { known_[tile] = {{fragment}, true}; }
  bool contains(Value tile) const { return known_.contains(tile); }
  void forget(Value tile) { known_.erase(tile); }

 private:
  struct Known {
    llvm::SmallVector<Fragment, 1> fragments;
    bool fixed = false;
  };

  /// Null if `op` is none that this understands.
  Value build(Operation* op, const Layout& layout);

  int width_;
  int depth_ = 0;
  llvm::DenseMap<Value, Known> known_;
};

}  // namespace warpfold::passes
