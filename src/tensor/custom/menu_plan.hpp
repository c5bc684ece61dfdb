// Planning for a reducer whose kernels are a fixed menu.
#pragma once

#include "tensor/cuda/plan.hpp"
#include "warpfold/device/custom/menu.cuh"

namespace warpfold::custom {

struct MenuPlan {
  device::MenuEntry entry;
  cuda::Plan plan;  ///< Its ranks may exceed the problem's, which is then padded to them.
};

/// Throws ValueError if the problem has more axes than any kernel.
MenuPlan make_menu_plan(const Problem& problem, const gpu::DeviceLimits& limits, bool invariant,
                        bool has_clusters);

}  // namespace warpfold::custom
