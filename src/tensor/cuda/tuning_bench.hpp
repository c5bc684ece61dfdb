// One call, set up so that any Tuning can be checked against the CPU and timed with a cold cache.
#pragma once

#include <optional>
#include <vector>

#include "gpu/timing.hpp"
#include "tensor/problem.hpp"

namespace warpfold::cuda {

/// The arguments of `reduce`. The views give layouts and alignments; no memory need be there.
struct CallLayout {
  Op op;
  ConstView input;
  Axes axes;
  std::vector<View> outputs;
  Options options;
};

/// Copies of the memory that a view spans, each aligned as the view is.
class Copies {
 public:
  Copies(const ConstView& layout, std::int64_t count, Device device);

  /// The bytes of each copy: a multiple of 256.
  static std::int64_t bytes_for(const ConstView& layout);

  View view(std::int64_t copy) const;
  const Array& memory() const { return memory_; }
  void copy_from(const Copies& source, std::int64_t copy, Stream stream) const;

 private:
  ConstView layout_;
  std::int64_t bytes_;
  Array memory_;
};

/// `Tuning{}` stands for the planner's own choice, whatever the record holds.
class Bench {
 public:
  /// `read_bytes` is what one call reads. Throws OutOfMemoryError if not even one copy fits.
  Bench(const CallLayout& call, const Problem& problem, std::int64_t read_bytes,
        std::int64_t rotation_bytes);

  /// A graph of one call for each copy.
  gpu::Handle capture(const Tuning& tuning) const;

  /// Runs a graph from `capture`, and compares its first call's results with the CPU's.
  bool is_right(const gpu::Handle& graph) const;

  /// Samples of the microseconds for a call, for each graph. The graphs take turns.
  std::vector<std::vector<double>> time(std::span<const gpu::Handle> graphs, int samples) const;

 private:
  void place_row_numbers();
  std::vector<Copies> reduce_on_cpu(const Copies& input) const;

  const CallLayout& call_;
  gpu::Timer timer_;
  std::int64_t copies_;
  Copies input_;
  double relative_error_;
  Options cpu_options_;
  Options gpu_options_;
  std::vector<Array> row_numbers_;  // What the lengths and tokens of those point to.
  std::vector<Copies> outputs_;
  std::vector<Copies> expected_;
  std::vector<Copies> magnitudes_;  // Empty if every output is exact.
  std::optional<Array> eviction_;   // Overwritten before a sample if the copies are too few.
};

}  // namespace warpfold::cuda
