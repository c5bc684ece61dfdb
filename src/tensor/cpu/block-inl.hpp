// A block of floats that a reducer may go over several times while it is in the L1 cache, and the
// order in which its terms are added. `RowBlock` is one output's, and gives each answer in every
// lane; `ShortBlock` has a short output in each lane. Both have:
//   count()               the elements of an output
//   first()               the first of them
//   fold(identity, f, op) combines f(x) over the elements; `op` must not depend on the order
//   sums(f)               adds up each of the `Fields` that f(x, position) returns
#if defined(WARPFOLD_CPU_BLOCK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPFOLD_CPU_BLOCK_INL
#undef WARPFOLD_CPU_BLOCK_INL
#else
#define WARPFOLD_CPU_BLOCK_INL
#endif

#include <algorithm>
#include <cstring>

#include "tensor/cpu/copy.hpp"
#include "tensor/cpu/kernel.hpp"
#include "tensor/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {

inline constexpr std::int64_t kShortCount = 64;

/// A group of this many terms is added pairwise in `Lane`, and the groups in order in float64.
template <class Lane>
inline constexpr int kTermsInGroup = sizeof(Lane) == 4 ? 8 : 4;

template <int kCount, class Term>
HWY_INLINE auto add_terms(std::int64_t first, std::int64_t step, const Term& term) {
  if constexpr (kCount == 1) {
    return term(first);
  } else {
    auto total = add_terms<kCount / 2>(first, step, term);
    const auto later = add_terms<kCount / 2>(first + kCount / 2 * step, step, term);
    for (int i = 0; i < total.kCount; ++i) total.field[i] = hn::Add(total.field[i], later.field[i]);
    return total;
  }
}

/// Running sums in float64, one for each lane and field of `Terms`.
template <class Terms>
class Totals {
  using Lane = typename Terms::Lane;
  static constexpr int kParts = sizeof(double) / sizeof(Lane);

 public:
  HWY_INLINE Totals() {
#pragma GCC unroll 8
    for (int i = 0; i < Terms::kCount * kParts; ++i) totals_[i] = splat(0.0);
  }

  HWY_INLINE void add(const Terms& terms) {
#pragma GCC unroll 8
    for (int i = 0; i < Terms::kCount * kParts; ++i) {
      totals_[i] = hn::Add(totals_[i], doubles_of(terms.field[i / kParts], i % kParts));
    }
  }

  HWY_INLINE void store(int field, double* lanes) const {
    for (int part = 0; part < kParts; ++part) {
      hn::StoreU(totals_[field * kParts + part], Tag<double>(), lanes + part * kLanes<double>);
    }
  }

 private:
  Vector<double> totals_[Terms::kCount * kParts];
};

/// Position p belongs to slot p % kSlots. Each slot adds up whole groups and then single terms,
/// and the slots are folded in halves.
template <class T, class Lane>
class RowBlock {
 public:
  HWY_INLINE RowBlock(const std::byte* data, std::int64_t count, const std::byte* next)
      : data_(data), next_(next), count_(count), whole_(count / kSlots * kSlots) {
    if (whole_ == count) return;
    rest_ = {};
    std::memcpy(rest_.data(), data + whole_ * kSize<T>, (count - whole_) * kSize<T>);
  }

  HWY_INLINE std::int64_t count() const { return count_; }
  HWY_INLINE Vector<Lane> first() const { return hn::Set(Tag<Lane>(), hn::GetLane(padded(0))); }

  template <class Map, class Combine>
  HWY_INLINE Vector<Lane> fold(Lane identity, const Map& map, const Combine& combine) const {
    constexpr std::int64_t kStep = kLanes<Lane>;
    Vector<Lane> best = splat(identity);
    std::int64_t at = 0;
    for (; at + 4 * kStep <= whole_; at += 4 * kStep) {
      best = combine(best, combine(combine(map(load(at)), map(load(at + kStep))),
                                   combine(map(load(at + 2 * kStep)), map(load(at + 3 * kStep)))));
    }
    for (; at < count_; at += kStep) {
      best = combine(best, hn::IfThenElse(live(at), map(padded(at)), splat(identity)));
    }
    return fold_lanes<kStep / 2>(best, combine);
  }

  /// `map` also sees up to a vector of padding, whose terms are dropped.
  template <class Map>
  HWY_INLINE auto sums(const Map& map) const {
    using Terms = decltype(map(first(), 0));
    constexpr std::int64_t kRound = kTermsInGroup<Lane> * kSlots;
    const auto term = [&](std::int64_t at) WARPFOLD_INLINE_LAMBDA { return map(load(at), at); };
    Totals<Terms> totals[kSlots / kLanes<Lane>];
    std::int64_t start = 0;
    for (; start + kRound <= count_; start += kRound) {
      prefetch<kRound * kSize<T>>(next_ + start * kSize<T>);
      for (int i = 0; i < kSlots / kLanes<Lane>; ++i) {
        totals[i].add(add_terms<kTermsInGroup<Lane>>(start + i * kLanes<Lane>, kSlots, term));
      }
    }
    for (; start < count_; start += kSlots) {
      prefetch<1>(next_ + start * kSize<T>);
      for (int i = 0; i < kSlots / kLanes<Lane>; ++i) {
        const std::int64_t at = start + i * kLanes<Lane>;
        Terms terms = map(padded(at), at);
        for (auto& field : terms.field) field = hn::IfThenElseZero(live(at), field);
        totals[i].add(terms);
      }
    }

    Terms result;
    for (int field = 0; field < Terms::kCount; ++field) {
      double slots[kSlots];
      for (int i = 0; i < kSlots / kLanes<Lane>; ++i) {
        totals[i].store(field, slots + i * kLanes<Lane>);
      }
      result.field[field] = splat(static_cast<Lane>(fold_slots<kSlots / 2>(slots)));
    }
    return result;
  }

 private:
  static constexpr std::int64_t kSlots = kVectorBytes / kSize<Lane>;

  HWY_INLINE Vector<Lane> load(std::int64_t at) const {
    return load_reals<T, Lane>(data_ + at * kSize<T>);
  }

  HWY_INLINE Vector<Lane> padded(std::int64_t at) const {
    return load_reals<T, Lane>(at < whole_ ? data_ + at * kSize<T>
                                           : rest_.data() + (at - whole_) * kSize<T>);
  }

  HWY_INLINE auto live(std::int64_t at) const {
    return hn::FirstN(Tag<Lane>(), std::max<std::int64_t>(count_ - at, 0));
  }

  template <int kDistance>
  static HWY_INLINE double fold_slots(double* slots) {
    for (int i = 0; i < kDistance; ++i) slots[i] += slots[i + kDistance];
    if constexpr (kDistance > 1) return fold_slots<kDistance / 2>(slots);
    return slots[0];
  }

  template <int kDistance, class Combine>
  static HWY_INLINE Vector<Lane> fold_lanes(Vector<Lane> lanes, const Combine& combine) {
    const hn::RebindToSigned<Tag<Lane>> numbers;
    const auto partners = hn::Xor(hn::Iota(numbers, 0), hn::Set(numbers, kDistance));
    lanes = combine(lanes, hn::TableLookupLanes(lanes, hn::IndicesFromVec(Tag<Lane>(), partners)));
    if constexpr (kDistance > 1) return fold_lanes<kDistance / 2>(lanes, combine);
    return lanes;
  }

  const std::byte* data_;
  const std::byte* next_;
  std::int64_t count_;
  std::int64_t whole_;
  std::array<std::byte, kSlots * kSize<T>> rest_;
};

/// There is one slot.
template <class Lane>
struct ShortBlock {
  Vector<Lane>* values;
  std::int64_t length;

  HWY_INLINE std::int64_t count() const { return length; }
  HWY_INLINE Vector<Lane> first() const { return length > 0 ? values[0] : splat(Lane{0}); }

  template <class Map, class Combine>
  HWY_INLINE Vector<Lane> fold(Lane identity, const Map& map, const Combine& combine) const {
    Vector<Lane> best = splat(identity);
    for (std::int64_t at = 0; at < length; ++at) best = combine(best, map(values[at]));
    return best;
  }

  template <class Map>
  HWY_INLINE auto sums(const Map& map) const {
    using Terms = decltype(map(first(), 0));
    constexpr int kGroup = 4;
    const auto term = [&](std::int64_t at) WARPFOLD_INLINE_LAMBDA { return map(values[at], at); };
    Totals<Terms> totals;
    std::int64_t at = 0;
    for (; at + kGroup <= length; at += kGroup) totals.add(add_terms<kGroup>(at, 1, term));
    for (; at < length; ++at) totals.add(term(at));
    Terms result;
    for (int field = 0; field < Terms::kCount; ++field) {
      double lanes[kLanes<Lane>];
      totals.store(field, lanes);
      result.field[field] = load_reals<double, Lane>(reinterpret_cast<std::byte*>(lanes));
    }
    return result;
  }
};

/// A tile of short outputs, copied to the scratch memory a line at a time. Lines that lie a power
/// of two apart would otherwise push each other out of the cache.
template <class Lane>
class ShortTile {
 public:
  static constexpr int kScratchBytes = (kShortCount + 1) * sizeof(Lane);

  HWY_INLINE explicit ShortTile(const Columns& columns)
      : values_(reinterpret_cast<Vector<Lane>*>(columns.scratch)),
        count_(columns.count),
        width_(columns.width) {}

  template <class T>
  HWY_NOINLINE void read(Columns& columns) const {
    const ShortTile tile = *this;  // A copy, which stays in registers.
    Columns::Lines lines;
    for (std::int64_t start = 0; start < tile.count_; start += Columns::kMostFetched) {
      const int fetched = columns.fetch(start, 1, lines);
      for (int i = 0; i < fetched; ++i) {
        const std::byte* const line = lines[i];
        for (std::int64_t step = 0; step < tile.steps(); ++step) {
          const std::byte* const address = line + tile.column(step) * kSize<T>;
          prefetch<1>(beyond(address, tile.width_ * kSize<T>));
          tile.block(step).values[start + i] = load_reals<T, Lane>(address);
        }
      }
    }
  }

  /// A step is a vector of outputs. The last one overlaps the one before it.
  HWY_INLINE std::int64_t steps() const { return (width_ + kLanes<Lane> - 1) / kLanes<Lane>; }

  HWY_INLINE std::int64_t column(std::int64_t step) const {
    return std::min(step * kLanes<Lane>, width_ - kLanes<Lane>);
  }

  HWY_INLINE ShortBlock<Lane> block(std::int64_t step) const {
    return {values_ + step * (count_ | 1), count_};
  }

 private:
  Vector<Lane>* values_;
  std::int64_t count_;
  std::int64_t width_;
};

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
