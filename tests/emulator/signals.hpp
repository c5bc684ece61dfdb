// Turning a kernel's crash into an error.
#pragma once

#include <array>
#include <csignal>

namespace warpfold::emulator {

/// While it lives, a hardware fault on the calling thread calls `on_fault`, which must leave by
/// siglongjmp. Only one may exist at a time.
class FaultTrap {
 public:
  explicit FaultTrap(void (*on_fault)(const char* reason));
  ~FaultTrap();
  FaultTrap(const FaultTrap&) = delete;
  FaultTrap& operator=(const FaultTrap&) = delete;

 private:
  static constexpr std::array kSignals = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE};

  static void handle(int signal);
  void restore_handlers();

  void (*on_fault_)(const char*);
  pthread_t thread_;
  std::array<struct sigaction, kSignals.size()> earlier_actions_{};
  stack_t earlier_stack_{};
};

}  // namespace warpfold::emulator
