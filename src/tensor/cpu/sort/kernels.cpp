#include "tensor/cpu/sort/kernels.hpp"

#include <array>
#include <cstring>
#include <limits>

#include "base/math.hpp"
#include "tensor/cpu/copy.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cpu/sort/kernels.cpp"
#include <hwy/foreach_target.h>

#include "tensor/cpu/order-inl.hpp"
#include "tensor/cpu/sort/network-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {

// Defined in copy.cpp.
Gather* find_gather(int element_bytes);

namespace {

using sorting::KeyRange;
using sorting::kMostRanked;
using sorting::kNetworkKeys;
using sorting::kRankedRows;

// Longer runs of words with one prefix go through the network again.
constexpr std::int64_t kMostInserted = 12;

template <class D>
HWY_INLINE std::uint64_t bits_of(D tag, hn::Mask<D> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(tag, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

template <class Key>
KeyRange<Key> range_of(const Key* keys, std::int64_t count) {
  const Tag<Key> tag;
  if (count < kLanes<Key>) {
    return {*std::min_element(keys, keys + count), *std::max_element(keys, keys + count)};
  }
  auto least = hn::LoadU(tag, keys + count - kLanes<Key>);
  auto greatest = least;
  for (std::int64_t i = 0; i + kLanes<Key> < count; i += kLanes<Key>) {
    least = hn::Min(least, hn::LoadU(tag, keys + i));
    greatest = hn::Max(greatest, hn::LoadU(tag, keys + i));
  }
  return {~greatest_lane(tag, hn::Not(least)), greatest_lane(tag, greatest)};
}

// A key's place is the number of keys that come before it.
template <class Key>
void order_by_rank(const Key* keys, std::int64_t count, std::uint32_t* positions) {
  const Tag<Key> tag;
  HWY_ALIGN std::array<Key, kMostRanked> ranks;
  for (std::int64_t next = 0; next < count; next += kLanes<Key>) {
    const std::int64_t first = std::max<std::int64_t>(std::min(next, count - kLanes<Key>), 0);
    auto own = hn::Zero(tag);
    auto places = hn::Iota(tag, static_cast<Key>(first));
    if (count >= kLanes<Key>) {
      own = hn::LoadU(tag, keys + first);
    } else {
      for (std::int64_t i = 0; i < count; ++i) {
        const auto is_lane = hn::Eq(places, hn::Set(tag, static_cast<Key>(i)));
        own = hn::IfThenElse(is_lane, hn::Set(tag, keys[i]), own);
      }
    }
    auto rank = hn::Zero(tag);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto other = hn::Set(tag, keys[i]);
      const auto wins_tie = hn::And(hn::Eq(other, own), hn::Gt(places, hn::Zero(tag)));
      rank = hn::Sub(rank, hn::VecFromMask(tag, hn::Or(hn::Lt(other, own), wins_tie)));
      places = hn::Sub(places, hn::Set(tag, 1));
    }
    hn::StoreU(rank, tag, ranks.data() + first);
  }
  for (std::int64_t i = 0; i < count; ++i) positions[ranks[i]] = static_cast<std::uint32_t>(i);
}

template <class Key>
void order_columns(const Key* keys, std::int64_t count, std::int64_t* positions) {
  const Tag<Key> tag;
  constexpr int kVectors = 4;
  constexpr std::int64_t kWidth = kVectors * kLanes<Key>;
  for (std::int64_t first = 0; first < kRankedRows; first += kWidth) {
    for (std::int64_t own = 0; own < count; ++own) {
      const auto at = [&](std::int64_t line, int vector) HWY_ATTR {
        return hn::LoadU(tag, keys + line * kRankedRows + first + vector * kLanes<Key>);
      };
      // Earlier keys come first unless they are greater, and later ones only if they are less.
      Vector<Key> rank[kVectors];
      for (Vector<Key>& each : rank) each = hn::Set(tag, static_cast<Key>(own));
      for (std::int64_t other = 0; other < own; ++other) {
        for (int i = 0; i < kVectors; ++i) {
          rank[i] = hn::Add(rank[i], hn::VecFromMask(tag, hn::Gt(at(other, i), at(own, i))));
        }
      }
      for (std::int64_t other = own + 1; other < count; ++other) {
        for (int i = 0; i < kVectors; ++i) {
          rank[i] = hn::Sub(rank[i], hn::VecFromMask(tag, hn::Lt(at(other, i), at(own, i))));
        }
      }
      HWY_ALIGN std::array<Key, kWidth> ranks;
      for (int i = 0; i < kVectors; ++i) hn::Store(rank[i], tag, ranks.data() + i * kLanes<Key>);
      for (std::int64_t i = 0; i < kWidth; ++i) positions[(first + i) * count + ranks[i]] = own;
    }
  }
}

// `words` is aligned, has room for kNetworkKeys, and is overwritten.
void run_network(std::int32_t* words, std::int64_t count, void* sorted) {
  const std::int64_t padded = std::max(ceil_pow2(count), Network::kLeastWords);
  std::fill(words + count, words + padded, std::numeric_limits<std::int32_t>::max());
  Network::sort(words, padded);
  const std::int64_t lines = padded / Network::kColumns;
  HWY_ALIGN std::array<std::byte, kNetworkKeys * 4> columns;
  find_gather(4)(reinterpret_cast<const std::byte*>(words), {Network::kColumns, 1},
                 {lines, Network::kColumns}, columns.data(), lines * 4);
  std::memcpy(sorted, columns.data(), count * 4);
}

// Sorts 32-bit words that hold a position below a prefix of its key: the top bits of the key's
// offset in the range. The few neighbours that share a prefix are then put in order by whole keys.
template <class Key>
class PrefixSort {
 public:
  PrefixSort(const Key* keys, std::int64_t count)
      : keys_(keys),
        position_bits_(static_cast<int>(std::bit_width<std::uint64_t>(count - 1))),
        position_mask_((1U << position_bits_) - 1) {}

  void order(std::int64_t count, std::uint32_t* positions) {
    const KeyRange<Key> range = range_of(keys_, count);
    const int shift = range.shift_to_fit(32 - position_bits_);
    for (std::int32_t i = 0; i < count; ++i) words_[i] = word_of(range, shift, keys_[i], i);
    sort_words(positions, count, shift > 0);
    const std::uint32_t mask = position_mask_;
    for (std::int64_t i = 0; i < count; ++i) positions[i] &= mask;
  }

 private:
  HWY_INLINE std::int32_t word_of(KeyRange<Key> range, int shift, Key key,
                                  std::uint32_t position) const {
    const auto prefix = static_cast<std::uint32_t>(range.offset_of(key) >> shift);
    return static_cast<std::int32_t>((prefix << position_bits_ | position) ^ 0x80000000U);
  }

  HWY_INLINE Key key_of(std::uint32_t word) const { return keys_[word & position_mask_]; }

  // From `words_`, which is free again afterwards.
  void sort_words(std::uint32_t* sorted, std::int64_t count, bool has_lost_bits) {
    run_network(words_.data(), count, sorted);
    if (has_lost_bits) settle_runs(sorted, count);
  }

  void settle_runs(std::uint32_t* words, std::int64_t count) {
    const Tag<std::uint32_t> tag;
    const auto mask = hn::Set(tag, position_mask_);
    for (std::int64_t first = 0; first + 1 < count;) {
      if (first + kLanes<std::uint32_t> < count) {
        const auto change =
            hn::Xor(hn::LoadU(tag, words + first), hn::LoadU(tag, words + first + 1));
        const std::uint64_t shared = bits_of(tag, hn::Eq(hn::Or(change, mask), mask));
        if (shared == 0) {
          first += kLanes<std::uint32_t>;
          continue;
        }
        first += std::countr_zero(shared);
      }
      std::int64_t end = first + 1;
      while (end < count && (words[end] ^ words[first]) <= position_mask_) ++end;
      settle(words + first, end - first);
      first = end;
    }
  }

  // The words are in the order of their positions.
  void settle(std::uint32_t* words, std::int64_t count) {
    if (count <= kMostInserted) {
      for (std::int64_t i = 1; i < count; ++i) {
        for (std::int64_t j = i; j > 0 && key_of(words[j]) < key_of(words[j - 1]); --j) {
          std::swap(words[j], words[j - 1]);
        }
      }
      return;
    }
    KeyRange<Key> range{key_of(words[0]), key_of(words[0])};
    for (std::int64_t i = 1; i < count; ++i) {
      range = {std::min(range.least, key_of(words[i])), std::max(range.greatest, key_of(words[i]))};
    }
    if (range.least == range.greatest) return;
    const int shift = range.shift_to_fit(32 - position_bits_);
    for (std::int64_t i = 0; i < count; ++i) {
      words_[i] = word_of(range, shift, key_of(words[i]), words[i] & position_mask_);
    }
    sort_words(words, count, shift > 0);
  }

  HWY_ALIGN std::array<std::int32_t, kNetworkKeys> words_;

  const Key* keys_;
  int position_bits_;
  std::uint32_t position_mask_;
};

template <class Key>
void order(const Key* keys, std::int64_t count, std::uint32_t* positions) {
  if (count <= kMostRanked) return order_by_rank(keys, count, positions);
  PrefixSort<Key>(keys, count).order(count, positions);
}

template <class Key>
void sort(const Key* keys, std::int64_t count, Key* sorted) {
  HWY_ALIGN std::array<Key, kNetworkKeys> copy;
  std::copy_n(keys, count, copy.data());
  if constexpr (sizeof(Key) == 4) {
    run_network(copy.data(), count, sorted);
  } else {
    std::array<std::uint32_t, kNetworkKeys> positions;
    order(keys, count, positions.data());
    for (std::int64_t i = 0; i < count; ++i) sorted[i] = copy[positions[i]];
  }
}

template <class Key>
void group_minima(const Key* keys, std::int64_t count, std::int64_t groups, Key* minima) {
  const Tag<Key> tag;
  // A few lines at a time, so that a long array is read in order.
  const std::int64_t stretch = 32 * groups;
  for (std::int64_t first = 0; first < count; first += stretch) {
    const std::int64_t last = std::min(first + stretch, count) - kLanes<Key>;
    for (std::int64_t group = 0; group < groups; group += kLanes<Key>) {
      auto least = hn::LoadU(tag, (first == 0 ? keys : minima) + group);
      for (std::int64_t i = first + group; i <= last; i += groups) {
        least = hn::Min(least, hn::LoadU(tag, keys + i));
      }
      hn::StoreU(least, tag, minima + group);
    }
  }
}

template <class Key>
std::int64_t filter(const Key* keys, std::int64_t count, Key bound, std::int64_t ties, Key* kept,
                    std::int64_t* positions) {
  const Tag<Key> tag;
  constexpr std::int64_t kStretch = 64;
  std::int64_t found = 0;
  for (std::int64_t first = 0; first < count; first += kStretch) {
    if (ties <= 0) {
      if (bound == std::numeric_limits<Key>::min()) break;
      --bound;
      ties = std::numeric_limits<std::int64_t>::max();
    }
    std::uint64_t passing = 0;
    if (first + kStretch <= count) {
      for (std::int64_t i = 0; i < kStretch; i += kLanes<Key>) {
        passing |= bits_of(tag, hn::Gt(hn::LoadU(tag, keys + first + i), hn::Set(tag, bound))) << i;
      }
      passing = ~passing;
    } else {
      for (std::int64_t i = 0; first + i < count; ++i) {
        passing |= std::uint64_t{keys[first + i] <= bound} << i;
      }
    }
    for (; passing != 0; passing &= passing - 1) {
      const std::int64_t position = first + std::countr_zero(passing);
      const Key key = keys[position];
      kept[found] = key;
      positions[found] = position;
      ties -= key == bound;
      found += key != bound || ties >= 0;
    }
  }
  return found;
}

}  // namespace

template <class Key>
const sorting::Kernels<Key>& find_sort_kernels() {
  static constexpr sorting::Kernels<Key> kKernels = {
      range_of<Key>, order<Key>, order_columns<Key>, sort<Key>, group_minima<Key>, filter<Key>};
  return kKernels;
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfold::cpu::sorting {

template <class Key>
const Kernels<Key>& kernels_for(Target target) {
  return WARPFOLD_FOR_TARGET(target, find_sort_kernels<Key>)();
}

template const Kernels<std::int32_t>& kernels_for(Target target);
template const Kernels<std::int64_t>& kernels_for(Target target);

}  // namespace warpfold::cpu::sorting
#endif
