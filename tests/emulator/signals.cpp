#include "emulator/signals.hpp"

#include <pthread.h>

namespace warpfold::emulator {
namespace {

FaultTrap* active = nullptr;

// The handler needs a stack of its own, since the fault may be that a fiber's has overflowed.
std::array<char, 256 << 10> handler_stack;

}  // namespace

FaultTrap::FaultTrap(void (*on_fault)(const char*)) : on_fault_(on_fault), thread_(pthread_self()) {
  active = this;
  const stack_t stack = {
      .ss_sp = handler_stack.data(), .ss_flags = 0, .ss_size = handler_stack.size()};
  sigaltstack(&stack, &earlier_stack_);
  struct sigaction action {};
  action.sa_handler = handle;
  action.sa_flags = SA_ONSTACK;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], &action, &earlier_actions_[i]);
  }
}

FaultTrap::~FaultTrap() {
  restore_handlers();
  sigaltstack(&earlier_stack_, nullptr);
}

void FaultTrap::restore_handlers() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], &earlier_actions_[i], nullptr);
  }
}

void FaultTrap::handle(int signal) {
  if (pthread_equal(pthread_self(), active->thread_) == 0) {
    // The crash is not the kernel's. The instruction runs again, and the earlier handler gets it.
    active->restore_handlers();
  } else if (signal == SIGFPE) {
    active->on_fault_("an integer division by zero");
  } else if (signal == SIGILL || signal == SIGTRAP) {
    active->on_fault_("a misaligned access");
  } else {
    active->on_fault_("an illegal memory access");
  }
}

}  // namespace warpfold::emulator
