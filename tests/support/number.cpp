#include "support/number.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

namespace warpfold::test {
namespace {

static_assert(std::endian::native == std::endian::little);

// A 16-bit float, by a table of its magnitudes in the order of their bits.
class HalfFormat {
 public:
  explicit HalfFormat(int fraction_bits) {
    const int exponents = 1 << (15 - fraction_bits);
    const int unit = 1 << fraction_bits;
    // The last entry stands for infinity, with the value that rounding compares against.
    for (int bits = 0; bits <= (exponents - 1) * unit; ++bits) {
      const int exponent = bits / unit;
      const int significand = bits % unit + (exponent > 0 ? unit : 0);
      const int scale = std::max(exponent, 1) - (exponents / 2 - 1) - fraction_bits;
      magnitudes_.push_back(std::ldexp(significand, scale));
    }
  }

  std::uint16_t infinity() const { return magnitudes_.size() - 1; }

  Real decode(std::uint16_t bits) const {
    const std::uint16_t index = bits & 0x7fff;
    if (index > infinity()) return kNaN;
    const Real magnitude = index == infinity() ? kInfinity : magnitudes_[index];
    return bits == index ? magnitude : -magnitude;
  }

  std::uint16_t encode(Real value) const {
    const std::uint16_t sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isnan(value)) return sign | 0x7fff;
    const Real magnitude = std::abs(value);
    const auto above = std::upper_bound(magnitudes_.begin(), magnitudes_.end(), magnitude);
    if (above == magnitudes_.end()) return sign | infinity();
    const auto below = above - magnitudes_.begin() - 1;
    const Real middle = (above[-1] + above[0]) / 2;
    return sign | (below + (magnitude == middle ? below % 2 : magnitude > middle));
  }

 private:
  std::vector<double> magnitudes_;
};

const HalfFormat& half_format(DType type) {
  static const HalfFormat kFloat16(10);
  static const HalfFormat kBFloat16(7);
  return type == DType::kFloat16 ? kFloat16 : kBFloat16;
}

std::uint64_t encode(Real value, DType type) {
  if (type == DType::kBool) return value != 0;
  if (type == DType::kFloat32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (type == DType::kFloat64) return std::bit_cast<std::uint64_t>(static_cast<double>(value));
  if (is_floating(type)) return half_format(type).encode(value);
  return std::isnan(value) ? 0 : bits_of(std::clamp(value, lowest(type), highest(type)));
}

Real decode(std::uint64_t bits, DType type) {
  if (type == DType::kBool) return bits != 0;
  if (type == DType::kFloat32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == DType::kFloat64) return std::bit_cast<double>(bits);
  return is_floating(type) ? half_format(type).decode(bits) : wrap(bits, type);
}

}  // namespace

Real lowest(DType type) {
  if (is_floating(type)) return -highest(type);
  return is_signed_integer(type) ? -highest(type) - 1 : 0;
}

Real highest(DType type) {
  if (type == DType::kBool) return 1;
  if (is_floating(type)) return decode(encode(kInfinity, type) - 1, type);
  return ~std::uint64_t{0} >> (64 - 8 * size_of(type) + is_signed_integer(type));
}

Real tiniest(DType type) { return decode(1, type); }

Real wrap(std::uint64_t bits, DType type) {
  const int spare = 64 - 8 * size_of(type);
  if (is_signed_integer(type)) return static_cast<std::int64_t>(bits << spare) >> spare;
  return bits << spare >> spare;
}

std::uint64_t bits_of(Real integer) {
  if (integer < 0) return static_cast<std::int64_t>(integer);
  return static_cast<std::uint64_t>(integer);
}

Real round_to(Real value, DType type) { return decode(encode(value, type), type); }

Real cast(Real value, DType from, DType to) {
  if (from == to) return value;
  const bool wraps = !is_floating(from) && !is_floating(to) && to != DType::kBool;
  return wraps ? wrap(bits_of(value), to) : round_to(value, to);
}

Real load(const std::byte* element, DType type) {
  std::uint64_t bits = 0;
  for (int i = size_of(type) - 1; i >= 0; --i) bits = bits << 8 | std::to_integer<int>(element[i]);
  return decode(bits, type);
}

void store(std::byte* element, DType type, Real value) {
  const std::uint64_t bits = encode(value, type);
  std::memcpy(element, &bits, size_of(type));
}

}  // namespace warpfold::test
