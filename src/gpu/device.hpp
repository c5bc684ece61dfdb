// The cards, and what each one allows. Nothing is loaded until one of these is called.
#pragma once

#include <cstdint>
#include <string>

namespace warpfold::gpu {

struct DeviceLimits {
  std::string name;
  int architecture = 0;  ///< 90 for sm_90.
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int shared_bytes_per_block = 0;  ///< With the opt-in beyond 48 KiB.
  int shared_bytes_per_multiprocessor = 0;
  int cluster_blocks = 1;  ///< The most blocks in a portable cluster; one without clusters.
  std::int64_t l2_bytes = 0;
  std::int64_t memory_bytes = 0;
};

/// Throws DeviceError, with the remedy, if the driver is missing or there is no such card.
/// WARPFOLD_CLUSTERS=0 in the environment reports a card without clusters.
const DeviceLimits& device_limits(int device);

/// Why kernels cannot run on `device` (driver, card, NVRTC) and what to do; empty if they can.
std::string why_unusable(int device);

/// Throws `why_unusable` as a DeviceError.
void require_usable(int device);

/// Zero if the driver cannot be used.
int device_count();

}  // namespace warpfold::gpu
