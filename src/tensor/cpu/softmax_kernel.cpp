#include "tensor/cpu/softmax_kernel.hpp"

#include <cmath>
#include <span>

#include "base/math.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cpu/softmax_kernel.cpp"
#include <hwy/foreach_target.h>

#include "tensor/cpu/blockwise-inl.hpp"
#include "tensor/cpu/weights-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {
namespace {

// A finished state holds the maximum and then the inverse of the total or, for log_softmax, its
// logarithm. That is NaN where the results are.
constexpr int kNormaliser = kTotal;

template <class Real, bool kFused>
struct Normalise {
  using Lane = Real;
  using State = Fields<double, 2>;
  static constexpr int kFields = 2;
  static constexpr std::int64_t kPrefetchBytes = kBlockBytes;

  bool is_log;
  bool is_safe;

  explicit Normalise(const Problem& problem)
      : is_log(problem.op == Op::kLogSoftmax), is_safe(problem.safe) {}

  static HWY_INLINE State merge(const State& left, const State& right) {
    return merge_weights<false>(left, right);
  }

  HWY_INLINE State finish(const State& state, std::int64_t /*count*/) const {
    const auto& [maximum, total] = state.field;
    const auto nan = splat(kNan<double>);
    const auto special = is_safe ? hn::IfThenZeroElse(hn::Eq(total, splat(0.0)), nan) : nan;
    const auto usual = is_log ? log_of(total) : hn::Div(splat(1.0), total);
    return {{maximum, hn::IfThenElse(is_distribution(state), usual, special)}};
  }

  // Replaces the elements with their weights if `keeps`.
  static HWY_NOINLINE Fields<Lane, 2> weigh_short(ShortBlock<Lane> block, bool keeps) {
    Vector<Lane> unwanted[kShortCount];
    Vector<Lane>* const kept = keeps ? block.values : unwanted;
    return weigh<Lane, kFused, false>(block, [kept](Vector<Lane> weights, std::int64_t at)
                                                 WARPFOLD_INLINE_LAMBDA { kept[at] = weights; });
  }
};

template <class V>
HWY_INLINE V scaled(V weights, V factor) {
  // Apart, since the product of the two factors may underflow when the result does not.
  return hn::Mul(hn::Mul(weights, factor), splat(hn::TFromV<V>{1} / kExpRaise));
}

template <class T, bool kFused>
class Softmax final : public SoftmaxKernel {
  using Lane = std::conditional_t<std::is_same_v<T, double>, double, float>;
  using Reducer = Normalise<Lane, kFused>;
  using State = typename Reducer::State;

 public:
  explicit Softmax(const Problem& problem)
      : SoftmaxKernel(blockwise_traits<Reducer, T>()), reducer_(problem) {}

  void row(const Row& row, States states, std::int64_t output) const override {
    weigh(row, nullptr, states, output);
  }

  void columns(Columns& columns, States states) const override { weigh_columns(columns, states); }

  void merge(States states, States later, std::int64_t width) const override {
    merge_states(reducer_, states, later, width);
  }

  void finish(States states, std::int64_t width, std::int64_t count) const override {
    finish_states(reducer_, states, width, count);
  }

  // The first vector holds the block's maximum.
  std::int64_t weights_bytes(std::int64_t count) const override {
    return kVectorBytes + round_up(count * kSize<Lane>, kVectorBytes);
  }

  void weigh(const Row& row, std::byte* weights, States states,
             std::int64_t output) const override {
    // One loop serves both uses: unwanted weights all land on the same vector.
    Vector<Lane> unwanted;
    Lane* const kept = weights != nullptr ? reinterpret_cast<Lane*>(weights + kVectorBytes)
                                          : reinterpret_cast<Lane*>(&unwanted);
    const std::int64_t mask = weights != nullptr ? -1 : 0;
    const auto state = HWY_NAMESPACE::weigh<Lane, kFused, false>(
        RowBlock<T, Lane>(row.data, row.count, row.next),
        [=](Vector<Lane> values, std::int64_t at)
            WARPFOLD_INLINE_LAMBDA { hn::Store(values, Tag<Lane>(), kept + (at & mask)); });
    if (weights != nullptr) store(state.field[kMaximum], Tag<Lane>(), weights);
    widened(state, 0).store_first_lane(states, output);
  }

  void write_scaled(const std::byte* weights, std::int64_t count, States states,
                    std::int64_t output, std::byte* results) const override {
    const double own = hn::GetLane(load(Tag<Lane>(), weights));
    const double maximum = states.field<double>(kMaximum)[output];
    double factor = states.field<double>(kNormaliser)[output];
    if (std::isnan(factor)) return write_nans(count, results);
    if (own != maximum) factor *= hn::GetLane(rescaling(splat(own), splat(maximum)));
    const Vector<Lane> factors = splat(static_cast<Lane>(factor));
    write_each<Lane>(weights + kVectorBytes, count, results,
                     [=](Vector<Lane> x) WARPFOLD_INLINE_LAMBDA { return scaled(x, factors); });
  }

  void write_shifted(const Row& row, States states, std::int64_t output,
                     std::byte* results) const override {
    const auto log_total = static_cast<Lane>(states.field<double>(kNormaliser)[output]);
    if (std::isnan(log_total)) return write_nans(row.count, results);
    const auto shift = shift_for(splat(static_cast<Lane>(states.field<double>(kMaximum)[output])));
    write_each<T>(row.data, row.count, results, [=](Vector<Lane> x) WARPFOLD_INLINE_LAMBDA {
      return hn::Sub(hn::Sub(x, shift), splat(log_total));
    });
  }

  void write_columns(Columns& columns, States states, std::byte* results,
                     std::int64_t pitch_bytes) const override {
    const ShortTile<Lane> tile = weigh_columns(columns, states);
    const std::int64_t count = columns.count;
    const bool is_log = reducer_.is_log;
    finish(states, columns.width, count);
    for (std::int64_t step = 0; step < tile.steps(); ++step) {
      const std::int64_t offset = tile.column(step) * kSize<double>;
      const auto shift =
          shift_for(load_reals<double, Lane>(states.field<std::byte>(kMaximum) + offset));
      const auto normaliser =
          load_reals<double, Lane>(states.field<std::byte>(kNormaliser) + offset);
      const auto is_valid = hn::Eq(normaliser, normaliser);
      for (Vector<Lane>& x : std::span(tile.block(step).values, count)) {
        x = is_log ? hn::Sub(hn::Sub(x, shift), normaliser) : scaled(x, normaliser);
        x = hn::IfThenElse(is_valid, x, splat(kNan<Lane>));
      }
    }
    for (std::int64_t at = 0; at < count; ++at, results += pitch_bytes) {
      for (std::int64_t step = 0; step < tile.steps(); ++step) {
        store_rounded<T>(tile.block(step).values[at], results + tile.column(step) * kSize<T>);
      }
    }
  }

 private:
  HWY_INLINE ShortTile<Lane> weigh_columns(Columns& columns, States states) const {
    const ShortTile<Lane> tile(columns);
    tile.template read<T>(columns);
    for (std::int64_t step = 0; step < tile.steps(); ++step) {
      store_lanes(Reducer::weigh_short(tile.block(step), !reducer_.is_log), states,
                  tile.column(step));
    }
    return tile;
  }

  template <class Source, class Map>
  static HWY_INLINE void write_each(const std::byte* source, std::int64_t count, std::byte* results,
                                    const Map& map) {
    constexpr std::int64_t kStep = kLanes<Lane>;
    const auto write = [&](const std::byte* from, std::byte* to) WARPFOLD_INLINE_LAMBDA {
      store_rounded<T>(map(load_reals<Source, Lane>(from)), to);
    };
    if (count < kStep) {
      std::array<std::byte, kStep * kSize<Source>> padded{};
      std::array<std::byte, kStep * kSize<T>> written;
      std::memcpy(padded.data(), source, count * kSize<Source>);
      write(padded.data(), written.data());
      std::memcpy(results, written.data(), count * kSize<T>);
      return;
    }
    const std::int64_t last = count - kStep;
#pragma GCC unroll 2
    for (std::int64_t at = 0; at < last; at += kStep) {
      write(source + at * kSize<Source>, results + at * kSize<T>);
    }
    write(source + last * kSize<Source>, results + last * kSize<T>);
  }

  static HWY_NOINLINE void write_nans(std::int64_t count, std::byte* results) {
    for (std::int64_t at = 0; at < count; ++at) {
      std::memcpy(results + at * kSize<T>, &kNan<T>, sizeof(T));
    }
  }

  Reducer reducer_;
};

template <class T>
std::shared_ptr<const SoftmaxKernel> make(const Problem& problem, bool invariant) {
  if (invariant) return std::make_shared<Softmax<T, false>>(problem);
  return std::make_shared<Softmax<T, kCanFuse>>(problem);
}

}  // namespace

std::shared_ptr<const SoftmaxKernel> make_softmax(const Problem& problem, bool invariant) {
  if (problem.result_type == DType::kFloat16) return make<Float16>(problem, invariant);
  if (problem.result_type == DType::kBFloat16) return make<BFloat16>(problem, invariant);
  if (problem.result_type == DType::kFloat32) return make<float>(problem, invariant);
  return std::make_shared<Softmax<double, false>>(problem);
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfold::cpu {

std::shared_ptr<const SoftmaxKernel> softmax_kernel(Target target, const Problem& problem,
                                                    bool invariant) {
  return WARPFOLD_FOR_TARGET(target, make_softmax)(problem, invariant);
}

}  // namespace warpfold::cpu
#endif
