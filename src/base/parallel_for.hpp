// The one thread pool. No thread exists until a loop needs it.
#pragma once

#include <cstdint>

namespace warpfold {

/// The most threads that one loop uses, whatever it is asked for.
inline constexpr int kMaxThreads = 1024;

/// WARPFOLD_THREADS if it is set and not zero, or else the cores that this thread may run on.
/// Throws ValueError if the variable holds anything but a count.
int default_thread_count();

namespace detail {
using LoopBody = void (*)(const void* context, std::int64_t index);
void parallel_for(std::int64_t count, int threads, LoopBody body, const void* context);
}  // namespace detail

/// Calls `body(index)` once for each index below `count`, on at most `threads` threads (zero means
/// `default_thread_count()`), and returns when all calls have. The caller is one of the threads
/// and may be the only one, so a call must not wait for another to start.
///
/// After a call throws, no more are started, and the first exception is thrown again here. Loops
/// may be nested, run from many threads at once, and run in the child of a fork.
template <class Body>
void parallel_for(std::int64_t count, int threads, const Body& body) {
  const detail::LoopBody call = [](const void* context, std::int64_t index) {
    (*static_cast<const Body*>(context))(index);
  };
  detail::parallel_for(count, threads, call, &body);
}

}  // namespace warpfold
