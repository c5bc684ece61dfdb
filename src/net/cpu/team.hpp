// Threads that share the tasks of one net.
//
// Tasks are private, so running one costs no atomic operation. An idle thread interrupts a busy
// one, which then gives away its oldest tasks.
#pragma once

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

#include "net/engine.hpp"

namespace warpfold::net {

class Team {
 public:
  /// No thread is started until the net has proved more than a small one. The calling thread then
  /// runs `on_start`, once.
  Team(const Job& job, Heap& heap, int threads, std::function<void()> on_start);
  ~Team();

  Worker& host() { return members_.front().host.worker; }

  /// Runs the host's tasks. True at the normal form, and false after `pause`: the other threads
  /// have then ended, and the host has all the tasks.
  bool proceed();

  /// Only while no other thread runs.
  void give_all_cells();

  /// Ends the run with this error. Any thread may call this and the following.
  void stop(std::exception_ptr error);
  void pause();

  /// Calls that begin from now on run this code.
  void use(const NativeEntry* native);

  bool is_reducing() const { return reducing_; }
  bool all_are_busy() const;

  /// As of each worker's last interruption. The second also asks for a newer count.
  uint64 interactions() const;
  uint64 poll_interactions();

  /// Adds `seconds` to the definition that each busy worker is in.
  void sample(double seconds, std::vector<DefinitionProfile>& profile) const;

  /// Adds the workers, interactions, calls and how busy they were. Only between reductions.
  void report(Statistics& statistics) const;

 private:
  struct Member {
    Member(Team& team, Heap& heap);

    HostWorker host;
    Team& team;
    std::vector<uint64> calls;
    std::atomic<bool> busy = false;
    std::atomic<uint64> interactions = 0;
    std::atomic<double> busy_seconds = 0;
    std::chrono::microseconds rest{0};
    std::size_t victim = 0;
    uint64 stack_bottom = 0;
    uint32 handovers = 0;  // How often it has given or taken tasks.
  };

  void start_threads();
  void join_threads();
  void dismiss_all();
  void gather_tasks();
  void stop_at_fault() noexcept;
  void serve(Member& member, uint64 stack_bytes) noexcept;
  void work(Member& member, uint64 stack_limit);
  static void count_handover(Member& member);
  void share(Member& member);
  bool is_dismissed(const Member& member) const;
  bool find_task(Member& member);
  void ask(Member& member);
  void interrupt_all();

  const Job& job_;
  std::function<void()> on_start_;
  std::deque<Member> members_;
  std::vector<pthread_t> threads_;
  bool started_ = false;
  std::atomic<std::size_t> worker_count_ = 1;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Frame*> gifts_;
  std::atomic<std::size_t> gift_count_ = 0;
  std::atomic<std::size_t> hungry_ = 0;
  std::atomic<bool> reducing_ = false;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr error_;
  uint64 reductions_ = 0;
  int sleepers_ = 0;  // Threads that wait for the next reduction.
  std::atomic<const NativeEntry*> native_ = nullptr;
};

}  // namespace warpfold::net
