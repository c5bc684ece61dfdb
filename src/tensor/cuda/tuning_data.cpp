#include "tensor/cuda/tuning_data.hpp"

#include <cmath>
#include <cstring>

#include "base/math.hpp"
#include "base/parallel_for.hpp"

namespace warpfold::cuda {
namespace {

constexpr std::int64_t kChunkElements = 1 << 18;
constexpr std::uint64_t kFactorsInRow = 8;

// SplitMix64, which needs no state: any thread can make any element.
std::uint64_t random_bits(std::uint64_t index) {
  std::uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// The sum of four uniform numbers, with a mean of 0 and a variance of 1.
double nearly_normal(std::uint64_t bits) {
  constexpr double kScale = 1.7320508 / 65536;
  const std::uint64_t sum =
      (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
  return static_cast<double>(static_cast<std::int64_t>(sum) - 2 * std::int64_t{0xffff}) * kScale;
}

// A product of normal values is zero whatever the kernel does, so its factors are odd integers,
// or floats that are mostly 1 or -1.
template <class T>
T element(const Problem& problem, std::uint64_t index, bool magnitude) {
  const std::uint64_t bits = random_bits(index);
  const bool factor = problem.op == Op::kProd;
  double value = nearly_normal(bits);
  if constexpr (std::is_same_v<T, bool>) {
    return value > 0;
  } else if constexpr (std::is_integral_v<T>) {
    const auto whole = static_cast<int>(value * (sizeof(T) == 1 ? 32 : 8192)) | int{factor};
    return static_cast<T>(magnitude || std::is_unsigned_v<T> ? std::abs(whole) : whole);
  } else {
    if (factor) {
      const bool scales = random_bits(bits) % problem.reduced_count < kFactorsInRow;
      value = std::copysign(scales ? 0.6 + std::abs(value) / 2 : 1, value);
    }
    if (magnitude) value = std::abs(value);
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(value);
    } else {
      return T::from(value);
    }
  }
}

template <class T>
double to_double(T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(value);
  } else {
    return static_cast<float>(value);
  }
}

double tolerance(DType type, double expected, double magnitude, double error) {
  double rounding = 0;
  if (type == DType::kFloat16) rounding = std::max(0x1p-10 * std::abs(expected), 0x1p-24);
  if (type == DType::kBFloat16) rounding = 0x1p-7 * std::abs(expected);
  // The magnitudes of a long float16 row overflow, which must not excuse every result.
  const double scale = std::isfinite(magnitude) ? std::abs(magnitude) : 0x1p16;
  return error * std::max(scale, std::abs(expected)) + rounding;
}

}  // namespace

void generate_input(const Problem& problem, bool magnitudes, const Array& elements) {
  visit_dtype(problem.input_type, [&]<class T>(std::type_identity<T>) {
    const std::span<T> all = elements.elements<T>();
    parallel_for(ceil_div(std::ssize(all), kChunkElements), 0, [&](std::int64_t chunk) {
      const std::int64_t end =
          std::min<std::int64_t>((chunk + 1) * kChunkElements, std::ssize(all));
      for (std::int64_t i = chunk * kChunkElements; i < end; ++i) {
        all[i] = element<T>(problem, i, magnitudes);
      }
    });
  });
}

bool is_rounded(const OutputInfo& output, DType type) {
  return is_floating(type) && output.rule != ResultRule::kInput;
}

// Twice a sum's documented error, since both back ends may have it. Squares and exponentials add
// errors of their own.
double allowed_error(const Problem& problem) {
  const bool wide = problem.input_type == DType::kFloat64 && problem.result_type == DType::kFloat64;
  const bool plain = problem.op == Op::kSum || problem.op == Op::kMean;
  return (wide ? 512 * 0x1p-52 : 16 * 0x1p-23) * (plain ? 1 : 16);
}

bool results_agree(const Array& actual, const Array& expected, const Array* magnitudes,
                   double error) {
  const View& view = expected.view();
  const std::int64_t count = element_count(view.shape);
  if (std::memcmp(actual.view().data, view.data, count * size_of(view.dtype)) == 0) return true;
  if (magnitudes == nullptr) return false;
  return visit_dtype(view.dtype, [&]<class T>(std::type_identity<T>) {
    const std::span<const T> got = actual.elements<T>();
    const std::span<const T> wanted = expected.elements<T>();
    const std::span<const T> scales = magnitudes->elements<T>();
    for (std::int64_t i = 0; i < count; ++i) {
      const double left = to_double(got[i]);
      const double right = to_double(wanted[i]);
      if (left == right || (std::isnan(left) && std::isnan(right))) continue;
      if (!std::isfinite(left - right) ||
          std::abs(left - right) > tolerance(view.dtype, right, to_double(scales[i]), error)) {
        return false;
      }
    }
    return true;
  });
}

}  // namespace warpfold::cuda
