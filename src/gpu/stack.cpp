#include "gpu/stack.hpp"

#include <mutex>

#include "base/text.hpp"
#include "gpu/context.hpp"
#include "warpfold/error.hpp"

namespace warpfold::gpu {
namespace {

struct StackState {
  std::mutex mutex;
  int scopes = 0;
  std::size_t original_bytes = 0;
};

void set_stack_bytes(int device, std::size_t bytes) {
  const RelaxedCapture relaxed;
  const ContextScope scope(device);
  check(driver().cuCtxSetLimit(cu::Limit::kStackBytes, bytes),
        concat("give each thread on cuda:", device, " a stack of ", bytes, " bytes"));
}

}  // namespace

std::size_t stack_bytes(int device) {
  const ContextScope scope(device);
  std::size_t bytes = 0;
  check(driver().cuCtxGetLimit(&bytes, cu::Limit::kStackBytes), "query the GPU's stack size");
  return bytes;
}

StackScope::StackScope(int device, std::size_t bytes) : device_(device) {
  auto& state = state_of<StackState>(device);
  const std::lock_guard lock(state.mutex);
  const std::size_t found = stack_bytes(device);
  if (found < bytes) set_stack_bytes(device, bytes);
  if (state.scopes++ == 0) state.original_bytes = found;
}

StackScope::~StackScope() {
  try {
    auto& state = state_of<StackState>(device_);
    const std::lock_guard lock(state.mutex);
    if (--state.scopes == 0) set_stack_bytes(device_, state.original_bytes);
  } catch (const Error&) {
    // In a forked child, or once the driver has shut down, there is nothing to restore.
  }
}

}  // namespace warpfold::gpu
