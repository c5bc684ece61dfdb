// Vector norms of every order but zero.
#include <cmath>

#include "tensor/cpu/kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cpu/norm.cpp"
#include <hwy/foreach_target.h>

#include "tensor/cpu/blockwise-inl.hpp"
#include "tensor/cpu/elementary-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {
namespace {

using Doubles = Vector<double>;

struct Magnitude {
  template <class V>
  HWY_INLINE V operator()(V x) const {
    return hn::Abs(x);
  }
};

// Passes NaN on.
struct Greater {
  template <class V>
  HWY_INLINE V operator()(V left, V right) const {
    return hn::IfThenElse(hn::Or(hn::Gt(right, left), hn::IsNaN(right)), right, left);
  }
};

// Order 1.
struct SumNorm {
  using Lane = double;
  using State = Fields<double, 1>;
  static constexpr int kFields = 1;
  static constexpr std::int64_t kPrefetchBytes = 2048;

  explicit SumNorm(const Problem& /*problem*/) {}

  template <class Block>
  static HWY_INLINE State reduce(const Block& block) {
    return block.sums([](Doubles x, std::int64_t)
                          WARPFOLD_INLINE_LAMBDA { return State{{hn::Abs(x)}}; });
  }

  static HWY_INLINE State merge(const State& left, const State& right) {
    return {{hn::Add(left.field[0], right.field[0])}};
  }

  static HWY_INLINE State finish(const State& state, std::int64_t /*count*/) {
    return {{with_one_nan(state.field[0])}};
  }
};

// Order 2. The state is a power of two, and the sum of the squares in units of it. The unit is one
// unless that sum comes near the ends of the range.
template <class Real, std::int64_t kAheadBytes = 1024>
struct EuclideanNorm {
  using Lane = Real;
  using State = Fields<double, 2>;
  static constexpr int kFields = 2;
  static constexpr std::int64_t kPrefetchBytes = kAheadBytes;

  explicit EuclideanNorm(const Problem& /*problem*/) {}

  template <class Block>
  static HWY_INLINE Fields<Lane, 2> reduce(const Block& block) {
    const Vector<Lane> plain = sum_squares(block, Unchanged());
    const auto is_safe = hn::And(hn::Gt(plain, splat(1 / kLimit)), hn::Lt(plain, splat(kLimit)));
    if (HWY_LIKELY(hn::AllTrue(Tag<Lane>(), is_safe))) return {{splat(Lane{1}), plain}};
    return reduce_scaled(block, hn::IfThenElseZero(is_safe, splat(Lane{1})));
  }

  static HWY_INLINE State merge(const State& left, const State& right) {
    if (HWY_LIKELY(hn::AllTrue(Tag<double>(), hn::Eq(left.field[0], right.field[0])))) {
      return {{left.field[0], hn::Add(left.field[1], right.field[1])}};
    }
    const Doubles unit = hn::Max(left.field[0], right.field[0]);
    return {{unit, hn::Add(squares_in(unit, left), squares_in(unit, right))}};
  }

  static HWY_INLINE State finish(const State& state, std::int64_t /*count*/) {
    return {{with_one_nan(hn::Mul(state.field[0], hn::Sqrt(state.field[1])))}};
  }

 private:
  static constexpr auto kLimit = static_cast<Lane>(sizeof(Lane) == 4 ? 0x1p100 : 0x1p900);

  template <class Block, class Map>
  static HWY_INLINE Vector<Lane> sum_squares(const Block& block, const Map& map) {
    const auto square = [&](Vector<Lane> x, std::int64_t) WARPFOLD_INLINE_LAMBDA {
      return Fields<Lane, 1>{{hn::Mul(map(x), map(x))}};
    };
    return block.sums(square).field[0];
  }

  // Where `unit` is zero it is taken from the largest element. If the maximum drops a NaN, the sum
  // still meets it.
  template <class Block>
  static HWY_NOINLINE Fields<Lane, 2> reduce_scaled(const Block& block, Vector<Lane> unit) {
    const auto largest = hn::Min(block.fold(1 / kLimit, Magnitude(), Larger()), splat(kLimit));
    unit = hn::IfThenElse(hn::Eq(unit, splat(Lane{0})), hn::And(largest, splat(kInfinity<Lane>)),
                          unit);
    const Vector<Lane> inverse = hn::Div(splat(Lane{1}), unit);
    const auto scaled = [&](Vector<Lane> x) WARPFOLD_INLINE_LAMBDA { return hn::Mul(x, inverse); };
    return {{unit, sum_squares(block, scaled)}};
  }

  static HWY_INLINE Doubles squares_in(Doubles unit, const State& state) {
    const Doubles ratio = hn::Div(state.field[0], unit);
    return hn::Mul(hn::Mul(state.field[1], ratio), ratio);
  }
};

// The infinite orders. The state is the largest magnitude, or for a negative order the smallest
// one negated.
template <class Real>
class ExtremeNorm {
 public:
  using Lane = Real;
  using State = Fields<double, 1>;
  static constexpr int kFields = 1;
  static constexpr std::int64_t kPrefetchBytes = 0;

  explicit ExtremeNorm(const Problem& problem) : is_negative_(problem.order < 0) {}

  template <class Block>
  HWY_INLINE Fields<Lane, 1> reduce(const Block& block) const {
    const Vector<Lane> sign = splat(is_negative_ ? -Lane{0} : Lane{0});
    const auto key = [&](Vector<Lane> x)
                         WARPFOLD_INLINE_LAMBDA { return hn::Or(hn::Abs(x), sign); };
    return {{block.fold(is_negative_ ? -kInfinity<Lane> : 0, key, Greater())}};
  }

  static HWY_INLINE State merge(const State& left, const State& right) {
    return {{Greater()(left.field[0], right.field[0])}};
  }

  static HWY_INLINE State finish(const State& state, std::int64_t /*count*/) {
    return {{with_one_nan(hn::Abs(state.field[0]))}};
  }

 private:
  bool is_negative_;
};

// Any other order. The state is that of an infinite order of the same sign, whose element has the
// largest power, and the sum of the powers relative to that one. If that element is zero, infinite
// or NaN then so is the norm.
class PowerNorm {
 public:
  using Lane = double;
  using State = Fields<double, 2>;
  static constexpr int kFields = 2;
  static constexpr std::int64_t kPrefetchBytes = kBlockBytes;

  explicit PowerNorm(const Problem& problem) : extreme_(problem), order_(problem.order) {}

  template <class Block>
  HWY_INLINE State reduce(const Block& block) const {
    const Doubles pivot = extreme_.reduce(block).field[0];
    const SplitLog base = split_log(hn::Abs(pivot));
    const auto sums = block.sums([&](Doubles x, std::int64_t) WARPFOLD_INLINE_LAMBDA {
      return Fields<double, 1>{{relative_power(x, base)}};
    });
    return {{pivot, hn::IfThenElseZero(is_ordinary(pivot), sums.field[0])}};
  }

  HWY_INLINE State merge(const State& left, const State& right) const {
    const Doubles pivot = Greater()(left.field[0], right.field[0]);
    const SplitLog base = split_log(hn::Abs(pivot));
    return {{pivot, hn::Add(hn::Mul(left.field[1], relative_power(left.field[0], base)),
                            hn::Mul(right.field[1], relative_power(right.field[0], base)))}};
  }

  HWY_INLINE State finish(const State& state, std::int64_t /*count*/) const {
    const Doubles pivot = hn::Abs(state.field[0]);
    const Doubles exponent = hn::Div(log_of(state.field[1]), splat(std::abs(order_)));
    // Near order zero the root may be out of range when the norm is not, so it goes in quarters.
    const auto is_huge = hn::Gt(exponent, splat(700.0));
    const Doubles factor =
        exp_of(hn::Mul(exponent, hn::IfThenElse(is_huge, splat(-0.25), splat(-1.0))));
    Doubles norm = pivot;
    for (int i = 0; i < 4; ++i) {
      const Doubles step = i == 0 ? factor : hn::IfThenElse(is_huge, factor, splat(1.0));
      norm = order_ < 0 ? hn::Mul(norm, step) : hn::Div(norm, step);
    }
    return {{with_one_nan(hn::IfThenElse(is_ordinary(pivot), norm, pivot))}};
  }

 private:
  static HWY_INLINE hn::Mask<Tag<double>> is_ordinary(Doubles x) {
    return hn::AndNot(hn::Eq(x, splat(0.0)), is_finite(x));
  }

  // Through logarithms, since the quotient of two elements need not fit.
  HWY_NOINLINE Doubles relative_power(Doubles x, const SplitLog& base) const {
    const SplitLog own = split_log(hn::Abs(x));
    const SplitLog ratio{hn::Sub(own.twos, base.twos), hn::Sub(own.rest, base.rest)};
    const Doubles exponent = hn::Min(hn::Mul(ratio.value(), splat(order_)), splat(0.0));
    return hn::IfThenElseZero(is_ordinary(x), exp_of(exponent));
  }

  ExtremeNorm<double> extreme_;
  double order_;
};

template <class Narrow, class Wide>
std::shared_ptr<const Kernel> make_for_float32_or_64(DType type, const Problem& problem) {
  if (type == DType::kFloat64) return std::make_shared<Blockwise<Wide, double>>(problem);
  return std::make_shared<Blockwise<Narrow, float>>(problem);
}

}  // namespace

std::shared_ptr<const Kernel> make_norm(DType type, const Problem& problem) {
  if (problem.order == 2) {
    using HalfNorm = EuclideanNorm<float, 2048>;
    if (type == DType::kFloat16) return std::make_shared<Blockwise<HalfNorm, Float16>>(problem);
    if (type == DType::kBFloat16) return std::make_shared<Blockwise<HalfNorm, BFloat16>>(problem);
    return make_for_float32_or_64<EuclideanNorm<float>, EuclideanNorm<double>>(type, problem);
  }
  if (problem.order == 1) return make_for_float32_or_64<SumNorm, SumNorm>(type, problem);
  if (std::isinf(problem.order)) {
    return make_for_float32_or_64<ExtremeNorm<float>, ExtremeNorm<double>>(type, problem);
  }
  return std::make_shared<Blockwise<PowerNorm, double>>(problem);
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfold::cpu {

std::shared_ptr<const Kernel> norm_kernel(Target target, DType type, const Problem& problem) {
  return WARPFOLD_FOR_TARGET(target, make_norm)(type, problem);
}

}  // namespace warpfold::cpu
#endif
