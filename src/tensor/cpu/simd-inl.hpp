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
#include <limits>

#include "tensor/cpu/kernel.hpp"
#include "warpfold/dtype.hpp"

// A lambda does not inherit the target of the function around it under every compiler.
#undef WARPFOLD_INLINE_LAMBDA
#define WARPFOLD_INLINE_LAMBDA __attribute__((always_inline)) HWY_ATTR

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

template <class T>
inline constexpr T kInfinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T kNan = std::numeric_limits<T>::quiet_NaN();
template <>
inline constexpr Float16 kNan<Float16>{0x7e00};
template <>
inline constexpr BFloat16 kNan<BFloat16>{0x7fc0};

template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

template <class V>
HWY_INLINE auto is_finite(V values) {
  return hn::Eq(hn::Sub(values, values), hn::Zero(hn::DFromV<V>()));
}

struct Unchanged {
  template <class V>
  HWY_INLINE V operator()(V values) const {
    return values;
  }
};

/// It may drop a NaN, and pick either of two zeros.
struct Larger {
  template <class V>
  HWY_INLINE V operator()(V left, V right) const {
    return hn::Max(left, right);
  }
};

/// The states of a vector of outputs.
template <class T, int kFieldCount>
struct Fields {
  using Lane = T;
  static constexpr int kCount = kFieldCount;
  Vector<T> field[kFieldCount];

  static HWY_INLINE Fields load(States states, std::int64_t output) {
    Fields state;
    for (int i = 0; i < kCount; ++i) {
      state.field[i] = hn::LoadU(Tag<T>(), states.field<T>(i) + output);
    }
    return state;
  }

  HWY_INLINE void store(States states, std::int64_t output) const {
    for (int i = 0; i < kCount; ++i) hn::StoreU(field[i], Tag<T>(), states.field<T>(i) + output);
  }

  HWY_INLINE void store_first_lane(States states, std::int64_t output) const {
    for (int i = 0; i < kCount; ++i) states.field<T>(i)[output] = hn::GetLane(field[i]);
  }
};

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

/// A vector of float32, from elements of float32, bfloat16 or float16.
template <class T, class D = Tag<float>>
HWY_INLINE hn::Vec<D> load_floats(const std::byte* address, D floats = {}) {
  if constexpr (std::is_same_v<T, float>) {
    return load(floats, address);
  } else {
    const auto halves = load(hn::Rebind<std::uint16_t, D>(), address);
    const hn::RebindToSigned<D> words;
    if constexpr (std::is_same_v<T, BFloat16>) {
      return hn::BitCast(floats, hn::ShiftLeft<16>(hn::PromoteTo(words, halves)));
    } else if constexpr (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) {
      return hn::PromoteTo(floats, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), halves));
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

/// A whole vector of `Real`, from elements of any floating type.
template <class T, class Real>
HWY_INLINE Vector<Real> load_reals(const std::byte* address) {
  const hn::Rebind<float, Tag<double>> half;
  if constexpr (std::is_same_v<T, Real>) {
    return load(Tag<Real>(), address);
  } else if constexpr (std::is_same_v<Real, double>) {
    return hn::PromoteTo(Tag<double>(), load_floats<T>(address, half));
  } else if constexpr (std::is_same_v<T, double>) {
    return hn::Combine(Tag<float>(), hn::DemoteTo(half, load(Tag<T>(), address + HWY_MAX_BYTES)),
                       hn::DemoteTo(half, load(Tag<T>(), address)));
  } else {
    return load_floats<T>(address);
  }
}

/// Stores the nearest elements of type `T`. The only NaN among the values may be `kNan`.
template <class T, class V>
HWY_INLINE void store_rounded(V values, std::byte* address) {
  if constexpr (!std::is_class_v<T>) {
    store(values, Tag<T>(), address);
  } else {
    const Tag<std::uint32_t> words;
    const hn::Rebind<std::uint16_t, Tag<float>> halves;
    const auto bits = hn::BitCast(words, values);
    if constexpr (std::is_same_v<T, BFloat16>) {
      const auto is_odd = hn::And(hn::ShiftRight<16>(bits), splat(1U));
      const auto rounded = hn::ShiftRight<16>(hn::Add(hn::Add(bits, splat(0x7fffU)), is_odd));
      store(hn::TruncateTo(halves, rounded), halves, address);
    } else if constexpr (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) {
      const hn::Rebind<hwy::float16_t, Tag<float>> float16s;
      store(hn::DemoteTo(float16s, values), float16s, address);
    } else {
      // Highway's own emulation truncates. Here an addition rounds: the last place of `base` is
      // that of the result, so the sum's low bits are a significand.
      const V size = hn::Min(hn::Abs(values), splat(0x1p16F));
      const V least = splat(0x1p-14F);
      const auto power = hn::BitCast(words, hn::And(hn::Max(size, least), splat(kInfinity<float>)));
      const auto base = hn::Add(power, splat(13U << 23));
      const auto sum = hn::BitCast(words, hn::Add(size, hn::BitCast(Tag<float>(), base)));
      const auto exponent = hn::ShiftRight<13>(hn::Sub(power, hn::BitCast(words, least)));
      const auto magnitude = hn::IfThenElse(hn::RebindMask(words, hn::Eq(values, values)),
                                            hn::Add(exponent, hn::Sub(sum, base)), splat(0x7e00U));
      const auto sign = hn::ShiftLeft<15>(hn::ShiftRight<31>(bits));
      store(hn::TruncateTo(halves, hn::Or(sign, magnitude)), halves, address);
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

/// A vector of float64 is its own only part, and one of float32 has two.
template <class V>
HWY_INLINE Vector<double> doubles_of(V vector, int part) {
  if constexpr (std::is_same_v<V, Vector<double>>) {
    return vector;
  } else {
    return widen_half<double>(vector, part);
  }
}

/// Which NaN an addition passes on depends on the order of its operands, which the compiler picks.
HWY_INLINE Vector<double> with_one_nan(Vector<double> values) {
  const auto nan = hn::Set(Tag<std::int64_t>(), std::int64_t{0x7ff8} << 48);
  return hn::IfThenElse(hn::Eq(values, values), values, hn::BitCast(Tag<double>(), nan));
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
