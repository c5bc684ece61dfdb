// warpfold demo: argmax over generated logits, timed and checked.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "base/text.hpp"
#include "cli/console.hpp"
#include "cli/flags.hpp"
#include "cli/reduction.hpp"
#include "cli/table.hpp"
#include "cli/verbs.hpp"
#include "warpfold/explain.hpp"
#include "warpfold/system.hpp"

namespace warpfold::cli {
namespace {

struct DemoRequest {
  std::optional<Device> device;
  Options options;
};

// Bell-shaped, as a sum of four uniform numbers. In bfloat16 many rows have tied maxima.
Array make_logits(const Dims& shape) {
  Array logits(DType::kBFloat16, shape);
  std::uint64_t state = 1;
  for (BFloat16& logit : logits.elements<BFloat16>()) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    std::int32_t sum = 0;
    for (int shift = 0; shift < 64; shift += 16) sum += static_cast<std::int16_t>(state >> shift);
    logit.bits = std::bit_cast<std::uint32_t>(static_cast<float>(sum) * 0x1p-13F) >> 16;
  }
  return logits;
}

void check_against_plain_loop(const Array& logits, const Array& indices) {
  const std::int64_t length = logits.view().shape.back();
  const BFloat16* row = logits.elements<BFloat16>().data();
  for (const std::int64_t found : indices.elements<std::int64_t>()) {
    std::int64_t expected = 0;
    auto largest = static_cast<float>(row[0]);
    for (std::int64_t index = 1; index < length; ++index) {
      const auto value = static_cast<float>(row[index]);
      if (value > largest) {
        largest = value;
        expected = index;
      }
    }
    if (found != expected) {
      throw Error(concat("argmax gave ", found, " where a plain loop gives ", expected,
                         "; this is a fault in warpfold"));
    }
    row += length;
  }
}

// The median over batches of calls, each long enough to hide the wait at its end.
double seconds_per_call(const std::function<void()>& call, Device device) {
  constexpr double kShortestBatchSeconds = 0.01;
  const auto time_batch = [&](int calls) {
    Stopwatch stopwatch;
    for (int i = 0; i < calls; ++i) call();
    synchronize(device);
    return stopwatch.lap();
  };
  time_batch(1);  // Compiles the kernel, or starts the threads.
  int calls = 1;
  while (time_batch(calls) < kShortestBatchSeconds) calls *= 2;

  std::array<double, 7> samples{};
  for (double& sample : samples) sample = time_batch(calls) / calls;
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

TableRow measure(const Dims& shape, Device device, const Options& options) {
  const Array indices(DType::kInt64, {shape[0]}, device);
  const Array logits = make_logits(shape);
  const Array input = device.is_cuda() ? logits.to(device) : logits;
  const double seconds = seconds_per_call([&] { argmax(input, -1, indices, options); }, device);
  check_against_plain_loop(logits, indices.to(Device::cpu()));

  const std::int64_t bytes = element_count(shape) * size_of(DType::kBFloat16);
  return {to_string(shape), format_bytes(bytes), fmt::format("{:.1f} us", 1e6 * seconds),
          fmt::format("{:.1f} GB/s", 1e-9 * static_cast<double>(bytes) / seconds),
          explain(Op::kArgmax, input, -1, {}, options).method};
}

void run_demo(const DemoRequest& request) {
  const Device device = request.device ? *request.device : best_device();
  // One decoding step for a few sequences, then every position of a batch of prompts.
  const Dims small = {4, 102400};
  const Dims large = {2048, 50257};
  const std::vector<TableRow> rows = {{"shape", "size", "time", "speed", "plan"},
                                      measure(small, device, request.options),
                                      measure(large, device, request.options)};

  const ConstView sample(nullptr, DType::kBFloat16, large, contiguous_strides(large), device);
  const std::string hardware = explain(Op::kArgmax, sample, -1, {}, request.options).device;
  print(concat("argmax over rows of bfloat16 logits on ", hardware, "\n\n"));
  print_table(rows);
  print(
      "\nEvery index equals a plain loop's. Times are wall-clock medians for one of many calls on\n"
      "the same input, so the small shape is read from cache.\n");
  if (!request.device && !device.is_cuda()) note("No GPU is usable; 'warpfold info' says why.");
}

}  // namespace

void add_demo_verb(const Command& program) {
  const auto request = std::make_shared<DemoRequest>();
  const Command verb = program.verb("demo", "Time and check argmax on generated logits", "Tools");
  add_device_flag(verb, "Where to run; auto is the best device present", request->device);
  add_threads_flag(verb, request->options.threads);
  verb.action([request] { run_demo(*request); });
}

}  // namespace warpfold::cli
