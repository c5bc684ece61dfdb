#include "base/parallel_for.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold {
namespace {

// Waking a sleeping thread takes about this long, so spinning first at most doubles the cost.
constexpr std::chrono::microseconds kSpinTime{50};

template <class Condition>
bool spin_until(const Condition& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
  return true;
}

// Lives on the caller's stack. A worker's last touch of it is to decrement `helpers`.
struct Loop {
  std::int64_t count;
  detail::LoopBody body;
  const void* context;
  int vacancies;  // Guarded by the pool's mutex.
  std::atomic<int> helpers = 0;
  std::atomic<std::int64_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;

  void work() noexcept {
    try {
      for (std::int64_t index = next++; index < count && !failed; index = next++) {
        body(context, index);
      }
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }
};

class Pool {
 public:
  void run(Loop& loop) {
    open(loop);
    loop.work();
    {
      const std::lock_guard lock(mutex_);
      close(loop);
    }
    const auto alone = [&] { return loop.helpers == 0; };
    if (!spin_until(alone)) {
      std::unique_lock lock(mutex_);
      helper_left_.wait(lock, alone);
    }
  }

 private:
  void open(Loop& loop) {
    const int wanted = loop.vacancies;
    {
      const std::lock_guard lock(mutex_);
      if (workers_ < wanted) grow(wanted);
      open_loops_.push_back(&loop);
      has_work_ = true;
    }
    for (int i = 0; i < wanted; ++i) loop_opened_.notify_one();
  }

  void close(Loop& loop) {
    std::erase(open_loops_, &loop);
    has_work_ = !open_loops_.empty();
  }

  void grow(int workers) {
    // Workers inherit this mask, which leaves the program's signals to its own threads.
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    try {
      for (; workers_ < workers; ++workers_) std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {
      // The system allows no more threads. Loops finish on those that there are.
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  [[noreturn]] void serve() {
    const auto has_work = [this] { return has_work_.load(); };
    while (true) {
      spin_until(has_work);
      std::unique_lock lock(mutex_);
      loop_opened_.wait(lock, has_work);
      Loop& loop = *open_loops_.front();
      ++loop.helpers;
      if (--loop.vacancies == 0) close(loop);
      lock.unlock();
      loop.work();
      lock.lock();
      close(loop);
      if (--loop.helpers == 0) helper_left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable loop_opened_;
  std::condition_variable helper_left_;
  std::vector<Loop*> open_loops_;
  std::atomic<bool> has_work_ = false;
  int workers_ = 0;
};

// Never destroyed, so that workers and late callers may outlive `main`. The child of a fork has
// none of the workers, and perhaps a locked mutex, so it abandons the pool and makes another.
// A function-local static would not do: a fork during its initialisation leaves it locked.
std::atomic<Pool*> current_pool = nullptr;

Pool& pool() {
  Pool* existing = current_pool;
  if (existing != nullptr) return *existing;
  pthread_atfork(nullptr, nullptr, [] { current_pool = nullptr; });
  auto fresh = std::make_unique<Pool>();
  return current_pool.compare_exchange_strong(existing, fresh.get()) ? *fresh.release() : *existing;
}

int usable_cores() {
#if defined(__linux__)
  std::array<cpu_set_t, 8> cores{};  // One set holds only 1024.
  if (sched_getaffinity(0, sizeof(cores), cores.data()) == 0) {
    return CPU_COUNT_S(sizeof(cores), cores.data());
  }
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

int default_thread_count() {
  int threads = 0;
  const char* variable = std::getenv("WARPFOLD_THREADS");
  const std::string_view text = variable == nullptr ? "" : variable;
  if (!text.empty()) {
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, threads);
    if (error != std::errc{} || stop != end || threads < 0) {
      throw ValueError(
          concat("WARPFOLD_THREADS is '", text, "'; use a positive number, or 0 for every core"));
    }
  }
  return std::clamp(threads > 0 ? threads : usable_cores(), 1, kMaxThreads);
}

void detail::parallel_for(std::int64_t count, int threads, LoopBody body, const void* context) {
  if (count > 1 && threads == 0) threads = default_thread_count();
  if (count <= 1 || threads <= 1) {
    for (std::int64_t index = 0; index < count; ++index) body(context, index);
    return;
  }
  const auto team = static_cast<int>(std::min<std::int64_t>({count, threads, kMaxThreads}));
  Loop loop{.count = count, .body = body, .context = context, .vacancies = team - 1};
  pool().run(loop);
  if (loop.error) std::rethrow_exception(loop.error);
}

}  // namespace warpfold
