#include "mlir/passes/reduction_steps.hpp"

#include <llvm/Support/ScopedPrinter.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/IR/SymbolTable.h>

#include "base/text.hpp"
#include "layout/fold_tree.hpp"
#include "layout/nested_text.hpp"

namespace warpfold::passes {
namespace {

namespace gpu = mlir::gpu;
namespace memref = mlir::memref;
using device::Level;
using device::ReductionPlan;
using Kind = mlir::vector::CombiningKind;

constexpr int64_t kMaxBlockThreads = 1024;
constexpr llvm::StringLiteral kScratchName = "warpfold_scratch";

/// Null if the type has none.
mlir::TypedAttr identity(Kind kind, Type type) {
  if (auto real = mlir::dyn_cast<mlir::FloatType>(type)) {
    using llvm::APFloat;
    const llvm::fltSemantics& format = real.getFloatSemantics();
    const bool negative = kind == Kind::MAXIMUMF || kind == Kind::MAXNUMF;
    if (kind == Kind::ADD && !APFloat::semanticsHasZero(format)) return {};
    if (kind == Kind::ADD) return mlir::FloatAttr::get(type, -0.0);
    if (kind == Kind::MUL) return mlir::FloatAttr::get(type, 1.0);
    if ((kind == Kind::MINNUMF || kind == Kind::MAXNUMF) && APFloat::semanticsHasNaN(format)) {
      return mlir::FloatAttr::get(type, APFloat::getQNaN(format));
    }
    if (negative && !APFloat::semanticsHasSignedRepr(format)) {
      return mlir::FloatAttr::get(type, APFloat::getSmallest(format));
    }
    return mlir::FloatAttr::get(type, APFloat::semanticsHasInf(format)
                                          ? APFloat::getInf(format, negative)
                                          : APFloat::getLargest(format, negative));
  }
  using llvm::APInt;
  const unsigned bits = type.getIntOrFloatBitWidth();
  APInt value = APInt::getZero(bits);
  if (kind == Kind::MUL) value = 1;
  if (kind == Kind::AND || kind == Kind::MINUI) value = APInt::getAllOnes(bits);
  if (kind == Kind::MINSI) value = APInt::getSignedMaxValue(bits);
  if (kind == Kind::MAXSI) value = APInt::getSignedMinValue(bits);
  return mlir::IntegerAttr::get(type, value);
}

bool suits(Kind kind, Type type) {
  const bool for_floats =
      llvm::is_contained({Kind::MINNUMF, Kind::MAXNUMF, Kind::MINIMUMF, Kind::MAXIMUMF}, kind);
  if (mlir::isa<mlir::FloatType>(type)) return for_floats || kind == Kind::ADD || kind == Kind::MUL;
  return !for_floats && type.isSignlessInteger() && type.getIntOrFloatBitWidth() > 0;
}

/// A launch lies in the host's module, where a global cannot be in workgroup memory.
Value launch_scratch(gpu::LaunchOp launch, mlir::MemRefType type) {
  mlir::Builder builder(launch);
  const mlir::Location mark = mlir::NameLoc::get(builder.getStringAttr(kScratchName));
  for (const mlir::BlockArgument buffer : launch.getWorkgroupAttributions()) {
    if (buffer.getType() == type && buffer.getLoc() == mark) return buffer;
  }
  // Not addWorkgroupAttribution, which needs the count to be there already.
  const unsigned count = launch.getNumWorkgroupAttributions();
  const unsigned place = launch.getNumConfigRegionAttributes() + count;
  launch->setAttr(launch.getNumWorkgroupAttributionsAttrName(),
                  builder.getI64IntegerAttr(count + 1));
  return launch.getBody().insertArgument(place, type, mark);
}

/// Reductions share a buffer of each type, since each one begins with a barrier.
Value scratch_buffer(LaneEmitter& emit, Operation* op, Shape shape, Type element) {
  const auto type =
      mlir::MemRefType::get(shape, element, mlir::MemRefLayoutAttrInterface(),
                            emit.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
  if (auto launch = op->getParentOfType<gpu::LaunchOp>()) return launch_scratch(launch, type);
  Operation* module = mlir::SymbolTable::getNearestSymbolTable(op);
  for (auto global : module->getRegion(0).getOps<memref::GlobalOp>()) {
    if (global.getType() == type && global->hasAttr("warpfold.scratch")) {
      return emit.make<memref::GetGlobalOp>(type, global.getName());
    }
  }
  mlir::OpBuilder detached(emit.getContext());
  auto global = memref::GlobalOp::create(detached, emit.getLoc(), kScratchName,
                                         emit.getStringAttr("private"), type, emit.getUnitAttr(),
                                         /*constant=*/false, emit.getI64IntegerAttr(16));
  global->setAttr("warpfold.scratch", emit.getUnitAttr());
  const mlir::StringAttr name =
      mlir::SymbolTable(module).insert(global, module->getRegion(0).front().begin());
  return emit.make<memref::GetGlobalOp>(type, name.getValue());
}

template <class Term>
Value fold_terms(LaneEmitter& emit, Kind kind, int count, const Term& term) {
  return layout::fold_tree(count, term, [&](Value a, Value b) { return emit.combine(kind, a, b); });
}

Value fold_in_thread(LaneEmitter& emit, Kind kind, const ReductionPlan& plan, Value registers) {
  return fold_terms(emit, kind, plan.folded, [&](int term) {
    llvm::SmallVector<int64_t> numbers;
    for (int value = 0; value < plan.values; ++value) {
      numbers.push_back(plan.source_register(value, term));
    }
    return emit.pick(registers, numbers);
  });
}

/// The buffer has a row for each part of each group of `plan.source.warps` subgroups in the block.
Value combine_subgroups(LaneEmitter& emit, mlir::vector::MultiDimReductionOp op,
                        const ReductionPlan& plan, Value partial) {
  const int64_t threads = known_block_threads(op).value_or(kMaxBlockThreads);
  const int64_t groups = llvm::divideCeilSigned(threads, plan.source.warps * emit.width());
  const Value scratch = scratch_buffer(emit, op, {groups * plan.warp_parts, plan.outputs()},
                                       op.getSourceVectorType().getElementType());
  const Value group =
      emit.fold<mlir::arith::DivUIOp>(emit.number(Level::kWarp), emit.index(plan.source.warps));
  const Value first_row = emit.add_scaled(emit.index(0), group, plan.warp_parts);
  Value own_row = first_row;
  for (const device::Digit digit : digits_of(plan.source)) {
    if (digit.level != Level::kWarp || !plan.reduces(digit.axis)) continue;
    own_row = emit.add_scaled(own_row, emit.digit(digit), plan.warp_part(digit.stride));
  }
  const Values columns = emit.element_numbers(plan.result);
  const Value first_lane = emit.is_first_copy(plan.result, Level::kLane);
  const Value writes = emit.both(first_lane, emit.is_first_copy(plan.source, Level::kWarp));

  emit.make<gpu::BarrierOp>();
  emit.when(writes, [&] {
    for (const auto [value, column] : llvm::zip(emit.elements_of(partial), columns)) {
      emit.make<memref::StoreOp>(value, scratch, Values{own_row, column});
    }
  });
  emit.make<gpu::BarrierOp>();

  return fold_terms(emit, op.getKind(), plan.warp_parts, [&](int part) {
    const Value row = emit.add(first_row, part);
    Values values;
    for (const Value column : columns) {
      values.push_back(emit.make<memref::LoadOp>(scratch, Values{row, column}));
    }
    return emit.vector_of(values);
  });
}

}  // namespace

ReductionPlan plan_for(mlir::vector::MultiDimReductionOp op, const Layout& layout, int width) {
  const Type element = op.getSourceVectorType().getElementType();
  if (!suits(op.getKind(), element)) {
    throw Refusal{op.getLoc(),
                  concat("<", mlir::vector::stringifyCombiningKind(op.getKind()).str(),
                         "> cannot reduce ", llvm::to_string(element),
                         " across lanes; use a float or a signless integer that suits the kind")};
  }
  device::IntList axes;
  for (const int64_t axis : op.getReductionDims()) {
    // The op's verifier ignores such an axis, so its result has another shape than the plan's.
    if (axis < 0 || axis >= layout.rank) {
      throw Refusal{op.getLoc(),
                    concat("the vector has no axis ", axis, "; use 0 to ", layout.rank - 1)};
    }
    axes.push_back(static_cast<int>(axis));
  }
  const ReductionPlan plan = device::plan_reduction(layout, axes, width);
  if (!plan.valid())
    throw Refusal{op.getLoc(), layout::describe_fault(plan.fault, plan.fault_axis)};

  if (const auto threads = known_block_threads(op)) {
    const int needed = layout.warps > 1 ? layout.warps * width : layout.lanes();
    if ((layout.warps > 1 ? *threads : *threads % width) % needed != 0) {
      throw Refusal{op.getLoc(), concat("a block of ", *threads, " threads leaves part of a tile ",
                                        "with no thread; launch a multiple of ",
                                        layout.warps * width, " threads")};
    }
  }
  return plan;
}

Value apply_mask(LaneEmitter& emit, Kind kind, Value registers, Value mask) {
  auto type = mlir::cast<VectorType>(registers.getType());
  const mlir::Attribute neutral = identity(kind, type.getElementType());
  if (!neutral) {
    throw Refusal{emit.getLoc(), concat(llvm::to_string(type.getElementType()),
                                        " has no zero for masked elements; extend it to f32")};
  }
  return emit.select(mask, registers, emit.constant(mlir::DenseElementsAttr::get(type, neutral)));
}

Value emit_reduction(LaneEmitter& emit, mlir::vector::MultiDimReductionOp op,
                     const ReductionPlan& plan, Value registers) {
  Value partial = fold_in_thread(emit, op.getKind(), plan, registers);
  // The two dialects spell every kind alike.
  const gpu::AllReduceOperation kind =
      *gpu::symbolizeAllReduceOperation(mlir::vector::stringifyCombiningKind(op.getKind()));
  for (const device::LaneCluster cluster : llvm::ArrayRef(plan.clusters, plan.cluster_count)) {
    partial = emit.make<gpu::SubgroupReduceOp>(partial, kind, /*uniform=*/false,
                                               std::optional<uint32_t>(cluster.size),
                                               static_cast<uint32_t>(cluster.stride));
  }
  return plan.warp_parts > 1 ? combine_subgroups(emit, op, plan, partial) : partial;
}

}  // namespace warpfold::passes
