// Measuring the GPU planner's alternatives for one call, and keeping the best for later calls.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "warpfold/reduce.hpp"

namespace warpfold {

struct Trial {
  Tuning tuning;
  double microseconds = 0;  ///< The median device time of a call; zero if it was not timed.
  std::string skipped;      ///< Why it was not timed, or empty.
  bool wrong = false;       ///< Its result differed from the CPU's, which is a fault in warpfold.
};

struct TuneOptions {
  bool save = true;      ///< Update the card's record, which later calls use.
  int max_trials = 100;  ///< With the planner's own choice.

  /// Timed calls rotate over copies of the input that fill this much memory, so that none finds
  /// its input in the L2 cache. Zero means 256 MiB or four times the cache, whichever is more.
  std::int64_t rotation_bytes = 0;

  /// Called on the calling thread after each trial. If it throws, the search ends unsaved.
  std::function<void(int finished_trials)> progress{};
};

struct TuneResult {
  std::string device;
  std::string problem;
  Trial planner;
  Trial best;                 ///< The planner's, unless another beat it beyond the noise.
  std::vector<Trial> trials;  ///< In the order tried, which starts with the planner's.
  std::string record;         ///< The file that now holds `best`, or empty.

  bool improved() const { return best.tuning != planner.tuning; }
};

/// Takes the arguments of `explain`: only the layout of `input` counts, which must be on a GPU,
/// and `data` may be null. It runs on generated data, on a stream of its own, and waits for it.
/// Tokens are generated too; lengths, if given, are read.
///
/// Throws ValueError for an empty input or a forced choice in `options`, and FileError, before
/// anything is measured, if the result is to be saved and the record cannot take it.
TuneResult tune(Op op, const ConstView& input, const Axes& axes, std::span<const View> outputs = {},
                const Options& options = {}, const TuneOptions& tune_options = {});

/// A few lines for people, without the trials.
std::string to_string(const TuneResult& result);

}  // namespace warpfold
