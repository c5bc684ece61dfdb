// What warpfold found on this machine.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "warpfold/view.hpp"

namespace warpfold {

std::string_view version();

struct GpuInfo {
  std::string name;
  int architecture = 0;  ///< 90 for sm_90.
  int multiprocessors = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t l2_bytes = 0;
};

struct SystemInfo {
  std::string simd_target;
  std::vector<std::string> simd_targets;  ///< All that this CPU can run, the best first.
  int cpu_threads = 0;

  std::vector<GpuInfo> gpus;
  std::string driver_version;  ///< The CUDA version of the driver, or empty.
  std::string nvrtc_version;   ///< Empty without NVRTC.
  std::string gpu_problem;     ///< Why no GPU is usable and what to do; empty if one is.

  std::string cache_directory;  ///< Empty if there is none.
  std::int64_t cache_entries = 0;
  std::int64_t cache_bytes = 0;
};

/// Loads the driver and NVRTC where they are installed. Their absence is reported, not thrown.
SystemInfo system_info();

/// The first usable GPU, or else the CPU.
Device best_device();

}  // namespace warpfold
