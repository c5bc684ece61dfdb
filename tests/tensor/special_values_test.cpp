// Ties, NaN, infinities, zeros, subnormals and the ends of the integer ranges.
#include <cmath>

#include "support/backend.hpp"

namespace warpfold::test {
namespace {

using enum DType;

// Rows, short rows, columns, and indices that do not follow memory.
std::vector<Shape> special_values_shapes() {
  return {{dense({6, 700}), 1},
          {dense({130, 5}), 1},
          {dense({40, 48}), 0},
          {dense({3, 20, 35}).permuted({0, 2, 1}).reversed(1), {1, 2}}};
}

class SpecialValues : public BackendTest {
 protected:
  // A case costs a kernel and an input next to nothing, so each case takes all of the inputs.
  void check(Budget budget, std::span<const DType> types,
             const std::function<std::vector<Values>(Op, DType)>& inputs) {
    for (const auto& [op, type, shape] : cases(budget, ops(), types, special_values_shapes())) {
      int number = 0;
      for (const Values& values : inputs(op, type)) {
        const auto verdict = is_right(call_for(op, shape), tensor(type, shape.layout, values));
        EXPECT_TRUE(verdict) << "on input number " << number;
        if (!verdict) break;
        ++number;
      }
    }
  }
};
WARPFOLD_ON_EVERY_GROUP(SpecialValues, every_backend());

std::vector<Values> special_floats(Op /*op*/, DType type) {
  const Values plain = uniform(0.95, 1.05);
  const Values zero = one_of({0.0});
  const Values minus_zero = one_of({-0.0});
  const Real tiny = tiniest(type);
  return {
      sprinkled(plain, one_of({kNaN, -kNaN}), 3),
      sprinkled(plain, one_of({kNaN, -kNaN}), 300),
      sprinkled(plain, one_of({kInfinity}), 100),
      sprinkled(plain, one_of({kInfinity, -kInfinity, 0}), 200),
      sprinkled(one_of({kInfinity, -kInfinity}), one_of({kNaN}), 100),
      sprinkled(plain, one_of({-kInfinity}), 2),
      sprinkled(one_of({-kInfinity}), plain, 100),
      sprinkled(one_of({kNaN}), plain, 100),
      sprinkled(one_of({kNaN}), one_of({kInfinity, -kInfinity}), 100),
      one_of({kNaN}),
      one_of({kInfinity}),
      one_of({-kInfinity}),
      zero,
      minus_zero,
      one_of({0.0, -0.0}),
      sprinkled(zero, minus_zero, 200),
      sprinkled(minus_zero, zero, 200),
      sprinkled(one_of({-1}), one_of({0.0, -0.0}), 20),
      sprinkled(one_of({1}), one_of({0.0, -0.0}), 20),
      sprinkled(zero, one_of({tiny, -tiny, 2 * tiny, -3 * tiny}), 30),
      one_of({5 * tiny, 9 * tiny}),
  };
}

TEST_P(SpecialValues, InFloats) { check({5, 11, 48}, kFloatTypes, special_floats); }

TEST_P(SpecialValues, TheEndsOfEachRangeAreOrdinaryValues) {
  check({2, 5, 143}, kAllDTypes, [](Op op, DType type) -> std::vector<Values> {
    const Real low = lowest(type);
    const Real high = highest(type);
    // A partial product, or a partial float64 sum, may overflow.
    const bool adds = op == Op::kSum || op == Op::kNansum;
    if (op == Op::kProd ? is_floating(type) : adds && type == kFloat64) return {};
    return {one_of({low}), one_of({high}), sprinkled(one_of({low}), one_of({low + 1}), 90),
            sprinkled(one_of({high}), one_of({high - 1}), 90),
            sprinkled(one_of({0, 1}), one_of({low, high}), 90)};
  });
}

TEST_P(SpecialValues, AnyNonZeroByteIsTrue) {
  for (const auto& [op, shape] : cases({1, 3}, ops(), special_values_shapes())) {
    for (const int false_period : {2, 500}) {
      Tensor input = full(kBool, shape.layout, 0);
      for (std::int64_t i = 0; i < element_count(shape.layout.shape); ++i) {
        if (random_bits(0, i) % false_period != 0) input.set_byte(i, 1 + random_bits(1, i) % 255);
      }
      ASSERT_TRUE(is_right(call_for(op, shape), input));
    }
  }
}

class Rules : public BackendTest {};
WARPFOLD_ON_BACKENDS(Rules, every_backend());

TEST_P(Rules, IntegersWidenAndThenWrap) {
  const std::array types = {kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64};
  for (const auto& [type, shape] :
       cases({2, 4}, types, std::vector<Shape>{{dense({70001}), 0}, {dense({600, 64}), 0}})) {
    EXPECT_TRUE(is_right({Op::kSum, shape.axes}, full(type, shape.layout, highest(type))));
    EXPECT_TRUE(is_right({Op::kSum, shape.axes}, full(type, shape.layout, lowest(type))));
  }
  EXPECT_EQ(results({Op::kSum}, row(kInt64, {highest(kInt64), 1})).front(), lowest(kInt64));
  EXPECT_EQ(results({Op::kMean}, row(kInt64, {0x1p62, 0x1p62, 0x1p62})).front(), 0x1p62);
}

TEST_P(Rules, OneElementDecidesAllAndAnyAtEveryPosition) {
  const std::array layouts = {dense({141, 140}), dense({140, 141}).permuted({1, 0})};
  for (const auto& [type, layout] : cases({2, 4}, kAllDTypes, layouts)) {
    // Only the sign bit or only the lowest bit is set. The last row has no exception.
    const Real smallest = is_floating(type) ? tiniest(type) : 1;
    for (const Real truth : {smallest, is_signed_integer(type) ? lowest(type) : smallest}) {
      const auto diagonal = [&, type = type, &layout = layout](Real on, Real off) {
        return tensor(type, layout, [=](std::int64_t i) { return i / 140 == i % 140 ? on : off; });
      };
      EXPECT_TRUE(is_right({Op::kAny, 1}, diagonal(truth, -0.0)));
      EXPECT_TRUE(is_right({Op::kAll, 1}, diagonal(-0.0, truth)));
    }
  }
}

TEST_P(Rules, SkippingNaNLeavesTheOtherElementsOrNothing) {
  const Tensor nothing = row(kFloat32, {kNaN, kNaN});
  EXPECT_EQ(results({Op::kNansum}, nothing).front(), 0);
  EXPECT_TRUE(std::isnan(results({Op::kNanmean}, nothing).front()));
  EXPECT_TRUE(std::isnan(results({Op::kNanmax}, nothing).front()));
  EXPECT_EQ(results({Op::kNanargmax}, nothing).front(), -1);
  EXPECT_EQ(results({Op::kNanargmax}, row(kFloat32, {kNaN, -kInfinity})).front(), 1);
  EXPECT_EQ(results({Op::kNanargmin}, row(kFloat32, {kNaN, kInfinity})).front(), 1);
  EXPECT_EQ(results({Op::kNanmean}, row(kFloat32, {kNaN, 5})).front(), 5);
}

// Row r holds its peak at r and again at a later place, so each position has to win one tie.
TEST_P(Rules, TheFirstOfEqualPeaksWinsAtEveryPosition) {
  const std::int64_t length = scaled(140, 300);
  const std::array layouts = {dense({length, length}), dense({length, length}).permuted({1, 0}),
                              dense({length, length}).reversed(1)};
  const std::array types = {kUInt8, kFloat16, kBFloat16, kFloat32, kInt64};
  for (const auto& [type, layout] : cases({3, 5}, types, layouts)) {
    for (const Real peak : {Real{7}, is_floating(type) ? kNaN : highest(type)}) {
      Tensor input = full(type, layout, 1);
      std::vector<Real> expected;
      for (std::int64_t row = 0; row < length; ++row) {
        const auto later = static_cast<std::int64_t>(random_bits(0, row) % (length - row));
        input.set(row * length + row, peak);
        input.set(row * length + row + later, peak);
        expected.push_back(row);
      }
      EXPECT_EQ(results({Op::kArgmax, 1}, input), expected) << describe({Op::kArgmax, 1}, input);
    }
  }
}

TEST_P(Rules, TheFirstOfEqualPeaksWinsAcrossThreadsAndBlocks) {
  const std::int64_t length = scaled(1 << 17, 1 << 22) + 3;
  const std::array layouts = {dense({length}), dense({length}).reversed(0)};
  for (const auto& [type, layout] : cases({2, 3}, std::array{kInt8, kFloat16, kFloat32}, layouts)) {
    Tensor input = full(type, layout, 1);
    for (const std::int64_t index :
         {length - 1, length - 40, length / 2, length / 3, length / 100}) {
      input.set(index, 2);
      EXPECT_EQ(results({Op::kArgmax}, input).front(), index);
    }
  }
}

TEST_P(Rules, ZerosAreEqualButTheMaximumIsPositive) {
  const auto is_negative = [&](Op op, const std::vector<Real>& values) {
    return std::signbit(results({op}, row(kFloat32, values)).front());
  };
  EXPECT_FALSE(is_negative(Op::kMax, {-0.0, 0.0, -0.0}));
  EXPECT_TRUE(is_negative(Op::kMax, {-0.0, -0.0, -0.0}));
  EXPECT_TRUE(is_negative(Op::kMin, {0.0, -0.0, 0.0}));
  EXPECT_TRUE(is_negative(Op::kMaxWithIndex, {-0.0, 0.0, 0.0}));
  EXPECT_FALSE(is_negative(Op::kSum, {-0.0, -0.0, -0.0}));
}

}  // namespace
}  // namespace warpfold::test
