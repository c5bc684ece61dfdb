// Element types: names, result types, and the 16-bit floats against a table of their values.
#include <gtest/gtest.h>

#include <cmath>

#include "support/number.hpp"
#include "warpfold/op.hpp"

namespace warpfold::test {
namespace {

using enum DType;

template <class Half>
Real value_of(Half half) {
  return load(reinterpret_cast<const std::byte*>(&half), dtype_of<Half>());
}

bool same(Real left, Real right) {
  if (std::isnan(left)) return std::isnan(right);
  return left == right && std::signbit(left) == std::signbit(right);
}

template <class Half>
class HalfFloat : public testing::Test {};
using Halves = testing::Types<Float16, BFloat16>;
TYPED_TEST_SUITE(HalfFloat, Halves);

TYPED_TEST(HalfFloat, EveryValueWidensExactlyAndComesBack) {
  for (int bits = 0; bits <= 0xffff; ++bits) {
    const TypeParam half{static_cast<std::uint16_t>(bits)};
    const auto wide = static_cast<float>(half);
    ASSERT_TRUE(same(wide, value_of(half))) << bits;
    ASSERT_TRUE(same(value_of(TypeParam::from(wide)), wide)) << bits;
  }
}

TYPED_TEST(HalfFloat, RoundsToNearestAndTiesToEven) {
  for (std::uint16_t below = 0; value_of(TypeParam{below}) < kInfinity; ++below) {
    const auto above = static_cast<std::uint16_t>(below + 1);
    const Real low = value_of(TypeParam{below});
    Real step = value_of(TypeParam{above}) - low;
    if (std::isinf(step)) step = low - value_of(TypeParam{static_cast<std::uint16_t>(below - 1)});
    const auto tie = static_cast<double>(low + step / 2);
    ASSERT_EQ(TypeParam::from(std::nextafter(tie, 0.0)).bits, below);
    ASSERT_EQ(TypeParam::from(tie).bits, below % 2 == 0 ? below : above);
    ASSERT_EQ(TypeParam::from(std::nextafter(tie, HUGE_VAL)).bits, above);
    ASSERT_EQ(TypeParam::from(-tie).bits, TypeParam::from(tie).bits | 0x8000);
  }
}

TYPED_TEST(HalfFloat, FarBeyondTheRangeIsZeroOrInfinity) {
  EXPECT_EQ(TypeParam::from(5e-324).bits, 0);
  EXPECT_EQ(TypeParam::from(-1e-300).bits, 0x8000);
  EXPECT_EQ(value_of(TypeParam::from(1e300)), kInfinity);
  EXPECT_EQ(value_of(TypeParam::from(-1.7e308)), -kInfinity);
}

TEST(DTypes, HalfFloatsHaveTheirStandardBits) {
  EXPECT_EQ(Float16::from(1).bits, 0x3c00);
  EXPECT_EQ(Float16::from(65504).bits, 0x7bff);
  EXPECT_EQ(Float16::from(0x1p-24).bits, 1);
  EXPECT_EQ(BFloat16::from(-2).bits, 0xc000);
}

TEST(DTypes, NamesSizesAndCppTypesAgree) {
  for (const DType type : kAllDTypes) {
    EXPECT_EQ(parse_dtype(name_of(type)), type);
    visit_dtype(type, [&]<class T>(std::type_identity<T> /*element*/) {
      EXPECT_EQ(dtype_of<T>(), type);
      EXPECT_EQ(sizeof(T), size_of(type));
    });
  }
  EXPECT_EQ(name_of(dtype_of<unsigned long long>()), "uint64");
}

TEST(DTypes, DefaultResultTypesAreNumPys) {
  EXPECT_EQ(default_result_type(Op::kSum, kBool), kInt64);
  EXPECT_EQ(default_result_type(Op::kSum, kInt8), kInt64);
  EXPECT_EQ(default_result_type(Op::kProd, kUInt8), kUInt64);
  EXPECT_EQ(default_result_type(Op::kSum, kFloat16), kFloat16);
  EXPECT_EQ(default_result_type(Op::kMean, kInt32), kFloat64);
  EXPECT_EQ(default_result_type(Op::kMean, kBFloat16), kBFloat16);
  EXPECT_EQ(default_result_type(Op::kMax, kUInt16), kUInt16);
  EXPECT_EQ(default_result_type(Op::kArgmin, kFloat64), kInt64);
  EXPECT_EQ(default_result_type(Op::kMaxWithIndex, kFloat32, 1), kInt64);
}

}  // namespace
}  // namespace warpfold::test
