// The sort planner, without a GPU.
#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "tensor_cuda/sort_planning.hpp"
#include "warpfold/error.hpp"

namespace warpfold::test {
namespace {

using cuda::sort::Method;
using cuda::sort::Plan;

Plan plan_of(std::int64_t rows, std::int64_t length, std::int64_t k, const Tuning& forced = {},
             const gpu::DeviceLimits& limits = cuda::h100_limits()) {
  return cuda::sort::make_plan(sort_problem(DType::kFloat32, dense({rows, length}), k, true),
                               limits, forced);
}

TEST(SortPlan, TheMethodFollowsTheLengthAndK) {
  EXPECT_EQ(plan_of(5000, 300, 6).method, Method::kBound);
  EXPECT_EQ(plan_of(5000, 300, 200).method, Method::kNetwork);
  EXPECT_EQ(plan_of(5000, 3000, 0).method, Method::kNetwork);
  EXPECT_EQ(plan_of(5000, 3000, 6).method, Method::kThreshold);
  EXPECT_EQ(plan_of(8, 100000, 100).method, Method::kThreshold);
  EXPECT_EQ(plan_of(8, 100000, 400).method, Method::kSelect);
  EXPECT_EQ(plan_of(8000, 100000, 300).method, Method::kThreshold);
  EXPECT_EQ(plan_of(8, 100000, 30000).method, Method::kSelect);
  EXPECT_EQ(plan_of(8, 100000, 70000).method, Method::kRadix);
  EXPECT_EQ(plan_of(8, 100000, 0).method, Method::kRadix);
}

TEST(SortPlan, FewLongRowsAreSplit) {
  EXPECT_EQ(plan_of(500, 100000, 20).tuning.strategy, Strategy::kRows);
  EXPECT_EQ(plan_of(8, 100000, 20).tuning.strategy, Strategy::kCluster);
  EXPECT_EQ(plan_of(8, 100000, 20).scratch_bytes, 0);
  EXPECT_EQ(plan_of(8, 100000, 20, {}, t4_limits()).tuning.strategy, Strategy::kGrid);
  EXPECT_EQ(plan_of(1, 1 << 26, 20).shape.blocks, 132);
}

TEST(SortPlan, TheBlocksOfARadixSortAreOneWave) {
  for (const std::int64_t rows : {1, 3, 50}) {
    const Plan plan = plan_of(rows, 5000000, 0);
    EXPECT_LE(plan.shape.blocks, 132 * plan.resident_blocks);
    EXPECT_GT(plan.shape.blocks, 132 * plan.resident_blocks / 2);
  }
}

TEST(SortPlan, NearbySizesShareAKernel) {
  EXPECT_EQ(plan_of(4000, 800, 0).settings, plan_of(9000, 1024, 0).settings);
  EXPECT_EQ(plan_of(60, 150001, 40).settings, plan_of(64, 160000, 64).settings);
}

TEST(SortPlan, EveryProblemHasAPlanThatCanBeForcedAgain) {
  for (const gpu::DeviceLimits& limits : {cuda::h100_limits(), t4_limits()}) {
    for (const DType type : {DType::kUInt8, DType::kFloat16, DType::kFloat32, DType::kInt64}) {
      for (std::int64_t length = 1; length < 1LL << 33; length += length / 2 + 1) {
        for (const std::int64_t k : {0, 1, 7, 64, 65, 700, 2048, 2049}) {
          if (k > length) continue;
          for (const Layout& layout :
               {dense({1, length}), dense({40, length}), dense({9000, length}),
                dense({1, length, 3}), dense({3, length, 900})}) {
            const Problem problem = sort_problem(type, layout, k, false);
            SCOPED_TRACE(to_string(problem) + ", k = " + std::to_string(k));
            const Plan plan = cuda::sort::make_plan(problem, limits, {});
            const Plan again = cuda::sort::make_plan(problem, limits, plan.tuning);
            ASSERT_EQ(again.method, plan.method);
            ASSERT_EQ(again.settings, plan.settings);
            ASSERT_EQ(again.shape.blocks, plan.shape.blocks);
          }
        }
      }
    }
  }
}

TEST(SortPlan, ChoicesThatCannotServeAreRefused) {
  const auto refused = [](std::int64_t length, std::int64_t k, const Tuning& forced,
                          const char* words) {
    return throws<ValueError>([&] { plan_of(100, length, k, forced); }, {words});
  };
  EXPECT_TRUE(refused(1000, 0, {.lanes = 8}, "at least 32 lanes"));
  EXPECT_TRUE(refused(1000, 0, {.unroll = 4}, "no unroll"));
  EXPECT_TRUE(refused(1000, 0, {.block_threads = 48}, "power of two"));
  EXPECT_TRUE(refused(1000, 0, {.block_threads = 128, .lanes = 64}, "equal to lanes"));
  EXPECT_TRUE(refused(1000, 0, {.strategy = Strategy::kColumns}, "no 'columns' strategy"));
  EXPECT_TRUE(refused(90000, 0, {.strategy = Strategy::kShortRows}, "do not fit"));
  EXPECT_TRUE(refused(90000, 5000, {.strategy = Strategy::kRows}, "too many"));
  EXPECT_TRUE(refused(90000, 5, {.strategy = Strategy::kCluster, .split = 9}, "at most 8"));
  EXPECT_TRUE(refused(90000, 0, {.block_threads = 64}, "256"));
}

}  // namespace
}  // namespace warpfold::test
