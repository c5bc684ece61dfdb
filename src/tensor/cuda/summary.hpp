// What `explain` tells of one launch.
#pragma once

#include "gpu/device.hpp"
#include "gpu/kernel.hpp"
#include "warpfold/explain.hpp"

namespace warpfold::cuda {

/// `kernel` is null where no GPU is usable, and the resources are then left out.
inline LaunchSummary summary_of(gpu::KernelSource source, const gpu::LaunchShape& shape,
                                const gpu::Kernel* kernel, int device) {
  LaunchSummary summary{
      std::move(source.name), std::move(source.text), shape.blocks, shape.block_threads,
      shape.cluster_blocks,   shape.shared_bytes,     std::nullopt};
  if (kernel != nullptr) {
    const gpu::KernelUsage usage = gpu::usage_of(*kernel, shape);
    const double threads = usage.blocks_per_multiprocessor * shape.block_threads;
    summary.resources = {usage.registers, usage.local_bytes, usage.blocks_per_multiprocessor,
                         threads / gpu::device_limits(device).threads_per_multiprocessor};
  }
  return summary;
}

}  // namespace warpfold::cuda
