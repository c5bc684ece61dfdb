#include "gpu/context.hpp"

#include <atomic>

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold::gpu {
namespace {

struct RetainedContext {
  std::atomic<cu::Context> context = nullptr;
};

}  // namespace

void require_device(int device) {
  const int count = driver().device_count;
  if (device >= 0 && device < count) return;
  throw DeviceError(concat("there is no GPU cuda:", device, "; use cuda:0",
                           count > 1 ? concat(" to cuda:", count - 1) : ""));
}

cu::Context primary_context(int device) {
  std::atomic<cu::Context>& retained = state_of<RetainedContext>(device).context;
  cu::Context context = retained.load(std::memory_order_acquire);
  if (context == nullptr) {
    // Threads that race here retain the same context.
    const RelaxedCapture relaxed;
    check(driver().cuDevicePrimaryCtxRetain(&context, device_handle(device)),
          concat("open cuda:", device));
    retained.store(context, std::memory_order_release);
  }
  return context;
}

int device_handle(int device) {
  int handle = 0;
  check(driver().cuDeviceGet(&handle, device), "find the GPU");
  return handle;
}

int device_attribute(int device, cu::DeviceAttribute attribute) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, attribute, device_handle(device)), "query the GPU");
  return value;
}

}  // namespace warpfold::gpu
