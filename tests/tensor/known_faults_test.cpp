// Inputs on which other libraries have been wrong. Those of many gigabytes are in tests/large,
// and those with streams and graphs in streams_test.cpp.
#include <cmath>

#include "support/backend.hpp"

namespace warpfold::test {
namespace {

using enum DType;
using Reals = std::vector<Real>;

class KnownFaults : public BackendTest {};
WARPFOLD_ON_BACKENDS(KnownFaults, every_backend());

TEST_P(KnownFaults, ArgmaxOverAnAxisOfOneIsZero) {
  EXPECT_EQ(results({Op::kArgmax, 1}, full(kFloat32, dense({40000, 1}), 7)), Reals(40000, 0));
}

TEST_P(KnownFaults, AMisalignedViewDoesNotFault) {
  for (int first = 1; first <= 7; ++first) {
    const Tensor input = tensor(kFloat16, dense({68 - first}).shifted(first),
                                [&](std::int64_t index) { return first + index; });
    EXPECT_EQ(results({Op::kSum, 0, kFloat32}, input).front(), 2278 - first * (first - 1) / 2);
  }
}

TEST_P(KnownFaults, NoLaneIsDroppedWhenTheWidthIsNoPowerOfTwo) {
  EXPECT_EQ(results({Op::kSum, 1}, full(kFloat32, dense({3, 48}), 2)), Reals(3, 96));
}

TEST_P(KnownFaults, TheFirstNaNWinsArgmaxAndArgmin) {
  const Tensor input = row(kFloat32, {2, kNaN, kInfinity, kNaN});
  EXPECT_EQ(results({Op::kArgmax}, input).front(), 1);
  EXPECT_EQ(results({Op::kArgmin}, input).front(), 1);
}

TEST_P(KnownFaults, NoPartialResultIsDropped) {
  Tensor input = full(kFloat32, dense({1 << 20}), 0);
  input.set(1048575, 1);
  EXPECT_EQ(results({Op::kArgmax}, input).front(), 1048575);
  input.set(70001, kNaN);
  input.set(900000, kNaN);
  EXPECT_EQ(results({Op::kArgmax}, input).front(), 70001);
}

TEST_P(KnownFaults, NoStartingValueLeaksOut) {
  const Tensor input = full(kFloat32, dense({5}), -kInfinity);
  EXPECT_EQ(results({Op::kArgmax}, input).front(), 0);
  EXPECT_EQ(results({Op::kMax}, input).front(), -kInfinity);
}

TEST_P(KnownFaults, AMeanAlongTheFirstAxisDoesNotStall) {
  if (is_slow()) GTEST_SKIP() << "2^26 elements take too long on this back end";
  EXPECT_EQ(results({Op::kMean, 0}, full(kFloat32, dense({1 << 25, 2}), 1)), Reals(2, 1));
}

TEST_P(KnownFaults, ANormDoesNotOverflowMidway) {
  EXPECT_EQ(results({Op::kVectorNorm}, row(kFloat16, {300, 400})).front(), 500);
  EXPECT_FLOAT_EQ(results({Op::kVectorNorm}, row(kFloat32, {3e20, 4e20})).front(), 5e20);
  EXPECT_FLOAT_EQ(results({Op::kVectorNorm}, row(kFloat32, {3e-30, 4e-30})).front(), 5e-30);
}

TEST_P(KnownFaults, ALongNormDoesNotDrift) {
  if (is_slow()) GTEST_SKIP() << "2^24 elements take too long on this back end";
  EXPECT_FLOAT_EQ(results({Op::kVectorNorm}, full(kFloat32, dense({1 << 24}), 0.1)).front(), 409.6);
}

TEST_P(KnownFaults, AVarianceDoesNotCancel) {
  const Tensor input = row(kFloat32, {1e7, 1e7 + 1, 1e7 + 2});
  EXPECT_EQ(results({.op = Op::kVar, .options = {.correction = 1}}, input).front(), 1);
  EXPECT_EQ(results({.op = Op::kStd, .options = {.correction = 1}}, input).front(), 1);
}

TEST_P(KnownFaults, ARowOfMinusInfinityIsNaNOrSafelyZero) {
  const Tensor input = full(kFloat32, dense({4}), -kInfinity);
  for (const Real value : results({Op::kSoftmax}, input)) EXPECT_TRUE(std::isnan(value));
  EXPECT_EQ(results({.op = Op::kSoftmax, .options = {.safe = true}}, input), Reals(4, 0));
}

TEST_P(KnownFaults, PartsOfARowThatHoldOnlyMinusInfinityDoNotSpoilIt) {
  Tensor input = full(kFloat32, dense({65536}), -kInfinity);
  Reals expected(65536, 0);
  for (const int index : {65534, 65535}) {
    input.set(index, 0);
    expected[index] = 0.5;
  }
  EXPECT_TRUE(results({Op::kSoftmax}, input) == expected);
  EXPECT_FLOAT_EQ(results({Op::kLogsumexp}, input).front(), std::log(2.0));
}

// tests/large has the batch of 1024.
TEST_P(KnownFaults, BitsDoNotChangeWithTheBatchSize) {
  constexpr std::int64_t kLength = 151936;
  std::vector<float> wave(kLength);
  for (std::int64_t i = 0; i < kLength; ++i) wave[i] = static_cast<float>(8 * std::sin(i));
  const auto batch = [&](std::int64_t rows) {
    return tensor(kFloat32, dense({rows, kLength}),
                  [&](std::int64_t i) { return wave[i % kLength]; });
  };
  const Tensor one = batch(1);
  for (const std::int64_t rows : {2L, scaled(3, 33)}) {
    const Tensor many = batch(rows);
    for (const Op op : {Op::kSum, Op::kLogsumexp, Op::kVectorNorm}) {
      const Call call{.op = op, .axes = 1, .options = {.invariant = true}};
      EXPECT_EQ(results(call, many), Reals(rows, results(call, one).front())) << info_of(op).name;
    }
  }
}

}  // namespace
}  // namespace warpfold::test
