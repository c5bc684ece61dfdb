#include "net/limit_watch.hpp"

#include <system_error>

namespace warpfold::net {

LimitWatch::LimitWatch(const Job& job) : job_(job) {
  if (job.settings.timeout_seconds <= 0) return;
  try {
    watcher_ = std::thread([this] { watch(); });
  } catch (const std::system_error&) {
    return;  // The timeout is then noticed after the compiler has ended.
  }
}

LimitWatch::~LimitWatch() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    closed_.notify_all();
  }
  if (watcher_.joinable()) watcher_.join();
}

void LimitWatch::watch() {
  std::unique_lock lock(mutex_);
  try {
    while (!closed_.wait_for(lock, std::chrono::milliseconds(10), [this] { return closing_; })) {
      job_.check_limits();
    }
  } catch (const StoppedError&) {
    passed_ = true;
  }
}

}  // namespace warpfold::net
