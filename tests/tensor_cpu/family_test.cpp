// The statistics and softmax are right, and the same bits by every loop, target and thread count.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "layouts.hpp"
#include "tensor/cpu/backend.hpp"
#include "warpfold/reduce.hpp"

namespace warpfold {
namespace {

using Real = long double;
using Reals = std::vector<Real>;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct Call {
  Op op;
  double order = 2;
};

constexpr Call kCalls[] = {
    {Op::kVarMean},       {Op::kAminmax},       {Op::kVectorNorm},
    {Op::kVectorNorm, 1}, {Op::kVectorNorm, 3}, {Op::kVectorNorm, -kInfinity},
    {Op::kLogsumexp},     {Op::kAll},           {Op::kCountNonzero},
    {Op::kNanmean},       {Op::kNanargmin},     {Op::kDescribe},
    {Op::kSoftmax},       {Op::kLogSoftmax}};

bool keeps_axes(Op op) { return info_of(op).family == Family::kSoftmax; }

// Dense outputs, or for the softmax family transposed ones if asked, in row-major order.
std::vector<Bytes> run(Call call, const ConstView& input, const Axes& axes, Options options,
                       bool transposed = false) {
  options.order = call.order;
  const Dims shape = result_shape(call.op, input.shape, axes);
  const std::int64_t rows = shape[0];
  const std::int64_t length = element_count(shape) / rows;
  Dims strides = contiguous_strides(shape);
  if (transposed) {
    for (std::int64_t& stride : strides) stride *= rows;
    strides[0] = 1;
  }
  std::vector<Bytes> results(info_of(call.op).outputs.size());
  std::vector<View> outputs;
  for (int number = 0; number < std::ssize(results); ++number) {
    const DType type = default_result_type(call.op, input.dtype, number);
    results[number].resize(rows * length * size_of(type), std::byte{0x55});
    outputs.emplace_back(results[number].data(), type, shape, strides);
  }
  reduce(call.op, input, axes, outputs, options);
  if (transposed) {
    const Bytes columns = results[0];
    const int bytes = size_of(outputs[0].dtype);
    for (std::int64_t i = 0; i < rows * length; ++i) {
      std::memcpy(&results[0][i * bytes], &columns[(i % length * rows + i / length) * bytes],
                  bytes);
    }
  }
  return results;
}

template <class Term>
Real sum_of(const Reals& row, const Term& term) {
  return std::transform_reduce(row.begin(), row.end(), Real{0}, std::plus(), term);
}

// For finite elements: each output in turn, or each element's result.
Reals reference(Call call, Reals row) {
  const Real count = row.size();
  const Real mean = sum_of(row, std::identity()) / count;
  const Real variance = sum_of(row, [&](Real x) { return (x - mean) * (x - mean); }) / count;
  const Real nonzero = sum_of(row, [](Real x) { return x != 0 ? 1 : 0; });
  const auto [min, max] = std::ranges::minmax(row);
  if (call.op == Op::kVarMean) return {variance, mean};
  if (call.op == Op::kAminmax) return {min, max};
  if (call.op == Op::kAll) return {nonzero == count ? Real{1} : 0};
  if (call.op == Op::kCountNonzero) return {nonzero};
  if (call.op == Op::kNanmean) return {mean};
  if (call.op == Op::kNanargmin) return {Real(std::ranges::min_element(row) - row.begin())};
  if (call.op == Op::kDescribe) return {count, min, max, mean, std::sqrt(variance), 0, 0};
  if (call.op == Op::kVectorNorm) {
    for (Real& x : row) x = std::abs(x);
    if (call.order == -kInfinity) return {std::ranges::min(row)};
    const Real total =
        sum_of(row, [&](Real x) { return std::pow(x, static_cast<int>(call.order)); });
    return {std::pow(total, 1 / Real{call.order})};
  }
  for (Real& x : row) x -= max;
  const Real log_total = std::log(sum_of(row, [](Real x) { return std::exp(x); }));
  if (call.op == Op::kLogsumexp) return {max + log_total};
  for (Real& x : row) x = call.op == Op::kSoftmax ? std::exp(x - log_total) : x - log_total;
  return row;
}

void expect_right(Call call, const Matrix& matrix, const std::vector<Bytes>& results) {
  const std::int64_t row = matrix.rows - 1;
  const Reals values(matrix.values.end() - matrix.length, matrix.values.end());
  const Reals expected = reference(call, values);
  const Real size = sum_of(values, [](Real x) { return std::abs(x); }) / matrix.length;
  const bool is_narrow = is_floating(matrix.type) && size_of(matrix.type) <= 4;
  for (int i = 0; i < std::ssize(expected); ++i) {
    const int number = keeps_axes(call.op) ? 0 : i;
    const DType type = default_result_type(call.op, matrix.type, number);
    const Real actual =
        value_at(results[number], type, keeps_axes(call.op) ? row * matrix.length + i : row);
    const Real epsilon = !is_floating(type)   ? 0
                         : size_of(type) == 2 ? 0x1p-7
                         : is_narrow          ? 0x1p-21
                                              : 0x1p-44;
    const Real least = type == DType::kFloat16 ? 0x1p-24 : 0x1p-1074;
    const Real slack = call.op == Op::kSoftmax ? least : epsilon * std::max<Real>(size, 1);
    ASSERT_LE(std::abs(actual - expected[i]), epsilon * std::abs(expected[i]) + slack) << i;
  }
}

// Puts a value that is not finite in every other row.
void spoil(Matrix& matrix) {
  constexpr double kSpecial[] = {kNan, kInfinity, -kInfinity};
  visit_dtype(matrix.type, [&]<class T>(std::type_identity<T>) {
    for (std::int64_t row = 0; row < matrix.rows - 1; row += 2) {
      T element{};
      if constexpr (std::is_class_v<T>) element = T::from(kSpecial[row % 3]);
      if constexpr (std::is_floating_point_v<T>) element = static_cast<T>(kSpecial[row % 3]);
      const std::int64_t at = row * matrix.length + row * row % matrix.length;
      std::memcpy(&matrix.bytes[at * sizeof(T)], &element, sizeof(T));
    }
  });
}

class Statistics : public testing::TestWithParam<DType> {
 protected:
  void TearDown() override { cpu::use_simd_target(original_target_); }

  static void check(std::int64_t rows, std::int64_t length) {
    Matrix matrix = random_matrix(GetParam(), rows, length);
    spoil(matrix);
    const std::vector<Layout> layouts = layouts_of(matrix);
    for (const Call call : kCalls) {
      SCOPED_TRACE(testing::Message() << info_of(call.op).name << " (order " << call.order
                                      << ") of " << rows << " x " << length);
      const ConstView& dense = layouts.front().view;
      const auto expected = run(call, dense, {1, 2}, {.invariant = true, .threads = 1});
      expect_right(call, matrix, expected);
      expect_right(call, matrix, run(call, dense, {1, 2}, {}));
      int turn = 0;
      for (const std::string& target : cpu::simd_targets()) {
        cpu::use_simd_target(target);
        for (const Layout& layout : layouts) {
          const Options options{.invariant = true, .threads = ++turn % 3 + 1};
          const bool transposed = keeps_axes(call.op) && turn % 2 == 0;
          ASSERT_TRUE(run(call, layout.view, {1, 2}, options, transposed) == expected)
              << target << ", " << options.threads << " threads, "
              << to_string(layout.view.strides);
        }
      }
      cpu::use_simd_target(cpu::simd_targets().front());
    }
  }

  static void check_lengths(const std::vector<std::int64_t>& lengths) {
    const std::int64_t rows = std::ssize(lengths);
    const std::int64_t length = std::ranges::max(lengths) + 1;
    const Matrix matrix = random_matrix(GetParam(), rows, length);
    const int bytes = size_of(matrix.type);
    std::vector<Call> calls{{Op::kSum}, {Op::kProd}, {Op::kMaxWithIndex}};
    calls.insert(calls.end(), std::begin(kCalls), std::end(kCalls));
    for (const Call call : calls) {
      const ConstView all(matrix.bytes.data(), matrix.type, {rows, length}, {length, 1});
      const ConstView counts(lengths.data(), DType::kInt64, {rows}, {1});
      const auto results = run(call, all, 1, {.lengths = counts, .invariant = true, .threads = 3});
      for (std::int64_t row = 0; row < rows; ++row) {
        const ConstView alone(&matrix.bytes[row * length * bytes], matrix.type, {1, lengths[row]},
                              {length, 1});
        const auto expected = run(call, alone, 1, {.invariant = true, .threads = 1});
        for (std::size_t number = 0; number < results.size(); ++number) {
          const std::byte* actual = &results[number][row * results[number].size() / rows];
          ASSERT_EQ(std::memcmp(actual, expected[number].data(), expected[number].size()), 0)
              << info_of(call.op).name << " of length " << lengths[row];
        }
        if (!keeps_axes(call.op)) continue;
        const DType type = default_result_type(call.op, matrix.type);
        for (const std::int64_t beyond : {lengths[row], length - 1}) {
          ASSERT_EQ(value_at(results[0], type, row * length + beyond),
                    call.op == Op::kSoftmax ? 0 : -kInfinity);
        }
      }
    }
  }

 private:
  const std::string original_target_ = cpu::simd_target();
};

TEST_P(Statistics, AgreeBitForBit) {
  for (const std::int64_t length : {1, 9, 64, 65, 273}) {
    for (const std::int64_t rows : {1, 3, 67}) check(rows, length);
  }
  check(300, 6);
  check(5, 8192 / size_of(GetParam()) + 1);
}

TEST_P(Statistics, LengthsGiveTheBitsOfTheShorterRow) {
  check_lengths({3, 1, 20});
  check_lengths({64, 65, 1, 257, 4097, 9000});
}

INSTANTIATE_TEST_SUITE_P(Types, Statistics,
                         testing::Values(DType::kBool, DType::kInt16, DType::kUInt64,
                                         DType::kFloat16, DType::kBFloat16, DType::kFloat32,
                                         DType::kFloat64),
                         [](const auto& info) { return std::string(name_of(info.param)); });

class SplitStatistics : public Statistics {};

TEST_P(SplitStatistics, ThreadsShareRowsWithoutChangingThem) {
  check(1, 70002);
  check_lengths({70002, 5});
}

INSTANTIATE_TEST_SUITE_P(Float64, SplitStatistics, testing::Values(DType::kFloat64));

// Every weight from one down to the subnormals, in a long row and in rows of two.
TEST(Softmax, IsWithinAFewUlpsAtAnyDistanceFromTheMaximum) {
  Matrix matrix{DType::kFloat32, 1, 20000, Bytes(80000), {}};
  for (std::int64_t i = 0; i < matrix.length; ++i) {
    const float x = i % 2 == 0 ? 0 : static_cast<float>(i) * -0.0055F;
    std::memcpy(&matrix.bytes[i * sizeof(x)], &x, sizeof(x));
    matrix.values.push_back(x);
  }
  for (const bool invariant : {false, true}) {
    for (const std::int64_t length : {2, 20000}) {
      const ConstView input(matrix.bytes.data(), matrix.type, {20000 / length, length},
                            {length, 1});
      const Bytes result = run({Op::kSoftmax}, input, 1, {.invariant = invariant})[0];
      for (std::int64_t start = 0; start < matrix.length; start += length) {
        const auto first = matrix.values.begin() + start;
        const Reals expected = reference({Op::kSoftmax}, Reals(first, first + length));
        for (std::int64_t i = 0; i < length; ++i) {
          ASSERT_LE(std::abs(value_at(result, matrix.type, start + i) - expected[i]),
                    std::max<Real>(3 * 0x1p-23 * expected[i], 0x1p-149))
              << first[i];
        }
      }
    }
  }
}

}  // namespace
}  // namespace warpfold
