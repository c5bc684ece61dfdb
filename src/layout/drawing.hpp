// A layout and a reduction's plan, for people to read.
#pragma once

#include <string>

#include "warpfold/device/layout_plan.cuh"

namespace warpfold::layout {

/// The shape, a formula for each axis, and which lane and warp hold which element. A large tile is
/// shown by the part that repeats. `layout` comes from `nested_layout`, and suits `width`.
std::string draw_layout(const device::Layout& layout, int width);

/// The steps, their clusters and the count of shuffles. `plan` has no fault.
std::string describe_plan(const device::ReductionPlan& plan, int element_bytes);

/// The reduced axes, as in "0, 1".
std::string list_axes(const device::ReductionPlan& plan);

}  // namespace warpfold::layout
