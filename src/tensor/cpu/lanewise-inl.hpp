// Makes a Kernel of a reducer that works lane by lane, and fixes its order of arithmetic.
//
// In a block, position p belongs to slot p % 16. A slot takes its elements in groups of eight, and
// merges the groups' states in order. The slots are then folded in halves. In a row the slots are
// the lanes of a few vectors; in columns the lanes are outputs and each slot has vectors of its
// own. Short outputs have one slot. A group that lacks elements is padded with a neutral one.
//
// A reducer has:
//   Input, kNeutral   the type of an element, and the one that changes nothing
//   State             a `Fields` of double or std::int64_t
//   identity()        the state of no elements
//   reduce(group)     the states of the eight elements in each of kStep lanes, as `Halves`
//   merge(a, b)       of two states
//   finish(state, n)  turns the first field into the result for n elements
#if defined(WARPFOLD_CPU_LANEWISE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPFOLD_CPU_LANEWISE_INL
#undef WARPFOLD_CPU_LANEWISE_INL
#else
#define WARPFOLD_CPU_LANEWISE_INL
#endif

#include <algorithm>
#include <cstring>

#include "base/math.hpp"
#include "tensor/cpu/kernel.hpp"
#include "tensor/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {

inline constexpr int kSlots = 16;
inline constexpr int kGroupSize = Columns::kMostFetched;

/// The lanes that a reducer handles at once: one vector of 32 bits each, or two of 64.
inline constexpr std::int64_t kStep = kLanes<float>;

template <class State>
struct Halves {
  State half[2];
};

/// Eight runs of kStep elements.
struct Group {
  const Columns::Lines& lines;
  std::int64_t offset_bytes;

  HWY_INLINE const std::byte* operator[](int member) const { return lines[member] + offset_bytes; }
};

template <class Reducer>
class Lanewise final : public Kernel {
  using Input = typename Reducer::Input;
  using State = typename Reducer::State;
  using Lane = typename State::Lane;

 public:
  constexpr explicit Lanewise(Reducer reducer = {})
      : Kernel({.input = dtype_of<Input>(),
                .result = dtype_of<Lane>(),
                .fields = State::kCount,
                .lanes = kStep,
                .scratch_bytes = kSlots * State::kCount * sizeof(Lane),
                .most_columns = kMostColumns,
                .column_block = kBlockBytes / kSize<Input>,
                .short_count = 64,
                .prefetch_bytes = kSize<Input> <= 2 ? 2048 : 512}),
        reducer_(reducer) {}

  void row(const Row& row, States states, std::int64_t output) const override {
    const std::int64_t bytes = row.count * kSize<Input>;
    State totals[kBlocksPerRow];
    std::int64_t blocks = 0;
    do {
      const std::int64_t done = blocks * kBlockBytes;
      totals[blocks] =
          reduce_block(row.data + done, std::min(kBlockBytes, bytes - done), row.next + done);
    } while (++blocks * kBlockBytes < bytes);
    for (std::int64_t step = 1; step < blocks; step *= 2) {
      for (std::int64_t i = 0; i + step < blocks; i += 2 * step) {
        totals[i] = reducer_.merge(totals[i], totals[i + step]);
      }
    }
    totals[0].store_first_lane(states, output);
  }

  void columns(Columns& columns, States states) const override {
    const std::int64_t width = columns.width;
    const std::int64_t steps = ceil_div(width, kStep);
    const int slot_count = columns.is_short ? 1 : kSlots;
    auto* const slots = reinterpret_cast<Halves<State>*>(columns.scratch);

    Columns::Lines lines;
    std::int64_t start = 0;
    do {
      for (int slot = 0; slot < slot_count; ++slot) {
        const int fetched = columns.fetch(start + slot, slot_count, lines);
        std::fill(lines.begin() + fetched, lines.end(), neutral_line());
        add_lines(lines, width, start == 0, slots + slot * steps);
      }
      start += std::int64_t{slot_count} * kGroupSize;
    } while (start < columns.count);

    for (std::int64_t half = slot_count / 2 * steps; half >= steps; half /= 2) {
      for (std::int64_t i = 0; i < half; ++i) merge_halves(slots[i].half, slots[i + half]);
    }
    for (std::int64_t step = 0; step < steps; ++step) {
      const std::int64_t column = std::min(step * kStep, width - kStep);
      slots[step].half[0].store(states, column);
      slots[step].half[1].store(states, column + kLanes<Lane>);
    }
  }

  void merge(States states, States later, std::int64_t width) const override {
    for (std::int64_t i = 0; i < width; i += kLanes<Lane>) {
      reducer_.merge(State::load(states, i), State::load(later, i)).store(states, i);
    }
  }

  void finish(States states, std::int64_t width, std::int64_t count) const override {
    for (std::int64_t i = 0; i < width; i += kLanes<Lane>) {
      reducer_.finish(State::load(states, i), count).store(states, i);
    }
  }

 private:
  static constexpr std::int64_t kMostColumns = 1024;
  static constexpr int kRowVectors = kSlots / kLanes<Lane>;

  static constexpr std::array<Input, kMostColumns> make_neutral_line() {
    std::array<Input, kMostColumns> line{};
    line.fill(Reducer::kNeutral);
    return line;
  }

  static HWY_INLINE const std::byte* neutral_line() {
    static constexpr std::array<Input, kMostColumns> kLine = make_neutral_line();
    return reinterpret_cast<const std::byte*>(kLine.data());
  }

  HWY_INLINE void merge_halves(State* states, const Halves<State>& later) const {
    states[0] = reducer_.merge(states[0], later.half[0]);
    states[1] = reducer_.merge(states[1], later.half[1]);
  }

  // Only the first lane of the result is meaningful.
  HWY_INLINE State reduce_block(const std::byte* data, std::int64_t bytes,
                                const std::byte* next) const {
    constexpr std::int64_t kLineBytes = kSlots * kSize<Input>;
    constexpr std::int64_t kRoundBytes = kGroupSize * kLineBytes;
    const std::int64_t whole_bytes = bytes / kRoundBytes * kRoundBytes;

    State slots[kRowVectors];
#pragma GCC unroll 8  // Or else GCC clears memory with `rep stos`, which is slow to start.
    for (int i = 0; i < kRowVectors; ++i) slots[i] = reducer_.identity();
    Columns::Lines lines;
    for (std::int64_t done = 0; done < whole_bytes; done += kRoundBytes) {
      prefetch<kRoundBytes>(next + done);
      for (int i = 0; i < kGroupSize; ++i) lines[i] = data + done + i * kLineBytes;
      add_round(lines, slots);
    }
    if (whole_bytes < bytes) {
      prefetch<kRoundBytes>(next + whole_bytes);
      std::array<std::byte, kLineBytes> ragged;
      for (int i = 0; i < kGroupSize; ++i) {
        const std::int64_t start = whole_bytes + i * kLineBytes;
        lines[i] = start + kLineBytes <= bytes ? data + start : neutral_line();
      }
      if (const std::int64_t rest = bytes % kLineBytes; rest != 0) {
        std::memcpy(ragged.data(), neutral_line(), kLineBytes);
        std::memcpy(ragged.data(), data + bytes - rest, rest);
        lines[(bytes - whole_bytes) / kLineBytes] = ragged.data();
      }
      add_round(lines, slots);
    }

    return fold_vectors<kRowVectors / 2>(slots);
  }

  HWY_INLINE void add_round(const Columns::Lines& lines, State* slots) const {
    for (int step = 0; step < kSlots / kStep; ++step) {
      merge_halves(slots + 2 * step, reducer_.reduce({lines, step * kStep * kSize<Input>}));
    }
  }

  // `lines` is a copy, which stays in registers. The last step overlaps the one before it.
  HWY_INLINE void add_lines(const Columns::Lines lines, std::int64_t width, bool is_first,
                            Halves<State>* slot) const {
    for (std::int64_t column = 0; column < width; column += kStep, ++slot) {
      const auto group = reducer_.reduce({lines, std::min(column, width - kStep) * kSize<Input>});
      if (is_first) {
        slot->half[0] = group.half[0];
        slot->half[1] = group.half[1];
      } else {
        merge_halves(slot->half, group);
      }
    }
  }

  template <int kDistance>
  HWY_INLINE State fold_vectors(State* slots) const {
    for (int i = 0; i < kDistance; ++i) slots[i] = reducer_.merge(slots[i], slots[i + kDistance]);
    if constexpr (kDistance == 1) {
      return fold_lanes<kLanes<Lane> / 2>(slots[0]);
    } else {
      return fold_vectors<kDistance / 2>(slots);
    }
  }

  template <int kDistance>
  HWY_INLINE State fold_lanes(const State& state) const {
    State upper;
    for (int i = 0; i < State::kCount; ++i) {
      const Vector<Lane> field = state.field[i];
      if constexpr (kDistance == 1) {
        upper.field[i] = hn::InterleaveUpper(Tag<Lane>(), field, field);
      } else if constexpr (2 * kDistance == kLanes<Lane>) {
        upper.field[i] = hn::ConcatUpperUpper(Tag<Lane>(), field, field);
      } else {
        static_assert(kDistance == 2);
        upper.field[i] = hn::SwapAdjacentBlocks(field);
      }
    }
    const State merged = reducer_.merge(state, upper);
    if constexpr (kDistance == 1) {
      return merged;
    } else {
      return fold_lanes<kDistance / 2>(merged);
    }
  }

  Reducer reducer_;
};

template <class Reducer>
inline constexpr Lanewise<Reducer> kLanewise{};

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
