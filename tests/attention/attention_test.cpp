// The example's own source, in the emulator or on a card, against attention in float64.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "attention/arguments.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "emulator/driver_api.hpp"
#include "emulator/test_kernel.hpp"
#include "gpu/device.hpp"
#include "warpfold/device/numeric.cuh"

namespace warpfold::testing {
namespace {

struct Variant {
  bool bfloat = false;
  int head_size = 64;
  std::string policies = "LayoutRows";  // The remaining template arguments.
};

// NVRTC is given only the library's headers, so the example's are joined into one text.
std::string source_of(const Variant& variant) {
  std::string text;
  for (const char* name : {"arguments.hpp", "tensor_cores.cuh", "shared_tile.cuh", "softmax.cuh",
                           "baselines.cuh", "attention.cuh"}) {
    std::istringstream file(try_read_file(concat(WARPFOLD_ATTENTION_SOURCES, name)).value());
    for (std::string line; std::getline(file, line);) {
      const bool local = line.starts_with("#include") && line.find('/') == std::string::npos;
      if (!local && line != "#pragma once") text += line + '\n';
    }
  }
  return concat(text, "using namespace attention;\nusing Kernel = Attention<",
                variant.bfloat ? "BHalf, " : "Half, ", variant.head_size, ", ", variant.policies,
                ">;\n");
}

gpu::KernelSource kernel_of(const Variant& variant) {
  return {"forward", source_of(variant) + R"(
extern "C" __global__ void __launch_bounds__(Kernel::kThreads, Kernel::kResidentBlocks)
forward(const __grid_constant__ Arguments arguments) { Kernel::run(arguments); })"};
}

struct Problem {
  int queries = 1;
  int keys = 1;
  bool causal = false;
  int batch = 1;
  int heads = 1;
  bool heads_inside_rows = false;  // Stored as [batch][row][head][head size].
  /// Added to every element of a key. Queries are then positive, so it moves the key's scores.
  std::function<float(int key)> lift = nullptr;
};

class Operand {
 public:
  Operand(const Variant& variant, const Problem& problem, int rows)
      : bfloat_(variant.bfloat),
        array_(DType::kUInt16, {problem.batch, problem.heads, rows, variant.head_size}),
        layout_{
            .data = nullptr,
            .batch_stride = std::int64_t{problem.heads} * rows * variant.head_size,
            .head_stride = std::int64_t{problem.heads_inside_rows ? 1 : rows} * variant.head_size,
            .row_stride = (problem.heads_inside_rows ? problem.heads : 1) * variant.head_size},
        heads_(problem.heads) {}

  void set(int head, int row, int column, float value) {
    bits(head, row, column) =
        bfloat_ ? device::cast<device::BHalf>(value).bits : device::cast<device::Half>(value).bits;
  }
  double get(int head, int row, int column) const {
    const std::uint16_t held = bits(head, row, column);
    return bfloat_ ? device::widen(device::BHalf{held}) : device::widen(device::Half{held});
  }

  attention::Tensor upload() {
    on_card_ = array_.to(Device::cuda());
    layout_.data = on_card_->view().data;
    return layout_;
  }
  void download() { array_ = on_card_.value().to(Device::cpu()); }

 private:
  std::uint16_t& bits(int head, int row, int column) const {
    return static_cast<std::uint16_t*>(
        array_.view()
            .data)[head / heads_ * layout_.batch_stride + head % heads_ * layout_.head_stride +
                   std::int64_t{row} * layout_.row_stride + column];
  }

  bool bfloat_;
  Array array_;
  std::optional<Array> on_card_;
  attention::Tensor layout_;
  int heads_;
};

class Attention : public ::testing::Test {
  void SetUp() override {
    WARPFOLD_SKIP_WITHOUT_GPU();
    if (gpu::device_limits(0).architecture < 80) GTEST_SKIP() << "attention needs sm_80";
  }
};

// The launch shape is the kernel's to say.
gpu::LaunchShape shape_of(const Variant& variant, const Problem& problem) {
  const Words out = run_kernel(test_source("out[0] = Kernel::kQueries; out[1] = Kernel::kThreads;"
                                           "out[2] = Kernel::kSharedBytes;",
                                           source_of(variant)),
                               {.block_threads = 1}, 3);
  return {
      .blocks = std::int64_t{problem.batch} * problem.heads * ((problem.queries - 1) / out[0] + 1),
      .block_threads = static_cast<int>(out[1]),
      .shared_bytes = static_cast<int>(out[2])};
}

void check(const Variant& variant, const Problem& problem) {
  SCOPED_TRACE(concat(variant.bfloat ? "bfloat16 " : "float16 ", variant.head_size, ' ',
                      variant.policies, ", ", problem.queries, " queries, ", problem.keys, " keys",
                      problem.causal ? ", causal" : ""));
  const int size = variant.head_size;
  const int heads = problem.batch * problem.heads;
  std::mt19937 random(problem.queries * 1000 + problem.keys);
  std::normal_distribution<float> normal;
  const auto operand = [&](int rows, const std::function<float(int)>& element) {
    Operand made(variant, problem, rows);
    for (int i = 0; i < heads * rows * size; ++i) {
      made.set(i / size / rows, i / size % rows, i % size, element(i / size % rows));
    }
    return made;
  };
  Operand queries = operand(problem.queries, [&](int) {
    return problem.lift ? std::abs(normal(random)) : 2 * normal(random);
  });
  Operand keys = operand(problem.keys, [&](int key) {
    return normal(random) + (problem.lift ? problem.lift(key) : 0);
  });
  Operand values = operand(problem.keys, [&](int) { return normal(random); });
  Operand output = operand(problem.queries, [](int) { return NAN; });

  const attention::Arguments arguments = {.queries = queries.upload(),
                                          .keys = keys.upload(),
                                          .values = values.upload(),
                                          .output = output.upload(),
                                          .batch = problem.batch,
                                          .heads = problem.heads,
                                          .query_length = problem.queries,
                                          .key_length = problem.keys,
                                          .scale = 1 / std::sqrt(static_cast<float>(size)),
                                          .causal = problem.causal ? 1 : 0};
  gpu::launch(gpu::load_kernel(0, kernel_of(variant)), shape_of(variant, problem), &arguments,
              nullptr);
  output.download();

  // A weight and the result are each rounded once to the type; the rest is float32's share.
  const double tolerance = 2 * (variant.bfloat ? 0x1p-8 : 0x1p-11) + 2e-4;
  for (int i = 0; i < heads * problem.queries; ++i) {
    const int head = i / problem.queries;
    const int row = i % problem.queries;
    std::vector<double> scores(problem.causal ? std::min(row + 1, problem.keys) : problem.keys);
    for (int key = 0; key < std::ssize(scores); ++key) {
      for (int d = 0; d < size; ++d) {
        scores[key] += queries.get(head, row, d) * keys.get(head, key, d) / std::sqrt(size);
      }
    }
    const double largest = *std::max_element(scores.begin(), scores.end());
    double total = 0;
    for (double& score : scores) total += score = std::exp(score - largest);
    for (int d = 0; d < size; ++d) {
      double expected = 0;
      double magnitude = 0;
      for (int key = 0; key < std::ssize(scores); ++key) {
        const double term = scores[key] / total * values.get(head, key, d);
        expected += term;
        magnitude += std::abs(term);
      }
      ASSERT_NEAR(output.get(head, row, d), expected, tolerance * magnitude + 1e-6)
          << "head " << head << ", row " << row << ", column " << d;
    }
  }
}

TEST_F(Attention, EveryTypeAndHeadSize) {
  for (const bool bfloat : {false, true}) {
    for (const int head_size : {64, 128}) {
      check({bfloat, head_size}, {.queries = 33, .keys = 270});
      check({bfloat, head_size}, {.queries = 140, .keys = 140, .causal = true});
    }
  }
}

TEST_F(Attention, LengthsAroundTheTiles) {
  for (const int length : {1, 127, 128, 129}) {
    check({}, {.queries = length, .keys = length, .causal = length != 128});
  }
  for (const int keys : {1, 63, 64, 65}) check({.head_size = 128}, {.queries = 2, .keys = keys});
}

TEST_F(Attention, CausalMaskStartsAtTheTopLeft) {
  check({.head_size = 128}, {.queries = 200, .keys = 70, .causal = true});
  check({.head_size = 128}, {.queries = 70, .keys = 200, .causal = true});
}

TEST_F(Attention, BatchesAndHeadsInEitherOrder) {
  check({}, {.queries = 130, .keys = 5, .batch = 3, .heads = 3});
  check({}, {.queries = 9, .keys = 20, .batch = 2, .heads = 2, .heads_inside_rows = true});
}

TEST_F(Attention, ScoresFarFromZeroAndFromEachOther) {
  const std::function<float(int)> lifts[] = {
      [](int) { return -20.0F; },
      [](int) { return 20.0F; },
      [](int key) { return 0.05F * static_cast<float>(key); },
      [](int key) { return -0.05F * static_cast<float>(key); },
      [](int key) { return -0.005F * static_cast<float>(key); },
  };
  for (const auto& lift : lifts) {
    check({.head_size = 128}, {.queries = 8, .keys = 256, .lift = lift});
  }
}

TEST_F(Attention, BaselinesAndOtherTilings) {
  for (const char* policies : {"HandWrittenRows", "SharedPartialRows", "SharedScoreRows",
                               "LayoutRows, Tiling{8, 16, 32, 2}"}) {
    check({.policies = policies}, {.queries = 140, .keys = 140, .causal = true});
  }
}

}  // namespace
}  // namespace warpfold::testing
