// A reduction's per-lane code as CUDA C++ over the device headers.
#pragma once

#include <string>
#include <string_view>

#include "layout/presets.hpp"
#include "warpfold/device/layout_plan.cuh"

namespace warpfold::layout {

/// The C++ expression that makes the layout of `form`.
std::string nested_expression(const device::NestedForm& form);

/// The functor for a combining kind of gpu.subgroup_reduce, such as "MaxNumF". Throws ValueError.
std::string_view functor_name(std::string_view kind);

/// Two function templates, for any element type, in the namespace `tile`:
///
///     reduce(registers, results[, shared])
///     broadcast(results, registers)
///
/// `plan` has no fault, reduces at least one axis, and was made for `source` and its width.
std::string print_cuda(const Preset& source, const device::ReductionPlan& plan,
                       std::string_view kind = "add");

}  // namespace warpfold::layout
