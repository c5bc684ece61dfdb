// Results on both sides of the sizes at which the sort planner changes methods, and under forced
// choices, with the inputs that take each method's slow paths.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/backend.hpp"
#include "tensor_cuda/sort_planning.hpp"

namespace warpfold::test {
namespace {

using enum DType;
using enum Strategy;
using Reals = std::vector<Real>;

std::vector<Values> hard_inputs(DType type) {
  std::vector<Values> inputs = {telling_values(Op::kMax, type, 1), one_of({7}), one_of({0, 1, 2})};
  if (size_of(type) < 4) return inputs;
  inputs.emplace_back([](std::int64_t i) { return i; });
  inputs.emplace_back([](std::int64_t i) { return i % 32 < 3 ? i : -i; });
  if (is_floating(type)) {
    inputs.push_back(uniform(-1, 1));
    inputs.push_back(sprinkled(uniform(1, 1 + 0x1p-15L), uniform(-1e4, 1e4), 50));
    inputs.push_back(one_of({kNaN, -kNaN, kInfinity, -kInfinity, 0.0L, -0.0L}));
  }
  return inputs;
}

class SortThresholds : public BackendTest {
 protected:
  // topk, or with a `k` of zero sort_with_index.
  void check(DType type, std::int64_t rows, std::int64_t length, std::int64_t k, bool descending,
             const Tuning& tuning = {}) const {
    const std::int64_t results = k > 0 ? k : length;
    Call call{k > 0 ? Op::kTopk : Op::kSortWithIndex, 1, {}, dense({rows, results}), {.k = k}};
    (k > 0 ? call.options.largest : call.options.descending) = descending;
    call.options.tuning = tuning;
    for (const Values& values : hard_inputs(type)) {
      const Tensor input = tensor(type, dense({rows, length}), values);
      const std::vector<Real> elements = input.values();
      std::vector<Real> expected;
      for (std::int64_t row = 0; row < rows; ++row) {
        const auto rank = [&](std::int64_t i) {
          const Real value = elements[row * length + i];
          return std::pair(std::isnan(value), std::isnan(value) ? 0 : value);
        };
        std::vector<std::int64_t> order(length);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, [&](std::int64_t left, std::int64_t right) {
          return descending ? rank(right) < rank(left) : rank(left) < rank(right);
        });
        expected.insert(expected.end(), order.begin(), order.begin() + results);
      }
      ASSERT_EQ(run(call, input)[1].values(), expected) << describe(call, input);
    }
  }

  static cuda::sort::Method method(std::int64_t length, std::int64_t k) {
    const Problem problem = sort_problem(kFloat32, dense({2, length}), k, true);
    return cuda::sort::make_plan(problem, gpu::device_limits(0), {}).method;
  }
};
WARPFOLD_ON_BACKENDS(SortThresholds, cuda_backends());

TEST_P(SortThresholds, RowLength) {
  for (const std::int64_t k : {0, 7}) {
    int thresholds = 0;
    for (std::int64_t length = 7; length < 20000; ++length) {
      if (method(length, k) == method(length + 1, k)) continue;
      ++thresholds;
      check(kFloat32, 2, length, k, true);
      check(kFloat32, 2, length + 1, k, true);
    }
    EXPECT_EQ(thresholds, k == 0 ? 1 : 2);
  }
}

TEST_P(SortThresholds, K) {
  constexpr std::int64_t kLength = 17000;
  ASSERT_NE(method(kLength, 128), method(kLength, 129));
  ASSERT_NE(method(kLength, kLength / 2), method(kLength, kLength / 2 + 1));
  ASSERT_NE(method(1000, 64), method(1000, 65));
  for (const std::int64_t k : {128, 129, 8500, 8501}) check(kFloat32, 1, kLength, k, true);
  for (const std::int64_t k : {64, 65}) check(kFloat32, 3, 1000, k, false);
}

TEST_P(SortThresholds, RadixSelect) {
  check(kFloat32, 2, 9001, 700, false, {kTwoPass, 0, 0, 4, 3});
  check(kFloat64, 2, 1500, 1500, true, {kTwoPass, 0, 0, 1, 4});
  check(kUInt8, 3, 700, 1, true, {kTwoPass});
  check(kBFloat16, 1, 34001, 16385, true);  // Too many survivors for the network.
}

TEST_P(SortThresholds, RadixSelectOfRaggedAndStridedRows) {
  const auto agrees = [&](const Layout& layout, const Layout& output, const Reals& counts) {
    std::vector<Reals> results;
    for (const Device place : {Device::cpu(), device()}) {
      Tensor input = Tensor::input(place, kFloat32, layout);
      input.fill(sprinkled(uniform(-1, 1), one_of({0.5, -kInfinity}), 3));
      Tensor lengths = Tensor::input(place, kInt32, dense({layout.shape[0]}));
      Call call{Op::kTopk, 1, {}, output, {.k = output.shape[1]}};
      call.options.tuning = {kTwoPass, 0, 0, 2, 3};
      if (!counts.empty()) {
        lengths.fill([&](std::int64_t i) { return counts[i]; });
        call.options.lengths = lengths.view();
      }
      for (const Tensor& result : run(call, input)) results.push_back(result.values());
    }
    return results[0] == results[2] && results[1] == results[3];
  };
  EXPECT_TRUE(agrees(dense({6, 3000}).reversed(0), dense({6, 600}), {0, 1, 599, 600, 601, 3000}));
  EXPECT_TRUE(agrees(dense({2, 3000, 3}).reversed(1), dense({2, 600, 3}).reversed(1), {}));
  EXPECT_TRUE(agrees(dense({2, 18000}), dense({2, 17000}), {900, 17500}));
}

TEST_P(SortThresholds, ScannedCounts) {
  constexpr int kParts = device::kMostUnscannedParts + 1;
  check(kFloat16, 2, 256 * kParts - 5, 0, false, {kIterative, 0, 0, 1, kParts});
  check(kFloat16, 2, 256 * kParts - 5, 300, true, {kTwoPass, 0, 0, 1, kParts});
  check(kInt8, 1, 256 * 530, 0, true, {kIterative, 0, 0, 1, 530});  // Two batches for a thread.
}

TEST_P(SortThresholds, ForcedLanes) {
  check(kFloat32, 5, 1024, 0, false, {.lanes = 32});
  check(kFloat64, 37, 50, 0, true, {.block_threads = 64, .lanes = 2});
  check(kFloat32, 3, 1025, 0, true, {.lanes = 64});
  check(kInt64, 5, 768, 0, false, {.lanes = 32});
  check(kFloat32, 21, 257, 8, true, {.lanes = 16});
  check(kFloat16, 21, 192, 4, true, {.lanes = 8});
  check(kInt32, 37, 31, 0, true, {.lanes = 1});
  check(kFloat32, 21, 256, 8, true, {.lanes = 8});
  check(kFloat64, 21, 255, 5, false, {.lanes = 16});
  check(kBFloat16, 21, 120, 3, false, {.lanes = 4});
}

TEST_P(SortThresholds, ForcedSplits) {
  const bool clusters = gpu::device_limits(0).cluster_blocks > 1;
  check(kBFloat16, 3, 20001, 50, true, {clusters ? kCluster : kGrid, 256, 0, 8, 3});
  check(kFloat32, 3, 20001, 50, false, {kGrid, 32, 0, 2, 5});
  check(kInt64, 2, 9001, 8, true, {kRows, 64});
  check(kFloat32, 1, 53001, 1100, true, {kRows, 1024});  // Overflows the list.
  check(kInt8, 2, 300, 300, false, {kGrid, 64, 0, 0, 7});
  check(kFloat64, 2, 1500, 0, true, {kIterative, 0, 0, 1, 4});
  check(kUInt8, 2, 1500, 9, false, {kIterative, 0, 0, 16, 1});
  check(kFloat32, 1, 21001, 0, false, {kIterative, 0, 0, 16, 2});
}

}  // namespace
}  // namespace warpfold::test
