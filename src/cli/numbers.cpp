#include "cli/numbers.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>

namespace warpfold::cli {
namespace {

template <class T>
concept Narrow = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

template <class Function>
auto visit_element(const ConstView& dense, std::int64_t index, Function function) {
  return visit_dtype(dense.dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_same_v<T, bool>) {
      return function(static_cast<const std::uint8_t*>(dense.data)[index] != 0);
    } else {
      return function(static_cast<const T*>(dense.data)[index]);
    }
  });
}

// The decimal of fewest digits that rounds to `element`.
template <Narrow T>
double shortest_decimal(T element) {
  const double exact = static_cast<float>(element);
  // The bfloat16 1024 is better shown as that than as 1020.
  const bool small_integer = std::abs(exact) < 1e7 && exact == std::trunc(exact);
  if (small_integer || !std::isfinite(exact)) return exact;
  for (int digits = 1;; ++digits) {
    const double decimal = std::strtod(fmt::format("{:.{}g}", exact, digits).c_str(), nullptr);
    if (T::from(decimal).bits == element.bits) return decimal;
  }
}

template <class Float>
std::string float_text(Float value) {
  if (std::isnan(value)) return "nan";
  const std::string text = fmt::format("{}", value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

}  // namespace

double element_value(const ConstView& dense, std::int64_t index) {
  return visit_element(dense, index, []<class T>(T element) {
    return static_cast<double>(static_cast<std::conditional_t<Narrow<T>, float, T>>(element));
  });
}

std::string element_text(const ConstView& dense, std::int64_t index) {
  return visit_element(dense, index, []<class T>(T element) -> std::string {
    if constexpr (Narrow<T>) {
      return float_text(shortest_decimal(element));
    } else if constexpr (std::is_floating_point_v<T>) {
      return float_text(element);
    } else {
      return fmt::to_string(element);
    }
  });
}

std::string element_json(const ConstView& dense, std::int64_t index) {
  if (!is_floating(dense.dtype)) return element_text(dense, index);
  const double value = element_value(dense, index);
  if (std::isnan(value)) return "\"NaN\"";
  if (std::isinf(value)) return value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  return float_text(value);
}

}  // namespace warpfold::cli
