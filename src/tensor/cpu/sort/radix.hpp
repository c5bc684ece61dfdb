// A stable sort of any number of keys: buckets by leading digit, until a network can finish them.
#pragma once

#include <memory>
#include <vector>

#include "tensor/cpu/sort/buffer.hpp"
#include "tensor/cpu/sort/kernels.hpp"

namespace warpfold::cpu::sorting {

/// What comes out in order is the keys' labels, or without kLabelled the keys themselves.
template <class Key, bool kLabelled>
class RadixSort {
 public:
  using Item = std::conditional_t<kLabelled, std::int64_t, Key>;

  explicit RadixSort(const Kernels<Key>& kernels) : kernels_(kernels) {}

  /// Writes `count` items, of which the first `wanted` are in order. A key's label is its position
  /// if `labels` is null. `sorted` may be where the items come from.
  void sort(const Key* keys, const Item* labels, std::int64_t count, std::int64_t wanted,
            Item* sorted, int threads);

 private:
  struct Buckets {
    const Key* keys;
    Item* items;
    const std::int64_t* ends;
    std::int64_t wanted;

    std::int64_t start(std::int64_t bucket) const { return bucket == 0 ? 0 : ends[bucket - 1]; }
  };

  KeyRange<Key> range_of(const Key* keys, std::int64_t count, int threads) const;

  // Sorts the buckets from `first` to `end`, except those of more than `most` keys.
  void sort_buckets(const Buckets& buckets, std::int64_t first, std::int64_t end,
                    std::int64_t most);
  void share_buckets(const Buckets& buckets, std::int64_t count, int threads);

  const Kernels<Key>& kernels_;
  Buffer<Key> keys_;
  Buffer<Item> labels_;
  Buffer<std::uint32_t> positions_;
  std::vector<std::int64_t> cursors_;
  std::unique_ptr<RadixSort> next_digit_;
};

}  // namespace warpfold::cpu::sorting
