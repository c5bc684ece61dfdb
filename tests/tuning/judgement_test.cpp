// What the tuner tries, skips, accepts as right and counts as faster.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "tensor/cuda/candidates.hpp"
#include "tensor/cuda/plan.hpp"
#include "tensor/cuda/tuning_data.hpp"

namespace warpfold::cuda {
namespace {

using ::testing::HasSubstr;

Explanation grid_plan() {
  Explanation plan;
  plan.tuning = {Strategy::kGrid, 256, 256, 4, 100};
  plan.launches = {{"k", "source", 200, 256, 1, 0, KernelResources{32, 0, 8, 1}}};
  plan.read_bytes = 1000 << 20;
  return plan;
}

Array floats(std::initializer_list<float> values) {
  Array array(DType::kFloat32, {std::ssize(values)});
  std::ranges::copy(values, array.elements<float>().begin());
  return array;
}

TEST(Candidates, VaryEveryChoice) {
  using enum Strategy;
  const std::vector<Tuning> wanted = {
      {kGrid, 512, 512, 4, 100}, {kGrid, 256, 128, 4, 100},         {kGrid, 256, 256, 8, 100},
      {kGrid, 256, 256, 4, 50},  {kGrid, 256, 256, 4, 8 * 132 / 2}, {kCluster, 256, 256, 4, 100}};
  EXPECT_THAT(neighbours(grid_plan(), h100_limits()), ::testing::IsSupersetOf(wanted));
}

TEST(Candidates, UnfitOnesAreNamed) {
  const auto verdict = [](const auto& change) {
    Explanation plan = grid_plan();
    change(plan);
    return why_unfit(plan, grid_plan(), h100_limits());
  };
  EXPECT_THAT(verdict([](auto& plan) { plan.launches[0].resources->local_bytes = 8; }),
              HasSubstr("spills"));
  EXPECT_THAT(verdict([](auto& plan) { plan.launches[0].blocks = 1; }), HasSubstr("idle"));
  for (const auto& [read, limit] : {std::pair{1000 << 20, 10 << 20}, {1 << 20, 1 << 20}}) {
    Explanation plan = grid_plan();
    plan.read_bytes = read;
    plan.scratch_bytes = limit;
    EXPECT_EQ(why_unfit(plan, grid_plan(), h100_limits()), "");
    ++plan.scratch_bytes;
    EXPECT_THAT(why_unfit(plan, grid_plan(), h100_limits()), HasSubstr("scratch"));
  }
}

TEST(Candidates, AWinnerMustClearTheNoise) {
  const std::vector<double> steady = {100, 100, 100, 100, 100};
  EXPECT_TRUE(clearly_faster({97, 97, 300, 97, 97}, steady));
  EXPECT_FALSE(clearly_faster({99, 99, 99, 99, 99}, steady));
  EXPECT_FALSE(clearly_faster({80, 85, 90, 105, 110}, steady));
}

TEST(TuningData, RoundingPassesAndFaultsDoNot) {
  const Array expected = floats({1, 500});
  const Array magnitudes = floats({1000, 1000});
  EXPECT_TRUE(results_agree(floats({1, 500}), expected, nullptr, 2e-6));
  EXPECT_FALSE(results_agree(floats({1.0001F, 500}), expected, nullptr, 2e-6));
  EXPECT_TRUE(results_agree(floats({1.0001F, 500}), expected, &magnitudes, 2e-6));
  for (const float wrong : {500.01F, NAN, INFINITY}) {
    EXPECT_FALSE(results_agree(floats({1, wrong}), expected, &magnitudes, 2e-6)) << wrong;
  }
}

TEST(TuningData, IsNormalExceptForProducts) {
  constexpr int kCount = 100'000;
  const Array array(DType::kFloat64, {kCount});
  const std::span<double> values = array.elements<double>();
  Problem problem{};
  problem.op = Op::kSum;
  problem.input_type = DType::kFloat64;
  problem.reduced_count = kCount;
  generate_input(problem, false, array);
  EXPECT_NEAR(std::reduce(values.begin(), values.end()) / kCount, 0, 0.02);
  EXPECT_NEAR(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / kCount, 1,
              0.02);

  problem.op = Op::kProd;
  generate_input(problem, true, array);
  const double product = std::reduce(values.begin(), values.end(), 1.0, std::multiplies());
  EXPECT_TRUE(product > 1e-3 && product < 1e3 && product != 1) << product;
}

}  // namespace
}  // namespace warpfold::cuda
