#include "gpu/device.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>

#include "base/text.hpp"
#include "gpu/context.hpp"
#include "gpu/environment.hpp"
#include "gpu/nvrtc_library.hpp"
#include "warpfold/error.hpp"

namespace warpfold::gpu {
namespace {

constexpr int kOldestArchitecture = 75;
constexpr int kPortableClusterBlocks = 8;

struct KnownLimits {
  std::atomic<bool> known = false;
  std::mutex mutex;
  DeviceLimits limits;
};

DeviceLimits query_limits(int device) {
  using enum cu::DeviceAttribute;
  const auto get = [device](cu::DeviceAttribute which) { return device_attribute(device, which); };
  const int handle = device_handle(device);
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, handle), "query the GPU");
  std::size_t memory_bytes = 0;
  check(driver().cuDeviceTotalMem(&memory_bytes, handle), "query the GPU");
  const bool clusters = get(kClusterLaunch) != 0 && !switched_off("WARPFOLD_CLUSTERS");
  return {.name = name.data(),
          .architecture = 10 * get(kMajor) + get(kMinor),
          .multiprocessors = get(kMultiprocessors),
          .threads_per_multiprocessor = get(kThreadsPerMultiprocessor),
          .shared_bytes_per_block = get(kSharedBytesPerBlockOptIn),
          .shared_bytes_per_multiprocessor = get(kSharedBytesPerMultiprocessor),
          .cluster_blocks = clusters ? kPortableClusterBlocks : 1,
          .l2_bytes = get(kL2Bytes),
          .memory_bytes = static_cast<std::int64_t>(memory_bytes)};
}

}  // namespace

const DeviceLimits& device_limits(int device) {
  auto& state = state_of<KnownLimits>(device);
  if (!state.known.load(std::memory_order_acquire)) {
    const std::lock_guard lock(state.mutex);
    if (!state.known) {
      state.limits = query_limits(device);
      state.known = true;
    }
  }
  return state.limits;
}

int device_count() {
  try {
    return driver().device_count;
  } catch (const DeviceError&) {
    return 0;
  }
}

void require_usable(int device) {
  const DeviceLimits& limits = device_limits(device);
  const auto card = [&] {
    return concat("cuda:", device, " (", limits.name, ", sm_", limits.architecture, ")");
  };
  if (limits.architecture < kOldestArchitecture) {
    throw DeviceError(concat(card(), " is too old: warpfold needs sm_", kOldestArchitecture,
                             " or later; use another GPU or the CPU"));
  }
  const Nvrtc& compiler = nvrtc();
  const int driver_major = driver_version() / 1000;
  if (compiler.version / 1000 > driver_major) {
    throw DeviceError(concat("a driver for CUDA ", format_version(driver_version()),
                             " cannot load code from NVRTC ", format_version(compiler.version),
                             "; update the driver, or install NVRTC ", driver_major));
  }
  if (std::ranges::count(compiler.architectures, limits.architecture) == 0) {
    throw DeviceError(concat("NVRTC ", format_version(compiler.version), " cannot compile for ",
                             card(), "; install a newer NVRTC"));
  }
}

std::string why_unusable(int device) {
  try {
    require_usable(device);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace warpfold::gpu
