// Switching between stacks. On x86-64 it takes a dozen instructions; elsewhere it goes through
// ucontext, which makes a system call for each switch.
#pragma once

#include <cstddef>
#include <span>

#ifndef __x86_64__
#include <ucontext.h>
#endif

namespace warpfold::emulator {

#ifdef __x86_64__

extern "C" void warpfold_switch_stack(void** saved, void* resumed);

class Fiber {
 public:
  /// The next switch to this fiber calls `body`, which must not return.
  void prepare(std::span<std::byte> stack, void (*body)()) {
    // From the top: a null return address for `body`, its own address, and six saved registers.
    auto** top = reinterpret_cast<void**>(stack.data() + stack.size());
    top[-1] = nullptr;
    top[-2] = reinterpret_cast<void*>(body);
    stack_pointer_ = top - 8;
  }

  void switch_to(Fiber& next) { warpfold_switch_stack(&stack_pointer_, next.stack_pointer_); }

 private:
  void* stack_pointer_ = nullptr;
};

#else

class Fiber {
 public:
  void prepare(std::span<std::byte> stack, void (*body)()) {
    getcontext(&context_);
    context_.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
    makecontext(&context_, body, 0);
  }

  void switch_to(Fiber& next) { swapcontext(&context_, &next.context_); }

 private:
  ucontext_t context_{};
};

#endif

}  // namespace warpfold::emulator
