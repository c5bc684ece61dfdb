#include "bend/stack.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdint>
#include <exception>

namespace warpfold::bend {
namespace {

constexpr std::size_t kLargeStackBytes = std::size_t{256} << 20;
constexpr std::size_t kSmallestStackBytes = std::size_t{8} << 20;

// For what runs between two checks: recursion over patterns and types, and throwing.
constexpr std::size_t kReserveBytes = std::size_t{2} << 20;

std::uintptr_t lowest_allowed_address() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* bottom = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &bottom, &bytes);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(bottom) + std::min(kReserveBytes, bytes / 4);
}

struct StackJob {
  const std::function<void()>& work;
  std::exception_ptr failure;
};

void* run_job(void* argument) {
  StackJob& job = *static_cast<StackJob*>(argument);
  try {
    job.work();
  } catch (...) {
    job.failure = std::current_exception();
  }
  return nullptr;
}

bool run_on_thread(StackJob& job, std::size_t stack_bytes) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  const bool started = pthread_create(&thread, &attributes, run_job, &job) == 0;
  pthread_attr_destroy(&attributes);
  if (started) pthread_join(thread, nullptr);
  return started;
}

}  // namespace

void run_on_large_stack(const std::function<void()>& work) {
  StackJob job{work, nullptr};
  // Under a limit on address space or threads, a smaller stack still serves most programs.
  for (std::size_t bytes = kLargeStackBytes; bytes >= kSmallestStackBytes; bytes /= 2) {
    if (!run_on_thread(job, bytes)) continue;
    if (job.failure) std::rethrow_exception(job.failure);
    return;
  }
  work();
}

void check_stack(const Span& span) {
  static thread_local const std::uintptr_t lowest = lowest_allowed_address();
  if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) < lowest) {
    throw SourceError(span, "this is nested too deeply; split it into several definitions");
  }
}

}  // namespace warpfold::bend
