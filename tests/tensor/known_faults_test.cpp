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
  if (is_slow()) GTEST_SKIP() << "2^26 elements take too long on this GPU";
  EXPECT_EQ(results({Op::kMean, 0}, full(kFloat32, dense({1 << 25, 2}), 1)), Reals(2, 1));
}

TEST_P(KnownFaults, BitsDoNotChangeWithTheBatchSize) {
  constexpr std::int64_t kLength = 151936;
  std::vector<float> wave(kLength);
  for (std::int64_t i = 0; i < kLength; ++i) wave[i] = static_cast<float>(8 * std::sin(i));
  const Call call{.op = Op::kSum, .axes = 1, .options = {.invariant = true}};
  const auto sums = [&](const Layout& layout) {
    return results(call,
                   tensor(kFloat32, layout, [&](std::int64_t i) { return wave[i % kLength]; }));
  };
  const Real alone = sums(dense({1, kLength})).front();
  for (const std::int64_t rows : {2L, scaled(3, 33)}) {
    EXPECT_EQ(sums(dense({rows, kLength})), Reals(rows, alone));
  }
}

}  // namespace
}  // namespace warpfold::test
