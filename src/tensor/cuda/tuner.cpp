// The search. It knows the planners only through `explain` and `reduce`, so it serves them all.
#include <algorithm>
#include <deque>
#include <iomanip>

#include "base/parallel_for.hpp"
#include "base/text.hpp"
#include "tensor/check.hpp"
#include "tensor/cuda/candidates.hpp"
#include "tensor/cuda/tuning_bench.hpp"
#include "tensor/cuda/tuning_record.hpp"
#include "warpfold/tune.hpp"

namespace warpfold {
namespace cuda {
namespace {

constexpr std::int64_t kLeastRotationBytes = 256 << 20;
constexpr std::int64_t kMostRotationBytes = std::int64_t{1} << 40;
constexpr int kSearchSamples = 5;
constexpr int kFinalSamples = 21;
constexpr std::size_t kFinalists = 4;
constexpr std::size_t kLeaders = 3;  // The search ends when it has been all round this many.

Explanation explain_with(const CallLayout& call, const Tuning& tuning) {
  const WithoutRecord without_record;
  Options options = call.options;
  options.tuning = tuning;
  return explain(call.op, call.input, call.axes, call.outputs, options);
}

// A step in the sizes may cross into another strategy, which the planner then names.
std::optional<Explanation> resolve(const CallLayout& call, Tuning tuning) {
  for (const Strategy strategy : {tuning.strategy, Strategy::kAuto}) {
    tuning.strategy = strategy;
    try {
      return explain_with(call, tuning);
    } catch (const ValueError&) {
      continue;
    }
  }
  return std::nullopt;
}

// Best first: it tries the neighbours of the fastest candidate whose neighbours are still untried.
class Search {
 public:
  Search(const CallLayout& call, const Bench& bench, const TuneOptions& options)
      : call_(call),
        bench_(bench),
        options_(options),
        card_(gpu::device_limits(call.input.device.index)) {}

  TuneResult run(const Explanation& planner) {
    measure(planner);
    if (candidates_.front().trial.wrong) {
      throw Error(concat("tune: the planner's own result differs from the CPU's for ",
                         planner.problem, "; please report this"));
    }
    propose(strategy_seeds());
    if (call_.op == Op::kTopk) propose({{.strategy = Strategy::kTwoPass}});  // The radix select.
    while (room() > 0 && (expand_a_leader() || !waiting_.empty())) {
      while (room() > 0 && !waiting_.empty()) try_a_batch();
    }
    const std::size_t winner = hold_final();

    TuneResult result{planner.device,
                      planner.problem,
                      candidates_.front().trial,
                      candidates_[winner].trial,
                      {},
                      {}};
    for (const Candidate& candidate : candidates_) result.trials.push_back(candidate.trial);
    return result;
  }

 private:
  struct Candidate {
    Explanation plan;
    Trial trial;
    bool expanded = false;
  };

  std::int64_t room() const { return options_.max_trials - std::ssize(candidates_); }

  gpu::Handle capture(std::size_t index) const {
    return bench_.capture(index == 0 ? Tuning{} : candidates_[index].trial.tuning);
  }

  // The indices of the fastest candidates, in order.
  std::vector<std::size_t> fastest(std::size_t count) const {
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      if (candidates_[i].trial.skipped.empty()) order.push_back(i);
    }
    std::ranges::stable_sort(order, {},
                             [&](std::size_t i) { return candidates_[i].trial.microseconds; });
    order.resize(std::min(count, order.size()));
    return order;
  }

  void propose(const std::vector<Tuning>& tunings) {
    for (const Tuning& tuning : tunings) {
      if (std::ranges::count(proposed_, tuning) != 0) continue;
      proposed_.push_back(tuning);
      waiting_.push_back(tuning);
    }
  }

  bool expand_a_leader() {
    for (const std::size_t index : fastest(kLeaders)) {
      if (std::exchange(candidates_[index].expanded, true)) continue;
      propose(neighbours(candidates_[index].plan, card_));
      return true;
    }
    return false;
  }

  // Compiling takes far longer than timing, so it is done in parallel, and never during a timing.
  void try_a_batch() {
    const std::int64_t count = std::min<std::int64_t>(room(), std::ssize(waiting_));
    std::vector<std::optional<Explanation>> plans(count);
    parallel_for(count, call_.options.threads,
                 [&](std::int64_t i) { plans[i] = resolve(call_, waiting_[i]); });
    waiting_.erase(waiting_.begin(), waiting_.begin() + count);
    for (const std::optional<Explanation>& plan : plans) {
      const auto same = [&](const Candidate& tried) { return same_launches(tried.plan, *plan); };
      if (plan && std::ranges::none_of(candidates_, same)) measure(*plan);
    }
  }

  void measure(const Explanation& plan) {
    const std::size_t index = candidates_.size();
    candidates_.push_back({plan, {plan.tuning, 0, {}, false}});
    Trial& trial = candidates_.back().trial;
    if (index > 0) trial.skipped = why_unfit(plan, candidates_.front().plan, card_);
    try {
      if (trial.skipped.empty()) check_and_time(capture(index), trial);
    } catch (const OutOfMemoryError&) {
      if (index == 0) throw;
      trial.skipped = "its scratch does not fit in the free memory";
    }
    if (options_.progress) options_.progress(static_cast<int>(candidates_.size()));
  }

  void check_and_time(const gpu::Handle& graph, Trial& trial) const {
    trial.wrong = !bench_.is_right(graph);
    if (trial.wrong) {
      trial.skipped = "its result differs from the CPU's";
    } else {
      trial.microseconds = median(bench_.time({&graph, 1}, kSearchSamples).front());
    }
  }

  // The least of many noisy times is too low, and clocks drift, so the leaders are timed afresh.
  std::size_t hold_final() {
    std::vector<std::size_t> finalists = fastest(kFinalists);
    std::erase(finalists, 0);
    finalists.insert(finalists.begin(), 0);
    std::vector<gpu::Handle> graphs;
    graphs.reserve(finalists.size());
    for (const std::size_t index : finalists) graphs.push_back(capture(index));
    const std::vector<std::vector<double>> times = bench_.time(graphs, kFinalSamples);

    std::size_t best = 0;
    for (std::size_t i = 0; i < finalists.size(); ++i) {
      candidates_[finalists[i]].trial.microseconds = median(times[i]);
      if (clearly_faster(times[i], times[0]) && median(times[i]) < median(times[best])) best = i;
    }
    return finalists[best];
  }

  const CallLayout& call_;
  const Bench& bench_;
  const TuneOptions& options_;
  const gpu::DeviceLimits& card_;
  std::vector<Candidate> candidates_;  // The planner's own is the first.
  std::vector<Tuning> proposed_;
  std::deque<Tuning> waiting_;
};

void check_request(const CallLayout& call, const TuneOptions& options) {
  const auto require = [](bool holds, const auto&... message) {
    if (!holds) throw ValueError(concat("tune: ", message...));
  };
  require(call.input.device.is_cuda(), "the CPU has nothing to tune; name a GPU as the device");
  require(element_count(call.input.shape) > 0, "shape ", to_string(call.input.shape),
          " has no elements, so there is nothing to time");
  require(call.options.tuning == Tuning{}, "it makes every choice itself; force none");
  require(!call.options.lengths || call.options.lengths->data != nullptr,
          "the lengths decide how long a call takes, so they must have data");
  require(std::ranges::all_of(call.outputs,
                              [](const View& output) { return element_count(output.shape) > 0; }),
          "the result is empty, so there is nothing to time");
  require(options.max_trials > 0, "the most trials is ", options.max_trials, "; use 1 or more");
  require(options.rotation_bytes >= 0 && options.rotation_bytes <= kMostRotationBytes,
          "the rotation is ", options.rotation_bytes,
          " bytes; use up to 1 TiB, or 0 for the default");
}

CallLayout lay_out(Op op, const ConstView& input, const Axes& axes, std::span<const View> outputs,
                   const Options& options) {
  const OpInfo& info = info_of(op);
  CallLayout call{op, input, axes, {outputs.begin(), outputs.end()}, options};
  const Dims shape = result_shape(op, input.shape, axes, false, options.k);
  const auto dense = [&](DType dtype) {
    return View(nullptr, dtype, shape, contiguous_strides(shape), input.device);
  };
  for (int number = 0; outputs.empty() && number < std::ssize(info.outputs); ++number) {
    call.outputs.push_back(dense(default_result_type(op, input.dtype, number)));
  }
  if (info.takes(Parameter::kTokens) && !options.tokens) call.options.tokens = dense(DType::kInt64);
  return call;
}

std::string describe(const Trial& trial) {
  const Tuning& tuning = trial.tuning;
  return concat(std::fixed, std::setprecision(2), trial.microseconds, " us with ",
                name_of(tuning.strategy), ", block_threads ", tuning.block_threads, ", lanes ",
                tuning.lanes, ", unroll ", tuning.unroll, ", split ", tuning.split);
}

}  // namespace
}  // namespace cuda

TuneResult tune(Op op, const ConstView& input, const Axes& axes, std::span<const View> outputs,
                const Options& options, const TuneOptions& tune_options) {
  using namespace cuda;
  const CallLayout call = lay_out(op, input, axes, outputs, options);
  const Problem problem =
      make_problem(op, input, check_call(op, input, axes, call.outputs, call.options), call.outputs,
                   call.options);
  check_request(call, tune_options);
  gpu::require_usable(input.device.index);
  const gpu::DeviceLimits& card = gpu::device_limits(input.device.index);
  const TuningFile file(card);
  if (tune_options.save) file.require_writable();

  const Explanation planner = explain_with(call, {});
  const std::int64_t usual_rotation = std::max(kLeastRotationBytes, 4 * card.l2_bytes);
  const Bench bench(
      call, problem, planner.read_bytes,
      tune_options.rotation_bytes != 0 ? tune_options.rotation_bytes : usual_rotation);
  TuneResult result = Search(call, bench, tune_options).run(planner);
  if (!tune_options.save) return result;

  // Where the planner wins, an earlier winner goes, and later releases' rules apply.
  const TuningEntry entry{tuning_key(problem, options),
                          result.improved() ? result.best.tuning : Tuning{},
                          result.best.microseconds, result.planner.microseconds};
  file.update(entry);
  for (int device = 0; device < gpu::device_count(); ++device) {
    if (TuningFile(gpu::device_limits(device)).path() != file.path()) continue;
    set_recorded_tuning(device, entry.key, entry.tuning);
  }
  if (result.improved()) result.record = file.path();
  return result;
}

std::string to_string(const TuneResult& result) {
  const auto timed = std::ranges::count(result.trials, std::string(), &Trial::skipped);
  const auto wrong = std::ranges::count(result.trials, true, &Trial::wrong);
  std::string text =
      concat("problem:  ", result.problem, "\ndevice:   ", result.device, "\ntrials:   ", timed,
             " timed, ", std::ssize(result.trials) - timed, " skipped");
  if (wrong > 0) text += concat(", ", wrong, " of them for a WRONG RESULT; please report this");
  text += concat("\nplanner:  ", cuda::describe(result.planner), "\nbest:     ");
  if (!result.improved()) return text + "the planner's; nothing beat it beyond the noise\n";
  return text + concat(cuda::describe(result.best), std::fixed, std::setprecision(2), " (",
                       result.planner.microseconds / result.best.microseconds,
                       "x)\nrecord:   ", result.record.empty() ? "not saved" : result.record, "\n");
}

}  // namespace warpfold
