// Every operation on every type, and result types.
#include <cmath>

#include "support/backend.hpp"

namespace warpfold::test {
namespace {

using enum DType;

class Operations : public BackendTest {
 protected:
  void check_all(Budget budget, const Shape& shape) {
    for (const auto& [op, type] : cases(budget, ops(), kAllDTypes)) {
      EXPECT_TRUE(is_right_on({op, type}, shape));
    }
  }
};
WARPFOLD_ON_EVERY_GROUP(Operations, every_backend());

TEST_P(Operations, AlongRows) { check_all({ops().size(), 16}, {dense({5, 1501}), 1}); }

TEST_P(Operations, AlongShortRows) { check_all({2, 8}, {dense({301, 7}), 1}); }

TEST_P(Operations, AlongColumns) { check_all({3, 8}, {dense({67, 144}), 0}); }

TEST_P(Operations, AlongNarrowColumns) { check_all({1, 3}, {dense({1501, 3}), 0}); }

TEST_P(Operations, AlongOuterAndInnerAxes) { check_all({1, 3}, {dense({5, 3, 200}), {0, 2}}); }

TEST_P(Operations, OverOneLongRow) { check_all({2, 5, 26}, {dense({70001}), Axes::all()}); }

TEST_P(Operations, OverEnoughForManyThreadsOrBlocks) {
  const std::int64_t size = scaled(1 << 17, 1 << 20, 1 << 19);
  const std::vector<Shape> shapes = {{dense({size + 5}), 0},        {dense({3, size / 3}), 1},
                                     {dense({size / 999, 999}), 1}, {dense({size / 40, 40}), 0},
                                     {dense({9, size / 9}), 0},     {dense({size / 21, 21}), 1}};
  for (const auto& [kind, shape] : cases({1, 4, 6}, kinds(), shapes)) {
    EXPECT_TRUE(is_right_on(kind, shape));
  }
}

TEST_P(Operations, AtEveryShortLength) {
  const Kind first = kinds().front();
  for (const Kind& kind : device().is_cuda() ? std::vector{first} : kinds()) {
    for (std::int64_t length = 1; length <= scaled(5, 33, 140); ++length) {
      ASSERT_TRUE(is_right_on(kind, {dense({5, length}), 1}));
      if (device().is_cuda()) continue;
      ASSERT_TRUE(is_right_on(kind, {dense({5, length}), 0}));
      ASSERT_TRUE(is_right_on(kind, {dense({length, 5}), 0}));
    }
  }
}

TEST_P(Operations, AroundPowersOfTwo) {
  for (std::int64_t power = 512; power <= scaled(512, 1 << 16); power *= scaled(8, 8, 2)) {
    for (const std::int64_t length : {power - 1, power, power + 1}) {
      ASSERT_TRUE(is_right_on(kinds().front(), {dense({2, length}), 1}));
    }
  }
}

class ResultTypes : public BackendTest {
 protected:
  void check_result_types(Budget budget, const std::vector<Op>& ops,
                          std::span<const DType> result_types) {
    const std::vector<Shape> shapes = {{dense({3, 301}), 1}, {dense({9, 70}), 0}};
    for (const auto& [op, type, result, shape] :
         cases(budget, ops, kAllDTypes, result_types, shapes)) {
      Values values = telling_values(op, type);
      if (is_floating(type) != is_floating(result)) {
        // Values that neither vanish nor overflow in the other kind of type.
        values =
            op == Op::kProd ? sprinkled(one_of({1}), one_of({3.5, 5, 7}), 40) : uniform(-200, 200);
      }
      EXPECT_TRUE(is_right({op, shape.axes, result}, tensor(type, shape.layout, values)));
    }
  }

  Real sum_as(DType result, DType type, const std::vector<Real>& values) {
    return results({.op = Op::kSum, .result = result}, row(type, values)).front();
  }
};
WARPFOLD_ON_BACKENDS(ResultTypes, every_backend());

TEST_P(ResultTypes, SumTakesAny) { check_result_types({6, 13}, {Op::kSum}, kAllDTypes); }

TEST_P(ResultTypes, ProductAndNansumTakeAny) {
  check_result_types({3, 8}, {Op::kProd, Op::kNansum}, kAllDTypes);
}

TEST_P(ResultTypes, StatisticsTakeAnyFloatingOne) {
  check_result_types({6, 12},
                     {Op::kMean, Op::kNanmean, Op::kVar, Op::kStd, Op::kVarMean, Op::kVectorNorm},
                     kFloatTypes);
}

TEST_P(ResultTypes, ExponentialsTakeAnyFloatingOne) {
  check_result_types({4, 10}, {Op::kLogsumexp, Op::kSoftmax, Op::kLogSoftmax}, kFloatTypes);
}

TEST_P(ResultTypes, NaNIsSkippedBeforeTheCast) {
  const Tensor input = row(kFloat32, {kNaN, 0, kNaN});
  EXPECT_EQ(results({Op::kNansum, 0, kBool}, input).front(), 0);
  EXPECT_EQ(results({Op::kNanmean, 0, kFloat16}, row(kFloat32, {kNaN, 1e5, 1})).front(), kInfinity);
}

TEST_P(ResultTypes, EachElementIsCastToTheResultTypeFirst) {
  EXPECT_EQ(sum_as(kInt32, kFloat32, {0.6, 0.6}), 0);
  EXPECT_EQ(sum_as(kInt32, kFloat32, {-1.9, kNaN}), -1);
  EXPECT_EQ(sum_as(kInt32, kFloat32, {1e30, -7}), highest(kInt32) - 7);
  EXPECT_EQ(sum_as(kInt8, kInt32, {100, 100}), -56);
  EXPECT_EQ(sum_as(kInt8, kInt32, {257, 256}), 1);
  EXPECT_EQ(sum_as(kBool, kInt32, {256, -256}), 1);
  EXPECT_TRUE(std::isnan(sum_as(kFloat16, kFloat32, {1e5, -1e5})));
  // Rounding to float32 on the way would make this a tie, which goes down to 1.
  EXPECT_EQ(sum_as(kFloat16, kFloat64, {1 + 0x1p-11 + 0x1p-40, 0}), 1 + 0x1p-10);
}

TEST_P(ResultTypes, CastsHoldAtTheEndsOfEveryRange) {
  std::vector<Real> edges = {kNaN, kInfinity, -kInfinity, 0, -0.0, 0.5, -0.5, -1, 255.9, 256};
  for (const DType type : kAllDTypes) {
    edges.insert(edges.end(), {lowest(type), highest(type), highest(type) + 1, lowest(type) - 1});
  }
  for (const auto& [type, result] : cases({4, 10}, kAllDTypes, kAllDTypes)) {
    const Tensor input = tensor(type, dense({std::ssize(edges), 2}), [&](std::int64_t index) {
      return index % 2 == 0 ? edges[index / 2] : 0;
    });
    EXPECT_TRUE(is_right({Op::kSum, 1, result}, input));
  }
}

class NamedFunctions : public BackendTest {};
WARPFOLD_ON_BACKENDS(NamedFunctions, every_backend());

TEST_P(NamedFunctions, ReturnNewArraysOnTheSameDevice) {
  const Tensor input = row(kInt8, {3, 9, 2, 9, 2});
  const auto only = [&](const Array& array, DType type) {
    EXPECT_EQ(array.view().device, device());
    EXPECT_EQ(array.view().dtype, type);
    EXPECT_EQ(array.view().rank(), 0);
    return load(static_cast<const std::byte*>(array.to(Device::cpu()).view().data), type);
  };
  EXPECT_EQ(only(argmax(input.view()), kInt64), 1);
  EXPECT_EQ(only(argmin(input.view()), kInt64), 2);
  EXPECT_EQ(only(max(input.view()), kInt8), 9);
  EXPECT_EQ(only(amax(input.view()), kInt8), 9);
  EXPECT_EQ(only(min(input.view()), kInt8), 2);
  EXPECT_EQ(only(amin(input.view()), kInt8), 2);
  EXPECT_EQ(only(sum(input.view()), kInt64), 25);
  EXPECT_EQ(only(mean(input.view()), kFloat64), 5);
  EXPECT_EQ(only(prod(input.view()), kInt64), 972);
  const auto [largest, index] = max_with_index(input.view(), -1);
  EXPECT_EQ(only(largest, kInt8), 9);
  EXPECT_EQ(only(index, kInt64), 1);
  EXPECT_EQ(only(min_with_index(input.view(), 0).second, kInt64), 2);
}

TEST_P(NamedFunctions, NameTheirSeveralOutputs) {
  const auto last = [](const Array& array) {
    const Array host = array.to(Device::cpu());
    const View& view = host.view();
    const std::int64_t offset_bytes = (element_count(view.shape) - 1) * size_of(view.dtype);
    return load(static_cast<const std::byte*>(view.data) + offset_bytes, view.dtype);
  };
  const Tensor mixed = row(kFloat32, {1, kNaN, 7, kInfinity, -kInfinity});
  const Description all = warpfold::describe(mixed.view());
  EXPECT_EQ((std::array{last(all.count), last(all.min), last(all.max), last(all.mean),
                        last(all.std), last(all.nans), last(all.infinities)}),
            (std::array<Real, 7>{5, 1, 7, 4, 3, 1, 2}));

  const Tensor input = row(kFloat32, {1, 7});
  EXPECT_EQ(last(var_mean(input.view()).first), 9);
  EXPECT_EQ(last(var_mean(input.view()).second), 4);
  EXPECT_EQ(last(aminmax(input.view()).first), 1);
  EXPECT_EQ(last(stddev(input.view())), 3);
  EXPECT_NEAR(last(softmax(input.view())), 0.99752738, 2e-6);

  const Tensor token = full(kInt32, dense({}), 0);
  const Logprobs chosen = logprobs(input.view(), token.view());
  EXPECT_NEAR(last(chosen.logprob), -6.00247569, 3e-6);
  EXPECT_NEAR(last(chosen.logsumexp), 7.00247569, 3e-6);
  EXPECT_NEAR(last(chosen.entropy), 0.01731142, 1e-6);
}

}  // namespace
}  // namespace warpfold::test
