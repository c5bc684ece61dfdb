// The CUDA driver, loaded on first use.
#pragma once

#include <string>
#include <string_view>

#include "gpu/driver_types.hpp"

namespace warpfold::gpu {

struct Driver : cu::Functions {
  cu::GetProcAddress get_proc_address = nullptr;
  int device_count = 0;
};

/// Throws DeviceError if the driver is missing or too old, if it finds no card, or if this process
/// was forked after it started. Call it before taking any lock: a forked child must not get as far
/// as a mutex that another thread of its parent held.
const Driver& driver();

/// Whether this process was forked after its parent started the driver.
bool forked_after_start();

/// 12040 for a driver of CUDA 12.4, or zero if there is none. It does not start the driver.
int driver_version();

/// "12.4" for 12040.
std::string format_version(int version);

/// Throws OutOfMemoryError or DeviceError: "cannot <action>: <the driver's explanation>".
[[noreturn]] void throw_driver_error(cu::Result result, std::string_view action);

inline void check(cu::Result result, std::string_view action) {
  if (result != cu::Result::kSuccess) throw_driver_error(result, action);
}

/// While any thread captures a graph in global mode, CUDA refuses allocation and waiting on every
/// thread, and spoils the capture. This lifts the ban for the calling thread.
class RelaxedCapture {
 public:
  RelaxedCapture() { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }
  ~RelaxedCapture() { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  const Driver& driver_ = driver();
  cu::CaptureMode mode_ = cu::CaptureMode::kRelaxed;
};

}  // namespace warpfold::gpu
