// The engines that run on the CPU's threads.
#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "gpu/host_compiler.hpp"
#include "net/cpu/team.hpp"
#include "net/engine.hpp"

namespace warpfold::net {

class CpuEngine final : public Engine {
 public:
  /// Another thread tells this, every few milliseconds of a reduction, how many seconds have passed
  /// and whether every worker has a task. It returns true for a pause.
  using Overseer = std::function<bool(double seconds, bool all_are_busy)>;

  explicit CpuEngine(const Job& job, Overseer overseer = {});
  ~CpuEngine() override;

  Worker& host() override { return team_.host(); }
  void reduce(Port root) override;
  Statistics statistics() const override;

  /// Runs the host's tasks. True at the normal form, and false with the tasks that are left after a
  /// pause.
  bool proceed();

  Heap& heap() { return heap_; }

  /// Leaves all free cells with the heap. Only before the first reduction, or after a pause.
  void give_all_cells() { team_.give_all_cells(); }

  /// Counts work that was done elsewhere, and reports progress if that is due.
  void credit(double seconds, uint64 interactions, std::size_t peak_bytes);
  void retract(uint64 interactions);

  /// Of its own workers. Only between reductions, or after a pause.
  uint64 interactions() const { return team_.interactions(); }

 private:
  bool compile(const gpu::HostBuild& build);
  void compile_when_due() noexcept;
  bool wait_until_reduced_for(double seconds);
  void start_watching();
  void watch() noexcept;
  bool tick(Clock::time_point last);
  void report_progress();

  const Job& job_;
  Overseer overseer_;
  Heap heap_;
  Team team_;
  double seconds_ = 0;
  gpu::KernelSource source_;

  mutable std::mutex mutex_;
  std::condition_variable closed_;  // Also signals `watched_seconds_`.
  std::atomic<bool> closing_ = false;
  double watched_seconds_ = 0;   // Of reduction, as the watcher has seen it.
  double progress_seconds_ = 0;  // As of the last report.
  Statistics statistics_;  // Its seconds, interactions and bytes are those that were credited.
  std::thread watcher_;
  std::thread compiler_;
};

}  // namespace warpfold::net
