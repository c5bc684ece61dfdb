// A reduction's per-lane code as MLIR text. It needs no MLIR to print.
#pragma once

#include <string>
#include <string_view>

#include "warpfold/device/layout_plan.cuh"

namespace warpfold::layout {

/// Two functions that `warpfold-opt` takes as they are, or inside a gpu.module:
///
///     @reduce(registers, accumulator[, scratch]) -> results
///     @broadcast(results) -> registers
///
/// `plan` was made for `width`. `kind` is a combining kind of gpu.subgroup_reduce, and `element`
/// one of f16, bf16, f32, f64, i8, i16, i32 and i64. Throws ValueError for a plan with a fault or
/// an unknown name, and TypeError for a kind that does not suit the type.
std::string print_mlir(const device::ReductionPlan& plan, int width, std::string_view kind = "add",
                       std::string_view element = "f32");

}  // namespace warpfold::layout
