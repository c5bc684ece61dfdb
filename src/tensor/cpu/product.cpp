// Products.
#include <limits>

#include "tensor/cpu/kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cpu/product.cpp"
#include <hwy/foreach_target.h>

#include "tensor/cpu/lanewise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {
namespace {

// The state is a significand and a power of two, so nothing overflows before the end. A
// significand is between one and two in size, unless it is zero, infinite or NaN.
struct MultipliesFloats {
  using State = Fields<double, 2>;

  static HWY_INLINE State identity() { return {constant(1), constant(0)}; }

  static HWY_INLINE State merge(const State& left, const State& right) {
    return split(hn::Mul(left.field[0], right.field[0]), hn::Add(left.field[1], right.field[1]));
  }

  static HWY_INLINE State finish(State state, std::int64_t /*count*/) {
    // In two steps, since the power need not fit a float64. Only the second one rounds.
    const auto exponent = hn::Min(hn::Max(state.field[1], constant(-2000)), constant(2000));
    const auto first = hn::Min(hn::Max(exponent, constant(-1000)), constant(1000));
    const auto partly = hn::Mul(state.field[0], power_of_two(first));
    state.field[0] = with_one_nan(hn::Mul(partly, power_of_two(hn::Sub(exponent, first))));
    return state;
  }

 protected:
  // Small integers added to this appear in the low bits.
  static constexpr double kIntegerBase = 0x1p52;
  static constexpr double kBias = 1023;

  static HWY_INLINE Vector<double> constant(double value) { return hn::Set(Tag<double>(), value); }

  static HWY_INLINE Vector<double> power_of_two(Vector<double> exponent) {
    const auto biased = hn::Add(exponent, constant(kIntegerBase + kBias));
    return hn::BitCast(Tag<double>(), hn::ShiftLeft<52>(hn::BitCast(Tag<std::uint64_t>(), biased)));
  }

  // `value` times two to the `exponent`. The value must not be subnormal.
  static HWY_INLINE State split(Vector<double> value, Vector<double> exponent) {
    const auto infinity = constant(std::numeric_limits<double>::infinity());
    const auto power = hn::And(value, infinity);
    const auto is_special = hn::Or(hn::Eq(power, constant(0)), hn::Eq(power, infinity));
    const auto significand = hn::Or(hn::AndNot(infinity, value), constant(1));
    const auto field = hn::ShiftRight<52>(hn::BitCast(Tag<std::uint64_t>(), power));
    const auto biased = hn::Or(hn::BitCast(Tag<double>(), field), constant(kIntegerBase));
    return {hn::IfThenElse(is_special, value, significand),
            hn::Add(exponent, hn::Sub(biased, constant(kIntegerBase + kBias)))};
  }
};

template <class T>
constexpr T kOne = 1;
template <>
constexpr Float16 kOne<Float16>{0x3c00};
template <>
constexpr BFloat16 kOne<BFloat16>{0x3f80};

template <class T>
struct FloatProduct : MultipliesFloats {
  using Input = T;
  static constexpr T kNeutral = kOne<T>;

  static HWY_INLINE Halves<State> reduce(const Group& group) {
    Vector<float> factors[kGroupSize];
    for (int i = 0; i < kGroupSize; ++i) factors[i] = load_floats<T>(group[i]);
    Halves<State> result;
    for (int half = 0; half < 2; ++half) {
      const State first = split(multiply_four(factors, half), constant(0));
      const auto all = hn::Mul(first.field[0], multiply_four(factors + 4, half));
      result.half[half] = split(all, first.field[1]);
    }
    return result;
  }

 private:
  // Four float32 factors stay within the normal range of a float64.
  static HWY_INLINE Vector<double> multiply_four(const Vector<float>* factors, int half) {
    Vector<double> wide[4];
    for (int i = 0; i < 4; ++i) wide[i] = widen_half<double>(factors[i], half);
    return hn::Mul(hn::Mul(wide[0], wide[1]), hn::Mul(wide[2], wide[3]));
  }
};

struct DoubleProduct : MultipliesFloats {
  using Input = double;
  static constexpr double kNeutral = 1;

  static HWY_INLINE Halves<State> reduce(const Group& group) {
    Halves<State> result;
    for (int half = 0; half < 2; ++half) {
      Vector<double> significand = constant(1);
      Vector<double> exponent = constant(0);
      for (int i = 0; i < kGroupSize; ++i) {
        const auto factor = load(Tag<double>(), group[i] + half * HWY_MAX_BYTES);
        const auto is_tiny = hn::Lt(hn::Abs(factor), constant(std::numeric_limits<double>::min()));
        const State parts =
            split(hn::Mul(factor, hn::IfThenElse(is_tiny, constant(0x1p64), constant(1))),
                  hn::IfThenElseZero(is_tiny, constant(-64)));
        significand = hn::Mul(significand, parts.field[0]);
        exponent = hn::Add(exponent, parts.field[1]);
      }
      result.half[half] = split(significand, exponent);
    }
    return result;
  }
};

struct IntegerProduct {
  using Input = std::int64_t;
  using State = Fields<std::int64_t, 1>;
  static constexpr Input kNeutral = 1;

  static HWY_INLINE State identity() { return {hn::Set(Tag<Input>(), 1)}; }

  static HWY_INLINE State merge(const State& left, const State& right) {
    const Tag<std::uint64_t> words;
    return {hn::BitCast(Tag<Input>(), hn::Mul(hn::BitCast(words, left.field[0]),
                                              hn::BitCast(words, right.field[0])))};
  }

  static HWY_INLINE Halves<State> reduce(const Group& group) {
    Halves<State> result;
    for (int half = 0; half < 2; ++half) {
      State product{load(Tag<Input>(), group[0] + half * HWY_MAX_BYTES)};
      for (int i = 1; i < kGroupSize; ++i) {
        product = merge(product, {load(Tag<Input>(), group[i] + half * HWY_MAX_BYTES)});
      }
      result.half[half] = product;
    }
    return result;
  }

  static HWY_INLINE State finish(const State& state, std::int64_t /*count*/) { return state; }
};

}  // namespace

const Kernel& find_product(DType type) {
  if (type == DType::kFloat16) return kLanewise<FloatProduct<Float16>>;
  if (type == DType::kBFloat16) return kLanewise<FloatProduct<BFloat16>>;
  if (type == DType::kFloat32) return kLanewise<FloatProduct<float>>;
  if (type == DType::kFloat64) return kLanewise<DoubleProduct>;
  return kLanewise<IntegerProduct>;
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfold::cpu {

const Kernel& product_kernel(Target target, DType type) {
  return WARPFOLD_FOR_TARGET(target, find_product)(type);
}

}  // namespace warpfold::cpu
#endif
