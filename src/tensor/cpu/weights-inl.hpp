// The state that logsumexp, logprobs and softmax share: the largest element, and the sum of the
// weights, which are the exponentials relative to it.
#if defined(WARPFOLD_CPU_WEIGHTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPFOLD_CPU_WEIGHTS_INL
#undef WARPFOLD_CPU_WEIGHTS_INL
#else
#define WARPFOLD_CPU_WEIGHTS_INL
#endif

#include "tensor/cpu/block-inl.hpp"
#include "tensor/cpu/elementary-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {

/// Whether the weights of float32 elements are fused where the caller allows it.
inline constexpr bool kCanFuse = HWY_NATIVE_FMA != 0;

/// The total is NaN if an element is, and the maximum then means nothing. The moment is the sum of
/// each weight times its logarithm.
enum WeightField { kMaximum, kTotal, kMoment };

/// What is subtracted from the elements, such that -inf always weighs nothing.
template <class V>
HWY_INLINE V shift_for(V maximum) {
  return hn::Max(maximum, splat(std::numeric_limits<hn::TFromV<V>>::lowest()));
}

/// Takes weights relative to `maximum` to weights relative to `overall`.
HWY_INLINE Vector<double> rescaling(Vector<double> maximum, Vector<double> overall) {
  return hn::IfThenElse(hn::Eq(maximum, overall), splat(1.0), exp_of(hn::Sub(maximum, overall)));
}

/// A total for a block that holds +inf: one, or NaN if it holds NaN too.
template <class Lane, class Block>
HWY_NOINLINE Vector<Lane> total_beside_infinity(const Block& block) {
  const auto nan_or_zero = [](Vector<Lane> x) WARPFOLD_INLINE_LAMBDA {
    return hn::IfThenZeroElse(hn::Eq(x, x), x);
  };
  const auto add = [](Vector<Lane> left, Vector<Lane> right)
                       WARPFOLD_INLINE_LAMBDA { return hn::Add(left, right); };
  return hn::Add(block.fold(0, nan_or_zero, add), splat(Lane{1}));
}

/// Calls `keep(weights, position)` with weights that are too large by kExpRaise.
template <class Lane, bool kFused, bool kWithMoment, class Block, class Keep>
HWY_INLINE auto weigh(const Block& block, const Keep& keep) {
  using Terms = Fields<Lane, kWithMoment ? 2 : 1>;
  // Adding zero settles the sign of a zero, which the order of comparisons would otherwise pick.
  const Vector<Lane> maximum =
      hn::Add(block.fold(-kInfinity<Lane>, Unchanged(), Larger()), splat(Lane{0}));
  const Vector<Lane> shift = shift_for(maximum);
  const Terms sums = block.sums([&](Vector<Lane> x, std::int64_t at) WARPFOLD_INLINE_LAMBDA {
    const Vector<Lane> exponent = hn::Sub(x, shift);
    Terms terms{{raised_exp<kFused>(exponent)}};
    keep(terms.field[0], at);
    if constexpr (kWithMoment) {
      const Vector<Lane> finite = hn::Max(exponent, splat(ExpConstants<Lane>::kUnderflow));
      terms.field[1] = hn::Mul(terms.field[0], finite);
    }
    return terms;
  });

  Fields<Lane, Terms::kCount + 1> state{{maximum}};
  for (int i = 0; i < Terms::kCount; ++i) {
    state.field[kTotal + i] = hn::Mul(sums.field[i], splat(Lane{1} / kExpRaise));
  }
  const auto is_infinite = hn::Eq(maximum, splat(kInfinity<Lane>));
  if (HWY_UNLIKELY(!hn::AllFalse(Tag<Lane>(), is_infinite))) {
    state.field[kTotal] =
        hn::IfThenElse(is_infinite, total_beside_infinity<Lane>(block), state.field[kTotal]);
  }
  return state;
}

struct KeepNothing {
  template <class V>
  HWY_INLINE void operator()(V /*weights*/, std::int64_t /*position*/) const {}
};

template <bool kWithMoment, class State>
HWY_NOINLINE State merge_weights(const State& left, const State& right) {
  State merged{{hn::Max(left.field[kMaximum], right.field[kMaximum])}};
  for (const State* side : {&left, &right}) {
    const Vector<double> factor = rescaling(side->field[kMaximum], merged.field[kMaximum]);
    const Vector<double> total = hn::Mul(side->field[kTotal], factor);
    merged.field[kTotal] = hn::Add(merged.field[kTotal], total);
    if constexpr (kWithMoment) {
      const Vector<double> drop = hn::Sub(side->field[kMaximum], merged.field[kMaximum]);
      const Vector<double> moment =
          hn::Add(hn::Mul(side->field[kMoment], factor), hn::Mul(total, drop));
      merged.field[kMoment] =
          hn::Add(merged.field[kMoment], hn::IfThenElseZero(hn::Gt(total, splat(0.0)), moment));
    }
  }
  return merged;
}

/// Whether the weights can be scaled to a sum of one.
template <class State>
HWY_INLINE auto is_distribution(const State& state) {
  return hn::And(is_finite(state.field[kMaximum]), hn::Gt(state.field[kTotal], splat(0.0)));
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
