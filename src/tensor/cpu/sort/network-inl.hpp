// A bitonic network on 32-bit words. Compiled once for each SIMD target.
//
// The words are a matrix with a vector in each line, and are sorted down one column after another.
// So all but six stages compare whole vectors, with no shuffle, and three of those stages run on
// each load of eight lines.
#if defined(WARPFOLD_CPU_NETWORK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPFOLD_CPU_NETWORK_INL
#undef WARPFOLD_CPU_NETWORK_INL
#else
#define WARPFOLD_CPU_NETWORK_INL
#endif

#include <algorithm>

#include "tensor/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {

class Network {
 public:
  static constexpr std::int64_t kColumns = std::min<std::int64_t>(kLanes<std::int32_t>, 8);
  static constexpr std::int64_t kLeastWords = 64;

  /// `count` is a power of two, at least kLeastWords, and `words` is aligned for vectors.
  static void sort(std::int32_t* words, std::int64_t count) {
    const std::int64_t lines = count / kColumns;
    sort_eights(words, lines);
    for (std::int64_t span = 16; span <= lines; span *= 2) {
      merge_pass<8, true>(words, lines, span);
      finish_merge(words, lines, span / 8);
    }
    merge_columns<2>(words, lines);
    merge_columns<4>(words, lines);
    if constexpr (kColumns == 8) merge_columns<8>(words, lines);
  }

 private:
  using D = hn::CappedTag<std::int32_t, kColumns>;
  using Line = hn::Vec<D>;

  static HWY_INLINE void exchange(Line& low, Line& high) {
    const Line least = hn::Min(low, high);
    high = hn::Max(low, high);
    low = least;
  }

  // Merges each group of kWays lines: two sorted halves if kMirrored, or else a bitonic sequence.
  template <int kWays, bool kMirrored, int kCount>
  static HWY_INLINE void merge(Line (&lines)[kCount]) {
    constexpr int kPartner = kMirrored ? kWays - 1 : kWays / 2;
#pragma GCC unroll 8
    for (int i = 0; i < kCount; ++i) {
      if ((i & kWays / 2) == 0) exchange(lines[i], lines[i ^ kPartner]);
    }
    if constexpr (kWays > 2) merge<kWays / 2, false>(lines);
  }

  static void sort_eights(std::int32_t* words, std::int64_t lines) {
    for (; lines > 0; lines -= 8, words += 8 * kColumns) {
      Line held[8];
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) held[i] = hn::Load(D(), words + i * kColumns);
      merge<2, true>(held);
      merge<4, true>(held);
      merge<8, true>(held);
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) hn::Store(held[i], D(), words + i * kColumns);
    }
  }

  // The first log2(kWays) stages of a merge of every `span` lines.
  template <int kWays, bool kMirrored>
  static void merge_pass(std::int32_t* words, std::int64_t lines, std::int64_t span) {
    const std::int64_t step = span / kWays * kColumns;
    for (; lines > 0; lines -= span, words += span * kColumns) {
      for (std::int64_t offset = 0; offset < step; offset += kColumns) {
        std::int32_t* const lower = words + offset;
        std::int32_t* const upper = kMirrored ? words + step - kColumns - offset : lower;
        Line held[kWays];
#pragma GCC unroll 8
        for (int i = 0; i < kWays; ++i) {
          held[i] = hn::Load(D(), (i < kWays / 2 ? lower : upper) + i * step);
        }
        merge<kWays, kMirrored>(held);
#pragma GCC unroll 8
        for (int i = 0; i < kWays; ++i) {
          hn::Store(held[i], D(), (i < kWays / 2 ? lower : upper) + i * step);
        }
      }
    }
  }

  static void finish_merge(std::int32_t* words, std::int64_t lines, std::int64_t span) {
    for (; span >= 8; span /= 8) merge_pass<8, false>(words, lines, span);
    if (span == 4) merge_pass<4, false>(words, lines, span);
    if (span == 2) merge_pass<2, false>(words, lines, span);
  }

  template <int kGroup, class V>
  static HWY_INLINE V mirror(V line) {
    if constexpr (kGroup == 2) {
      return hn::Reverse2(D(), line);
    } else if constexpr (kGroup == 4) {
      return hn::Shuffle0123(line);
    } else {
      return hn::Reverse(D(), line);
    }
  }

  // The lanes whose numbers have kBit come from `high`.
  template <int kBit>
  static HWY_INLINE Line blend(Line low, Line high) {
    if constexpr (kBit == 1) {
      return hn::OddEven(high, low);
    } else if constexpr (kBit == 2) {
      const hn::Repartition<std::int64_t, D> pairs;
      return hn::BitCast(D(), hn::OddEven(hn::BitCast(pairs, high), hn::BitCast(pairs, low)));
    } else {
      return hn::ConcatUpperLower(D(), high, low);
    }
  }

  template <int kDistance>
  static HWY_INLINE Line merge_lanes(Line line) {
    if constexpr (kDistance == 0) {
      return line;
    } else {
      Line other = kDistance == 2 ? hn::Shuffle1032(line) : mirror<2>(line);
      exchange(line, other);
      return merge_lanes<kDistance / 2>(blend<kDistance>(line, other));
    }
  }

  // Merges the two sorted halves of every kGroup columns.
  template <int kGroup>
  static void merge_columns(std::int32_t* words, std::int64_t lines) {
    std::int32_t* bottom = words + (lines - 1) * kColumns;
    for (std::int32_t* top = words; top < bottom; top += kColumns, bottom -= kColumns) {
      Line low = hn::Load(D(), top);
      Line high = mirror<kGroup>(hn::Load(D(), bottom));
      exchange(low, high);
      hn::Store(merge_lanes<kGroup / 4>(blend<kGroup / 2>(low, high)), D(), top);
      hn::Store(merge_lanes<kGroup / 4>(mirror<kGroup>(blend<kGroup / 2>(high, low))), D(), bottom);
    }
    finish_merge(words, lines, lines);
  }
};

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
