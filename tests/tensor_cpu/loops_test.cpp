// Every loop, SIMD target and thread count gives the same bits, and they are the right ones.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>
#include <set>

#include "tensor/cpu/backend.hpp"
#include "warpfold/explain.hpp"

namespace warpfold {
namespace {

using Bytes = std::vector<std::byte>;

// Dense rows, and their values.
struct Matrix {
  DType type;
  std::int64_t rows;
  std::int64_t length;
  Bytes bytes;
  std::vector<long double> values;
};

// Floats are near one in size, so that products stay in range. Narrow types are full of ties.
Matrix random_matrix(DType type, std::int64_t rows, std::int64_t length) {
  Matrix matrix{type, rows, length, Bytes(rows * length * size_of(type)), {}};
  std::mt19937_64 random(rows * length);
  visit_dtype(type, [&]<class T>(std::type_identity<T>) {
    for (std::int64_t i = 0; i < rows * length; ++i) {
      const std::uint64_t bits = random();
      const double real = std::exp2(static_cast<double>(bits >> 11) * 0x1p-57 - 0x1p-5);
      const double signed_real = bits % 2 == 0 ? real : -real;
      T element{};
      if constexpr (std::is_class_v<T>) {
        element = T::from(signed_real);
        matrix.values.push_back(static_cast<float>(element));
      } else {
        element = std::is_integral_v<T> ? static_cast<T>(bits % 8 == 0 ? 0 : bits)
                                        : static_cast<T>(signed_real);
        matrix.values.push_back(element);
      }
      std::memcpy(&matrix.bytes[i * sizeof(T)], &element, sizeof(T));
    }
  });
  return matrix;
}

// A copy of a matrix, at an odd address, whose rows are cut into runs.
struct Layout {
  Bytes memory;
  ConstView view;

  Layout(const Matrix& matrix, std::int64_t run, const Dims& strides)
      : view(nullptr, matrix.type, {matrix.rows, matrix.length / run, run}, strides) {
    const auto address = [&](std::int64_t i) {
      const std::int64_t position = i % matrix.length;
      return 1 + size_of(matrix.type) * (i / matrix.length * strides[0] +
                                         position / run * strides[1] + position % run * strides[2]);
    };
    const std::int64_t count = matrix.rows * matrix.length;
    const int bytes = size_of(matrix.type);
    memory.resize(address(count - 1) + bytes, std::byte{0x7f});
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(&memory[address(i)], &matrix.bytes[i * bytes], bytes);
    }
    view.data = &memory[1];
  }
};

std::vector<Layout> layouts_of(const Matrix& matrix) {
  const std::int64_t rows = matrix.rows;
  const std::int64_t length = matrix.length;
  const std::int64_t third = length % 3 == 0 ? length / 3 : length;
  const std::int64_t three = length / third;
  std::vector<Layout> layouts;
  layouts.reserve(7);
  layouts.emplace_back(matrix, length, Dims{length, 0, 1});
  layouts.emplace_back(matrix, length, Dims{2 * length, 0, 2});
  layouts.emplace_back(matrix, length, Dims{1, 0, rows});
  layouts.emplace_back(matrix, length, Dims{2, 0, 2 * rows + 1});
  layouts.emplace_back(matrix, third, Dims{third, rows * third + 1, 1});
  layouts.emplace_back(matrix, third, Dims{1, rows * third + 1, rows});
  layouts.emplace_back(matrix, three, Dims{2 * length, three + 1, 1});
  return layouts;
}

Bytes reduce_rows(Op op, const ConstView& input, int threads) {
  const DType type = default_result_type(op, input.dtype);
  Bytes result(input.shape[0] * size_of(type));
  const View output(result.data(), type, {input.shape[0]}, {1});
  reduce(op, input, {1, 2}, {&output, 1}, {.threads = threads});
  return result;
}

long double value_at(const Bytes& bytes, DType type, std::int64_t index) {
  return visit_dtype(type, [&]<class T>(std::type_identity<T>) -> long double {
    T element;
    std::memcpy(&element, &bytes[index * sizeof(T)], sizeof(T));
    if constexpr (std::is_class_v<T>) {
      return static_cast<float>(element);
    } else {
      return element;
    }
  });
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
