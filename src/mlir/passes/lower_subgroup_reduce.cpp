// --warpfold-lower-subgroup-reduce: gpu.subgroup_reduce becomes gpu.shuffle.
#include <mlir/Dialect/GPU/Utils/GPUUtils.h>
#include <mlir/IR/TypeUtilities.h>
#include <mlir/Pass/Pass.h>

#include "mlir/passes/packing.hpp"
#include "mlir/passes/passes.hpp"
#include "warpfold/device/shuffle_counts.cuh"

namespace warpfold::passes {
namespace {

using mlir::gpu::SubgroupReduceOp;

/// The code is unrolled, and a lane has about 256 registers.
constexpr int64_t kMaxWords = 4096;

/// Reduces over the lanes that differ in the bits from `stride` up to `span`, lowest bit first.
class ClusterReduction {
 public:
  ClusterReduction(Emitter& emit, mlir::vector::CombiningKind kind, int span, int width)
      : emit_(emit), kind_(kind), span_(span), width_(width) {}

  Values butterfly(Values pieces, int stride) {
    for (int offset = stride; offset < span_; offset *= 2) {
      for (Value& piece : pieces) piece = butterfly_step(piece, offset);
    }
    return pieces;
  }

  /// Of each pair of pieces a lane goes on with one and its partner with the other, and they swap
  /// the results afterwards. The tree of operations is the butterfly's.
  Values halve(const Values& pieces, int offset) {
    // On the last bit, halving and swapping back would save nothing.
    if (pieces.size() == 1 || offset * 2 == span_) return butterfly(pieces, offset);
    const Value upper = is_upper(offset);
    const size_t pairs = pieces.size() / 2;
    Values kept;
    for (size_t pair = 0; pair < pairs; ++pair) {
      const Value first = pieces[2 * pair];
      const Value second = pieces[2 * pair + 1];
      const Value received = exchange(emit_, emit_.select(upper, first, second), offset, width_);
      kept.push_back(emit_.combine(kind_, emit_.select(upper, second, first), received));
    }
    if (pieces.size() % 2 != 0) kept.push_back(butterfly_step(pieces.back(), offset));

    kept = halve(kept, offset * 2);

    Values results;
    for (size_t pair = 0; pair < pairs; ++pair) {
      const Value received = exchange(emit_, kept[pair], offset, width_);
      results.push_back(emit_.select(upper, received, kept[pair]));
      results.push_back(emit_.select(upper, kept[pair], received));
    }
    if (pieces.size() % 2 != 0) results.push_back(kept.back());
    return results;
  }

 private:
  Value butterfly_step(Value own, int offset) {
    const Value other = exchange(emit_, own, offset, width_);
    if (mlir::getElementTypeOrSelf(own).isInteger()) return emit_.combine(kind_, own, other);
    // Operand order can pick a zero's sign or a NaN's payload, so both lanes use the same one.
    const Value upper = is_upper(offset);
    const Value left = emit_.select(upper, other, own);
    return emit_.combine(kind_, left, emit_.select(upper, own, other));
  }

  Value is_upper(int offset) {
    Value& upper = upper_[offset];
    if (upper) return upper;
    if (!lane_) lane_ = emit_.make<mlir::gpu::LaneIdOp>(emit_.getIndexAttr(width_));
    const Value bit = emit_.make<mlir::arith::AndIOp>(lane_, emit_.index(offset));
    return upper = emit_.compare(mlir::arith::CmpIPredicate::ne, bit, emit_.index(0));
  }

  Emitter& emit_;
  mlir::vector::CombiningKind kind_;
  int span_;
  int width_;
  Value lane_;
  llvm::SmallDenseMap<int, Value> upper_;
};

mlir::LogicalResult lower(SubgroupReduceOp op, int width, bool may_halve) {
  const int64_t size = op.getClusterSize().value_or(width);
  const int64_t stride = op.getClusterStride();
  const int64_t span = size * stride;
  const auto refuse = [&] { return mlir::emitError(op.getLoc(), "gpu.subgroup_reduce: "); };
  if (span > width) {
    return refuse() << "a cluster of size " << size << " and stride " << stride << " spans " << span
                    << " lanes, but the subgroup has " << width
                    << "; size x stride must not exceed the pass's width";
  }
  Value result = op.getValue();
  const int64_t bits = bits_in(op.getType());
  if (size > 1 && bits > 0) {
    if (const auto threads = known_block_threads(op); threads && *threads % span != 0) {
      return refuse() << "a block of " << *threads << " threads leaves a cluster without some of "
                      << "its lanes; launch a multiple of " << span
                      << " threads, and give the spare ones the identity";
    }
    if (bits > kMaxWords * kWordBits) {
      return refuse() << op.getType() << " is more than " << kMaxWords
                      << " words in each lane; reduce it in parts";
    }
    Emitter emit(op);
    ClusterReduction reduction(emit, mlir::gpu::convertReductionKind(op.getOp()), span, width);
    const Values pieces = split_into_pieces(emit, result);
    const bool halving = may_halve && device::halving_pays(pieces.size(), size);
    result = join_pieces(
        emit, halving ? reduction.halve(pieces, stride) : reduction.butterfly(pieces, stride),
        op.getType());
  }
  op.replaceAllUsesWith(result);
  op.erase();
  return mlir::success();
}

class LowerSubgroupReduce : public mlir::PassWrapper<LowerSubgroupReduce, mlir::OperationPass<>> {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerSubgroupReduce)

  LowerSubgroupReduce() = default;
  // The pass manager copies the options' values; the options themselves cannot be copied.
  LowerSubgroupReduce(const LowerSubgroupReduce& other) : PassWrapper(other) {}

  llvm::StringRef getArgument() const override { return "warpfold-lower-subgroup-reduce"; }
  llvm::StringRef getDescription() const override {
    return "Lower every gpu.subgroup_reduce to gpu.shuffle, with packing and halving";
  }

  void getDependentDialects(mlir::DialectRegistry& registry) const override {
    registry.insert<mlir::arith::ArithDialect, mlir::vector::VectorDialect>();
  }

  void runOnOperation() override {
    if (mlir::failed(check_width(getOperation(), width_))) return signalPassFailure();
    getOperation()->walk([&](SubgroupReduceOp op) {
      if (mlir::failed(lower(op, width_, halving_))) signalPassFailure();
    });
  }

 private:
  Option<int> width_{*this, "width", llvm::cl::desc("Lanes in a subgroup: 32 or 64"),
                     llvm::cl::init(32)};
  Option<bool> halving_{*this, "halving", llvm::cl::desc("Halve vectors where that is faster"),
                        llvm::cl::init(true)};
};

}  // namespace

void register_lower_subgroup_reduce() { mlir::PassRegistration<LowerSubgroupReduce>(); }

}  // namespace warpfold::passes
