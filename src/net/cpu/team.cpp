#include "net/cpu/team.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "warpfold/device/net/run.hpp"

namespace warpfold::net {
namespace {

using std::chrono::microseconds;

constexpr int64 kFuelBeforeThreads = 20'000;
constexpr uint32 kHandoversToKeepCells = 16;
constexpr uint64 kThreadStackBytes = 4 << 20;
constexpr uint64 kStackReserveBytes = 96 << 10;

// A task that is over sooner than this was not worth the interruption.
constexpr microseconds kWorthwhile{30};
constexpr microseconds kSpin{40};
constexpr microseconds kLongestWait{1000};

microseconds longer(microseconds wait) { return std::clamp(2 * wait, kSpin, kLongestWait); }

uint64 stack_bottom_of(pthread_t thread) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(thread, &attributes) != 0) return ~uint64{0};
  void* address = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &address, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<uint64>(address);
}

// How much of the calling thread's stack compiled code may use.
uint64 stack_bytes_above(uint64 bottom) {
  const uint64 position = stack_position();
  const uint64 room = position > bottom ? std::min(position - bottom, kThreadStackBytes) : 0;
  return std::max<uint64>(room, kStackReserveBytes + 4096) - kStackReserveBytes;
}

// Under `ulimit -v`, stacks leave most of the address space to the net.
std::size_t most_threads() {
  rlimit limit = {};
  return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur / 8 / kThreadStackBytes : SIZE_MAX;
}

}  // namespace

Team::Member::Member(Team& team, Heap& heap) : host(heap, team.job_.program.code()), team(team) {
  if (!team.job_.settings.profile) return;
  calls.resize(team.job_.program.templates.size());
  host.worker.calls = calls.data();
  host.worker.current = team.job_.book.main;
}

Team::Team(const Job& job, Heap& heap, int threads, std::function<void()> on_start)
    : job_(job), on_start_(std::move(on_start)) {
  for (int index = 0; index < threads; ++index) members_.emplace_back(*this, heap).victim = index;
  host().fuel = kFuelBeforeThreads;
}

Team::~Team() { join_threads(); }

void Team::start_threads() {
  started_ = true;
  if (on_start_) std::exchange(on_start_, {})();
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kThreadStackBytes);
  const auto body = [](void* argument) -> void* {
    Member& member = *static_cast<Member*>(argument);
    std::unique_lock lock(member.team.mutex_);
    const uint64 stack_bytes = stack_bytes_above(member.stack_bottom);
    lock.unlock();
    member.team.serve(member, stack_bytes);
    return nullptr;
  };
  // The new threads must not call malloc, or glibc reserves 64 MiB of address space for each.
  const std::lock_guard lock(mutex_);
  const std::size_t wanted = std::min(members_.size(), most_threads());
  threads_.reserve(wanted);
  gifts_.reserve(wanted);
  for (worker_count_ = 1; worker_count_ < wanted; ++worker_count_) {
    Member& member = members_[worker_count_];
    pthread_t thread;
    // Fewer threads give the same result.
    if (pthread_create(&thread, &attributes, body, &member) != 0) break;
    member.stack_bottom = stack_bottom_of(thread);
    threads_.push_back(thread);
  }
  pthread_attr_destroy(&attributes);
}

void Team::join_threads() {
  stop(nullptr);
  for (pthread_t thread : threads_) pthread_join(thread, nullptr);
  threads_.clear();
}

void Team::stop(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (!error_) error_ = std::move(error);
  dismiss_all();
}

void Team::dismiss_all() {
  stopped_ = true;
  interrupt_all();
  changed_.notify_all();
}

void Team::pause() {
  const std::lock_guard lock(mutex_);
  if (reducing_) dismiss_all();
}

bool Team::all_are_busy() const {
  return std::all_of(members_.begin(),
                     members_.begin() + static_cast<std::ptrdiff_t>(worker_count_),
                     [](const Member& member) { return member.busy.load(); });
}

void Team::use(const NativeEntry* native) {
  native_ = native;
  interrupt_all();
}

void Team::interrupt_all() {
  for (Member& member : members_) interrupt(member.host.worker);
}

bool Team::proceed() {
  // Compiled code uses no fuel, so nothing would tell that it has run for long.
  if (native_ != nullptr && !started_) start_threads();
  {
    const std::lock_guard lock(mutex_);
    reducing_ = true;
    ++reductions_;
    if (sleepers_ > 0) changed_.notify_all();
  }
  thread_local const uint64 stack_bottom = stack_bottom_of(pthread_self());
  serve(members_.front(), stack_bytes_above(stack_bottom));
  if (!stopped_) stop_at_fault();
  if (!stopped_) return true;
  join_threads();
  const std::lock_guard lock(mutex_);
  const bool halted = !reducing_.exchange(false);
  if (error_) std::rethrow_exception(error_);
  stopped_ = started_ = false;
  gather_tasks();
  return halted;
}

void Team::gather_tasks() {
  TaskList tasks = {};
  for (Frame* gift : gifts_) push_newest(tasks, gift);
  gifts_.clear();
  gift_count_ = 0;
  for (Member& member : members_) {
    tasks = join_tasks(tasks, std::exchange(member.host.worker.tasks, {}));
  }
  host().tasks = tasks;
  host().fuel = -1;  // The threads start again at once.
}

void Team::give_all_cells() {
  for (Member& member : members_) member.host.heap.give_cells(member.host.worker);
}

// The net may reach its end while a worker that has finished its part is still to report a fault.
void Team::stop_at_fault() noexcept {
  try {
    for (std::size_t index = 1; index < worker_count_; ++index) {
      const Worker& worker = members_[index].host.worker;
      job_.check_fault(worker.fault, worker.culprit);
    }
  } catch (...) {
    stop(std::current_exception());
  }
}

void Team::serve(Member& member, uint64 stack_bytes) noexcept {
  try {
    while (member.host.worker.tasks.newest != nullptr || find_task(member)) {
      const Clock::time_point start = Clock::now();
      member.busy = true;
      work(member, stack_position() - stack_bytes);
      member.busy = false;
      member.busy_seconds = member.busy_seconds + seconds_since(start);
      member.rest = Clock::now() - start < kWorthwhile ? longer(member.rest) : microseconds{0};
      if (std::exchange(member.host.worker.halted, false)) {
        const std::lock_guard lock(mutex_);
        reducing_ = false;
        if (&member != &members_.front()) changed_.notify_all();
      }
      if (stopped_) return;
    }
  } catch (...) {
    stop(std::current_exception());
  }
}

void Team::work(Member& member, uint64 stack_limit) {
  Worker& worker = member.host.worker;
  while (worker.tasks.newest != nullptr) {
    // Whoever interrupts has said why before, so the reasons are read after this.
    __atomic_store_n(&worker.stack_limit, stack_limit, __ATOMIC_SEQ_CST);
    if (stopped_) return;
    worker.native = native_;
    if (hungry_ > gift_count_) share(member);
    if (&member == &members_.front() && !started_ && worker.fuel < 0) start_threads();
    if (&member != &members_.front() || started_) worker.fuel = INT64_MAX;
    run_tasks(worker, nullptr);
    member.interactions.store(worker.interactions, std::memory_order_relaxed);
    job_.check_fault(worker.fault, worker.culprit);
  }
}

// In a loop, one worker may free what another allocates, round after round, and never be idle.
void Team::count_handover(Member& member) {
  if (++member.handovers % kHandoversToKeepCells == 0)
    member.host.heap.give_cells(member.host.worker);
}

void Team::share(Member& member) {
  const std::lock_guard lock(mutex_);
  const std::size_t before = gifts_.size();
  while (hungry_ > gifts_.size()) {
    Frame* task = spare_task(member.host.worker);
    if (task == nullptr) task = detach_loop(member.host.worker);
    if (task == nullptr) break;
    gifts_.insert(gifts_.begin(), task);
    gift_count_ = gifts_.size();
  }
  if (gifts_.size() != before) count_handover(member);
  if (!gifts_.empty()) changed_.notify_all();
}

bool Team::is_dismissed(const Member& member) const {
  return stopped_ || (&member == &members_.front() && !reducing_);
}

// Interrupts the next busy worker, and waits a moment for its answer.
void Team::ask(Member& member) {
  for (std::size_t tried = 0; tried < members_.size(); ++tried) {
    member.victim = (member.victim + 1) % members_.size();
    if (!members_[member.victim].busy) continue;
    interrupt(members_[member.victim].host.worker);
    break;
  }
  const Clock::time_point end = Clock::now() + kSpin;
  while (gift_count_ == 0 && reducing_ && Clock::now() < end) std::this_thread::yield();
}

bool Team::find_task(Member& member) {
  std::unique_lock lock(mutex_);
  const auto may_go = [&] { return is_dismissed(member) || !gifts_.empty(); };
  if (member.rest > microseconds{0}) changed_.wait_for(lock, member.rest, may_go);
  ++hungry_;
  for (microseconds wait{0}; !may_go(); wait = longer(wait)) {
    if (wait == kLongestWait) member.host.heap.give_cells(member.host.worker);
    const uint64 reductions = reductions_;
    if (wait > microseconds{0} && changed_.wait_for(lock, wait, may_go)) break;
    // Between the many short reductions of a program that does IO, sleep would cost a wake-up each.
    if (!reducing_ && reductions == reductions_ && wait == kLongestWait) {
      ++sleepers_;
      changed_.wait(lock);
      --sleepers_;
    }
    if (!reducing_ || reductions != reductions_) continue;
    lock.unlock();
    ask(member);
    lock.lock();
  }
  --hungry_;
  if (is_dismissed(member)) return false;
  push_newest(member.host.worker.tasks, gifts_.back());
  gifts_.pop_back();
  gift_count_ = gifts_.size();
  count_handover(member);
  return true;
}

uint64 Team::interactions() const {
  uint64 total = 0;
  for (const Member& member : members_) total += member.interactions;
  return total;
}

uint64 Team::poll_interactions() {
  interrupt_all();
  return interactions();
}

void Team::sample(double seconds, std::vector<DefinitionProfile>& profile) const {
  for (const Member& member : members_) {
    if (member.busy) profile[load_acquire(&member.host.worker.current)].seconds += seconds;
  }
}

void Team::report(Statistics& statistics) const {
  double busy_seconds = 0;
  for (const Member& member : members_) {
    statistics.interactions += member.host.worker.interactions;
    busy_seconds += member.busy_seconds;
    for (std::size_t index = 0; index < statistics.profile.size(); ++index) {
      statistics.profile[index].calls += member.calls[index];
    }
  }
  statistics.workers = static_cast<int>(worker_count_);
  statistics.busy = std::min(1.0, busy_seconds / (statistics.seconds * statistics.workers));
}

}  // namespace warpfold::net
