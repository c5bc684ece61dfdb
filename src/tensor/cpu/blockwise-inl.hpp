// Makes a Kernel of a reducer that needs a whole block at once, such as to find its maximum first.
// Long outputs always arrive as rows, and short ones as columns.
//
// A reducer is built from a Problem, and has:
//   Lane              float or double: what elements are widened to
//   kFields           the numbers in a state
//   kPrefetchBytes    as in `KernelTraits`: a whole block if the first pass is a quick one
//   reduce(block)     the state of a block (block-inl.hpp), as `Fields` of `Lane`
//   merge(a, b)       of two states, which from here on are in float64
//   finish(state, n)  turns the first fields into the results for n elements
//   kTokenField       optionally, as `KernelTraits::token_field`
#if defined(WARPFOLD_CPU_BLOCKWISE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPFOLD_CPU_BLOCKWISE_INL
#undef WARPFOLD_CPU_BLOCKWISE_INL
#else
#define WARPFOLD_CPU_BLOCKWISE_INL
#endif

#include <memory>

#include "tensor/cpu/block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {

/// These functions are apart from the kernel, so that all input types share one copy.
template <class Reducer, class Lane>
HWY_NOINLINE Fields<Lane, Reducer::kFields> reduce_short(const Reducer& reducer,
                                                         ShortBlock<Lane> block) {
  return reducer.reduce(block);
}

template <class Reducer, class T>
constexpr KernelTraits blockwise_traits() {
  using Lane = typename Reducer::Lane;
  KernelTraits traits{.input = dtype_of<T>(),
                      .result = DType::kFloat64,
                      .fields = Reducer::kFields,
                      .lanes = kLanes<Lane>,
                      .scratch_bytes = ShortTile<Lane>::kScratchBytes,
                      .most_columns = 256,
                      .column_block = kShortCount,
                      .short_count = kShortCount,
                      .prefetch_bytes = Reducer::kPrefetchBytes,
                      .has_long_columns = false};
  if constexpr (requires { Reducer::kTokenField; }) traits.token_field = Reducer::kTokenField;
  return traits;
}

/// Part number `part` of the lanes, in float64.
template <class Lane, int kCount>
HWY_INLINE Fields<double, kCount> widened(const Fields<Lane, kCount>& state, int part) {
  Fields<double, kCount> wide;
  for (int i = 0; i < kCount; ++i) wide.field[i] = doubles_of(state.field[i], part);
  return wide;
}

template <class Lane, int kCount>
HWY_INLINE void store_lanes(const Fields<Lane, kCount>& state, States states, std::int64_t output) {
  for (int part = 0; part < kLanes<Lane> / kLanes<double>; ++part) {
    widened(state, part).store(states, output + part * kLanes<double>);
  }
}

template <class Reducer>
HWY_NOINLINE void merge_states(const Reducer& reducer, States states, States later,
                               std::int64_t width) {
  using State = Fields<double, Reducer::kFields>;
  for (std::int64_t i = 0; i < width; i += kLanes<double>) {
    reducer.merge(State::load(states, i), State::load(later, i)).store(states, i);
  }
}

template <class Reducer>
HWY_NOINLINE void finish_states(const Reducer& reducer, States states, std::int64_t width,
                                std::int64_t count) {
  using State = Fields<double, Reducer::kFields>;
  for (std::int64_t i = 0; i < width; i += kLanes<double>) {
    reducer.finish(State::load(states, i), count).store(states, i);
  }
}

template <class Reducer, class T>
class Blockwise final : public Kernel {
  using Lane = typename Reducer::Lane;
  using State = Fields<double, Reducer::kFields>;

 public:
  explicit Blockwise(const Problem& problem)
      : Kernel(blockwise_traits<Reducer, T>()), reducer_(problem) {}

  void row(const Row& row, States states, std::int64_t output) const override {
    constexpr std::int64_t kBlock = kBlockBytes / kSize<T>;
    State totals[kBlocksPerRow];
    std::int64_t blocks = 0;
    do {
      const std::int64_t done = blocks * kBlockBytes;
      const RowBlock<T, Lane> block(row.data + done, std::min(kBlock, row.count - blocks * kBlock),
                                    row.next + done);
      totals[blocks] = widened(reducer_.reduce(block), 0);
    } while (++blocks * kBlock < row.count);
    for (std::int64_t step = 1; step < blocks; step *= 2) {
      for (std::int64_t i = 0; i + step < blocks; i += 2 * step) {
        totals[i] = reducer_.merge(totals[i], totals[i + step]);
      }
    }
    totals[0].store_first_lane(states, output);
  }

  void columns(Columns& columns, States states) const override {
    const ShortTile<Lane> tile(columns);
    tile.template read<T>(columns);
    for (std::int64_t step = 0; step < tile.steps(); ++step) {
      store_lanes(reduce_short(reducer_, tile.block(step)), states, tile.column(step));
    }
  }

  void merge(States states, States later, std::int64_t width) const override {
    merge_states(reducer_, states, later, width);
  }

  void finish(States states, std::int64_t width, std::int64_t count) const override {
    finish_states(reducer_, states, width, count);
  }

 private:
  Reducer reducer_;
};

/// The kernel for `type`: `Narrow` for floats up to float32, and otherwise `Wide` on float64.
template <class Narrow, class Wide>
std::shared_ptr<const Kernel> make_blockwise(DType type, const Problem& problem) {
  if (type == DType::kFloat16) return std::make_shared<Blockwise<Narrow, Float16>>(problem);
  if (type == DType::kBFloat16) return std::make_shared<Blockwise<Narrow, BFloat16>>(problem);
  if (type == DType::kFloat32) return std::make_shared<Blockwise<Narrow, float>>(problem);
  return std::make_shared<Blockwise<Wide, double>>(problem);
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
