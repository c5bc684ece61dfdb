#include "cli/interrupt.hpp"

#include <unistd.h>

#include <csignal>
#include <string_view>

namespace warpfold::cli {
namespace {

std::atomic<bool> is_deferred = false;
std::atomic<bool> was_interrupted = false;

void on_interrupt(int /*signal*/) {
  if (is_deferred && !was_interrupted.exchange(true)) return;
  constexpr std::string_view kMessage = "warpfold: the run was interrupted\n";
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, kMessage.data(), kMessage.size());
  ::_exit(1);
}

}  // namespace

void exit_on_interrupt() { std::signal(SIGINT, on_interrupt); }

DeferredInterrupt::DeferredInterrupt() { is_deferred = true; }
DeferredInterrupt::~DeferredInterrupt() { is_deferred = false; }

const std::atomic<bool>& DeferredInterrupt::flag() { return was_interrupted; }

}  // namespace warpfold::cli
