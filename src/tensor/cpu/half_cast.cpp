// Casts between the 16-bit floats and the wider ones.
#include <cstring>

#include "tensor/cpu/cast.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cpu/half_cast.cpp"
#include <hwy/foreach_target.h>

#include "tensor/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {
namespace {

// The bits of the nearest `Half`, as `Half::from` gives them. The rounding is done by an addition
// in float64, since a stop at float32 would round twice.
template <class Half>
HWY_INLINE auto narrow(Vector<double> values) {
  constexpr bool kIsFloat16 = std::is_same_v<Half, Float16>;
  constexpr int kFractionBits = kIsFloat16 ? 10 : 7;
  constexpr double kLeastNormal = kIsFloat16 ? 0x1p-14 : 0x1p-126;
  constexpr double kOverflow = kIsFloat16 ? 0x1p16 : 0x1p128;
  constexpr std::uint64_t kNan = kIsFloat16 ? 0x7e00 : 0x7fc0;
  constexpr int kDropped = 52 - kFractionBits;
  const Tag<double> doubles;
  const Tag<std::uint64_t> words;

  const auto size = hn::Min(hn::Abs(values), hn::Set(doubles, kOverflow));
  const auto least = hn::Set(doubles, kLeastNormal);
  const auto exponent_mask = hn::Set(words, std::uint64_t{0x7ff} << 52);
  const auto power = hn::And(hn::BitCast(words, hn::Max(size, least)), exponent_mask);
  // The last place of this number is that of the result, so the sum's low bits are a significand.
  const auto base = hn::Add(power, hn::Set(words, std::uint64_t{kDropped} << 52));
  const auto sum = hn::BitCast(words, hn::Add(size, hn::BitCast(doubles, base)));
  const auto exponent = hn::ShiftRight<kDropped>(hn::Sub(power, hn::BitCast(words, least)));
  const auto magnitude =
      hn::IfThenElse(hn::RebindMask(words, hn::Eq(values, values)),
                     hn::Add(exponent, hn::Sub(sum, base)), hn::Set(words, kNan));
  const auto sign = hn::ShiftLeft<15>(hn::ShiftRight<63>(hn::BitCast(words, values)));
  return hn::TruncateTo(hn::Rebind<std::uint16_t, Tag<double>>(), hn::Or(sign, magnitude));
}

// Casts kLanes<float> elements.
template <class From, class To>
HWY_INLINE void cast_step(const std::byte* source, std::byte* destination) {
  if constexpr (std::is_same_v<To, float>) {
    store(load_floats<From>(source), Tag<float>(), destination);
  } else {
    for (int half = 0; half < 2; ++half) {
      Vector<double> values;
      if constexpr (std::is_same_v<From, double>) {
        values = load(Tag<double>(), source + half * HWY_MAX_BYTES);
      } else {
        values = widen_half<double>(load_floats<From>(source), half);
      }
      std::byte* const address = destination + half * kLanes<double> * kSize<To>;
      if constexpr (std::is_same_v<To, double>) {
        store(values, Tag<double>(), address);
      } else {
        store(narrow<To>(values), hn::Rebind<std::uint16_t, Tag<double>>(), address);
      }
    }
  }
}

template <class From, class To>
void cast(const std::byte* source, std::int64_t count, std::byte* destination) {
  for (; count >= kLanes<float>; count -= kLanes<float>) {
    cast_step<From, To>(source, destination);
    source += kLanes<float> * kSize<From>;
    destination += kLanes<float> * kSize<To>;
  }
  if (count == 0) return;
  std::array<std::byte, kLanes<float> * kSize<From>> rest{};
  std::array<std::byte, kLanes<float> * kSize<To>> results;
  std::memcpy(rest.data(), source, count * kSize<From>);
  cast_step<From, To>(rest.data(), results.data());
  std::memcpy(destination, results.data(), count * kSize<To>);
}

template <class Half>
Cast* cast_with(DType from, DType to) {
  if (from == DType::kFloat32) return cast<float, Half>;
  if (from == DType::kFloat64) return cast<double, Half>;
  if (to == DType::kFloat32) return cast<Half, float>;
  return to == DType::kFloat64 ? cast<Half, double> : nullptr;
}

}  // namespace

Cast* find_half_cast(DType from, DType to) {
  if (from == DType::kFloat16 || to == DType::kFloat16) return cast_with<Float16>(from, to);
  if (from == DType::kBFloat16 || to == DType::kBFloat16) return cast_with<BFloat16>(from, to);
  return nullptr;
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfold::cpu {

Cast* half_cast_between(Target target, DType from, DType to) {
  return WARPFOLD_FOR_TARGET(target, find_half_cast)(from, to);
}

}  // namespace warpfold::cpu
#endif
