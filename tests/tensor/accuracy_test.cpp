// Long sums do not drift, and nothing overflows on the way to an answer that fits.
#include "support/backend.hpp"
#include "support/reference.hpp"

namespace warpfold::test {
namespace {

using enum DType;

class Accuracy : public BackendTest {
 protected:
  Real only(Op op, DType type, const std::vector<Real>& values) {
    return results({op}, row(type, values)).front();
  }
};
WARPFOLD_ON_BACKENDS(Accuracy, every_backend());

// Equal terms round the same way each time, which is the worst case for a running total.
TEST_P(Accuracy, EqualTermsDoNotDriftAlongAnyAxis) {
  const std::int64_t size = scaled(1 << 17, 1 << 23);
  const std::vector<Shape> shapes = {{dense({size}), 0},
                                     {dense({size / 2, 2}), 0},
                                     {dense({size / 64, 64}), 0},
                                     {dense({size}).stepped(0, 2), 0},
                                     {dense({size / 16, 2, 8}), {0, 2}},
                                     {dense({64, size / 64}), 1},
                                     {dense({1}).broadcast(0, size), 0}};
  for (const auto& [type, shape, invariant] :
       cases({4, 7, 14}, std::array{kFloat32, kFloat64}, shapes, std::array{false, true})) {
    const Tensor input = full(type, shape.layout, 0.1L);
    const Call call{.op = Op::kSum, .axes = shape.axes, .options = {.invariant = invariant}};
    const std::vector<Real> totals = results(call, input);
    const Real exact = input.at(0) * element_count(shape.layout.shape) / totals.size();
    const Expected expected{exact, exact * relative_sum_error(type)};
    for (const Real total : totals) {
      ASSERT_TRUE(expected.admits(total, type))
          << "relative error " << total / exact - 1 << " in " << describe(call, input);
    }
  }
}

TEST_P(Accuracy, SmallTermsAfterALargeOneAreNotLost) {
  const std::vector<Shape> shapes = {{dense({100000}), 0}, {dense({20000, 4}), 0}};
  for (const auto& [type, shape] : cases({2, 4}, std::array{kBFloat16, kFloat32}, shapes)) {
    Tensor input = full(type, shape.layout, 0.75);
    input.set(0, 0x1p24);
    EXPECT_TRUE(is_right({Op::kSum, shape.axes, kFloat32}, input));
  }
}

TEST_P(Accuracy, HalfPrecisionIsAccumulatedWide) {
  EXPECT_EQ(results({Op::kSum, 0}, full(kFloat16, dense({5000, 2}), 1)).back(), 5000);
  EXPECT_EQ(results({Op::kSum}, full(kBFloat16, dense({4096}), 1)).front(), 4096);
  EXPECT_EQ(only(Op::kSum, kFloat16, {60000, 60000, -60000}), 60000);
  EXPECT_EQ(only(Op::kMean, kFloat16, {60000, 60000}), 60000);
  EXPECT_EQ(only(Op::kProd, kFloat16, {1024, 1024, 0x1p-10, 0x1p-10}), 1);
}

TEST_P(Accuracy, NothingOverflowsMidway) {
  EXPECT_EQ(only(Op::kSum, kFloat32, {3e38, 3e38, -3e38}), 3e38F);
  EXPECT_EQ(only(Op::kMean, kFloat32, {3e38, 3e38}), 3e38F);
  EXPECT_EQ(only(Op::kMean, kFloat64, {1.7e308, 1.7e308}), 1.7e308);
  EXPECT_NEAR(only(Op::kProd, kFloat32, {1e30, 1e30, 1e-30, 1e-30}), 1, 1e-6);
  EXPECT_NEAR(only(Op::kProd, kFloat32, {1e-30, 1e-30, 1e30, 1e30}), 1, 1e-6);
}

TEST_P(Accuracy, NothingOverflowsMidwayInLongRowsOrColumns) {
  const std::array layouts = {dense({3, 4001}), dense({401, 40}).permuted({1, 0}),
                              dense({1, 70001})};
  for (const auto& [type, layout] : cases({2, 4}, kFloatTypes, layouts)) {
    const Real large = round_to(0.9 * highest(type), type);
    EXPECT_TRUE(is_right({Op::kMean, 1}, full(type, layout, large)));
    if (type == kFloat64) continue;
    const std::int64_t length = layout.shape[1];
    const Tensor halves = tensor(type, layout, [&](std::int64_t index) {
      return index % length <= length / 2 ? large : -large;
    });
    EXPECT_TRUE(is_right({Op::kSum, 1}, halves));
  }
}

TEST_P(Accuracy, AnAnswerThatDoesNotFitIsInfinite) {
  EXPECT_EQ(only(Op::kSum, kFloat16, {60000, 60000}), kInfinity);
  EXPECT_EQ(only(Op::kSum, kFloat32, {-3e38, -3e38}), -kInfinity);
  EXPECT_EQ(only(Op::kProd, kFloat32, {1e30, -1e30}), -kInfinity);
}

}  // namespace
}  // namespace warpfold::test
