// The generated lines that instantiate a sorting kernel, and the kernels that are loaded.
#pragma once

#include "tensor/cuda/sort/plan.hpp"

namespace warpfold::cuda::sort {

/// Only the radix sort and the radix select have kernels that count, and that scan the counts.
enum class Stage : std::uint8_t { kSort, kCount, kScan };

gpu::KernelSource kernel_source(DType type, const Plan& plan, Stage stage);

/// Compiles and loads on first use; afterwards it is one look-up, and no text is made.
const gpu::Kernel& kernel_for(const Problem& problem, const Plan& plan, Stage stage);

}  // namespace warpfold::cuda::sort
