// Every loop, SIMD target and thread count gives the same bits, and they are the right ones.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "layouts.hpp"
#include "tensor/cpu/backend.hpp"
#include "warpfold/explain.hpp"

namespace warpfold {
namespace {

Bytes reduce_rows(Op op, const ConstView& input, int threads) {
  const DType type = default_result_type(op, input.dtype);
  Bytes result(input.shape[0] * size_of(type));
  const View output(result.data(), type, {input.shape[0]}, {1});
  reduce(op, input, {1, 2}, {&output, 1}, {.threads = threads});
  return result;
}

void expect_right(Op op, const Matrix& matrix, const Bytes& result) {
  const DType type = default_result_type(op, matrix.type);
  const long double epsilon = size_of(type) == 2 ? 0x1p-7 : size_of(type) == 4 ? 0x1p-22 : 0x1p-44;
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    const std::span values(&matrix.values[row * matrix.length], matrix.length);
    const long double actual = value_at(result, type, row);
    if (op == Op::kArgmax) {
      ASSERT_EQ(actual, std::ranges::max_element(values) - values.begin());
    } else if (op == Op::kMin) {
      ASSERT_EQ(actual, std::ranges::min(values));
    } else if (is_floating(type)) {
      long double exact = op == Op::kSum ? 0 : 1;
      for (const long double value : values) exact = op == Op::kSum ? exact + value : exact * value;
      const long double scale = op == Op::kSum ? matrix.length : std::abs(exact);
      ASSERT_LE(std::abs(actual - exact), epsilon * scale);
    } else {
      const auto wrapped = [](long double value) {
        return value < 0 ? -static_cast<std::uint64_t>(-value) : static_cast<std::uint64_t>(value);
      };
      std::uint64_t exact = op == Op::kSum ? 0 : 1;
      for (const long double value : values) {
        exact = op == Op::kSum ? exact + wrapped(value) : exact * wrapped(value);
      }
      ASSERT_EQ(wrapped(actual), exact);
    }
  }
}

class Loops : public testing::TestWithParam<DType> {
 protected:
  void TearDown() override { cpu::use_simd_target(original_target_); }

  void check(std::int64_t rows, std::int64_t length) {
    const Matrix matrix = random_matrix(GetParam(), rows, length);
    const std::vector<Layout> layouts = layouts_of(matrix);
    for (const Op op : {Op::kArgmax, Op::kMin, Op::kSum, Op::kProd}) {
      SCOPED_TRACE(testing::Message() << info_of(op).name << " of " << rows << " x " << length);
      const Bytes expected = reduce_rows(op, layouts.front().view, 1);
      expect_right(op, matrix, expected);
      int threads = 0;
      for (const std::string& target : cpu::simd_targets()) {
        cpu::use_simd_target(target);
        for (const Layout& layout : layouts) {
          threads = threads % 4 + 1;
          ASSERT_TRUE(reduce_rows(op, layout.view, threads) == expected)
              << target << ", " << threads << " threads, " << to_string(layout.view.strides);
        }
      }
    }
    for (const Layout& layout : layouts) {
      methods_.insert(explain(Op::kSum, layout.view, {1, 2}).method);
    }
  }

  std::set<std::string> methods_;

 private:
  const std::string original_target_ = cpu::simd_target();
};

TEST_P(Loops, AgreeBitForBit) {
  for (const std::int64_t length : {1, 2, 9, 33, 64, 65, 129, 513}) {
    for (const std::int64_t rows : {1, 3, 17, 67}) check(rows, length);
  }
  check(2051, 6);
  const std::int64_t block = 8192 / size_of(GetParam());
  check(17, block + 1);
  check(3, 3 * block);
  EXPECT_EQ(methods_, (std::set<std::string>{"rows", "columns", "short-rows", "few-columns"}));
}

INSTANTIATE_TEST_SUITE_P(EveryType, Loops, testing::ValuesIn(kAllDTypes),
                         [](const auto& info) { return std::string(name_of(info.param)); });

class Threads : public Loops {};

TEST_P(Threads, ShareOutputsWithoutChangingThem) {
  check(1, 300003);
  check(19, 7401);
}

INSTANTIATE_TEST_SUITE_P(Float64, Threads, testing::Values(DType::kFloat64));

}  // namespace
}  // namespace warpfold
