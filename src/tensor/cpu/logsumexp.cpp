// logsumexp and logprobs.
#include "tensor/cpu/kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cpu/logsumexp.cpp"
#include <hwy/foreach_target.h>

#include "tensor/cpu/blockwise-inl.hpp"
#include "tensor/cpu/weights-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {
namespace {

template <class Real, bool kFused>
struct Logsumexp {
  using Lane = Real;
  using State = Fields<double, 2>;
  static constexpr int kFields = 2;
  static constexpr std::int64_t kPrefetchBytes = kBlockBytes;

  explicit Logsumexp(const Problem& /*problem*/) {}

  template <class Block>
  static HWY_INLINE auto reduce(const Block& block) {
    return weigh<Lane, kFused, false>(block, KeepNothing());
  }

  static HWY_INLINE State merge(const State& left, const State& right) {
    return merge_weights<false>(left, right);
  }

  static HWY_INLINE State finish(const State& state, std::int64_t /*count*/) {
    return {{with_one_nan(hn::Add(state.field[kMaximum], log_of(state.field[kTotal])))}};
  }
};

template <class Real, bool kFused>
struct Logprobs {
  using Lane = Real;
  using State = Fields<double, 4>;
  static constexpr int kFields = 4;
  static constexpr int kTokenField = 3;
  static constexpr std::int64_t kPrefetchBytes = kBlockBytes;

  explicit Logprobs(const Problem& /*problem*/) {}

  template <class Block>
  static HWY_INLINE Fields<Lane, kFields> reduce(const Block& block) {
    const auto state = weigh<Lane, kFused, true>(block, KeepNothing());
    return {{state.field[kMaximum], state.field[kTotal], state.field[kMoment]}};
  }

  static HWY_INLINE State merge(const State& left, const State& right) {
    return merge_weights<true>(left, right);
  }

  static HWY_INLINE State finish(const State& state, std::int64_t /*count*/) {
    const auto& [maximum, total, moment, chosen] = state.field;
    const Vector<double> log_total = log_of(total);
    const Vector<double> nan_or_zero =
        hn::IfThenZeroElse(is_distribution(state), splat(kNan<double>));
    const Vector<double> offset = hn::Add(log_total, nan_or_zero);
    return {{with_one_nan(hn::Sub(hn::Sub(chosen, maximum), offset)),
             with_one_nan(hn::Add(maximum, log_total)),
             with_one_nan(hn::Sub(offset, hn::Div(moment, total)))}};
  }
};

template <template <class, bool> class Reducer>
std::shared_ptr<const Kernel> make(DType type, const Problem& problem, bool invariant) {
  using Wide = Reducer<double, false>;
  return invariant ? make_blockwise<Reducer<float, false>, Wide>(type, problem)
                   : make_blockwise<Reducer<float, kCanFuse>, Wide>(type, problem);
}

}  // namespace

std::shared_ptr<const Kernel> make_logsumexp(DType type, const Problem& problem, bool invariant) {
  return problem.op == Op::kLogprobs ? make<Logprobs>(type, problem, invariant)
                                     : make<Logsumexp>(type, problem, invariant);
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfold::cpu {

std::shared_ptr<const Kernel> logsumexp_kernel(Target target, DType type, const Problem& problem,
                                               bool invariant) {
  return WARPFOLD_FOR_TARGET(target, make_logsumexp)(type, problem, invariant);
}

}  // namespace warpfold::cpu
#endif
