// Loads and stores that every kernel needs. Compiled once for each SIMD target.
#if defined(WARPFOLD_CPU_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPFOLD_CPU_SIMD_INL
#undef WARPFOLD_CPU_SIMD_INL
#else
#define WARPFOLD_CPU_SIMD_INL
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "warpfold/dtype.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
inline constexpr std::int64_t kLanes = HWY_MAX_BYTES / sizeof(T);
template <class T>
inline constexpr std::int64_t kSize = sizeof(T);

inline constexpr std::int64_t kCacheLineBytes = 64;

/// Through bytes, because the address need not be a multiple of the element's size.
template <class D>
HWY_INLINE hn::Vec<D> load(D tag, const std::byte* address) {
  const hn::Repartition<std::uint8_t, D> bytes;
  return hn::BitCast(tag, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(address)));
}

template <class D>
HWY_INLINE void store(hn::Vec<D> vector, D /*tag*/, std::byte* address) {
  const hn::Repartition<std::uint8_t, D> bytes;
  hn::StoreU(hn::BitCast(bytes, vector), bytes, reinterpret_cast<std::uint8_t*>(address));
}

template <std::int64_t kBytes>
HWY_INLINE void prefetch(const std::byte* address) {
  for (std::int64_t line = 0; line < kBytes; line += kCacheLineBytes) {
    __builtin_prefetch(address + line);
  }
}

/// A whole vector of float32, from elements of float32, bfloat16 or float16.
template <class T>
HWY_INLINE Vector<float> load_floats(const std::byte* address) {
  const Tag<float> floats;
  if constexpr (std::is_same_v<T, float>) {
    return load(floats, address);
  } else {
    const auto halves = load(hn::Rebind<std::uint16_t, Tag<float>>(), address);
    const Tag<std::int32_t> words;
    if constexpr (std::is_same_v<T, BFloat16>) {
      return hn::BitCast(floats, hn::ShiftLeft<16>(hn::PromoteTo(words, halves)));
    } else if constexpr (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) {
      return hn::PromoteTo(floats, hn::BitCast(hn::Rebind<hwy::float16_t, Tag<float>>(), halves));
    } else {
      // Highway's own emulation turns infinities and NaN into finite numbers.
      const auto bits = hn::PromoteTo(words, halves);
      const auto magnitude = hn::And(bits, hn::Set(words, 0x7fff));
      const auto bias = hn::Set(words, 112 << 23);
      const auto special = hn::IfThenElseZero(hn::Gt(magnitude, hn::Set(words, 0x7bff)), bias);
      const auto normal = hn::Add(hn::Add(hn::ShiftLeft<13>(magnitude), bias), special);
      const auto tiny = hn::Mul(hn::ConvertTo(floats, magnitude), hn::Set(floats, 0x1p-24F));
      const auto widened = hn::IfThenElse(hn::Lt(magnitude, hn::Set(words, 0x400)),
                                          hn::BitCast(words, tiny), normal);
      return hn::BitCast(floats, hn::Or(widened, hn::ShiftLeft<16>(hn::Xor(bits, magnitude))));
    }
  }
}

/// The lower (0) or upper (1) half of the lanes of `vector`, at twice the width.
template <class Wide, class V>
HWY_INLINE Vector<Wide> widen_half(V vector, int half) {
  const hn::Half<hn::DFromV<V>> narrow;
  return hn::PromoteTo(Tag<Wide>(),
                       half == 0 ? hn::LowerHalf(narrow, vector) : hn::UpperHalf(narrow, vector));
}

/// Which NaN an addition passes on depends on the order of its operands, which the compiler picks.
HWY_INLINE Vector<double> with_one_nan(Vector<double> values) {
  const auto nan = hn::Set(Tag<std::int64_t>(), std::int64_t{0x7ff8} << 48);
  return hn::IfThenElse(hn::Eq(values, values), values, hn::BitCast(Tag<double>(), nan));
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
