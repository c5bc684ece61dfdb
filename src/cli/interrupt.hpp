// Ctrl-C.
#pragma once

#include <atomic>

namespace warpfold::cli {

/// From now on, Ctrl-C prints a message and ends the process with status 1.
void exit_on_interrupt();

/// While one exists, the first Ctrl-C only sets the flag, so that a run can put its things in
/// order.
class DeferredInterrupt {
 public:
  DeferredInterrupt();
  ~DeferredInterrupt();
  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;

  static const std::atomic<bool>& flag();
};

}  // namespace warpfold::cli
