#include "tensor/cpu/sort/radix.hpp"

#include <algorithm>
#include <utility>

#include "tensor/cpu/copy.hpp"
#include "tensor/cpu/sort/parts.hpp"

namespace warpfold::cpu::sorting {
namespace {

// A cache line of keys and one of labels for every bucket stay in the L2 cache.
constexpr int kMostDigitBits = 11;
// Neighbouring buckets go through the network together, up to this many keys.
constexpr std::int64_t kBatchKeys = 512;

// Enough for buckets of a few dozen keys, which fill the batches well.
int digit_bits(std::int64_t count) {
  return std::clamp(static_cast<int>(std::bit_width<std::uint64_t>(count / 16)), 9, kMostDigitBits);
}

template <class Key>
struct Digit {
  KeyRange<Key> range;
  int shift;

  std::int64_t operator()(Key key) const { return range.offset_of(key) >> shift; }
};

// The loops below take everything by value, so that no store makes the compiler read it again.
template <class Key>
void count_digits(Digit<Key> digit, const Key* keys, std::int64_t count, std::int64_t* counts) {
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) ++counts[digit(keys[i])];
}

// The hardware does not prefetch for as many streams as there are buckets.
template <class T>
void put(T value, T* place) {
  *place = value;
  __builtin_prefetch(beyond(reinterpret_cast<const std::byte*>(place), 64), 1);
}

template <class Key, class MoveLabel>
void distribute(Digit<Key> digit, const Key* keys, std::int64_t first, std::int64_t end,
                std::int64_t* cursors, Key* moved, MoveLabel move_label) {
#pragma GCC unroll 4
  for (std::int64_t i = first; i < end; ++i) {
    const Key key = keys[i];
    const std::int64_t place = cursors[digit(key)]++;
    put(key, moved + place);
    move_label(i, place);
  }
}

}  // namespace

template <class Key, bool kLabelled>
KeyRange<Key> RadixSort<Key, kLabelled>::range_of(const Key* keys, std::int64_t count,
                                                  int threads) const {
  std::vector<KeyRange<Key>> ranges(threads);
  for_each_part(count, threads, threads, [&](auto part, auto first, auto end) {
    ranges[part] = kernels_.range(keys + first, end - first);
  });
  KeyRange<Key> whole = ranges.front();
  for (const KeyRange<Key>& range : ranges) {
    whole = {std::min(whole.least, range.least), std::max(whole.greatest, range.greatest)};
  }
  return whole;
}

template <class Key, bool kLabelled>
void RadixSort<Key, kLabelled>::sort(const Key* keys, const Item* labels, std::int64_t count,
                                     std::int64_t wanted, Item* sorted, int threads) {
  if (kLabelled && labels == sorted) {
    Item* copy = labels_.reserve(count);
    std::copy_n(labels, count, copy);
    labels = copy;
  }
  const auto item = [=](std::int64_t i) -> Item {
    if constexpr (kLabelled) return labels == nullptr ? i : labels[i];
    return keys[i];
  };
  if (count <= kNetworkKeys) {
    if constexpr (kLabelled) {
      std::uint32_t* positions = positions_.reserve(count);
      kernels_.order(keys, count, positions);
      for (std::int64_t i = 0; i < count; ++i) sorted[i] = item(positions[i]);
    } else {
      kernels_.sort(keys, count, sorted);
    }
    return;
  }

  threads = useful_threads(count, threads);
  const KeyRange<Key> range = range_of(keys, count, threads);
  if (range.least == range.greatest) {
    for (std::int64_t i = 0; i < count; ++i) sorted[i] = item(i);
    return;
  }
  const int shift = range.shift_to_fit(digit_bits(count));
  const Digit<Key> digit{range, shift};
  const std::int64_t digits = digit(range.greatest) + 1;

  // Each thread has its own cursor into every bucket, behind those of the threads before it.
  const std::int64_t pitch = digits + 8;
  cursors_.assign(threads * pitch, 0);
  for_each_part(count, threads, threads, [&](auto part, auto first, auto end) {
    count_digits(digit, keys + first, end - first, cursors_.data() + part * pitch);
  });
  std::int64_t total = 0;
  for (std::int64_t bucket = 0; bucket < digits; ++bucket) {
    for (int part = 0; part < threads; ++part) {
      total += std::exchange(cursors_[part * pitch + bucket], total);
    }
  }
  Key* const moved = keys_.reserve(count);
  for_each_part(count, threads, threads, [&](auto part, auto first, auto end) {
    distribute(digit, keys, first, end, cursors_.data() + part * pitch, moved,
               [item, sorted](std::int64_t from, std::int64_t to) {
                 if (kLabelled) put(item(from), sorted + to);
               });
  });
  if (shift == 0) {
    if constexpr (!kLabelled) std::copy_n(moved, count, sorted);
    return;
  }

  if (!next_digit_) next_digit_ = std::make_unique<RadixSort>(kernels_);
  const Buckets buckets{moved, sorted, cursors_.data() + (threads - 1) * pitch, wanted};
  const std::int64_t needed =
      std::lower_bound(buckets.ends, buckets.ends + digits, wanted) - buckets.ends + 1;
  if (threads == 1) return next_digit_->sort_buckets(buckets, 0, needed, count);
  next_digit_->share_buckets(buckets, needed, threads);
}

template <class Key, bool kLabelled>
void RadixSort<Key, kLabelled>::sort_buckets(const Buckets& buckets, std::int64_t first,
                                             std::int64_t end, std::int64_t most) {
  while (first < end) {
    const std::int64_t start = buckets.start(first++);
    while (first < end && buckets.ends[first] - start <= kBatchKeys) ++first;
    const std::int64_t count = buckets.start(first) - start;
    if (count == 0 || count > most) continue;
    Item* items = buckets.items + start;
    sort(buckets.keys + start, items, count, std::min(count, buckets.wanted - start), items, 1);
  }
}

// A bucket that is more than one thread's share is sorted by all of them.
template <class Key, bool kLabelled>
void RadixSort<Key, kLabelled>::share_buckets(const Buckets& buckets, std::int64_t count,
                                              int threads) {
  const std::int64_t keys = buckets.start(count);
  const std::int64_t most = std::max(keys / threads, kBatchKeys);
  for (std::int64_t bucket = 0; bucket < count; ++bucket) {
    const std::int64_t start = buckets.start(bucket);
    const std::int64_t size = buckets.ends[bucket] - start;
    if (size <= most) continue;
    Item* items = buckets.items + start;
    sort(buckets.keys + start, items, size, std::min(size, buckets.wanted - start), items, threads);
  }
  const auto bucket_at = [&](std::int64_t place) {
    return std::upper_bound(buckets.ends, buckets.ends + count, place) - buckets.ends;
  };
  for_each_part(keys, threads * kTasksPerThread, threads, [&](auto, auto first, auto end) {
    RadixSort(kernels_).sort_buckets(buckets, bucket_at(first), bucket_at(end), most);
  });
}

template class RadixSort<std::int32_t, false>;
template class RadixSort<std::int32_t, true>;
template class RadixSort<std::int64_t, false>;
template class RadixSort<std::int64_t, true>;

}  // namespace warpfold::cpu::sorting
