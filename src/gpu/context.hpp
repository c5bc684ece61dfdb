// Primary contexts, which warpfold shares with the CUDA runtime and every framework built on it.
#pragma once

#include <cstddef>
#include <vector>

#include "gpu/driver.hpp"

namespace warpfold::gpu {

/// Throws DeviceError unless the driver runs and has such a card.
void require_device(int device);

/// One default-constructed State for each card. They are never destroyed: the driver may call back
/// into them, and other threads may use them, while the process ends. Throws as `require_device`.
template <class State>
State& state_of(int device) {
  require_device(device);
  static auto& states = *new std::vector<State>(static_cast<std::size_t>(driver().device_count));
  return states[device];
}

/// Retained on first use and never released.
cu::Context primary_context(int device);

/// Makes a context current for its lifetime. Costs one cheap call if it is current already.
class ContextScope {
 public:
  explicit ContextScope(int device) : ContextScope(primary_context(device)) {}

  explicit ContextScope(cu::Context context) {
    cu::Context current = nullptr;
    driver_.cuCtxGetCurrent(&current);
    if (current == context) return;
    check(driver_.cuCtxPushCurrent(context), "switch to the GPU's context");
    pushed_ = true;
  }

  ~ContextScope() {
    cu::Context popped = nullptr;
    if (pushed_) driver_.cuCtxPopCurrent(&popped);
  }

  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  const Driver& driver_ = driver();
  bool pushed_ = false;
};

/// The driver's handle for the card.
int device_handle(int device);

int device_attribute(int device, cu::DeviceAttribute attribute);

}  // namespace warpfold::gpu
