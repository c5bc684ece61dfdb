// Shorthand for the ops that both passes build, and what is known of the block that runs them.
//
// The passes never call `hasTrait` or `m_Constant`. A trait is identified by the compiler's
// spelling of its name, so those are always false when GCC builds this and Clang built MLIR.
#pragma once

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/IR/Builders.h>

#include <cstdint>
#include <optional>

namespace warpfold::passes {

using mlir::Operation;
using mlir::Type;
using mlir::Value;
using mlir::VectorType;
using Values = llvm::SmallVector<Value>;

class Emitter : public mlir::ImplicitLocOpBuilder {
 public:
  /// Builds in front of `op`, with its location.
  explicit Emitter(Operation* op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  template <class Op, class... Arguments>
  Op make(Arguments&&... arguments) {
    return Op::create(*this, getLoc(), std::forward<Arguments>(arguments)...);
  }

  template <class Op, class... Arguments>
  Value fold(Arguments&&... arguments) {
    return createOrFold<Op>(std::forward<Arguments>(arguments)...);
  }

  Value constant(mlir::TypedAttr value) { return make<mlir::arith::ConstantOp>(value); }
  Value integer(Type type, int64_t value) { return constant(getIntegerAttr(type, value)); }
  Value index(int64_t value) { return constant(getIndexAttr(value)); }

  Value select(Value condition, Value yes, Value no) {
    return fold<mlir::arith::SelectOp>(condition, yes, no);
  }
  Value compare(mlir::arith::CmpIPredicate predicate, Value left, Value right) {
    return fold<mlir::arith::CmpIOp>(predicate, left, right);
  }
  Value combine(mlir::vector::CombiningKind kind, Value left, Value right) {
    return mlir::vector::makeArithReduction(*this, getLoc(), kind, left, right);
  }

  /// The elements of a vector in row-major order, or the scalar itself.
  Values elements_of(Value value);
  /// The inverse of `elements_of`.
  Value from_elements(Type type, llvm::ArrayRef<Value> elements);
};

/// The number of threads in the blocks that run `op`, where its gpu.func or gpu.launch says so.
std::optional<int64_t> known_block_threads(Operation* op);

/// Fails with a diagnostic on `root` unless `width` is that of a subgroup.
mlir::LogicalResult check_width(Operation* root, int width);

}  // namespace warpfold::passes
