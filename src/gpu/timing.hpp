// Device time of queued work, without the host's share: graph replays between events.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "warpfold/view.hpp"

namespace warpfold::gpu {

/// Owns an object of the driver's.
using Handle = std::shared_ptr<void>;

/// A stream of its own, and the graphs that are captured and timed on it.
class Timer {
 public:
  explicit Timer(int device);

  Stream stream() const { return stream_.get(); }

  /// A graph of what `work` queues on `stream()`.
  Handle capture(const std::function<void()>& work) const;

  /// Queues the graph on `stream()`.
  void replay(const Handle& graph) const;

  /// Replays the graphs in order, and returns the microseconds that each one took. `prepare` may
  /// queue untimed work before each. The first graph also runs once beforehand, to keep the card
  /// busy while the rest is queued.
  std::vector<double> time(std::span<const Handle> graphs,
                           const std::function<void()>& prepare) const;

 private:
  int device_;
  Handle stream_;
};

std::size_t free_memory_bytes(int device);

}  // namespace warpfold::gpu
