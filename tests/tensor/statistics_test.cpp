// Variances and norms: their parameters, and inputs on which the textbook formulas fail.
#include <cmath>

#include "support/backend.hpp"
#include "support/reference.hpp"

namespace warpfold::test {
namespace {

using enum DType;

constexpr std::array kSpreads = {Op::kVar, Op::kStd, Op::kVarMean, Op::kDescribe};
constexpr std::array kOrders = {0.0, 1.0,  2.0,  HUGE_VAL, -HUGE_VAL, 3.0,
                                0.5, -1.0, -2.5, 100.0,    0.1};

std::vector<Shape> statistics_shapes() {
  return {{dense({3, 1501}), 1}, {dense({130, 5}), 1}, {dense({67, 48}), 0}};
}

class Statistics : public BackendTest {
 protected:
  Real only(Op op, DType type, const std::vector<Real>& values, const Options& options = {}) {
    return results({.op = op, .options = options}, row(type, values)).front();
  }

  void check(const Call& call, DType type, const Layout& layout,
             const std::vector<Values>& inputs) {
    for (std::size_t number = 0; number < inputs.size(); ++number) {
      EXPECT_TRUE(is_right(call, tensor(type, layout, inputs[number]))) << "on input " << number;
    }
  }
};
WARPFOLD_ON_BACKENDS(Statistics, every_backend());

TEST_P(Statistics, AVarianceTakesAnyCorrection) {
  const std::array ops = {Op::kVar, Op::kStd, Op::kVarMean};
  for (const auto& [op, shape] : cases({2, 3}, ops, statistics_shapes())) {
    for (const double correction : {1.0, 0.5, -2.0, 4.75, 5.0, 1e9}) {
      const Call call{op, shape.axes, {}, {}, {.correction = correction}};
      check(call, kFloat32, shape.layout, {uniform(-1, 1), one_of({0.1})});
    }
  }
}

TEST_P(Statistics, WithNoDegreesOfFreedomOnlyASpreadIsInfinite) {
  EXPECT_EQ(only(Op::kVar, kFloat32, {1, 2}, {.correction = 2}), kInfinity);
  EXPECT_EQ(only(Op::kVar, kFloat32, {1, 2}, {.correction = 3}), kInfinity);
  EXPECT_TRUE(std::isnan(only(Op::kVar, kFloat32, {1, 1}, {.correction = 2})));
  EXPECT_TRUE(std::isnan(only(Op::kVar, kFloat32, {}, {.correction = -1})));
}

TEST_P(Statistics, AnInfinitySpoilsTheVarianceButNotTheMean) {
  for (const std::vector<Real>& values : {std::vector<Real>{1, kInfinity}, {kInfinity, 1}}) {
    const std::vector<Tensor> outputs = run({Op::kVarMean}, row(kFloat32, values));
    EXPECT_TRUE(std::isnan(outputs[0].at(0)));
    EXPECT_EQ(outputs[1].at(0), kInfinity);
  }
}

TEST_P(Statistics, NothingCancelsAtALargeMean) {
  const std::vector<Shape> long_shapes = {
      {dense({70001}), 0}, {dense({9001, 4}), 0}, {dense({5, 1501}), 1}, {dense({301, 7}), 1}};
  const std::array types = {kFloat32, kFloat64, kInt32};
  for (const auto& [op, type, shape] : cases({4, 8, 24}, kSpreads, types, long_shapes)) {
    check({op, shape.axes}, type, shape.layout,
          {uniform(1e7, 1e7 + 3), sprinkled(one_of({-1e7}), one_of({1 - 1e7}), 1000),
           // The first element is a poor guess at the mean.
           [](std::int64_t index) { return index == 0 ? 0 : uniform(1e7, 1e7 + 3)(index); },
           [](std::int64_t index) { return 1e7 + index; }});
  }
}

TEST_P(Statistics, ASpreadNeitherOverflowsNorUnderflowsMidway) {
  EXPECT_EQ(only(Op::kVar, kFloat32, {3e38, 3e38}), 0);
  EXPECT_EQ(only(Op::kStd, kFloat16, {0, 600}), 300);
  EXPECT_FLOAT_EQ(only(Op::kStd, kFloat32, {1e30, -1e30}), 1e30);
  EXPECT_FLOAT_EQ(only(Op::kStd, kFloat32, {1e-30, 3e-30}), 1e-30);
  const std::array types = {kFloat16, kBFloat16, kFloat32};
  for (const auto& [op, type, shape] : cases({3, 6}, kSpreads, types, statistics_shapes())) {
    const Real high = highest(type);
    const Real tiny = tiniest(type);
    check({op, shape.axes}, type, shape.layout,
          {uniform(-high, high), uniform(0, 1000 * tiny), uniform(-1e-20, 1e-20),
           sprinkled(uniform(0, 1000 * tiny), uniform(-1, 1), 700),
           sprinkled(uniform(-1, 1), uniform(0, high), 700)});
  }
}

TEST_P(Statistics, AFloat64MeanSurvivesDeviationsThatOverflow) {
  const auto var_and_mean = [&](const std::vector<Real>& values) {
    const std::vector<Tensor> outputs = run({.op = Op::kVarMean}, row(kFloat64, values));
    return std::pair(outputs[0].at(0), outputs[1].at(0));
  };
  constexpr Real kHuge = 0x1.8p1023;
  EXPECT_EQ(var_and_mean({kHuge, -kHuge, 0}), std::pair(kInfinity, Real{0}));
  EXPECT_EQ(var_and_mean({0, kHuge, kHuge}), std::pair(kInfinity, Real{0x1p1023}));
  EXPECT_EQ(var_and_mean({-kHuge, kHuge, -kInfinity}).second, -kInfinity);
}

TEST_P(Statistics, ANormTakesAnyOrder) {
  for (const auto& [order, type, shape] :
       cases({6, 13, 143}, kOrders, kAllDTypes, statistics_shapes())) {
    const Values plain = telling_values(Op::kVectorNorm, type);
    check({Op::kVectorNorm, shape.axes, {}, {}, {.order = order}}, type, shape.layout,
          {plain, sprinkled(plain, one_of({0, lowest(type)}), 200)});
  }
}

TEST_P(Statistics, ANormOfAnyOrderHoldsAtAnyMagnitude) {
  for (const auto& [order, type, shape] :
       cases({6, 14, 44}, kOrders, kFloatTypes, statistics_shapes())) {
    const Real high = highest(type);
    const Real tiny = tiniest(type);
    const Values anywhere = [exponent = uniform(std::log2(tiny), std::log2(high) - 1)](
                                std::int64_t index) { return std::exp2(exponent(index)); };
    check({Op::kVectorNorm, shape.axes, {}, {}, {.order = order}}, type, shape.layout,
          {uniform(-high / 4096, high / 4096), uniform(tiny, 1000 * tiny), anywhere,
           sprinkled(uniform(1, 2), one_of({kNaN, kInfinity, -kInfinity, 0}), 100),
           one_of({kInfinity}), one_of({0.0, -0.0})});
  }
}

TEST_P(Statistics, TheNormOfNothingIsZeroOrInfinite) {
  for (const auto& [order] : cases({3, 6}, kOrders)) {
    EXPECT_EQ(only(Op::kVectorNorm, kFloat32, {}, {.order = order}), order < 0 ? kInfinity : 0);
  }
}

TEST_P(Statistics, AFloat64NormScales) {
  EXPECT_DOUBLE_EQ(only(Op::kVectorNorm, kFloat64, {3e200, 4e200}), 5e200);
  EXPECT_DOUBLE_EQ(only(Op::kVectorNorm, kFloat64, {3e-200, 4e-200}), 5e-200);
}

TEST_P(Statistics, LongRowsAndColumnsDoNotDrift) {
  const std::int64_t size = scaled(1 << 17, 1 << 23);
  const std::array layouts = {dense({size}), dense({size / 64, 64})};
  const std::array ops = {Op::kStd, Op::kVectorNorm, Op::kLogsumexp, Op::kNanmean};
  for (const auto& [op, layout] : cases({2, 8}, ops, layouts)) {
    // All equal but the first, so that every addition rounds the same way.
    Tensor input = full(kFloat32, layout, 0.1);
    input.set(0, 0.7);
    const Real count = layout.shape[0];
    const Real rest = 0.1F;
    const Real first = 0.7F;
    Real exact = (first + (count - 1) * rest) / count;
    if (op == Op::kStd) exact = (first - rest) * std::sqrt(count - 1) / count;
    if (op == Op::kVectorNorm) exact = std::sqrt(first * first + (count - 1) * rest * rest);
    if (op == Op::kLogsumexp) exact = std::log(std::exp(first) + (count - 1) * std::exp(rest));
    const Real actual = results({op, 0}, input).front();
    EXPECT_LE(std::abs(actual / exact - 1), relative_sum_error(kFloat32))
        << describe({op, 0}, input);
  }
}

}  // namespace
}  // namespace warpfold::test
