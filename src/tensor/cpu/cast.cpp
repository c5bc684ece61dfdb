#include "tensor/cpu/cast.hpp"

#include <cmath>
#include <cstring>
#include <limits>

namespace warpfold::cpu {
namespace {

template <class T>
constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

template <class T>
auto read(const std::byte* address) {
  if constexpr (std::is_same_v<T, bool>) {
    return *address != std::byte{0};
  } else {
    T element;
    std::memcpy(&element, address, sizeof(T));
    if constexpr (kIsHalf<T>) {
      return static_cast<float>(element);
    } else {
      return element;
    }
  }
}

template <class To, class From>
To convert(From value) {
  if constexpr (kIsHalf<To>) {
    return To::from(static_cast<double>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{0};
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    // Where the limit is not a `From` it rounds up, to the first value that is too large.
    return value >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class From, class To>
void cast(const std::byte* __restrict source, std::int64_t count,
          std::byte* __restrict destination) {
  for (std::int64_t i = 0; i < count; ++i) {
    const To element = convert<To>(read<From>(source + i * sizeof(From)));
    std::memcpy(destination + i * sizeof(To), &element, sizeof(To));
  }
}

template <class From>
void numbers_to_bool(const std::byte* source, std::int64_t count, std::byte* destination) {
  for (std::int64_t i = 0; i < count; ++i) {
    const auto value = read<From>(source + i * sizeof(From));
    destination[i] = static_cast<std::byte>(value < 0 || value > 0);
  }
}

template <std::size_t kBytes>
void copy(const std::byte* source, std::int64_t count, std::byte* destination) {
  std::memcpy(destination, source, count * kBytes);
}

}  // namespace

Cast* cast_numbers_to_bool(DType from) {
  if (from == DType::kFloat16) return numbers_to_bool<Float16>;
  if (from == DType::kBFloat16) return numbers_to_bool<BFloat16>;
  return from == DType::kFloat32 ? numbers_to_bool<float> : numbers_to_bool<double>;
}

Cast* cast_between(Target target, DType from, DType to) {
  if (Cast* const faster = half_cast_between(target, from, to)) return faster;
  return visit_dtype(from, [to]<class From>(std::type_identity<From>) {
    return visit_dtype(to, []<class To>(std::type_identity<To>) -> Cast* {
      if constexpr (keeps_bits(dtype_of<From>(), dtype_of<To>())) {
        return copy<sizeof(To)>;
      } else {
        return cast<From, To>;
      }
    });
  });
}

}  // namespace warpfold::cpu
