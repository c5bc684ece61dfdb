// Variances and descriptions. All arithmetic is in float64, on differences from a pivot.
#include "tensor/cpu/kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cpu/moments.cpp"
#include <hwy/foreach_target.h>

#include "tensor/cpu/blockwise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {
namespace {

using Doubles = Vector<double>;

// The mean is the pivot plus the offset, which together hold more bits than a float64. The mean
// that is reported comes from the totals, which treat infinities and overflow as a sum does.
enum Field { kCount, kPivot, kOffset, kSquares, kTotal, kScaledTotal, kMomentFields };
using Moments = Fields<double, kMomentFields>;

constexpr double kTotalScale = 0x1p64;

HWY_INLINE Doubles at_least_one(Doubles count) { return hn::Max(count, splat(1.0)); }

// Of the elements for which `keep(x, value)` passes the value on; for others it gives zero.
// `pivot` is finite, and one of those elements if they all are. Any such pivot costs at most 12
// bits, which only float64 elements would miss, so for them it is first moved to the mean.
template <bool kIsWide, class Block, class Keep>
HWY_INLINE Moments moments_of(const Block& block, Doubles count, Doubles pivot, const Keep& keep) {
  const Doubles divisor = at_least_one(count);
  Moments moments;
  if constexpr (kIsWide) {
    const auto totals = block.sums([&](Doubles x, std::int64_t) WARPFOLD_INLINE_LAMBDA {
      const Doubles kept = keep(x, x);
      return Fields<double, 3>{
          {keep(x, hn::Sub(x, pivot)), kept, hn::Mul(kept, splat(1 / kTotalScale))}};
    });
    const Doubles mean = hn::Add(pivot, hn::Div(totals.field[0], divisor));
    pivot = hn::IfThenElse(is_finite(mean), mean, pivot);
    moments.field[kTotal] = totals.field[1];
    moments.field[kScaledTotal] = totals.field[2];
  }
  const auto sums = block.sums([&](Doubles x, std::int64_t) WARPFOLD_INLINE_LAMBDA {
    const Doubles difference = keep(x, hn::Sub(x, pivot));
    return Fields<double, 2>{{difference, hn::Mul(difference, difference)}};
  });
  const Doubles offset = hn::Div(sums.field[0], divisor);
  const Doubles squares = hn::Sub(sums.field[1], hn::Mul(sums.field[0], offset));
  if constexpr (!kIsWide) {
    moments.field[kTotal] = hn::Add(hn::Mul(count, pivot), sums.field[0]);
    moments.field[kScaledTotal] = hn::Mul(moments.field[kTotal], splat(1 / kTotalScale));
  }
  moments.field[kCount] = count;
  moments.field[kPivot] = pivot;
  moments.field[kOffset] = offset;
  moments.field[kSquares] = hn::IfThenZeroElse(hn::Lt(squares, splat(0.0)), squares);
  return moments;
}

template <bool kIsWide, class Block>
HWY_INLINE Moments moments_of_all(const Block& block) {
  const Doubles first = block.first();
  return moments_of<kIsWide>(block, splat(static_cast<double>(block.count())),
                             hn::IfThenElseZero(is_finite(first), first),
                             [](Doubles, Doubles value) WARPFOLD_INLINE_LAMBDA { return value; });
}

// The update of Chan, Golub and LeVeque. Either side may have no elements.
HWY_NOINLINE void merge_moments(Doubles* left, const Doubles* right) {
  const auto left_is_empty = hn::Eq(left[kCount], splat(0.0));
  const auto one_is_empty = hn::Or(left_is_empty, hn::Eq(right[kCount], splat(0.0)));
  for (const Field field : {kPivot, kOffset}) {
    left[field] = hn::IfThenElse(left_is_empty, right[field], left[field]);
  }
  const Doubles gap = hn::IfThenZeroElse(
      one_is_empty,
      hn::Add(hn::Sub(right[kPivot], left[kPivot]), hn::Sub(right[kOffset], left[kOffset])));
  const Doubles count = hn::Add(left[kCount], right[kCount]);
  const Doubles shift = hn::Mul(gap, hn::Div(right[kCount], at_least_one(count)));
  left[kOffset] = hn::Add(left[kOffset], shift);
  left[kSquares] = hn::Add(left[kSquares], hn::Mul(hn::Mul(gap, shift), left[kCount]));
  left[kCount] = count;
  for (const Field field : {kSquares, kTotal, kScaledTotal}) {
    left[field] = hn::Add(left[field], right[field]);
  }
}

HWY_INLINE Doubles mean_of(const Doubles* moments) {
  const Doubles plain = hn::Div(moments[kTotal], moments[kCount]);
  const Doubles scaled = hn::Div(moments[kScaledTotal], moments[kCount]);
  return with_one_nan(hn::IfThenElse(is_finite(plain), plain, hn::Mul(scaled, splat(kTotalScale))));
}

HWY_INLINE Doubles variance_of(const Doubles* moments, double correction) {
  const Doubles squares =
      hn::IfThenElse(is_finite(moments[kSquares]), moments[kSquares], splat(kInfinity<double>));
  const Doubles divisor = hn::Max(hn::Sub(moments[kCount], splat(correction)), splat(0.0));
  const auto exists =
      hn::And(is_finite(moments[kScaledTotal]), hn::Gt(moments[kCount], splat(0.0)));
  return with_one_nan(hn::IfThenElse(exists, hn::Div(squares, divisor), splat(kNan<double>)));
}

template <bool kIsWide>
class Variance {
 public:
  using Lane = double;
  static constexpr int kFields = kMomentFields;
  static constexpr std::int64_t kPrefetchBytes = kIsWide ? kBlockBytes : 2048;

  explicit Variance(const Problem& problem)
      : correction_(problem.correction), takes_root_(problem.op == Op::kStd) {}

  template <class Block>
  static HWY_INLINE Moments reduce(const Block& block) {
    return moments_of_all<kIsWide>(block);
  }

  static HWY_INLINE Moments merge(Moments left, const Moments& right) {
    merge_moments(left.field, right.field);
    return left;
  }

  HWY_INLINE Moments finish(const Moments& state, std::int64_t /*count*/) const {
    const Doubles variance = variance_of(state.field, correction_);
    return {{takes_root_ ? hn::Sqrt(variance) : variance, mean_of(state.field)}};
  }

 private:
  double correction_;
  bool takes_root_;
};

template <bool kIsWide>
class Describe {
 public:
  using Lane = double;
  enum { kLeast = kMomentFields, kGreatest, kNans, kFields };
  using State = Fields<double, kFields>;
  static constexpr std::int64_t kPrefetchBytes = kBlockBytes;

  explicit Describe(const Problem& problem)
      : no_extreme_(is_floating(problem.input_type) ? kNan<double> : 0) {}

  template <class Block>
  static HWY_INLINE State reduce(const Block& block) {
    const Moments moments = moments_of_all<kIsWide>(block);
    if (!hn::AllTrue(Tag<double>(), is_finite(moments.field[kScaledTotal]))) {
      return reduce_finite(block);
    }
    State state;
    std::ranges::copy(moments.field, state.field);
    state.field[kLeast] = block.fold(kInfinity<double>, Unchanged(), Lesser());
    state.field[kGreatest] = block.fold(-kInfinity<double>, Unchanged(), Greater());
    state.field[kNans] = splat(0.0);
    return state;
  }

  static HWY_INLINE State merge(State left, const State& right) {
    merge_moments(left.field, right.field);
    left.field[kLeast] = Lesser()(left.field[kLeast], right.field[kLeast]);
    left.field[kGreatest] = Greater()(left.field[kGreatest], right.field[kGreatest]);
    left.field[kNans] = hn::Add(left.field[kNans], right.field[kNans]);
    return left;
  }

  HWY_INLINE State finish(const State& state, std::int64_t count) const {
    const Doubles* const field = state.field;
    const Doubles all = splat(static_cast<double>(count));
    const auto has_some = hn::Gt(field[kCount], splat(0.0));
    return {{all, hn::IfThenElse(has_some, field[kLeast], splat(no_extreme_)),
             hn::IfThenElse(has_some, field[kGreatest], splat(no_extreme_)), mean_of(field),
             hn::Sqrt(variance_of(field, 0)), field[kNans],
             hn::Sub(hn::Sub(all, field[kCount]), field[kNans])}};
  }

 private:
  // These put -0 below +0, whatever the order of the operands.
  struct Lesser {
    HWY_INLINE Doubles operator()(Doubles left, Doubles right) const {
      return hn::Or(hn::Min(left, right), hn::Min(right, left));
    }
  };
  struct Greater {
    HWY_INLINE Doubles operator()(Doubles left, Doubles right) const {
      return hn::And(hn::Max(left, right), hn::Max(right, left));
    }
  };

  // In a lane whose elements are all finite, this gives the same bits as the quick way.
  template <class Block>
  static HWY_NOINLINE State reduce_finite(const Block& block) {
    const auto finite_or = [](double other) {
      return [other](Doubles x)
                 WARPFOLD_INLINE_LAMBDA { return hn::IfThenElse(is_finite(x), x, splat(other)); };
    };
    const auto keep = [](Doubles x, Doubles value) WARPFOLD_INLINE_LAMBDA {
      return hn::IfThenElseZero(is_finite(x), value);
    };
    State state;
    state.field[kLeast] = block.fold(kInfinity<double>, finite_or(kInfinity<double>), Lesser());
    state.field[kGreatest] =
        block.fold(-kInfinity<double>, finite_or(-kInfinity<double>), Greater());
    const auto counts = block.sums([&](Doubles x, std::int64_t) WARPFOLD_INLINE_LAMBDA {
      return Fields<double, 2>{{keep(x, splat(1.0)), hn::IfThenZeroElse(hn::Eq(x, x), splat(1.0))}};
    });
    state.field[kNans] = counts.field[1];
    const Doubles first = block.first();
    const Doubles pivot =
        hn::IfThenElse(is_finite(first), first, finite_or(0)(state.field[kLeast]));
    std::ranges::copy(moments_of<kIsWide>(block, counts.field[0], pivot, keep).field, state.field);
    return state;
  }

  double no_extreme_;
};

}  // namespace

std::shared_ptr<const Kernel> make_moments(DType type, const Problem& problem) {
  if (problem.op != Op::kDescribe) {
    return make_blockwise<Variance<false>, Variance<true>>(type, problem);
  }
  if (is_floating(type) && size_of(type) <= 4) {
    return std::make_shared<Blockwise<Describe<false>, float>>(problem);
  }
  return std::make_shared<Blockwise<Describe<true>, double>>(problem);
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfold::cpu {

std::shared_ptr<const Kernel> moments_kernel(Target target, DType type, const Problem& problem) {
  return WARPFOLD_FOR_TARGET(target, make_moments)(type, problem);
}

}  // namespace warpfold::cpu
#endif
