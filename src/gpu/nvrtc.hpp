// Compiling kernels. None of this needs a GPU or a driver.
#pragma once

#include <string>

#include "gpu/kernel.hpp"

namespace warpfold::gpu {

/// Adds a folder to the end of the search for libnvrtc. It loads nothing.
void add_nvrtc_directory(const std::string& path);

/// Such as "13.0". Empty if NVRTC is not found.
std::string nvrtc_version();

struct Compilation {
  std::string cubin;
  std::string log;  ///< Warnings, and the report of ptxas.

  // From that report, for the kernel named in the source; -1 if the report lacks it.
  int registers = -1;
  int stack_bytes = -1;
  int spill_bytes = -1;  ///< Stores and loads together.
};

/// Compiles for `architecture` (90 for sm_90), leaving the disk cache alone. Throws CompileError,
/// or DeviceError without NVRTC. From NVRTC 12.8, setting `cancel` ends it early with CompileError.
Compilation compile(const KernelSource& source, int architecture, Cancel cancel = nullptr);

/// The same cubin, by way of the disk cache.
std::string cached_cubin(const KernelSource& source, int architecture, Cancel cancel = nullptr);

}  // namespace warpfold::gpu
