#include "warpfold/dtype.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold {
namespace {

constexpr std::array<std::string_view, kAllDTypes.size()> kNames = {
    "bool",   "int8",   "int16",   "int32",    "int64",   "uint8",  "uint16",
    "uint32", "uint64", "float16", "bfloat16", "float32", "float64"};

// Rounds straight from the double: a stop at float32 would round twice.
template <int kFractionBits>
std::uint16_t narrow(double value) {
  constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
  constexpr std::uint64_t kInfinity = std::uint64_t{2 * kBias + 1} << kFractionBits;
  constexpr std::uint64_t kHiddenBit = std::uint64_t{1} << 52;

  const auto bits = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t sign = (bits >> 63) << 15;
  if (value != value) return sign | kInfinity | (1U << (kFractionBits - 1));

  const int exponent = static_cast<int>((bits >> 52) & 0x7ff) - 1023 + kBias;
  const int dropped = 52 - kFractionBits + std::max(0, 1 - exponent);
  if (dropped > 53) return sign;
  const std::uint64_t significand = (bits & (kHiddenBit - 1)) | kHiddenBit;
  const std::uint64_t below_half = (std::uint64_t{1} << (dropped - 1)) - 1;
  const std::uint64_t odd = (significand >> dropped) & 1;
  const std::uint64_t rounded = (significand + below_half + odd) >> dropped;
  // The hidden bit, and a carry out of the fraction, each add one to the exponent field.
  const auto field = static_cast<std::uint64_t>(std::max(exponent - 1, 0));
  return sign | std::min((field << kFractionBits) + rounded, kInfinity);
}

}  // namespace

Float16 Float16::from(double value) { return {narrow<10>(value)}; }

Float16::operator float() const {
  const std::uint32_t sign = (bits & 0x8000U) << 16;
  const std::uint32_t magnitude = bits & 0x7fffU;
  if (magnitude >= 0x7c00) return std::bit_cast<float>(sign | 0x7f800000U | (magnitude << 13));
  if (magnitude >= 0x0400) return std::bit_cast<float>(sign | ((magnitude << 13) + (112U << 23)));
  const float subnormal = static_cast<float>(magnitude) * 0x1p-24F;
  return sign != 0 ? -subnormal : subnormal;
}

BFloat16 BFloat16::from(double value) { return {narrow<7>(value)}; }

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

std::string_view name_of(DType type) { return kNames.at(static_cast<std::size_t>(type)); }

DType parse_dtype(std::string_view name) {
  for (const DType type : kAllDTypes) {
    if (name_of(type) == name) return type;
  }
  throw TypeError(concat("unsupported element type '", name, "'; ", suggest(name, kNames)));
}

}  // namespace warpfold
