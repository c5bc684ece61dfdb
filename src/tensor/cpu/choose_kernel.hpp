// From an operation and its types to a kernel.
#pragma once

#include "tensor/cpu/plan.hpp"

namespace warpfold::cpu {

/// Sets the plan's kernel and casts from its problem and target. For the softmax family the kernel
/// is a SoftmaxKernel.
void choose_kernel(Plan& plan, bool invariant);

}  // namespace warpfold::cpu
