// --warpfold-distribute-reductions: reductions of whole tiles become each thread's code.
//
// One walk carries layouts forward from the ops that name them. Reductions, writes and casts to
// registers are rewritten as it meets them, and pull in the fragments of whatever they use.
#include <llvm/Support/InterleavedRange.h>
#include <llvm/Support/ScopedPrinter.h>
#include <mlir/Analysis/TopologicalSortUtils.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/IR/Iterators.h>
#include <mlir/Interfaces/FunctionInterfaces.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <mlir/Pass/Pass.h>

#include "base/text.hpp"
#include "mlir/passes/fragments.hpp"
#include "mlir/passes/passes.hpp"
#include "mlir/passes/reduction_steps.hpp"
#include "mlir/passes/tile_access.hpp"

namespace warpfold::passes {
namespace {

using mlir::UnrealizedConversionCastOp;
using mlir::vector::MultiDimReductionOp;

/// Lists definitions before their uses, whatever order the blocks are written in.
void list_ops(Operation* op, llvm::SmallVectorImpl<Operation*>& ops) {
  ops.push_back(op);
  if (MaskedOp(op).mask) return;
  for (mlir::Region& region : op->getRegions()) {
    for (mlir::Block* block : mlir::getBlocksSortedByDominance(region)) {
      for (Operation& inner : *block) list_ops(&inner, ops);
    }
  }
}

/// A function's results are the caller's business; any other use leaves code that cannot run.
void warn_of_whole_uses(Value tile) {
  for (Operation* user : tile.getUsers()) {
    if (mlir::isa<mlir::FunctionOpInterface>(user->getParentOp()) &&
        user == &user->getBlock()->back() && user->getNumSuccessors() == 0) {
      continue;
    }
    mlir::emitWarning(user->getLoc())
        << user->getName() << " is not distributed, so a cast from a lane's registers to the whole "
        << tile.getType() << " remains; cast it to registers first, or pass it through memory";
  }
}

class Distributor {
 public:
  explicit Distributor(int width) : width_(width), fragments_(width) {}

  void run(Operation* root) {
    llvm::SmallVector<Operation*> ops;
    list_ops(root, ops);
    root->walk([&](Operation* op) { original_.insert(op); });
    for (Operation* op : ops) read_attribute(op);
    for (Operation* op : ops) visit(op);
    for (Operation* op : llvm::reverse(ops)) retire(op);
    // Folding as the code is built leaves constants and positions that nothing uses.
    root->walk<mlir::WalkOrder::PostOrder, mlir::ReverseIterator>([&](Operation* op) {
      if (!original_.contains(op) && mlir::isOpTriviallyDead(op)) op->erase();
    });
  }

 private:
  /// The layout is that of the op's result, or else of its first operand.
  void read_attribute(Operation* outer) {
    Operation* op = MaskedOp(outer).op;
    if (!op->hasAttr(kLayoutAttribute)) {
      if (!outer->hasAttr(kLayoutAttribute)) return;
      op->setAttr(kLayoutAttribute, outer->getAttr(kLayoutAttribute));
    }
    const Layout layout = attached_layout(op, width_);
    const auto fits = [&](Value value) {
      auto type = mlir::dyn_cast<VectorType>(value.getType());
      return type && !type.isScalable() && type.getShape() == Shape(shape_of(layout));
    };
    const bool reduces = mlir::isa<MultiDimReductionOp>(op);
    const bool describes_result =
        !reduces && outer->getNumResults() == 1 && fits(outer->getResult(0));
    if (!describes_result && (op->getNumOperands() == 0 || !fits(op->getOperand(0)))) {
      throw Refusal{op->getLoc(),
                    concat("the layout covers a tile of shape [",
                           llvm::to_string(llvm::interleaved(shape_of(layout))), "], which is not ",
                           "the shape of this op's vector; along each axis the five tiles' counts "
                           "must multiply to the extent")};
    }
    const auto access = as_tile_access(op, {});
    if (describes_result) {
      hint(outer->getResult(0), layout);
    } else if (reduces || access || mlir::isa<UnrealizedConversionCastOp>(op)) {
      operand_layouts_[outer] = layout;
      hint(op->getOperand(0), layout);
    } else {
      throw Refusal{op->getLoc(),
                    concat(op->getName().getStringRef().str(), " cannot be given its ",
                           "operand's layout; use vector.multi_reduction")};
    }
  }

  /// Constants and broadcasts get no hint, since they serve any layout and may be shared.
  void hint(Value tile, const Layout& layout) {
    for (Values pending = {tile}; !pending.empty();) {
      const Value value = pending.pop_back_val();
      Operation* op = value.getDefiningOp();
      const bool flexible = op && !op->hasAttr(kLayoutAttribute) &&
                            (mlir::isa<mlir::arith::ConstantOp>(op) || operand_axes(op));
      if (flexible || !mlir::isa<VectorType>(value.getType())) continue;
      const bool added =
          hints_.try_emplace(value, LayoutHint{layout, identity_axes(layout.rank)}).second;
      if (added && op && is_elementwise(op)) llvm::append_range(pending, op->getOperands());
    }
  }

  std::optional<Layout> layout_of(Value tile, Operation* user) const {
    const auto found = hints_.find(tile);
    if (found == hints_.end() || !mlir::isa<VectorType>(tile.getType())) return std::nullopt;
    return found->second.resolve(shape_of(tile), user->getLoc());
  }

  void visit(Operation* outer) {
    const MaskedOp masked(outer);
    Operation* op = masked.op;
    if (op->getNumOperands() == 0) return;
    if (is_elementwise(op) || operand_axes(op)) return carry_hint(op);

    const auto access = as_tile_access(op, masked.mask);
    const bool casts = mlir::isa<UnrealizedConversionCastOp>(op) && op->getNumOperands() == 1 &&
                       op->getNumResults() == 1;
    auto reduction = mlir::dyn_cast<MultiDimReductionOp>(op);
    if (!reduction && !casts && !(access && access->stored)) return;

    const Value tile = op->getOperand(0);
    const auto named = operand_layouts_.find(outer);
    const auto layout = named != operand_layouts_.end() ? named->second : layout_of(tile, op);
    if (!layout) {
      // A cast that names its layout fixes the order of its registers before anything asks.
      if (casts && op->hasAttr(kLayoutAttribute)) {
        fragments_.get(op->getResult(0), attached_layout(op, width_), op);
      }
      return;
    }
    replaced_.insert(outer);
    if (reduction) return reduce(outer, reduction, masked.mask, *layout);
    LaneEmitter emit(outer, width_);
    const Value registers = fragments_.get(tile, *layout, outer);
    if (casts) {
      Value result = op->getResult(0);
      return result.replaceAllUsesWith(reshape_registers(emit, registers, result.getType()));
    }
    write_tile(emit, *access, {*layout, registers}, fragments_.get(access->mask, *layout, outer));
  }

  /// Gives the result of `op` the most complete of its operands' hints, unless it has its own.
  void carry_hint(Operation* op) {
    const Value result = op->getResult(0);
    const Shape shape = shape_of(result);
    std::optional<LayoutHint> best;
    bool after_reduction = false;
    for (const Value operand : op->getOperands()) {
      const auto found = hints_.find(operand);
      if (found == hints_.end()) continue;
      LayoutHint next = found->second;
      const bool scalar = !mlir::isa<VectorType>(operand.getType());
      if (const auto axes = operand_axes(op)) {
        // Every thread has a scalar result, so only its way back to the whole tile needs a layout.
        if (scalar && shape != Shape(shape_of(next.origin))) continue;
        next.axes = *axes;
        for (int& axis : next.axes) axis = axis == kNoAxis ? axis : found->second.axes[axis];
      } else if (shape_of(operand) != shape) {
        continue;
      }
      after_reduction |= next.after_reduction;
      if (!best || next.free_axes(shape) < best->free_axes(shape)) best = next;
    }
    if (!best) return;
    hints_.try_emplace(result, *best).first->second.after_reduction = after_reduction;
    if (after_reduction && mlir::isa<VectorType>(result.getType())) replaced_.insert(op);
  }

  void reduce(Operation* outer, MultiDimReductionOp op, Value mask, const Layout& layout) {
    const device::ReductionPlan plan = plan_for(op, layout, width_);
    LaneEmitter emit(outer, width_);
    emit.setLoc(op.getLoc());
    Value registers = fragments_.get(op.getSource(), layout, outer);
    if (mask)
      registers = apply_mask(emit, op.getKind(), registers, fragments_.get(mask, layout, outer));
    const Value total = emit_reduction(emit, op, plan, registers);

    Value result = outer->getResult(0);
    if (mlir::isa<VectorType>(result.getType())) {
      const Value accumulator = fragments_.get(op.getAcc(), plan.result, outer);
      fragments_.fix(result, {plan.result, emit.combine(op.getKind(), total, accumulator)});
    } else {
      const Value scalar = emit.combine(op.getKind(), emit.elements_of(total)[0], op.getAcc());
      result.replaceAllUsesWith(scalar);
      result = scalar;
    }
    const AxisMap kept = llvm::filter_to_vector(identity_axes(layout.rank),
                                                [&](int axis) { return !plan.reduces(axis); });
    hints_[result] = {layout, kept, /*after_reduction=*/true};
  }

  /// Erases `op` if per-thread code has taken its place. An op that still wants the whole tile
  /// gets it through a cast.
  void retire(Operation* op) {
    Value result = op->getNumResults() == 1 ? op->getResult(0) : Value();
    if (!replaced_.contains(op)) {
      if (!fragments_.contains(result) || !mlir::isOpTriviallyDead(op)) return;
    } else if (result && !result.use_empty()) {
      warn_of_whole_uses(result);
      const Value registers = fragments_.get(result, *layout_of(result, op), op);
      result.replaceAllUsesWith(
          Emitter(op).make<UnrealizedConversionCastOp>(result.getType(), registers).getResult(0));
    }
    fragments_.forget(result);
    op->walk([&](Operation* inner) { original_.erase(inner); });
    op->erase();
  }

  int width_;
  Fragments fragments_;
  llvm::DenseMap<Value, LayoutHint> hints_;
  llvm::DenseMap<Operation*, Layout> operand_layouts_;
  llvm::DenseSet<Operation*> original_;
  llvm::DenseSet<Operation*> replaced_;
};

class DistributeReductions : public mlir::PassWrapper<DistributeReductions, mlir::OperationPass<>> {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DistributeReductions)

  DistributeReductions() = default;
  // The pass manager copies the options' values; the options themselves cannot be copied.
  DistributeReductions(const DistributeReductions& other) : PassWrapper(other) {}

  llvm::StringRef getArgument() const override { return "warpfold-distribute-reductions"; }
  llvm::StringRef getDescription() const override {
    return "Turn each vector.multi_reduction that has a warpfold.layout into per-lane code";
  }

  /// The pass adds workgroup memory to the module.
  bool canScheduleOn(mlir::RegisteredOperationName name) const override {
    return name.getStringRef() == "builtin.module" || name.getStringRef() == "gpu.module";
  }

  void getDependentDialects(mlir::DialectRegistry& registry) const override {
    registry.insert<mlir::arith::ArithDialect, mlir::gpu::GPUDialect, mlir::memref::MemRefDialect,
                    mlir::scf::SCFDialect, mlir::vector::VectorDialect>();
  }

  void runOnOperation() override {
    if (mlir::failed(check_width(getOperation(), width_))) return signalPassFailure();
    try {
      Distributor(width_).run(getOperation());
    } catch (const Refusal& refusal) {
      mlir::emitError(refusal.location, refusal.message);
      signalPassFailure();
    }
  }

 private:
  Option<int> width_{*this, "width", llvm::cl::desc("Lanes in a subgroup: 32 or 64"),
                     llvm::cl::init(32)};
};

}  // namespace

void register_distribute_reductions() { mlir::PassRegistration<DistributeReductions>(); }

}  // namespace warpfold::passes
