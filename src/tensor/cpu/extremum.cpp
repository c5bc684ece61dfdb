// The largest or smallest element, or its index. The answer is exact, so any order will do.
#include <algorithm>
#include <bit>
#include <cstring>

#include "base/math.hpp"
#include "tensor/cpu/kernel.hpp"
#include "tensor/cpu/positions.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cpu/extremum.cpp"
#include <hwy/foreach_target.h>

#include "tensor/cpu/order-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {
namespace {

// One pass over a row, which keeps the greatest keys of each stretch of it. The index is then
// looked for only in a stretch that holds the winner, which is still in the cache.
template <class Order>
class RowScan {
  using Key = typename Order::Key;

 public:
  HWY_INLINE RowScan(const Order& order, const Row& row)
      : order_(order), row_(row), data_(row.data), last_(row.count - kLanes<Key>) {
    if (last_ < 0) pad();
    Vector<Key> greatest = keys_at(last_);
    std::int64_t start = 0;
    for (; start + kStretch <= row.count; start += kStretch) {
      prefetch<kStretchBytes>(row.next + start * kSize<Key>);
      Vector<Key> even = keys_at(start);
      Vector<Key> odd = keys_at(start + kLanes<Key>);
      for (std::int64_t i = 2 * kLanes<Key>; i < kStretch; i += 2 * kLanes<Key>) {
        even = hn::Max(even, keys_at(start + i));
        odd = hn::Max(odd, keys_at(start + i + kLanes<Key>));
      }
      stretches_[start / kStretch] = hn::Max(even, odd);
      greatest = hn::Max(greatest, stretches_[start / kStretch]);
    }
    if (start < row.count) {
      prefetch<kStretchBytes>(row.next + start * kSize<Key>);
      Vector<Key> rest = keys_at(last_);
      for (std::int64_t i = start; i < last_; i += kLanes<Key>) rest = hn::Max(rest, keys_at(i));
      stretches_[start / kStretch] = rest;
      greatest = hn::Max(greatest, rest);
    }
    greatest_ = greatest_lane(Tag<Key>(), greatest);
  }

  HWY_INLINE Key greatest() const { return greatest_; }

  // The lowest index among the elements whose keys reach `bar`. There must be one.
  HWY_INLINE std::int64_t lowest_index(Vector<Key> bar) const {
    const bool first_wins = row_.problem.index_is_position();
    std::int64_t lowest = std::numeric_limits<std::int64_t>::max();
    for (std::int64_t start = 0; start < row_.count; start += kStretch) {
      if (lanes_reaching<Key>(stretches_[start / kStretch], bar) == 0) continue;
      for (std::int64_t i = start; i < std::min(start + kStretch, row_.count); i += kLanes<Key>) {
        const std::int64_t at = std::min(i, last_);
        const std::uint64_t ties = lanes_reaching<Key>(keys_at(at), bar);
        if (ties == 0) continue;
        if (first_wins) return row_.first + at + std::countr_zero(ties);
        lowest = std::min(lowest, lowest_among(at, ties));
      }
    }
    return lowest;
  }

 private:
  static constexpr std::int64_t kStretchBytes = 512;
  static constexpr std::int64_t kStretch = kStretchBytes / kSize<Key>;

  // Fills a vector with copies of the last element.
  HWY_INLINE void pad() {
    for (std::int64_t i = 0; i < kLanes<Key>; ++i) {
      std::memcpy(&padded_[i], data_ + std::min(i, row_.count - 1) * kSize<Key>, sizeof(Key));
    }
    data_ = reinterpret_cast<const std::byte*>(padded_);
    last_ = 0;
  }

  HWY_INLINE Vector<Key> keys_at(std::int64_t position) const {
    return order_.key_of(load(Tag<Key>(), data_ + position * kSize<Key>));
  }

  // Along the innermost axis indices only rise or only fall, so one tie stands for each run.
  HWY_INLINE std::int64_t lowest_among(std::int64_t at, std::uint64_t ties) const {
    const std::int64_t index_stride = row_.problem.reduced.back().index_stride;
    std::int64_t lowest = std::numeric_limits<std::int64_t>::max();
    if (row_.count < kLanes<Key>) ties &= (std::uint64_t{1} << row_.count) - 1;
    while (ties != 0) {
      const int first = std::countr_zero(ties);
      const Place place = place_of(row_.problem, row_.first + at + first);
      const std::int64_t end = first + place.run;
      const std::uint64_t in_run = end < 64 ? ties & ((std::uint64_t{1} << end) - 1) : ties;
      const int last = 63 - std::countl_zero(in_run);
      lowest = std::min({lowest, place.index, place.index + (last - first) * index_stride});
      ties ^= in_run;
    }
    return lowest;
  }

  Vector<Key> stretches_[kBlocksPerRow * kBlockBytes / kStretchBytes];
  Key padded_[kLanes<Key>];
  const Order order_;
  const Row& row_;
  const std::byte* data_;
  std::int64_t last_;  // Where the last whole vector starts.
  Key greatest_;
};

// The state is the greatest key, or with an index, the index and then the level of that key.
template <class Order, bool kWithIndex>
class Extremum final : public Kernel {
  using Key = typename Order::Key;
  using Position = std::make_unsigned_t<Key>;
  static constexpr int kKeyField = kWithIndex ? 1 : 0;

  // What a vector of columns has met so far. Positions count from the start of the block.
  struct Leaders {
    Vector<Key> keys;
    Vector<Key> positions;
  };

 public:
  constexpr Extremum(DType type, bool smallest, bool skips_nan)
      : Kernel({.input = type,
                .result = kWithIndex ? DType::kInt64 : type,
                .fields = kKeyField + 1,
                .lanes = kLanes<Key>,
                .scratch_bytes = 2 * sizeof(Key),
                .most_columns = 2048,
                .column_block = kWithIndex && sizeof(Key) == 1 ? 256 : kBlockBytes,
                .short_count = std::max<std::int64_t>(64, 256 / kSize<Key>),
                .returns_index = kWithIndex}),
        order_(type, smallest, skips_nan) {}

  void row(const Row& row, States states, std::int64_t output) const override {
    const RowScan<Order> scan(order_, row);
    if constexpr (kWithIndex) {
      const Vector<Key> level = order_.level(hn::Set(Tag<Key>(), scan.greatest()));
      states.field<std::int64_t>(0)[output] = scan.lowest_index(level);
      states.field<Key>(kKeyField)[output] = hn::GetLane(level);
    } else {
      states.field<Key>(kKeyField)[output] = scan.greatest();
    }
  }

  void columns(Columns& columns, States states) const override {
    const Tag<Key> tag;
    const std::int64_t width = columns.width;
    const std::int64_t steps = ceil_div(width, kLanes<Key>);
    auto* const leaders = reinterpret_cast<Leaders*>(columns.scratch);
    for (std::int64_t step = 0; step < steps; ++step) {
      leaders[step] = {hn::Set(tag, std::numeric_limits<Key>::min()), hn::Zero(tag)};
    }

    Columns::Lines lines;
    for (std::int64_t start = 0; start < columns.count; start += Columns::kMostFetched) {
      const int fetched = columns.fetch(start, 1, lines);
      if (fetched == Columns::kMostFetched) {
        add_lines(lines, Columns::kMostFetched, start, width, leaders);
      } else {
        add_lines(lines, fetched, start, width, leaders);
      }
    }

    for (std::int64_t step = 0; step < steps; ++step) {
      const std::int64_t column = std::min(step * kLanes<Key>, width - kLanes<Key>);
      hn::StoreU(leaders[step].keys, tag, states.field<Key>(kKeyField) + column);
      if constexpr (kWithIndex) {
        Key positions[kLanes<Key>];
        hn::StoreU(leaders[step].positions, tag, positions);
        std::int64_t* const indices = states.field<std::int64_t>(0) + column;
        const std::int64_t first = columns.first;
        for (int i = 0; i < kLanes<Key>; ++i) indices[i] = first + Position(positions[i]);
      }
    }
  }

  void merge(States states, States later, std::int64_t width) const override {
    Key* const keys = states.field<Key>(kKeyField);
    const Key* const later_keys = later.field<Key>(kKeyField);
    for (std::int64_t i = 0; i < width; ++i) {
      if constexpr (kWithIndex) {
        std::int64_t& index = states.field<std::int64_t>(0)[i];
        const std::int64_t later_index = later.field<std::int64_t>(0)[i];
        const std::int64_t on_tie = std::min(index, later_index);
        index = later_keys[i] == keys[i] ? on_tie : later_keys[i] > keys[i] ? later_index : index;
      }
      keys[i] = std::max(keys[i], later_keys[i]);
    }
  }

  void finish(States states, std::int64_t width, std::int64_t /*count*/) const override {
    if constexpr (kWithIndex) {
      const Key least = order_.least_kept();
      if (least == std::numeric_limits<Key>::min()) return;
      for (std::int64_t i = 0; i < width; ++i) {
        if (states.field<Key>(kKeyField)[i] < least) states.field<std::int64_t>(0)[i] = -1;
      }
    } else {
      Key* const keys = states.field<Key>(0);
      for (std::int64_t i = 0; i < width; i += kLanes<Key>) {
        hn::StoreU(order_.value_of(hn::LoadU(Tag<Key>(), keys + i)), Tag<Key>(), keys + i);
      }
    }
  }

 private:
  // `lines` is a copy, which stays in registers. The last step overlaps the one before it.
  HWY_INLINE void add_lines(const Columns::Lines lines, int count, std::int64_t start,
                            std::int64_t width, Leaders* leaders) const {
    const Tag<Key> tag;
    const Order order = order_;
    for (std::int64_t column = 0; column < width; column += kLanes<Key>, ++leaders) {
      const std::int64_t offset = std::min(column, width - kLanes<Key>) * kSize<Key>;
      Vector<Key> greatest = leaders->keys;
      Vector<Key> positions = leaders->positions;
      for (int i = 0; i < count; ++i) {
        Vector<Key> keys = order.key_of(load(tag, lines[i] + offset));
        if constexpr (kWithIndex) {
          keys = order.level(keys);
          const Vector<Key> position = hn::Set(tag, static_cast<Key>(start + i));
          positions = hn::IfThenElse(hn::Gt(keys, greatest), position, positions);
        }
        greatest = hn::Max(greatest, keys);
      }
      leaders->keys = greatest;
      if constexpr (kWithIndex) leaders->positions = positions;
    }
  }

  Order order_;
};

template <DType kType, class Order, bool kWithIndex>
constexpr Extremum<Order, kWithIndex> kExtrema[2][2] = {
    {{kType, false, false}, {kType, false, true}}, {{kType, true, false}, {kType, true, true}}};

template <DType kType, class Order>
const Kernel& variant(ExtremumKind kind) {
  if (kind.with_index) return kExtrema<kType, Order, true>[kind.smallest][kind.skips_nan];
  return kExtrema<kType, Order, false>[kind.smallest][kind.skips_nan];
}

}  // namespace

const Kernel& find_extremum(DType type, ExtremumKind kind) {
  // In the order of the enumeration.
  static constexpr std::array kVariants = {variant<DType::kBool, BoolOrder>,
                                           variant<DType::kInt8, IntegerOrder<std::int8_t>>,
                                           variant<DType::kInt16, IntegerOrder<std::int16_t>>,
                                           variant<DType::kInt32, IntegerOrder<std::int32_t>>,
                                           variant<DType::kInt64, IntegerOrder<std::int64_t>>,
                                           variant<DType::kUInt8, IntegerOrder<std::int8_t>>,
                                           variant<DType::kUInt16, IntegerOrder<std::int16_t>>,
                                           variant<DType::kUInt32, IntegerOrder<std::int32_t>>,
                                           variant<DType::kUInt64, IntegerOrder<std::int64_t>>,
                                           variant<DType::kFloat16, FloatOrder<std::int16_t>>,
                                           variant<DType::kBFloat16, FloatOrder<std::int16_t>>,
                                           variant<DType::kFloat32, FloatOrder<std::int32_t>>,
                                           variant<DType::kFloat64, FloatOrder<std::int64_t>>};
  static_assert(kVariants.size() == kAllDTypes.size());
  return kVariants[static_cast<std::size_t>(type)](kind);
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfold::cpu {

const Kernel& extremum_kernel(Target target, DType type, ExtremumKind kind) {
  return WARPFOLD_FOR_TARGET(target, find_extremum)(type, kind);
}

}  // namespace warpfold::cpu
#endif
