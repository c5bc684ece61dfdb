// What a machine asks of the workers that reduce its net.
#pragma once

#include <chrono>

#include "net/heap.hpp"
#include "net/program.hpp"
#include "warpfold/net_settings.hpp"

namespace warpfold::net {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// All of it outlives the engine.
struct Job {
  const Book& book;
  const Program& program;
  const Settings& settings;
  Clock::time_point start;  ///< The timeout counts from here.

  /// Throws StoppedError if the run has been cancelled or has had its time.
  void check_limits() const;

  /// Throws RunError if the worker has met a fault.
  void check_fault(Fault fault, uint32 culprit) const;
};

class Engine {
 public:
  virtual ~Engine() = default;

  /// The calling thread builds and reads the net with this worker, between reductions.
  virtual Worker& host() = 0;

  /// Reduces the redexes in the host's bag, and all that follow from them. In the first reduction
  /// `root` must be the only port that the caller holds. After an exception only `statistics` may
  /// be called.
  virtual void reduce(Port root) = 0;

  virtual Statistics statistics() const = 0;
};

}  // namespace warpfold::net
