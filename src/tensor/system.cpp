#include "warpfold/system.hpp"

#include "base/files.hpp"
#include "base/parallel_for.hpp"
#include "gpu/device.hpp"
#include "gpu/disk_cache.hpp"
#include "gpu/driver.hpp"
#include "gpu/nvrtc.hpp"
#include "tensor/cpu/backend.hpp"
#include "warpfold/error.hpp"

namespace warpfold {
namespace {

std::vector<GpuInfo> list_gpus() {
  std::vector<GpuInfo> gpus;
  for (int device = 0; device < gpu::device_count(); ++device) {
    try {
      const gpu::DeviceLimits& limits = gpu::device_limits(device);
      gpus.push_back({limits.name, limits.architecture, limits.multiprocessors, limits.memory_bytes,
                      limits.l2_bytes});
    } catch (const Error&) {
      // A card that does not answer keeps its place, so that the others keep their numbers.
      gpus.push_back({.name = "unknown"});
    }
  }
  return gpus;
}

}  // namespace

std::string_view version() { return WARPFOLD_VERSION; }

SystemInfo system_info() {
  SystemInfo info;
  info.simd_target = cpu::simd_target();
  info.simd_targets = cpu::simd_targets();
  info.cpu_threads = default_thread_count();

  info.gpus = list_gpus();
  if (const int driver = gpu::driver_version(); driver != 0) {
    info.driver_version = gpu::format_version(driver);
  }
  info.nvrtc_version = gpu::nvrtc_version();
  if (!best_device().is_cuda()) info.gpu_problem = gpu::why_unusable(0);

  const gpu::CacheUsage cache = gpu::cache_usage();
  info.cache_directory = cache_directory().string();
  info.cache_entries = cache.entries;
  info.cache_bytes = cache.bytes;
  return info;
}

Device best_device() {
  for (int device = 0; device < gpu::device_count(); ++device) {
    if (gpu::why_unusable(device).empty()) return Device::cuda(device);
  }
  return Device::cpu();
}

}  // namespace warpfold
