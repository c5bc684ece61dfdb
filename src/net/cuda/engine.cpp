#include "net/cuda/engine.hpp"

#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>

#include "base/text.hpp"
#include "gpu/device.hpp"
#include "gpu/driver.hpp"
#include "gpu/environment.hpp"
#include "net/cpu/engine.hpp"
#include "net/cuda/card.hpp"
#include "net/cuda/source.hpp"
#include "net/limit_watch.hpp"

namespace warpfold::net {
namespace {

// Starting the driver takes about this long, so a shorter run could not gain from it.
constexpr double kSecondsBeforeCard = 0.5;

// About 2 to 20 ms. Each slice of a stay is twice as long as the last.
constexpr uint32 kShortestSliceCycles = 1 << 22;
constexpr uint32 kLongestSliceCycles = 1 << 25;

// With the card forced, a net leaves it only if less than this part of the lanes has work.
constexpr double kLeastBusy = 1.0 / 64;

// The card may be the slower for this long, and for as long as the way back would take.
constexpr double kPatienceSeconds = 0.005;
constexpr double kMovedBytesPerSecond = 4e9;

// After a stay that lost time, the CPU's turn is at least this many times as long.
constexpr double kTurnForEachLoss = 8;

class CudaEngine final : public Engine {
 public:
  explicit CudaEngine(const Job& job)
      : job_(job),
        forced_(job.settings.engine == EngineKind::kCuda),
        cpu_(std::in_place, job, [this](double seconds, bool all_are_busy) {
          return all_are_busy && oversee(seconds);
        }) {
    if (job.settings.profile) profile_.resize(job.book.definitions.size());
    if (!forced_) return;
    try {
      const LimitWatch watch(job);
      open_card(watch.flag());
    } catch (const CompileError&) {
      job.check_limits();  // It may have been cancelled.
      throw;
    }
  }

  ~CudaEngine() override {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    if (opener_.joinable()) opener_.join();
    cpu_.reset();  // Its threads call `oversee`.
  }

  Worker& host() override { return cpu_->host(); }

  void reduce(Port root) override {
    job_.check_limits();
    begin_reduction(host());
    const bool first = !std::exchange(started_, true);
    const Port only_port = first ? root : kNoPort;
    // Later reductions are the steps of a program's IO, and most are shorter than a launch.
    if (forced_ && (first || !host_helps_) && stay_on_card(only_port)) return;
    while (!take_turn_on_cpu() && !stay_on_card(only_port)) {
    }
  }

  Statistics statistics() const override {
    Statistics statistics = cpu_->statistics();
    const std::lock_guard lock(mutex_);
    statistics.compile_seconds += compile_seconds_;
    if (!note_.empty()) statistics.note = note_;
    statistics.gpu_seconds = gpu_seconds_;
    for (std::size_t index = 0; index < profile_.size(); ++index) {
      statistics.profile[index].calls += profile_[index].calls;
      statistics.profile[index].seconds += profile_[index].seconds;
    }
    if (!forced_ && 2 * gpu_interactions_ <= statistics.interactions) return statistics;
    statistics.engine = "cuda";
    statistics.workers = static_cast<int>(card_->lanes());
    statistics.busy = lane_seconds_ == 0 ? 0 : lane_seconds_ / (gpu_seconds_ * statistics.workers);
    return statistics;
  }

 private:
  struct Stay {
    uint64 interactions = 0;
    double lane_seconds = 0;
    double slow_seconds = 0;  // Of its last slices, in which the CPU would have done better.
  };

  void open_card(gpu::Cancel cancel) {
    const int device = job_.settings.device;
    gpu::require_usable(device);
    require_one_range(cpu_->heap());
    const Clock::time_point start = Clock::now();
    const CudaSource source = gpu::switched_off("WARPFOLD_NET_COMPILE")
                                  ? interpreter_cuda_source()
                                  : cuda_source(job_.program, job_.book.main);
    const gpu::Kernel& kernel = gpu::load_kernel(device, source.kernel, cancel);
    const double seconds = seconds_since(start);
    if (closing_) return;
    card_.emplace(job_, cpu_->heap(), source, kernel);
    const std::lock_guard lock(mutex_);
    compile_seconds_ = seconds;
    card_is_open_ = true;
  }

  // The CPU goes on meanwhile, and also if this fails.
  void try_to_open_card() noexcept {
    try {
      if (gpu::driver_version() != 0) open_card(&closing_);
    } catch (const std::exception& error) {
      give_up_card(error);
    }
  }

  void give_up_card(const std::exception& error) {
    const std::lock_guard lock(mutex_);
    card_is_open_ = false;
    note_ = concat("the GPU is not used: ", error.what());
  }

  // Counts time in which all threads were busy, and returns true if it is the card's turn.
  bool oversee(double seconds) {
    const std::lock_guard lock(mutex_);
    parallel_seconds_ += seconds;
    if (card_is_open_) return parallel_seconds_ >= turn_seconds_;
    if (closing_ || parallel_seconds_ < kSecondsBeforeCard || !std::exchange(may_open_, false)) {
      return false;
    }
    try {
      opener_ = std::thread([this] { try_to_open_card(); });
    } catch (const std::system_error&) {
      note_ = "the GPU is not used: the system refuses to start a thread";
    }
    return false;
  }

  // These two return true at the normal form, and false with all the tasks in the host's list.
  bool take_turn_on_cpu() {
    {
      const std::lock_guard lock(mutex_);
      if (card_is_open_) parallel_seconds_ = 0;
    }
    const Clock::time_point start = Clock::now();
    const uint64 before = cpu_->interactions();
    if (cpu_->proceed()) return true;
    cpu_rate_ = static_cast<double>(cpu_->interactions() - before) / seconds_since(start);
    return false;
  }

  bool stay_on_card(Port only_port) {
    last_account_ = Clock::now();
    const Clock::time_point start = last_account_;
    cpu_->give_all_cells();
    Stay stay;
    std::optional<bool> halted;
    try {
      while (!(halted = run_slices(stay))) {
        cpu_->retract(std::exchange(stay, {}).interactions);
        card_->enlarge();
      }
    } catch (const Error& error) {
      const bool card_failed = dynamic_cast<const OutOfMemoryError*>(&error) != nullptr ||
                               dynamic_cast<const DeviceError*>(&error) != nullptr;
      if (!card_failed) count(stay);  // The profile shows where the run was stuck.
      if (!card_failed || forced_) throw;
      // The host's heap is as it was, and may have more room.
      cpu_->retract(stay.interactions);
      give_up_card(error);
      return false;
    }
    count(stay);
    host().tasks = {};
    if (*halted && only_port != kNoPort) {
      card_->leave_with(only_port);
    } else {
      host().tasks = card_->leave();
    }
    account(0);
    plan_turn(stay, seconds_since(start));
    return *halted;
  }

  // Whether the net has halted, or nothing if lanes have outrun the card's heap.
  std::optional<bool> run_slices(Stay& stay) {
    card_->enter(host().tasks);
    account(0);
    for (uint32 cycles = kShortestSliceCycles;;
         cycles = std::min(2 * cycles, kLongestSliceCycles)) {
      const Control& control = card_->run_slice(cycles);
      const SliceReport& report = control.report;
      const double seconds = account(report.interactions);
      const double busy_lanes =
          std::min(static_cast<double>(report.busy_cycles) / std::max<uint32>(report.cycles, 1),
                   static_cast<double>(card_->lanes()));
      stay.interactions += report.interactions;
      stay.lane_seconds += seconds * busy_lanes;

      job_.check_fault(static_cast<Fault>(report.fault >> 32), static_cast<uint32>(report.fault));
      job_.check_limits();
      if ((control.stop & kStopNoMemory) != 0) return {};
      peak_bytes_ = std::max<std::size_t>(peak_bytes_, control.used_bytes);
      if ((control.stop & kStopHalted) != 0) return true;

      const bool slow = forced_ ? host_helps_ && busy_lanes < fewest_lanes()
                                : static_cast<double>(report.interactions) < cpu_rate_ * seconds;
      stay.slow_seconds = slow ? stay.slow_seconds + seconds : 0;
      if (stay.slow_seconds > kPatienceSeconds + seconds_to_move()) return false;
    }
  }

  double fewest_lanes() const { return kLeastBusy * static_cast<double>(card_->lanes()); }
  double seconds_to_move() const { return static_cast<double>(peak_bytes_) / kMovedBytesPerSecond; }

  // Each stay that the CPU would have beaten doubles its turn, so that few are tried in vain.
  void plan_turn(const Stay& stay, double seconds) {
    const bool gained = forced_ ? stay.lane_seconds > fewest_lanes() * seconds
                                : static_cast<double>(stay.interactions) > cpu_rate_ * seconds;
    const std::lock_guard lock(mutex_);
    turn_seconds_ =
        gained ? 2 * seconds_to_move() : std::max(2 * turn_seconds_, kTurnForEachLoss * seconds);
  }

  void count(const Stay& stay) {
    gpu_interactions_ += stay.interactions;
    lane_seconds_ += stay.lane_seconds;
    if (job_.settings.profile) card_->add_profile(stay.lane_seconds, profile_);
  }

  // Adds the time since the last call to the reduction's, and returns it.
  double account(uint64 interactions) {
    const Clock::time_point last = std::exchange(last_account_, Clock::now());
    const double seconds = std::chrono::duration<double>(last_account_ - last).count();
    gpu_seconds_ += seconds;
    cpu_->credit(seconds, interactions, peak_bytes_);
    return seconds;
  }

  const Job& job_;
  const bool forced_;
  const bool host_helps_ = !gpu::switched_off("WARPFOLD_NET_HOST_TURNS");
  std::optional<CpuEngine> cpu_;
  std::optional<Card> card_;
  bool started_ = false;
  double cpu_rate_ = 0;  // Interactions a second, in its last turn.

  double gpu_seconds_ = 0;
  uint64 gpu_interactions_ = 0;
  double lane_seconds_ = 0;
  std::size_t peak_bytes_ = 0;
  std::vector<DefinitionProfile> profile_;
  Clock::time_point last_account_;

  mutable std::mutex mutex_;  // For the rest, which the CPU's watcher and the opener use too.
  std::atomic<bool> closing_ = false;
  // Where address space is short, the driver and NVRTC would take the net's, and all in vain.
  bool may_open_ = !forced_ && !cpu_->heap().range().empty();
  bool card_is_open_ = false;
  double parallel_seconds_ = 0;
  double turn_seconds_ = 0;
  double compile_seconds_ = 0;
  std::string note_;
  std::thread opener_;
};

}  // namespace

std::unique_ptr<Engine> make_cuda_engine(const Job& job) {
  return std::make_unique<CudaEngine>(job);
}

}  // namespace warpfold::net
