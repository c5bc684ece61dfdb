// Element types.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace warpfold {

enum class DType : std::uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
};

inline constexpr std::array kAllDTypes = {
    DType::kBool,     DType::kInt8,    DType::kInt16,  DType::kInt32,  DType::kInt64,
    DType::kUInt8,    DType::kUInt16,  DType::kUInt32, DType::kUInt64, DType::kFloat16,
    DType::kBFloat16, DType::kFloat32, DType::kFloat64};

/// IEEE binary16, as storage. Conversions round to nearest, ties to even.
struct Float16 {
  std::uint16_t bits;

  static Float16 from(double value);
  explicit operator float() const;
};

/// The upper half of a float32, as storage. Conversions round to nearest, ties to even.
struct BFloat16 {
  std::uint16_t bits;

  static BFloat16 from(double value);
  explicit operator float() const;
};

constexpr int size_of(DType type) {
  constexpr std::array kBytes = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return kBytes[static_cast<std::size_t>(type)];
}
constexpr bool is_floating(DType type) { return type >= DType::kFloat16; }
constexpr bool is_signed_integer(DType type) {
  return type >= DType::kInt8 && type <= DType::kInt64;
}
constexpr bool is_unsigned_integer(DType type) {
  return type >= DType::kUInt8 && type <= DType::kUInt64;
}

/// NumPy's name for the type, such as "float32".
std::string_view name_of(DType type);

/// The inverse of `name_of`. Throws TypeError.
DType parse_dtype(std::string_view name);

/// The DType of a C++ element type.
template <class T>
constexpr DType dtype_of() {
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<Plain, bool>) {
    return DType::kBool;
  } else if constexpr (std::is_integral_v<Plain>) {
    const DType narrowest = std::is_signed_v<Plain> ? DType::kInt8 : DType::kUInt8;
    const int doublings = (sizeof(T) >= 2) + (sizeof(T) >= 4) + (sizeof(T) >= 8);
    return static_cast<DType>(static_cast<int>(narrowest) + doublings);
  } else if constexpr (std::is_same_v<Plain, Float16>) {
    return DType::kFloat16;
  } else if constexpr (std::is_same_v<Plain, BFloat16>) {
    return DType::kBFloat16;
  } else if constexpr (std::is_same_v<Plain, float>) {
    return DType::kFloat32;
  } else {
    static_assert(std::is_same_v<Plain, double>, "warpfold has no element type for this C++ type");
    return DType::kFloat64;
  }
}

/// Calls `function(std::type_identity<T>{})` with the C++ type T of `type`.
template <class Function>
decltype(auto) visit_dtype(DType type, Function&& function) {
  switch (type) {
    case DType::kBool:
      return function(std::type_identity<bool>{});
    case DType::kInt8:
      return function(std::type_identity<std::int8_t>{});
    case DType::kInt16:
      return function(std::type_identity<std::int16_t>{});
    case DType::kInt32:
      return function(std::type_identity<std::int32_t>{});
    case DType::kInt64:
      return function(std::type_identity<std::int64_t>{});
    case DType::kUInt8:
      return function(std::type_identity<std::uint8_t>{});
    case DType::kUInt16:
      return function(std::type_identity<std::uint16_t>{});
    case DType::kUInt32:
      return function(std::type_identity<std::uint32_t>{});
    case DType::kUInt64:
      return function(std::type_identity<std::uint64_t>{});
    case DType::kFloat16:
      return function(std::type_identity<Float16>{});
    case DType::kBFloat16:
      return function(std::type_identity<BFloat16>{});
    case DType::kFloat32:
      return function(std::type_identity<float>{});
    case DType::kFloat64:
      break;
  }
  return function(std::type_identity<double>{});
}

}  // namespace warpfold
