#include "net/cuda/engine.hpp"

#include <algorithm>
#include <utility>

#include "gpu/device.hpp"
#include "gpu/environment.hpp"
#include "net/cuda/card.hpp"
#include "net/cuda/source.hpp"
#include "warpfold/device/net/run.hpp"

namespace warpfold::net {
namespace {

// About 1 to 20 ms. A slice doubles while the card has plenty to do.
constexpr uint32 kShortestSliceCycles = 1 << 21;
constexpr uint32 kLongestSliceCycles = 1 << 25;

// An estimate of the lanes that it takes to match the host's interpreter.
constexpr uint64 kLanesLikeHost = 8;

// The host's turn doubles each time that the card finds too little to do.
constexpr double kShortestTurnSeconds = 0.001;
constexpr double kLongestTurnSeconds = 0.128;
constexpr int64 kHostFuel = 2048;

constexpr double kProgressSeconds = 0.1;

class CudaEngine final : public Engine {
 public:
  CudaEngine(const Job& job, const gpu::Kernel& kernel, double compile_seconds)
      : job_(job), card_(job, kernel) {
    statistics_.engine = "cuda";
    statistics_.workers = static_cast<int>(card_.lanes());
    statistics_.compile_seconds = compile_seconds;
    host_.code = job.program.code();
    card_.heap().adopt(host_);
    if (!job.settings.profile) return;
    statistics_.profile.resize(job.book.definitions.size());
    host_calls_.resize(job.program.templates.size());
    host_.calls = host_calls_.data();
    host_.current = job.book.main;
  }

  Worker& host() override { return host_; }

  void reduce() override {
    last_account_ = Clock::now();
    job_.check_limits();
    begin_reduction(host_);
    turn_seconds_ = kShortestTurnSeconds;
    // Later reductions are the steps of a program's IO, and most are shorter than a launch.
    bool on_host = std::exchange(started_, true) && host_helps_;
    while (!(on_host ? run_on_host() : run_on_card())) on_host = !on_host;
  }

  Statistics statistics() const override {
    Statistics statistics = statistics_;
    statistics.interactions += host_.interactions;
    statistics.peak_bytes = card_.heap().used_bytes();
    statistics.busy =
        lane_seconds_ == 0 ? 0 : lane_seconds_ / (statistics.seconds * statistics.workers);
    if (!job_.settings.profile) return statistics;
    for (std::size_t index = 0; index < statistics.profile.size(); ++index) {
      statistics.profile[index].calls = host_calls_[index];
    }
    try {
      card_.add_profile(lane_seconds_, statistics.profile);
    } catch (const DeviceError& error) {
      statistics.note = error.what();
    }
    return statistics;
  }

 private:
  // These two return true at the normal form, and false with all the tasks in the host's list.
  bool run_on_card() {
    for (uint32 cycles = kShortestSliceCycles;;
         cycles = std::min(2 * cycles, kLongestSliceCycles)) {
      const Control& control = card_.run_slice(host_, cycles);
      const SliceReport& report = control.report;
      const uint64 lanes = card_.lanes();
      const double busy_lanes =
          static_cast<double>(report.busy_cycles) / std::max<uint32>(report.cycles, 1);
      lane_seconds_ += account() * std::min(busy_lanes, static_cast<double>(lanes));
      statistics_.interactions += report.interactions;

      job_.check_fault(static_cast<Fault>(report.fault >> 32), static_cast<uint32>(report.fault));
      if ((control.stop & kStopNoMemory) != 0) card_.heap().throw_exhausted();
      if ((control.stop & kStopHalted) != 0) return true;
      report_and_check();

      if (busy_lanes >= kLanesLikeHost) {
        turn_seconds_ = kShortestTurnSeconds;
      } else if (host_helps_ && control.stop == 0 && report.lanes_with_tasks <= device::kWarpSize) {
        card_.recall_tasks(host_);
        return false;
      }
    }
  }

  bool run_on_host() {
    const double end = statistics_.seconds + turn_seconds_;
    turn_seconds_ = std::min(2 * turn_seconds_, kLongestTurnSeconds);
    while (statistics_.seconds < end || !has_spare_task(host_)) {
      host_.fuel = kHostFuel;
      run_tasks(host_, nullptr);
      const double seconds = account();
      if (host_.current < statistics_.profile.size()) {
        statistics_.profile[host_.current].seconds += seconds;
      }
      job_.check_fault(host_.fault, host_.culprit);
      if (std::exchange(host_.halted, false)) return true;
      report_and_check();
    }
    return false;
  }

  // Adds the time since the last call to the reduction's, and returns it.
  double account() {
    const Clock::time_point last = std::exchange(last_account_, Clock::now());
    const double seconds = std::chrono::duration<double>(last_account_ - last).count();
    statistics_.seconds += seconds;
    return seconds;
  }

  void report_and_check() {
    job_.check_limits();
    if (!job_.settings.progress || statistics_.seconds < next_progress_seconds_) return;
    next_progress_seconds_ = statistics_.seconds + kProgressSeconds;
    job_.settings.progress({statistics_.seconds, statistics_.interactions + host_.interactions,
                            card_.heap().used_bytes()});
  }

  const Job& job_;
  Card card_;
  Worker host_ = {};
  std::vector<uint64> host_calls_;
  bool host_helps_ = !gpu::switched_off("WARPFOLD_NET_HOST_TURNS");
  bool started_ = false;
  double turn_seconds_ = 0;

  Statistics statistics_;  // The interactions are the lanes', and the profile is the host's.
  double lane_seconds_ = 0;
  double next_progress_seconds_ = kProgressSeconds;
  Clock::time_point last_account_;
};

}  // namespace

std::unique_ptr<Engine> make_cuda_engine(const Job& job) {
  gpu::require_usable(job.settings.device);
  const Clock::time_point start = Clock::now();
  const gpu::Kernel& kernel = gpu::load_kernel(
      job.settings.device, {kKernelName, gpu::switched_off("WARPFOLD_NET_COMPILE")
                                             ? interpreter_cuda_source()
                                             : emit_cuda_source(job.program, job.book.main)});
  return std::make_unique<CudaEngine>(job, kernel, seconds_since(start));
}

}  // namespace warpfold::net
