// Sorts one row, or finds its first k elements.
#pragma once

#include "tensor/cpu/copy.hpp"
#include "tensor/cpu/sort/keys.hpp"
#include "tensor/cpu/sort/radix.hpp"
#include "tensor/problem.hpp"

namespace warpfold::cpu::sorting {

enum class Method { kRanks, kNetwork, kRadix, kThreshold, kBlocks };

/// For one row alone, so never kRanks.
Method method_for(std::int64_t length, std::int64_t k);

/// The length of a block under Method::kBlocks.
std::int64_t block_for(std::int64_t length, std::int64_t k);

struct Row {
  const std::byte* data;
  Span along;
};

template <class Key>
class RowSorter {
 public:
  /// Each row is shared between up to `threads` threads.
  RowSorter(const Problem& problem, Target target, int threads);

  /// `k` is from one to the row's length. The indices last until the next call.
  const std::int64_t* first(const Row& row, std::int64_t k);

  /// The whole row in order, which is quicker without indices.
  void sort_values(const Row& row, std::byte* values);

  /// The indices of up to kRankedRows short rows in order, one row's after another's. They last
  /// until the next call.
  const std::int64_t* order_together(const Row& first_row, Span rows);

 private:
  template <class Body>
  void read(const Row& row, std::int64_t first, std::int64_t end, const Body& body) const;
  void convert(const Row& row, std::int64_t first, std::int64_t end, Key* keys) const;
  Key* keys_of(const Row& row);
  void find_block_minima(const Row& row, std::int64_t block, Key* minima) const;
  const std::int64_t* first_by_blocks(const Row& row, std::int64_t k);

  // The positions of the k least keys, in order.
  std::int64_t* select(const Key* keys, std::int64_t count, std::int64_t k);

  KeyKernels key_kernels_;
  const Kernels<Key>& kernels_;
  Gather* gather_;
  std::int64_t element_bytes_;
  bool is_floating_;
  bool descending_;
  int threads_;

  RadixSort<Key, true> radix_;
  RadixSort<Key, false> key_radix_;
  Buffer<Key> keys_;
  Buffer<Key> candidates_;
  Buffer<std::int64_t> candidate_positions_;
  Buffer<std::int64_t> sorted_;
  Buffer<std::int64_t> chosen_blocks_;
};

}  // namespace warpfold::cpu::sorting
