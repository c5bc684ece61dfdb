// What a call would do, and why, without doing it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "warpfold/reduce.hpp"

namespace warpfold {

/// What the driver reports of a compiled kernel.
struct KernelResources {
  int registers = 0;
  int local_bytes = 0;
  int blocks_per_multiprocessor = 0;
  double occupancy = 0;  ///< Theoretical, from 0 to 1.
};

struct LaunchSummary {
  std::string kernel;  ///< The name that a profiler shows.
  std::string source;  ///< The generated lines that instantiate it.
  std::int64_t blocks = 0;
  int block_threads = 0;
  int cluster_blocks = 1;
  int shared_bytes = 0;
  std::optional<KernelResources> resources;  ///< Known only where the GPU is usable.
};

struct Explanation {
  std::string device;   ///< The card or the SIMD target that the plan is for.
  std::string problem;  ///< The canonical problem, in words.
  std::string method;   ///< The strategy's name on a GPU, the loop's name on the CPU.
  std::string reason;
  Tuning tuning;       ///< Every choice that the GPU planner made.
  bool tuned = false;  ///< The choices came from a tuning record.
  std::vector<LaunchSummary> launches;

  // Estimates from the plan, not measurements.
  std::int64_t read_bytes = 0;
  std::int64_t written_bytes = 0;
  std::int64_t partial_bytes = 0;  ///< Partial results, written and read again.
  std::int64_t scratch_bytes = 0;
};

/// Takes the arguments of `reduce`, but no element is touched and `data` may be null. Without
/// `outputs`, dense ones of the default types are assumed. A plan for a GPU that is not there is
/// made for an H100.
Explanation explain(Op op, const ConstView& input, const Axes& axes,
                    std::span<const View> outputs = {}, const Options& options = {});

/// A few lines for people, without the generated source.
std::string to_string(const Explanation& explanation);

}  // namespace warpfold
