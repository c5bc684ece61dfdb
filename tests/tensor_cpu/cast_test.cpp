// The vector casts of 16-bit floats, against the scalar conversions of the element types.
#include "tensor/cpu/cast.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <vector>

#include "tensor/cpu/backend.hpp"

namespace warpfold::cpu {
namespace {

template <class To, class From>
std::vector<To> cast_all(const std::vector<From>& source) {
  std::vector<To> results(source.size());
  cast_between(active_target(), dtype_of<From>(), dtype_of<To>())(
      reinterpret_cast<const std::byte*>(source.data()), std::ssize(source),
      reinterpret_cast<std::byte*>(results.data()));
  return results;
}

template <class Half>
void check_every_value_and_boundary() {
  std::vector<Half> halves;
  for (int bits = 0; bits <= 0xffff; ++bits) halves.push_back({static_cast<std::uint16_t>(bits)});
  const std::vector<double> widened = cast_all<double>(halves);

  std::vector<double> values = {1e300, -1e300, 1e-310};
  for (std::size_t i = 0; i < halves.size(); ++i) {
    const double value = static_cast<float>(halves[i]);
    values.push_back(value);
    if (std::isnan(value)) {
      ASSERT_TRUE(std::isnan(widened[i])) << i;
      continue;
    }
    ASSERT_EQ(std::bit_cast<std::uint64_t>(widened[i]), std::bit_cast<std::uint64_t>(value)) << i;
    const double next = static_cast<float>(halves[i + 1]);
    const double tie = value + (std::isinf(next) ? value - widened[i - 1] : next - value) / 2;
    values.insert(values.end(), {std::nextafter(tie, 0), tie, std::nextafter(tie, 2 * tie)});
  }

  const std::vector<Half> narrowed = cast_all<Half>(values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_EQ(narrowed[i].bits, Half::from(values[i]).bits) << values[i];
  }
}

TEST(HalfCast, MatchesTheScalarConversionsOnEveryTarget) {
  const std::string before = simd_target();
  for (const std::string& target : simd_targets()) {
    SCOPED_TRACE(target);
    use_simd_target(target);
    check_every_value_and_boundary<Float16>();
    check_every_value_and_boundary<BFloat16>();
  }
  use_simd_target(before);
}

}  // namespace
}  // namespace warpfold::cpu
