// The same rows, laid out so that each of the CPU's loops gets them.
#pragma once

#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "warpfold/view.hpp"

namespace warpfold {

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
inline Matrix random_matrix(DType type, std::int64_t rows, std::int64_t length) {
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

inline std::vector<Layout> layouts_of(const Matrix& matrix) {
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

inline long double value_at(const Bytes& bytes, DType type, std::int64_t index) {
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

}  // namespace warpfold
