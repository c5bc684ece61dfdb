#include "net/cpu/engine.hpp"

#include <system_error>
#include <utility>

#include "base/parallel_for.hpp"
#include "net/emit/source.hpp"
#include "net/limit_watch.hpp"
#include "warpfold/device/net/tasks.hpp"

namespace warpfold::net {
namespace {

using std::chrono::microseconds;

// With the engine left open, a run must have reduced for this long before it looks in the cache,
// and for this much longer before it starts the compiler.
constexpr double kSecondsBeforeCache = 0.001;
constexpr double kSecondsBeforeCacheByWord = 2e-7;
constexpr double kSecondsBeforeCompiler = 0.04;

constexpr double kProgressSeconds = 0.1;

int threads_for(const Settings& settings) {
  if (settings.engine == EngineKind::kReference) return 1;
  return std::min(settings.threads > 0 ? settings.threads : default_thread_count(), kMaxThreads);
}

}  // namespace

CpuEngine::CpuEngine(const Job& job, Overseer overseer)
    : job_(job),
      overseer_(std::move(overseer)),
      heap_(job.settings.memory_bytes),
      team_(job, heap_, threads_for(job.settings), [this] { start_watching(); }) {
  if (job.settings.profile) statistics_.profile.resize(job.book.definitions.size());
  statistics_.engine = job.settings.engine == EngineKind::kReference ? "reference" : "interpreter";
  if (job.settings.engine != EngineKind::kNative) return;
  const LimitWatch watch(job);
  compile({.scalar = true, .cancel = watch.flag()});
  job.check_limits();
}

CpuEngine::~CpuEngine() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    closed_.notify_all();
  }
  if (watcher_.joinable()) watcher_.join();
  if (compiler_.joinable()) compiler_.join();
}

void CpuEngine::reduce(Port /*root*/) {
  begin_reduction(host());
  while (!proceed()) {
  }
}

bool CpuEngine::proceed() {
  job_.check_limits();
  const Clock::time_point start = Clock::now();
  try {
    const bool halted = team_.proceed();
    seconds_ += seconds_since(start);
    return halted;
  } catch (...) {
    seconds_ += seconds_since(start);
    throw;
  }
}

void CpuEngine::credit(double seconds, uint64 interactions, std::size_t peak_bytes) {
  const std::lock_guard lock(mutex_);
  statistics_.seconds += seconds;
  statistics_.interactions += interactions;
  statistics_.peak_bytes = peak_bytes;
  report_progress();
}

void CpuEngine::retract(uint64 interactions) {
  const std::lock_guard lock(mutex_);
  statistics_.interactions -= interactions;
}

Statistics CpuEngine::statistics() const {
  const std::lock_guard lock(mutex_);
  Statistics statistics = statistics_;
  statistics.seconds += seconds_;
  statistics.peak_bytes = std::max(statistics.peak_bytes, heap_.used_bytes());
  team_.report(statistics);
  return statistics;
}

// False if it gave up, as `build` may ask.
bool CpuEngine::compile(const gpu::HostBuild& build) {
  const Clock::time_point start = Clock::now();
  if (source_.text.empty()) source_ = {kHostSymbol, emit_host_source(job_.program, job_.book.main)};
  const void* symbol = gpu::load_host_code(source_, build);
  if (symbol != nullptr) team_.use(*static_cast<const NativeEntry* const*>(symbol));
  const std::lock_guard lock(mutex_);
  statistics_.compile_seconds += seconds_since(start);
  if (symbol != nullptr) statistics_.engine = "native";
  return symbol != nullptr;
}

// The interpreter goes on meanwhile, and also if this fails.
void CpuEngine::compile_when_due() noexcept {
  try {
    const double due = kSecondsBeforeCache +
                       kSecondsBeforeCacheByWord * static_cast<double>(job_.program.words.size());
    if (!wait_until_reduced_for(due) || compile({.scalar = true, .only_cached = true})) return;
    if (wait_until_reduced_for(due + kSecondsBeforeCompiler)) {
      compile({.scalar = true, .cancel = &closing_});
    }
  } catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    statistics_.note = error.what();
  }
}

bool CpuEngine::wait_until_reduced_for(double seconds) {
  std::unique_lock lock(mutex_);
  closed_.wait(lock, [&] { return closing_ || watched_seconds_ >= seconds; });
  return !closing_;
}

void CpuEngine::start_watching() {
  try {
    watcher_ = std::thread([this] { watch(); });
    if (job_.settings.engine == EngineKind::kAuto || job_.settings.engine == EngineKind::kCuda) {
      compiler_ = std::thread([this] { compile_when_due(); });
    }
  } catch (const std::system_error&) {
    throw OutOfMemoryError(
        "the system refuses to start a thread; raise `ulimit -u` or `ulimit -v`, or lower "
        "`ulimit -s`");
  }
}

void CpuEngine::watch() noexcept {
  try {
    for (Clock::time_point last = Clock::now(); tick(last); last = Clock::now()) {
      job_.check_limits();
    }
  } catch (...) {
    team_.stop(std::current_exception());
  }
}

// Waits a little, and accounts for that time. False when the engine closes.
bool CpuEngine::tick(Clock::time_point last) {
  std::unique_lock lock(mutex_);
  const bool often = job_.settings.profile || seconds_since(job_.start) < 0.02;
  if (closed_.wait_for(lock, microseconds(often ? 400 : 10'000), [&] { return closing_.load(); })) {
    return false;
  }
  if (!team_.is_reducing()) return true;
  const double seconds = seconds_since(last);
  watched_seconds_ += seconds;
  if (job_.settings.profile) team_.sample(seconds, statistics_.profile);
  closed_.notify_all();
  report_progress();
  if (overseer_ && overseer_(seconds, team_.all_are_busy())) team_.pause();
  return true;
}

// The caller holds the mutex.
void CpuEngine::report_progress() {
  const double seconds = statistics_.seconds + watched_seconds_;
  if (!job_.settings.progress || seconds < progress_seconds_ + kProgressSeconds) return;
  progress_seconds_ = seconds;
  job_.settings.progress({seconds, statistics_.interactions + team_.poll_interactions(),
                          std::max(statistics_.peak_bytes, heap_.used_bytes())});
}

}  // namespace warpfold::net
