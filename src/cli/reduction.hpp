// Running one operation on a tensor in host memory, on whichever device was asked for.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/stored_tensor.hpp"
#include "warpfold/reduce.hpp"

namespace warpfold::cli {

struct Reduction {
  Op op{};
  std::optional<Dims> axes;  ///< Empty for all of them.
  bool keepdims = false;
  std::optional<DType> result_type;
  Options options;                 ///< Without the next two.
  std::optional<Array> lengths{};  ///< On the CPU, as are the tokens.
  std::optional<Array> tokens{};
  std::optional<std::int64_t> piece_bytes{};
};

struct Timing {
  std::int64_t input_bytes = 0;
  double copy_seconds = 0;  ///< Starting the GPU, and copying to it and back.
  double reduce_seconds = 0;
};

/// What became of one tensor.
struct Outcome {
  const io::StoredTensor* tensor = nullptr;
  std::vector<Array> outputs;  ///< On the CPU. Empty if the tensor was skipped.
  std::string note;            ///< Printable: why it was skipped, or what stands out.
};

class Stopwatch {
 public:
  /// The seconds since the last lap, or since construction.
  double lap() {
    const Clock::time_point previous = start_;
    start_ = Clock::now();
    return std::chrono::duration<double>(start_ - previous).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// The dense outputs that `reduction` needs for `input`, without their memory.
std::vector<View> output_layouts(const Reduction& reduction, const ConstView& input);

/// `dense` itself on the CPU, and for a GPU a copy of it in `storage`.
ConstView upload(const ConstView& dense, Device device, std::optional<Array>& storage);

/// `input` is dense, in any order of axes. Adds to `timing`, and returns arrays on the CPU.
std::vector<Array> run_reduction(const Reduction& reduction, const ConstView& input, Device device,
                                 Timing& timing);

}  // namespace warpfold::cli
