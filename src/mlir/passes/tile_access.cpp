#include "mlir/passes/tile_access.hpp"

#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/IR/TypeUtilities.h>

#include "mlir/passes/packing.hpp"

namespace warpfold::passes {
namespace {

namespace memref = mlir::memref;
namespace vector = mlir::vector;

template <class Op>
TileAccess plain_access(Op op) {
  const int rank = op.getVectorType().getRank();
  const int memory_rank = op.getMemRefType().getRank();
  return {op.getBase(),
          op.getIndices(),
          llvm::to_vector(llvm::seq(memory_rank - rank, memory_rank)),
          llvm::SmallVector<bool>(rank, true),
          {},
          {},
          {}};
}

template <class Op>
std::optional<TileAccess> transfer_access(Op op, Value mask) {
  if (!mask) mask = op.getMask();
  // A mask's axes are in the memref's order, not the tile's.
  if (mask && !op.getPermutationMap().isMinorIdentity()) return std::nullopt;
  TileAccess access = {op.getBase(), op.getIndices(), {}, op.getInBoundsValues(), mask, {}, {}};
  for (const mlir::AffineExpr result : op.getPermutationMap().getResults()) {
    const auto dimension = mlir::dyn_cast<mlir::AffineDimExpr>(result);
    access.dimensions.push_back(dimension ? static_cast<int>(dimension.getPosition()) : kNoAxis);
  }
  return access;
}

/// The addresses of a thread's elements.
class Addresses {
 public:
  Addresses(LaneEmitter& emit, const TileAccess& access, const Layout& layout, Value mask)
      : emit_(emit), access_(access), layout_(layout), first_(access.indices) {
    for (const auto [dimension, position] :
         llvm::zip(access.dimensions, emit.first_position(layout))) {
      if (dimension != kNoAxis) first_[dimension] = emit.add_scaled(first_[dimension], position, 1);
    }
    if (mask) mask_ = emit.elements_of(mask);
  }

  /// How many consecutive registers one unconditional access can move.
  int run() const {
    auto type = mlir::cast<mlir::MemRefType>(access_.memory.getType());
    const device::Digit digit = layout_.digits[0];
    // A vector packs other elements more tightly than a memref does.
    const int64_t bits = type.getElementType().isIntOrFloat() ? bits_in(type.getElementType()) : 0;
    const bool adjacent = layout_.registers > 1 && digit.weight == 1 && type.getRank() > 0 &&
                          access_.dimensions[digit.axis] == type.getRank() - 1 &&
                          type.isLastDimUnitStride() && bits >= 8 && llvm::isPowerOf2_64(bits);
    return adjacent && mask_.empty() && !llvm::is_contained(access_.bounded, false) ? digit.count
                                                                                    : 1;
  }

  Values indices(int reg) {
    Values indices = first_;
    for (const auto [axis, dimension] : llvm::enumerate(access_.dimensions)) {
      if (dimension == kNoAxis) continue;
      indices[dimension] = emit_.add(first_[dimension], register_offset(layout_, axis, reg));
    }
    return indices;
  }

  /// Whether the element takes part. Null means that it does.
  Value condition(int reg, const Values& indices) {
    Value condition = mask_.empty() ? Value() : mask_[reg];
    for (const auto [dimension, bounded] : llvm::zip(access_.dimensions, access_.bounded)) {
      if (bounded || dimension == kNoAxis) continue;
      const Value extent = emit_.fold<memref::DimOp>(access_.memory, emit_.index(dimension));
      condition = emit_.both(
          condition, emit_.compare(mlir::arith::CmpIPredicate::ult, indices[dimension], extent));
    }
    return condition;
  }

 private:
  LaneEmitter& emit_;
  const TileAccess& access_;
  const Layout& layout_;
  Values first_;
  Values mask_;
};

Value load_or_pad(LaneEmitter& emit, const TileAccess& access, const Values& at, Value condition) {
  if (!condition) return emit.make<memref::LoadOp>(access.memory, at);
  auto branch = emit.make<mlir::scf::IfOp>(access.padding.getType(), condition, true);
  emit.setInsertionPointToStart(branch.thenBlock());
  emit.make<mlir::scf::YieldOp>(emit.make<memref::LoadOp>(access.memory, at).getResult());
  emit.setInsertionPointToStart(branch.elseBlock());
  emit.make<mlir::scf::YieldOp>(access.padding);
  emit.setInsertionPointAfter(branch);
  return branch.getResult(0);
}

}  // namespace

std::optional<TileAccess> as_tile_access(Operation* op, Value mask) {
  std::optional<TileAccess> access;
  if (auto read = mlir::dyn_cast<vector::TransferReadOp>(op)) {
    if ((access = transfer_access(read, mask))) access->padding = read.getPadding();
  } else if (auto write = mlir::dyn_cast<vector::TransferWriteOp>(op)) {
    if ((access = transfer_access(write, mask))) access->stored = write.getValueToStore();
  } else if (auto load = mlir::dyn_cast<vector::LoadOp>(op)) {
    access = plain_access(load);
  } else if (auto store = mlir::dyn_cast<vector::StoreOp>(op)) {
    access = plain_access(store);
    access->stored = store.getValueToStore();
  }
  if (!access) return access;
  auto type = mlir::dyn_cast<mlir::MemRefType>(access->memory.getType());
  return type && !mlir::isa<VectorType>(type.getElementType()) ? access : std::nullopt;
}

Value read_tile(LaneEmitter& emit, const TileAccess& access, const Layout& layout, Value mask) {
  Addresses addresses(emit, access, layout, mask);
  const int run = addresses.run();
  const Type element = mlir::getElementTypeOrSelf(access.memory);
  Values elements;
  for (int reg = 0; reg < layout.registers; reg += run) {
    const Values at = addresses.indices(reg);
    elements.append(emit.elements_of(
        run > 1 ? emit.make<vector::LoadOp>(VectorType::get({run}, element), access.memory, at)
                : load_or_pad(emit, access, at, addresses.condition(reg, at))));
  }
  return emit.vector_of(elements);
}

void write_tile(LaneEmitter& emit, const TileAccess& access, const Fragment& tile, Value mask) {
  Addresses addresses(emit, access, tile.layout, mask);
  const int run = addresses.run();
  const Values elements = emit.elements_of(tile.registers);
  const Value first_lane = emit.is_first_copy(tile.layout, device::Level::kLane);
  emit.when(emit.both(first_lane, emit.is_first_copy(tile.layout, device::Level::kWarp)), [&] {
    for (int reg = 0; reg < tile.layout.registers; reg += run) {
      const Values at = addresses.indices(reg);
      if (run > 1) {
        const Values part(elements.begin() + reg, elements.begin() + reg + run);
        emit.make<vector::StoreOp>(emit.vector_of(part), access.memory, at);
      } else {
        emit.when(addresses.condition(reg, at),
                  [&] { emit.make<memref::StoreOp>(elements[reg], access.memory, at); });
      }
    }
  });
}

}  // namespace warpfold::passes
