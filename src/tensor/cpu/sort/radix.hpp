// A stable sort of any number of keys: buckets by leading digit, until a network can finish them.
#pragma once

#include <memory>
#include <vector>

#include "tensor/cpu/sort/buffer.hpp"
#include "tensor/cpu/sort/kernels.hpp"

namespace warpfold::cpu::sorting {

template <class Key>
class RadixSort {
 public:
  explicit RadixSort(const Kernels<Key>& kernels) : kernels_(kernels) {}

  /// Writes `count` labels, of which the first `wanted` are in the order of their keys. A key's
  /// label is its position if `labels` is null. `sorted` may be `labels`.
  void sort(const Key* keys, const std::int64_t* labels, std::int64_t count, std::int64_t wanted,
            std::int64_t* sorted, int threads);

 private:
  struct Buckets {
    const Key* keys;
    std::int64_t* labels;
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
  Buffer<std::int64_t> labels_;
  Buffer<std::uint32_t> positions_;
  std::vector<std::int64_t> cursors_;
  std::unique_ptr<RadixSort> next_digit_;
};

}  // namespace warpfold::cpu::sorting
