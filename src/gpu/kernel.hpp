// From source text to a running kernel. All of it is thread-safe and legal during graph capture.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "warpfold/view.hpp"

namespace warpfold::gpu {

/// CUDA C++ that defines `extern "C" __global__ void <name>(const __grid_constant__ Args args)`.
/// It may include the embedded headers, as "warpfold/device/...".
struct KernelSource {
  std::string name;
  std::string text;
};

struct LaunchShape {
  std::int64_t blocks = 1;  ///< Along x.
  int block_threads = 32;   ///< Along x.
  int cluster_blocks = 1;
  int shared_bytes = 0;

  /// The kernel calls `wait_for_earlier_kernels()` before it touches global memory, so on sm_90
  /// and later it may be placed on the card while the kernel before it still runs.
  /// WARPFOLD_EARLY_LAUNCH=0 in the environment turns this off.
  bool early_launch = false;
};

struct KernelUsage {
  int registers = 0;
  int local_bytes = 0;
  int blocks_per_multiprocessor = 0;
};

/// A kernel loaded on one device. It is never unloaded.
struct Kernel;

/// A flag that another thread sets to end a compilation, or null.
using Cancel = const std::atomic<bool>*;

/// Compiles for the device, or takes the cubin from the disk cache. Throws CompileError.
const Kernel& load_kernel(int device, const KernelSource& source, Cancel cancel = nullptr);

/// A kernel that the program was linked with: a CUfunction of the device's primary context,
/// compiled for `architecture`.
const Kernel& adopt_kernel(int device, const std::string& name, void* function, int architecture);

/// Queues the kernel, whose one parameter is copied from `arguments`. The calling thread's current
/// context is the same afterwards.
void launch(const Kernel& kernel, const LaunchShape& shape, const void* arguments, Stream stream);

/// The card's address of an `extern "C"` variable of a kernel from `load_kernel`.
void* find_variable(const Kernel& kernel, const char* name);

KernelUsage usage_of(const Kernel& kernel, const LaunchShape& shape);

/// The `blocks_per_multiprocessor` of a kernel whose blocks always have the same shape. Only the
/// first call asks the driver.
int resident_blocks(const Kernel& kernel, const LaunchShape& shape);

}  // namespace warpfold::gpu
