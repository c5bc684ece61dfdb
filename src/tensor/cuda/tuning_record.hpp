// The tuning records as calls see them: read on a card's first call, and kept in memory.
#pragma once

#include <optional>

#include "tensor/cuda/tuning_file.hpp"
#include "tensor/problem.hpp"
#include "warpfold/error.hpp"

namespace warpfold::cuda {

TuningKey tuning_key(const Problem& problem, const Options& options);

/// Allocates nothing after a card's first call. A record that cannot be used counts as empty,
/// after one warning on standard error.
std::optional<Tuning> recorded_tuning(const Problem& problem, const Options& options);

/// For this process only: the file is not touched. `Tuning{}` leaves the problem to the planner.
void set_recorded_tuning(int device, const TuningKey& key, const Tuning& tuning);

/// While one exists, calls on this thread get the planner's own choice.
class WithoutRecord {
 public:
  WithoutRecord();
  ~WithoutRecord();
  WithoutRecord(const WithoutRecord&) = delete;
  WithoutRecord& operator=(const WithoutRecord&) = delete;
};

/// Returns `make_plan(options)`, with the record's choices if the caller forced none and they
/// still serve. `tuned` is set if they were used. The problem's card must be present.
template <class MakePlan>
auto plan_with_record(const Problem& problem, const Options& options, bool& tuned,
                      const MakePlan& make_plan) {
  if (const std::optional<Tuning> tuning = recorded_tuning(problem, options)) {
    Options recorded = options;
    recorded.tuning = *tuning;
    try {
      tuned = true;
      return make_plan(recorded);
    } catch (const ValueError&) {
      set_recorded_tuning(problem.device.index, tuning_key(problem, options), {});
    }
  }
  tuned = false;
  return make_plan(options);
}

}  // namespace warpfold::cuda
