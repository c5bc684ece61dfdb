// A compiler looks only at a flag, so this turns a run's timeout into one.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "net/engine.hpp"

namespace warpfold::net {

class LimitWatch {
 public:
  explicit LimitWatch(const Job& job);
  ~LimitWatch();
  LimitWatch(const LimitWatch&) = delete;
  LimitWatch& operator=(const LimitWatch&) = delete;

  /// It is set once `check_limits` would throw. It may be null if that never does.
  const std::atomic<bool>* flag() const {
    return watcher_.joinable() ? &passed_ : job_.settings.cancel;
  }

 private:
  void watch();

  const Job& job_;
  std::atomic<bool> passed_ = false;
  std::mutex mutex_;
  std::condition_variable closed_;
  bool closing_ = false;
  std::thread watcher_;
};

}  // namespace warpfold::net
