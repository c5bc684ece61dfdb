// The planner's three steps as ops: in the thread, across lanes and across subgroups.
#pragma once

#include "mlir/passes/lane_emitter.hpp"
#include "warpfold/device/layout_plan.cuh"

namespace warpfold::passes {

/// Throws a Refusal if the layout, the kind, the type or the block does not suit `op`.
device::ReductionPlan plan_for(mlir::vector::MultiDimReductionOp op, const Layout& layout,
                               int width);

/// `registers` with the identity of `kind` wherever `mask` is false.
Value apply_mask(LaneEmitter& emit, mlir::vector::CombiningKind kind, Value registers, Value mask);

/// From the registers of `plan.source` to those of `plan.result`, without the accumulator. Every
/// thread of the block must run the code if the plan crosses subgroups.
Value emit_reduction(LaneEmitter& emit, mlir::vector::MultiDimReductionOp op,
                     const device::ReductionPlan& plan, Value registers);

}  // namespace warpfold::passes
