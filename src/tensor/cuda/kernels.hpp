// The few generated lines that instantiate a kernel, and the kernels that are loaded.
#pragma once

#include "gpu/kernel.hpp"
#include "tensor/cuda/plan.hpp"

namespace warpfold::cuda {

enum class Stage : std::uint8_t { kElements, kPartials, kBroadcast };

/// The type's name in device code.
std::string_view device_type(DType type);

/// The settings as a C++ initialiser.
std::string settings_text(const device::Settings& settings);

gpu::KernelSource kernel_source(const Problem& problem, const Plan& plan, Stage stage);

/// Compiles and loads on first use; afterwards it is one look-up, and no text is made.
const gpu::Kernel& kernel_for(const Problem& problem, const Plan& plan, Stage stage);

}  // namespace warpfold::cuda
