// Tensors whose counts, indices or offsets do not fit in 32 bits. Needs about 9 GiB of memory.
#include <cmath>

#include "support/backend.hpp"

namespace warpfold::test {
namespace {

using enum DType;
using Reals = std::vector<Real>;

constexpr std::int64_t k2To31 = std::int64_t{1} << 31;
constexpr std::int64_t k2To32 = std::int64_t{1} << 32;

class Large : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    if (is_slow()) GTEST_SKIP() << "billions of elements take too long on this GPU";
  }
};
WARPFOLD_ON_BACKENDS(Large, every_backend());

TEST_P(Large, OneRowOfMoreThan2To32Elements) {
  Tensor input = full(kInt8, dense({k2To32 + 9}), 0);
  input.set(k2To32 + 3, 5);
  input.set(k2To32 + 8, 5);
  input.set(k2To31 + 1, -2);
  EXPECT_EQ(results({Op::kArgmax}, input).front(), 4294967299);
  EXPECT_EQ(results({Op::kMinWithIndex}, input).front(), -2);
  EXPECT_EQ(results({Op::kArgmin}, input).front(), k2To31 + 1);
  EXPECT_EQ(results({Op::kSum}, input).front(), 8);

  View reversed = input.view();
  reversed.data = static_cast<std::int8_t*>(reversed.data) + k2To32 + 8;
  reversed.strides = {-1};
  EXPECT_EQ(argmin(reversed).to(Device::cpu()).elements<std::int64_t>()[0], k2To31 + 7);
}

TEST_P(Large, CountsBeyond2To32) {
  const Tensor input = full(kUInt8, dense({k2To32 + 9}), 255);
  EXPECT_EQ(results({Op::kSum}, input).front(), 255 * (k2To32 + 9));
  EXPECT_EQ(results({Op::kMean}, input).front(), 255);
}

TEST_P(Large, RowsAndColumnsThatStartBeyond2To32) {
  constexpr std::int64_t kRows = (1 << 20) + 1;
  Tensor input = full(kBFloat16, dense({kRows, 4096}), 0);
  input.set(kRows * 4096 - 2, 3);
  Reals by_row(kRows, 0);
  by_row.back() = 4094;
  EXPECT_TRUE(results({Op::kArgmax, 1}, input) == by_row);
  Reals by_column(4096, 0);
  by_column[4094] = kRows - 1;
  EXPECT_TRUE(results({Op::kArgmax, 0}, input) == by_column);
  by_column[4094] = 3;
  EXPECT_TRUE(results({Op::kSum, 0}, input) == by_column);
}

TEST_P(Large, AColumnOfMoreThan2To31Elements) {
  Tensor input = full(kInt8, dense({k2To31 + 5, 2}), 1);
  input.set(2 * (k2To31 + 3) + 1, 4);
  EXPECT_EQ(results({Op::kArgmax, 0}, input), (Reals{0, k2To31 + 3}));
  EXPECT_EQ(results({Op::kSum, 0}, input), (Reals{k2To31 + 5, k2To31 + 8}));
}

TEST_P(Large, AStrideOfMoreThan2To31Elements) {
  Tensor input = full(kInt8, {{3, 100}, {k2To31 + 7, 1}}, 1);
  input.set(250, 9);
  for (const Axes& axes : {Axes(0), Axes(1), Axes::all()}) {
    EXPECT_TRUE(is_right({Op::kMaxWithIndex, axes}, input));
  }
}

TEST_P(Large, MoreThan2To31Outputs) {
  Tensor input = full(kInt8, dense({k2To31 + 3, 2}), 1);
  input.set(2 * (k2To31 + 1) + 1, 6);
  const Array largest = max(input.view(), 1);
  const auto only = [](const Array& array) {
    return array.to(Device::cpu()).elements<std::int64_t>()[0];
  };
  EXPECT_EQ(only(argmax(largest)), k2To31 + 1);
  EXPECT_EQ(only(sum(largest)), k2To31 + 3 + 5);
}

TEST_P(Large, ABroadcastRowAroundTheLargestInt) {
  for (const std::int64_t length : {k2To31 - 2, k2To31 - 1, k2To31}) {
    const Tensor input = full(kFloat16, dense({1}).broadcast(0, length), 1);
    EXPECT_EQ(results({Op::kSum, 0, kFloat64}, input).front(), length);
    EXPECT_EQ(results({Op::kArgmax}, input).front(), 0);
  }
}

TEST_P(Large, ABillionTermsDoNotDrift) {
  for (const Dims& shape : {Dims{1 << 30, 1}, Dims{1 << 29, 2}, Dims{1 << 22, 256}}) {
    const Real mean = results({Op::kMean, 0}, full(kFloat32, dense(shape), 0.1F)).back();
    EXPECT_NEAR(mean / 0.1F, 1, 9 * 0x1p-23) << to_string(shape);
  }
}

TEST_P(Large, BitsDoNotChangeInABatchOf1024) {
  constexpr std::int64_t kLength = 151936;
  const Tensor wave =
      tensor(kFloat32, dense({kLength}), [](std::int64_t i) { return 8 * std::sin(i); });
  const Array batch(kFloat32, {1024, kLength}, device());
  for (int row = 0; row < 1024; ++row) {
    copy_bytes(static_cast<float*>(batch.view().data) + row * kLength, device(), wave.view().data,
               device(), kLength * sizeof(float));
  }
  const Options options{.invariant = true};
  const Real alone = results({.op = Op::kSum, .options = options}, wave).front();
  const Array totals = sum(batch, 1, options).to(Device::cpu());
  for (const float total : totals.elements<float>()) ASSERT_EQ(total, alone);
}

}  // namespace
}  // namespace warpfold::test
