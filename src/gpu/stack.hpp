// Stack for kernels that recurse, whose need the driver cannot work out.
#pragma once

#include <cstddef>

namespace warpfold::gpu {

/// While one lives, each thread on the card has at least `bytes` of stack. That takes memory for as
/// many threads as the card can hold, so the last to go restores the size that the first found.
class StackScope {
 public:
  /// Throws OutOfMemoryError.
  StackScope(int device, std::size_t bytes);
  ~StackScope();
  StackScope(const StackScope&) = delete;
  StackScope& operator=(const StackScope&) = delete;

 private:
  int device_;
};

/// The bytes that each thread has now.
std::size_t stack_bytes(int device);

}  // namespace warpfold::gpu
