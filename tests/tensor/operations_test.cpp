// Every operation on every type, and result types.
#include <cmath>

#include "support/backend.hpp"

namespace warpfold::test {
namespace {

using enum DType;

class Operations : public BackendTest {
 protected:
  void check_all(Budget budget, const Shape& shape) {
    for (const auto& [op, type] : cases(budget, every_op(), kAllDTypes)) {
      EXPECT_TRUE(is_right_on({op, shape.axes}, type, shape.layout));
    }
  }

  void check_result_types(Budget budget, Op op) {
    std::vector<DType> result_types(kAllDTypes.begin(), kAllDTypes.end());
    if (op == Op::kMean) result_types.assign(kFloatTypes.begin(), kFloatTypes.end());
    const std::vector<Shape> shapes = {{dense({3, 301}), 1}, {dense({9, 70}), 0}};
    for (const auto& [type, result, shape] : cases(budget, kAllDTypes, result_types, shapes)) {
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
WARPFOLD_ON_BACKENDS(Operations, every_backend());

TEST_P(Operations, AlongRows) { check_all({13, 117}, {dense({5, 1501}), 1}); }

TEST_P(Operations, AlongShortRows) { check_all({13, 39}, {dense({301, 7}), 1}); }

TEST_P(Operations, AlongColumns) { check_all({13, 60}, {dense({67, 144}), 0}); }

TEST_P(Operations, AlongNarrowColumns) { check_all({4, 20}, {dense({1501, 3}), 0}); }

TEST_P(Operations, AlongOuterAndInnerAxes) { check_all({4, 20}, {dense({5, 3, 200}), {0, 2}}); }

TEST_P(Operations, OverOneLongRow) { check_all({6, 30}, {dense({70001}), Axes::all()}); }

TEST_P(Operations, OverEnoughForManyThreadsOrBlocks) {
  const std::int64_t size = scaled(1 << 17, 1 << 20);
  const std::vector<Shape> shapes = {{dense({size + 5}), 0},        {dense({3, size / 3}), 1},
                                     {dense({size / 999, 999}), 1}, {dense({size / 40, 40}), 0},
                                     {dense({9, size / 9}), 0},     {dense({size / 21, 21}), 1}};
  const std::array kinds = {kKinds[0], kKinds[1]};
  for (const auto& [kind, shape] : cases({4, 12}, kinds, shapes)) {
    EXPECT_TRUE(is_right_on({kind.op, shape.axes}, kind.type, shape.layout));
  }
}

TEST_P(Operations, AtEveryShortLength) {
  for (const auto& [kind] : cases({1, 3}, kKinds)) {
    for (std::int64_t length = 1; length <= scaled(20, 270); ++length) {
      ASSERT_TRUE(is_right_on({kind.op, 1}, kind.type, dense({5, length})));
      ASSERT_TRUE(is_right_on({kind.op, 0}, kind.type, dense({5, length})));
      ASSERT_TRUE(is_right_on({kind.op, 0}, kind.type, dense({length, 5})));
    }
  }
}

TEST_P(Operations, AroundPowersOfTwo) {
  for (const auto& [kind] : cases({1, 3}, kKinds)) {
    for (std::int64_t power = 512; power <= scaled(1 << 13, 1 << 16); power *= 2) {
      for (const std::int64_t length : {power - 1, power, power + 1}) {
        ASSERT_TRUE(is_right_on({kind.op, 1}, kind.type, dense({2, length})));
      }
    }
  }
}

TEST_P(Operations, SumTakesAnyResultType) { check_result_types({13, 39}, Op::kSum); }

TEST_P(Operations, ProductTakesAnyResultType) { check_result_types({4, 26}, Op::kProd); }

TEST_P(Operations, MeanTakesAnyFloatingResultType) { check_result_types({4, 13}, Op::kMean); }

TEST_P(Operations, EachElementIsCastToTheResultTypeFirst) {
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

TEST_P(Operations, CastsHoldAtTheEndsOfEveryRange) {
  std::vector<Real> edges = {kNaN, kInfinity, -kInfinity, 0, -0.0, 0.5, -0.5, -1, 255.9, 256};
  for (const DType type : kAllDTypes) {
    edges.insert(edges.end(), {lowest(type), highest(type), highest(type) + 1, lowest(type) - 1});
  }
  for (const auto& [type, result] : cases({6, 39}, kAllDTypes, kAllDTypes)) {
    const Tensor input = tensor(type, dense({std::ssize(edges), 2}), [&](std::int64_t index) {
      return index % 2 == 0 ? edges[index / 2] : 0;
    });
    EXPECT_TRUE(is_right({Op::kSum, 1, result}, input));
  }
}

TEST_P(Operations, NamedFunctionsReturnNewArraysOnTheSameDevice) {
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

}  // namespace
}  // namespace warpfold::test
