// Tensors whose counts, indices or offsets do not fit in 32 bits. Needs about 17 GiB of memory.
// They are made and judged on the device, since copying gigabytes takes far longer than a call.
#include <cmath>

#include "support/backend.hpp"
#include "support/reference.hpp"

namespace warpfold::test {
namespace {

using enum DType;
using Reals = std::vector<Real>;

constexpr std::int64_t k2To31 = std::int64_t{1} << 31;
constexpr std::int64_t k2To32 = std::int64_t{1} << 32;

std::byte* address_of(const Array& array, std::int64_t index) {
  return static_cast<std::byte*>(array.view().data) + index * size_of(array.view().dtype);
}

void set(const Array& array, std::int64_t index, Real value) {
  const View& view = array.view();
  std::array<std::byte, 8> element{};
  store(element.data(), view.dtype, value);
  copy_bytes(address_of(array, index), view.device, element.data(), Device::cpu(),
             size_of(view.dtype));
}

// Repeats the first `period` elements throughout the array.
void repeat(const Array& array, std::int64_t period) {
  const View& view = array.view();
  const std::int64_t count = element_count(view.shape);
  for (std::int64_t done = period; done < count; done *= 2) {
    copy_bytes(address_of(array, done), view.device, view.data, view.device,
               std::min(done, count - done) * size_of(view.dtype));
  }
}

// The last `count` elements, or all of them.
Reals values_of(const Array& array, std::optional<std::int64_t> count = {}) {
  const View& view = array.view();
  const std::int64_t size = element_count(view.shape);
  Tensor host = Tensor::input(Device::cpu(), view.dtype, dense({count.value_or(size)}));
  copy_bytes(host.view().data, Device::cpu(), address_of(array, size - count.value_or(size)),
             view.device, count.value_or(size) * size_of(view.dtype));
  return host.values();
}

Real last(const Array& array) { return values_of(array, 1).front(); }

class Large : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    if (is_slow()) GTEST_SKIP() << "billions of elements take too long on this GPU";
  }

  Array filled(DType type, const Dims& shape, Real value) const {
    const Array array(type, shape, device());
    set(array, 0, value);
    repeat(array, 1);
    return array;
  }
};
WARPFOLD_ON_BACKENDS(Large, every_backend());

TEST_P(Large, OneRowOfMoreThan2To32Elements) {
  const Array input = filled(kInt8, {k2To32 + 9}, 0);
  set(input, k2To32 + 3, 5);
  set(input, k2To32 + 8, 5);
  set(input, k2To31 + 1, -2);
  EXPECT_EQ(last(argmax(input)), 4294967299);
  EXPECT_EQ(last(nanargmax(input)), 4294967299);
  EXPECT_EQ(last(min_with_index(input).first), -2);
  EXPECT_EQ(last(argmin(input)), k2To31 + 1);
  EXPECT_EQ(last(sum(input)), 8);

  const ConstView reversed(address_of(input, k2To32 + 8), kInt8, {k2To32 + 9}, {-1}, device());
  EXPECT_EQ(last(argmin(reversed)), k2To31 + 7);
  const Array length = filled(kInt64, {}, k2To32 + 4);
  EXPECT_EQ(last(sum(input, -1, Options{.lengths = length.view()})), 3);
}

TEST_P(Large, TheTopOfARowOfMoreThan2To32Elements) {
  const Array input = filled(kInt8, {k2To32 + 9}, 0);
  set(input, k2To32 + 3, 5);
  set(input, k2To32 + 8, 5);
  set(input, k2To31 + 1, 7);
  for (const std::int64_t k : {5, 3000}) {
    Reals values = {7, 5, 5};
    Reals indices = {k2To31 + 1, k2To32 + 3, k2To32 + 8};
    values.resize(k, 0);
    for (std::int64_t tie = 0; tie < k - 3; ++tie) indices.push_back(tie);
    const auto [top, places] = topk(input, k);
    EXPECT_EQ(values_of(top), values);
    EXPECT_EQ(values_of(places), indices);
  }
}

TEST_P(Large, CountsBeyond2To32) {
  const Array input = filled(kUInt8, {k2To32 + 9}, 255);
  EXPECT_EQ(last(sum(input)), 255 * (k2To32 + 9));
  EXPECT_EQ(last(mean(input)), 255);
  EXPECT_EQ(last(count_nonzero(input)), k2To32 + 9);

  set(input, k2To32 + 5, 0);
  EXPECT_EQ(last(all(input)), 0);
  const Description description = warpfold::describe(input);
  EXPECT_EQ(last(description.count), k2To32 + 9);
  EXPECT_EQ(last(description.min), 0);
  EXPECT_FLOAT_EQ(last(description.std), 255 / std::sqrt(k2To32 + 10));
}

TEST_P(Large, RowsAndColumnsThatStartBeyond2To32) {
  constexpr std::int64_t kRows = (1 << 20) + 1;
  const Array input = filled(kBFloat16, {kRows, 4096}, 0);
  set(input, kRows * 4096 - 2, 3);
  Reals by_row(kRows, 0);
  by_row.back() = 4094;
  EXPECT_TRUE(values_of(argmax(input, 1)) == by_row);
  Reals by_column(4096, 0);
  by_column[4094] = kRows - 1;
  EXPECT_TRUE(values_of(argmax(input, 0)) == by_column);
  by_column[4094] = 3;
  EXPECT_TRUE(values_of(sum(input, 0)) == by_column);
  const Array tokens = filled(kInt32, {kRows}, 4094);
  EXPECT_NEAR(last(logprobs(input, tokens).logprob), 3 - std::log(4095 + std::exp(3)), 3e-6);
}

TEST_P(Large, ASoftmaxOfMoreThan2To32Elements) {
  const Array input = filled(kBFloat16, {(1 << 20) + 1, 4096}, 0);
  const Array output = filled(kBFloat16, input.view().shape, kNaN);
  softmax(input, 1, output.view());
  EXPECT_TRUE(values_of(output, 4096) == Reals(4096, 0x1p-12));
  const auto [least, most] = aminmax(output);
  EXPECT_EQ(last(least), 0x1p-12);
  EXPECT_EQ(last(most), 0x1p-12);
}

TEST_P(Large, ALogSoftmaxOfARowAsLongAsTheLargestInt) {
  constexpr std::int64_t kLength = k2To31 - 2;
  const Tensor input = full(kFloat16, dense({1}).broadcast(0, kLength), 0);
  const Array output = filled(kFloat32, {kLength}, kNaN);
  log_softmax(input.view(), 0, output.view());
  const auto [least, most] = aminmax(output);
  EXPECT_FLOAT_EQ(last(least), -21.48756);
  EXPECT_EQ(last(most), last(least));
}

TEST_P(Large, AColumnOfMoreThan2To31Elements) {
  const Array input = filled(kInt8, {k2To31 + 5, 2}, 1);
  set(input, 2 * (k2To31 + 3) + 1, 4);
  EXPECT_EQ(values_of(argmax(input, 0)), (Reals{0, k2To31 + 3}));
  EXPECT_EQ(values_of(sum(input, 0)), (Reals{k2To31 + 5, k2To31 + 8}));
}

TEST_P(Large, AStrideOfMoreThan2To31Elements) {
  constexpr std::int64_t kStride = k2To31 + 7;
  const Array memory = filled(kInt8, {2 * kStride + 100}, 1);
  set(memory, 2 * kStride + 50, 9);
  const ConstView input(memory.view().data, kInt8, {3, 100}, {kStride, 1}, device());
  Reals by_column(100, 0);
  by_column[50] = 2;
  EXPECT_EQ(values_of(argmax(input, 0)), by_column);
  EXPECT_EQ(values_of(argmax(input, 1)), (Reals{0, 0, 50}));
  EXPECT_EQ(last(argmax(input)), 250);
}

TEST_P(Large, MoreThan2To31Outputs) {
  const Array input = filled(kInt8, {k2To31 + 3, 2}, 1);
  set(input, 2 * (k2To31 + 1) + 1, 6);
  const Array largest = max(input, 1);
  EXPECT_EQ(last(argmax(largest)), k2To31 + 1);
  EXPECT_EQ(last(sum(largest)), k2To31 + 3 + 5);
}

TEST_P(Large, ABroadcastRowAroundTheLargestInt) {
  for (const std::int64_t length : {k2To31 - 2, k2To31 - 1, k2To31}) {
    const Tensor input = full(kFloat16, dense({1}).broadcast(0, length), 1);
    EXPECT_EQ(results({Op::kSum, 0, kFloat64}, input).front(), length);
    EXPECT_EQ(results({Op::kArgmax}, input).front(), 0);
  }
}

TEST_P(Large, ABillionTermsDoNotDrift) {
  const Real bound = relative_sum_error(kFloat32);
  for (const Dims& shape : {Dims{1 << 30, 1}, Dims{1 << 29, 2}, Dims{1 << 22, 256}}) {
    const Array input = filled(kFloat32, shape, 0.1F);
    EXPECT_NEAR(last(mean(input, 0)) / 0.1F, 1, bound) << to_string(shape);
    EXPECT_NEAR(last(vector_norm(input, 0)) / 0.1F / std::sqrt(shape[0]), 1, bound)
        << to_string(shape);
  }
}

TEST_P(Large, BitsDoNotChangeInABatchOf1024) {
  constexpr std::int64_t kLength = 151936;
  const Tensor wave =
      tensor(kFloat32, dense({kLength}), [](std::int64_t i) { return 8 * std::sin(i); });
  const Array batch(kFloat32, {1024, kLength}, device());
  copy_bytes(batch.view().data, device(), wave.view().data, device(), kLength * sizeof(float));
  repeat(batch, kLength);
  const Options options{.invariant = true};
  for (const Op op : {Op::kSum, Op::kVar, Op::kVectorNorm, Op::kLogsumexp}) {
    const Real alone = results({.op = op, .options = options}, wave).front();
    EXPECT_TRUE(values_of(reduce(op, batch, 1, options).front()) == Reals(1024, alone))
        << info_of(op).name;
  }
  EXPECT_TRUE(values_of(softmax(batch, 1, options), kLength) ==
              results({.op = Op::kSoftmax, .options = options}, wave));
}

}  // namespace
}  // namespace warpfold::test
