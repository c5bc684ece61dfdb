// Sums and means.
#include "tensor/cpu/kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cpu/sum.cpp"
#include <hwy/foreach_target.h>

#include "tensor/cpu/lanewise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {
namespace {

template <class V>
HWY_INLINE V add_pairwise(const V (&terms)[kGroupSize]) {
  return hn::Add(hn::Add(hn::Add(terms[0], terms[1]), hn::Add(terms[2], terms[3])),
                 hn::Add(hn::Add(terms[4], terms[5]), hn::Add(terms[6], terms[7])));
}

template <class Lane, int kFields>
struct Adds {
  using State = Fields<Lane, kFields>;

  static HWY_INLINE State identity() {
    State state;
    for (auto& field : state.field) field = hn::Zero(Tag<Lane>());
    return state;
  }

  static HWY_INLINE State merge(State left, const State& right) {
    for (int i = 0; i < kFields; ++i) left.field[i] = hn::Add(left.field[i], right.field[i]);
    return left;
  }
};

template <int kFields>
struct AddsFloats : Adds<double, kFields> {
  bool is_mean = false;

  HWY_INLINE Vector<double> result_of(Vector<double> total, Vector<double> count) const {
    const Tag<double> doubles;
    total = hn::Add(total, hn::Zero(doubles));  // A sum of negative zeros is positive.
    if (is_mean) total = hn::Div(total, count);
    return with_one_nan(total);
  }
};

// A group is added in float32, and everything beyond it in float64.
template <class T>
struct FloatSum : AddsFloats<1> {
  using Input = T;
  static constexpr T kNeutral{};

  static HWY_INLINE Halves<State> reduce(const Group& group) {
    Vector<float> terms[kGroupSize];
    for (int i = 0; i < kGroupSize; ++i) terms[i] = load_floats<T>(group[i]);
    const Vector<float> total = add_pairwise(terms);
    Halves<State> result{{{widen_half<double>(total, 0)}, {widen_half<double>(total, 1)}}};
    if constexpr (!std::is_same_v<T, Float16>) {
      if (HWY_UNLIKELY(!hn::AllTrue(Tag<float>(), is_finite(total)))) {
        // An eighth of each term cannot overflow, and what it loses is far below the last place.
        for (auto& term : terms) term = hn::Mul(term, hn::Set(Tag<float>(), 0.125F));
        const Vector<float> eighth = add_pairwise(terms);
        for (int half = 0; half < 2; ++half) {
          Vector<double>& plain = result.half[half].field[0];
          const auto again = hn::Mul(widen_half<double>(eighth, half), hn::Set(Tag<double>(), 8));
          plain = hn::IfThenElse(is_finite(plain), plain, again);
        }
      }
    }
    return result;
  }

  HWY_INLINE Vector<double> result(const Vector<double>* totals, Vector<double> count) const {
    return result_of(totals[0], count);
  }

  HWY_INLINE State finish(const State& state, std::int64_t count) const {
    return {result(state.field, splat(static_cast<double>(count)))};
  }
};

// There is no wider type, so a second sum of scaled elements stands in if the first overflows.
struct DoubleSum : AddsFloats<2> {
  using Input = double;
  static constexpr double kNeutral = 0;
  static constexpr double kScale = 0x1p64;

  static HWY_INLINE Halves<State> reduce(const Group& group) {
    const Tag<double> doubles;
    Halves<State> result;
    for (int half = 0; half < 2; ++half) {
      Vector<double> terms[kGroupSize];
      for (int i = 0; i < kGroupSize; ++i)
        terms[i] = load(doubles, group[i] + half * HWY_MAX_BYTES);
      result.half[half].field[0] = add_pairwise(terms);
      for (auto& term : terms) term = hn::Mul(term, hn::Set(doubles, 1 / kScale));
      result.half[half].field[1] = add_pairwise(terms);
    }
    return result;
  }

  HWY_INLINE Vector<double> result(const Vector<double>* totals, Vector<double> count) const {
    const auto rescued = hn::Mul(result_of(totals[1], count), splat(kScale));
    return hn::IfThenElse(is_finite(totals[0]), result_of(totals[0], count), rescued);
  }

  HWY_INLINE State finish(State state, std::int64_t count) const {
    state.field[0] = result(state.field, splat(static_cast<double>(count)));
    return state;
  }
};

// The sum with zeros in place of NaN, bit for bit, and in a last field the number of other
// elements.
template <class T>
struct NanSum : Adds<double, std::is_same_v<T, double> ? 3 : 2> {
  using Input = T;
  using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
  using Sum = std::conditional_t<std::is_same_v<T, double>, DoubleSum, FloatSum<float>>;
  using State = typename NanSum::Adds::State;
  static constexpr T kNeutral = kNan<T>;
  static constexpr int kCountField = Sum::State::kCount;

  bool is_mean = false;

  static HWY_INLINE Halves<State> reduce(const Group& group) {
    constexpr int kVectors = kStep / kLanes<Real>;
    Vector<Real> numbers[kGroupSize][kVectors];
    Vector<Real> counts[kVectors];
    for (int part = 0; part < kVectors; ++part) {
      Vector<Real> ones[kGroupSize];
      for (int i = 0; i < kGroupSize; ++i) {
        const auto x = load_reals<T, Real>(group[i] + part * kLanes<Real> * kSize<T>);
        numbers[i][part] = hn::IfThenElseZero(hn::Eq(x, x), x);
        ones[i] = hn::IfThenElseZero(hn::Eq(x, x), splat(Real{1}));
      }
      counts[part] = add_pairwise(ones);
    }
    Columns::Lines lines;
    for (int i = 0; i < kGroupSize; ++i) lines[i] = reinterpret_cast<const std::byte*>(numbers[i]);
    const auto sums = Sum::reduce({lines, 0});
    Halves<State> result;
    for (int half = 0; half < 2; ++half) {
      for (int i = 0; i < kCountField; ++i) result.half[half].field[i] = sums.half[half].field[i];
      result.half[half].field[kCountField] = doubles_of(counts[half % kVectors], half);
    }
    return result;
  }

  HWY_INLINE State finish(State state, std::int64_t /*count*/) const {
    state.field[0] = Sum{{{}, is_mean}}.result(state.field, state.field[kCountField]);
    return state;
  }
};

template <class T>
struct IntegerSum : Adds<std::int64_t, 1> {
  using Input = T;
  static constexpr T kNeutral{};

  static HWY_INLINE Halves<State> reduce(const Group& group) {
    if constexpr (sizeof(T) <= 2) {
      Vector<std::int32_t> terms[kGroupSize];
      for (int i = 0; i < kGroupSize; ++i) terms[i] = load_as<std::int32_t>(group[i]);
      const Vector<std::int32_t> total = add_pairwise(terms);
      return {{{widen_half<std::int64_t>(total, 0)}, {widen_half<std::int64_t>(total, 1)}}};
    } else {
      Halves<State> result;
      for (int half = 0; half < 2; ++half) {
        Vector<std::int64_t> terms[kGroupSize];
        for (int i = 0; i < kGroupSize; ++i) {
          terms[i] = load_as<std::int64_t>(group[i] + half * kLanes<std::int64_t> * kSize<T>);
        }
        result.half[half].field[0] = add_pairwise(terms);
      }
      return result;
    }
  }

  static HWY_INLINE State finish(const State& state, std::int64_t /*count*/) { return state; }

 private:
  template <class Wide>
  static HWY_INLINE Vector<Wide> load_as(const std::byte* address) {
    const Tag<Wide> wide;
    if constexpr (std::is_same_v<T, bool>) {
      const hn::Rebind<std::uint8_t, Tag<Wide>> bytes;
      return hn::PromoteTo(wide, hn::Min(load(bytes, address), hn::Set(bytes, 1)));
    } else if constexpr (sizeof(T) == sizeof(Wide)) {
      return load(wide, address);
    } else {
      using SameSign = std::conditional_t<std::is_signed_v<T>, Wide, std::make_unsigned_t<Wide>>;
      const auto narrow = load(hn::Rebind<T, Tag<Wide>>(), address);
      return hn::BitCast(wide, hn::PromoteTo(Tag<SameSign>(), narrow));
    }
  }
};

template <class Reducer>
constexpr Lanewise<Reducer> kMean{[] {
  Reducer reducer;
  reducer.is_mean = true;
  return reducer;
}()};

template <class Reducer>
const Kernel& sum_or_mean(bool mean) {
  return mean ? kMean<Reducer> : kLanewise<Reducer>;
}

}  // namespace

const Kernel& find_sum(DType type, bool mean) {
  switch (type) {
    case DType::kBool:
      return kLanewise<IntegerSum<bool>>;
    case DType::kInt8:
      return kLanewise<IntegerSum<std::int8_t>>;
    case DType::kInt16:
      return kLanewise<IntegerSum<std::int16_t>>;
    case DType::kInt32:
      return kLanewise<IntegerSum<std::int32_t>>;
    case DType::kUInt8:
      return kLanewise<IntegerSum<std::uint8_t>>;
    case DType::kUInt16:
      return kLanewise<IntegerSum<std::uint16_t>>;
    case DType::kUInt32:
      return kLanewise<IntegerSum<std::uint32_t>>;
    case DType::kInt64:
    case DType::kUInt64:
      return kLanewise<IntegerSum<std::int64_t>>;
    case DType::kFloat16:
      return sum_or_mean<FloatSum<Float16>>(mean);
    case DType::kBFloat16:
      return sum_or_mean<FloatSum<BFloat16>>(mean);
    case DType::kFloat32:
      return sum_or_mean<FloatSum<float>>(mean);
    case DType::kFloat64:
      break;
  }
  return sum_or_mean<DoubleSum>(mean);
}

const Kernel& find_nansum(DType type, bool mean) {
  if (type == DType::kFloat16) return sum_or_mean<NanSum<Float16>>(mean);
  if (type == DType::kBFloat16) return sum_or_mean<NanSum<BFloat16>>(mean);
  if (type == DType::kFloat32) return sum_or_mean<NanSum<float>>(mean);
  return type == DType::kFloat64 ? sum_or_mean<NanSum<double>>(mean) : find_sum(type, mean);
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfold::cpu {

const Kernel& sum_kernel(Target target, DType type, bool mean) {
  return WARPFOLD_FOR_TARGET(target, find_sum)(type, mean);
}

const Kernel& nansum_kernel(Target target, DType type, bool mean) {
  return WARPFOLD_FOR_TARGET(target, find_nansum)(type, mean);
}

}  // namespace warpfold::cpu
#endif
