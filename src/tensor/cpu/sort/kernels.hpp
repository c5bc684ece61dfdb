// The SIMD steps of a sort or a selection, on arrays of int32 or int64 keys.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "tensor/cpu/target.hpp"

namespace warpfold::cpu::sorting {

/// The most keys that `order` and `sort` take. Their positions leave 21 bits of a word to the key.
inline constexpr std::int64_t kNetworkKeys = 2048;

/// Up to this many keys, comparing all pairs is quicker than the smallest network.
inline constexpr std::int64_t kMostRanked = 32;

/// The rows that `order_columns` takes at once.
inline constexpr std::int64_t kRankedRows = 64;

/// A multiple of every target's lanes.
inline constexpr std::int64_t kLeastGroups = 16;

template <class Key>
struct KeyRange {
  using Unsigned = std::make_unsigned_t<Key>;

  Key least;
  Key greatest;

  Unsigned offset_of(Key key) const {
    return static_cast<Unsigned>(key) - static_cast<Unsigned>(least);
  }

  /// The least shift to the right after which every offset fits in `bits`.
  int shift_to_fit(int bits) const {
    const int width = std::bit_width(offset_of(greatest));
    return width > bits ? width - bits : 0;
  }
};

/// No count may be zero.
template <class Key>
struct Kernels {
  KeyRange<Key> (*range)(const Key* keys, std::int64_t count);

  /// The keys' positions in stable ascending order.
  void (*order)(const Key* keys, std::int64_t count, std::uint32_t* positions);

  /// The same for each column of a matrix of `count` lines, up to kMostRanked, of kRankedRows keys.
  /// A column's positions follow those of the one before.
  void (*order_columns)(const Key* keys, std::int64_t count, std::int64_t* positions);

  /// The keys themselves in ascending order. `sorted` may be `keys`.
  void (*sort)(const Key* keys, std::int64_t count, Key* sorted);

  /// The least key of each of `groups` disjoint and interleaved sets. `groups` is a multiple of
  /// kLeastGroups, and at most `count`.
  void (*group_minima)(const Key* keys, std::int64_t count, std::int64_t groups, Key* minima);

  /// Copies, with their positions, the keys below `bound` and the first `ties` that equal
  /// it. Returns how many it copied.
  std::int64_t (*filter)(const Key* keys, std::int64_t count, Key bound, std::int64_t ties,
                         Key* kept, std::int64_t* positions);
};

template <class Key>
const Kernels<Key>& kernels_for(Target target);

}  // namespace warpfold::cpu::sorting
