#include "mlir/passes/fragments.hpp"

#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/ScopedPrinter.h>
#include <mlir/IR/TypeUtilities.h>

#include "base/text.hpp"
#include "mlir/passes/tile_access.hpp"

namespace warpfold::passes {
namespace {

namespace vector = mlir::vector;

/// Keeps the recursion inside a thread's stack.
constexpr int kMaxChain = 1000;

VectorType registers_type(Value tile, const Layout& layout) {
  return VectorType::get({layout.registers}, mlir::getElementTypeOrSelf(tile));
}

Value constant_fragment(LaneEmitter& emit, mlir::DenseElementsAttr tile, const Layout& layout) {
  const Type element = tile.getElementType();
  if (tile.isSplat()) {
    return emit.constant(tile.resizeSplat(VectorType::get({layout.registers}, element)));
  }
  const Value table = emit.constant(tile.reshape(VectorType::get({tile.size()}, element)));
  Values elements;
  for (const Value number : emit.element_numbers(layout)) {
    elements.push_back(emit.make<vector::ExtractOp>(table, mlir::OpFoldResult(number)));
  }
  return emit.vector_of(elements);
}

/// True at the positions that lie below `bounds` on every axis.
Value mask_fragment(LaneEmitter& emit, const Values& bounds, const Layout& layout) {
  Values first = emit.first_position(layout);
  // A mask of rank 0 has one bound.
  first.resize(bounds.size(), emit.index(0));
  Values elements(layout.registers);
  for (int reg = 0; reg < layout.registers; ++reg) {
    for (const auto [axis, bound] : llvm::enumerate(bounds)) {
      const Value position = emit.add(first[axis], register_offset(layout, axis, reg));
      elements[reg] =
          emit.both(elements[reg], emit.compare(mlir::arith::CmpIPredicate::slt, position, bound));
    }
  }
  return emit.vector_of(elements);
}

}  // namespace

MaskedOp::MaskedOp(Operation* outer) : op(outer) {
  auto masking = mlir::dyn_cast<vector::MaskOp>(outer);
  if (!masking || masking.isEmpty() || masking.hasPassthru()) return;
  op = masking.getMaskableOp();
  mask = masking.getMask();
}

bool is_elementwise(Operation* op) {
  return mlir::OpTrait::hasElementwiseMappableTraits(op) && op->getNumResults() == 1 &&
         op->getNumRegions() == 0;
}

Value reshape_registers(Emitter& emit, Value value, Type type) {
  if (value.getType() == type) return value;
  const auto flat = [](Type each) {
    auto shaped = mlir::dyn_cast<VectorType>(each);
    if (!shaped) return std::pair(int64_t{1}, each);
    return std::pair(shaped.isScalable() ? 0 : shaped.getNumElements(), shaped.getElementType());
  };
  if (flat(value.getType()) != flat(type)) {
    throw Refusal{emit.getLoc(),
                  concat("a lane's registers cannot go from ", llvm::to_string(value.getType()),
                         " to ", llvm::to_string(type),
                         "; the cast must have as many elements as the layout gives each lane")};
  }
  return emit.from_elements(type, emit.elements_of(value));
}

Value Fragments::get(Value tile, const Layout& layout, Operation* user) {
  if (!tile) return {};
  if (const auto found = known_.find(tile); found != known_.end()) {
    for (const Fragment& fragment : found->second.fragments) {
      if (!same_threads(fragment.layout, layout)) continue;
      return LaneEmitter(user, width_).rearrange(fragment, layout, identity_axes(layout.rank));
    }
    if (found->second.fixed) {
      throw Refusal{user->getLoc(),
                    concat("an operand of type ", llvm::to_string(tile.getType()),
                           " lies in other threads than this op needs it in; give both the same "
                           "layout, or pass it through memory")};
    }
  }
  const llvm::SaveAndRestore depth(depth_, depth_ + 1);
  if (depth_ > kMaxChain) {
    throw Refusal{user->getLoc(), concat("this op is part of a chain of more than ", kMaxChain,
                                         " ops on one tile; use a loop")};
  }

  Operation* op = tile.getDefiningOp();
  auto cast = mlir::dyn_cast_if_present<mlir::UnrealizedConversionCastOp>(op);
  if (cast && cast.getNumOperands() == 1 && cast.getNumResults() == 1) {
    Emitter emit(op);
    const Value registers =
        reshape_registers(emit, op->getOperand(0), registers_type(tile, layout));
    fix(tile, {layout, registers});
    return registers;
  }
  Value registers = op ? build(op, layout) : Value();
  if (!registers) {
    Emitter emit(user);
    emit.setInsertionPointAfterValue(tile);
    registers = emit.make<mlir::UnrealizedConversionCastOp>(registers_type(tile, layout), tile)
                    .getResult(0);
  }
  known_[tile].fragments.push_back({layout, registers});
  return registers;
}

Value Fragments::build(Operation* op, const Layout& layout) {
  if (op->getNumResults() != 1) return {};
  LaneEmitter emit(op, width_);
  const VectorType type = registers_type(op->getResult(0), layout);

  if (auto constant = mlir::dyn_cast<mlir::arith::ConstantOp>(op)) {
    const auto tile = mlir::dyn_cast<mlir::DenseElementsAttr>(constant.getValue());
    return tile ? constant_fragment(emit, tile, layout) : Value();
  }
  if (auto mask = mlir::dyn_cast<vector::ConstantMaskOp>(op)) {
    Values bounds;
    for (const int64_t bound : mask.getMaskDimSizes()) bounds.push_back(emit.index(bound));
    return mask_fragment(emit, bounds, layout);
  }
  if (mlir::isa<vector::CreateMaskOp>(op)) return mask_fragment(emit, op->getOperands(), layout);
  if (mlir::isa<vector::StepOp>(op)) return emit.vector_of(emit.element_numbers(layout));

  if (const auto axes = operand_axes(op)) {
    const Value operand = op->getOperand(0);
    if (!mlir::isa<VectorType>(operand.getType()))
      return emit.make<vector::BroadcastOp>(type, operand);
    const Shape shape = shape_of(operand);
    const Layout source = project(layout, invert(*axes, shape.size()), shape, op->getLoc());
    return emit.rearrange({source, get(operand, source, op)}, layout, *axes);
  }
  if (is_elementwise(op)) {
    Values operands = op->getOperands();
    for (Value& operand : operands) {
      if (mlir::isa<VectorType>(operand.getType())) operand = get(operand, layout, op);
    }
    Operation* copy = emit.clone(*op);
    copy->removeAttr(kLayoutAttribute);
    copy->setOperands(operands);
    copy->getResult(0).setType(type);
    return copy->getResult(0);
  }
  const MaskedOp masked(op);
  if (const auto access = as_tile_access(masked.op, masked.mask)) {
    return read_tile(emit, *access, layout, get(access->mask, layout, op));
  }
  return {};
}

}  // namespace warpfold::passes
