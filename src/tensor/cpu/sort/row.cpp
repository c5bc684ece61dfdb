#include "tensor/cpu/sort/row.hpp"

#include <algorithm>
#include <array>

#include "base/math.hpp"
#include "tensor/cpu/sort/parts.hpp"

namespace warpfold::cpu::sorting {
namespace {

// Strided elements are gathered this many at a time.
constexpr std::int64_t kMostBlock = 2048;

// With twice k groups, about 1.4 k random keys pass the threshold.
std::int64_t groups_for(std::int64_t k) {
  return std::max(kLeastGroups,
                  2 * k <= kNetworkKeys ? ceil_pow2(k + k / 2) : round_up(2 * k, kLeastGroups));
}

bool threshold_pays(std::int64_t count, std::int64_t k) { return count > 3 * groups_for(k); }

}  // namespace

// About the square root of length / k, which balances the blocks' minima against the second read.
std::int64_t block_for(std::int64_t length, std::int64_t k) {
  const int bits = static_cast<int>(std::bit_width<std::uint64_t>(length / k));
  return std::clamp(std::int64_t{2} << bits / 2, kLeastBlock, kMostBlock);
}

Method method_for(std::int64_t length, std::int64_t k) {
  if (length > kNetworkKeys && length / k >= 4 * kLeastBlock) return Method::kBlocks;
  if (threshold_pays(length, k)) return Method::kThreshold;
  return length <= kNetworkKeys ? Method::kNetwork : Method::kRadix;
}

template <class Key>
RowSorter<Key>::RowSorter(const Problem& problem, Target target, int threads)
    : key_kernels_(key_kernels(target, problem.input_type)),
      kernels_(kernels_for<Key>(target)),
      gather_(gather_for(target, size_of(problem.input_type))),
      element_bytes_(size_of(problem.input_type)),
      is_floating_(is_floating(problem.input_type)),
      descending_(problem.descending),
      threads_(threads),
      radix_(kernels_),
      key_radix_(kernels_) {}

// Calls `body(elements, first, count)` on dense pieces, all but the last a multiple of any block.
template <class Key>
template <class Body>
void RowSorter<Key>::read(const Row& row, std::int64_t first, std::int64_t end,
                          const Body& body) const {
  const std::int64_t stride = row.along.stride;
  if (stride == 1) return body(row.data + first * element_bytes_, first, end - first);
  std::array<std::byte, kMostBlock * sizeof(Key)> piece;
  for (; first < end; first += kMostBlock) {
    const std::int64_t count = std::min(kMostBlock, end - first);
    gather_(row.data + first * stride * element_bytes_, {1, 0}, {count, stride}, piece.data(), 0);
    body(piece.data(), first, count);
  }
}

template <class Key>
void RowSorter<Key>::convert(const Row& row, std::int64_t first, std::int64_t end,
                             Key* keys) const {
  read(row, first, end, [&](const std::byte* elements, std::int64_t start, std::int64_t count) {
    key_kernels_.convert(elements, count, descending_, keys + (start - first));
  });
}

template <class Key>
void RowSorter<Key>::find_block_minima(const Row& row, std::int64_t block, Key* minima) const {
  for_each_part(row.along.extent / block, threads_, threads_, [&](auto, auto first, auto end) {
    read(row, first * block, end * block, [&](const std::byte* elements, auto start, auto count) {
      key_kernels_.block_minima(elements, count / block, block, descending_,
                                minima + start / block);
    });
  });
}

// The k-th least of the groups' minima has at least k keys at or below it, and seldom many more.
template <class Key>
std::int64_t* RowSorter<Key>::select(const Key* keys, std::int64_t count, std::int64_t k) {
  std::int64_t* sorted = sorted_.reserve(count);
  if (!threshold_pays(count, k)) {
    radix_.sort(keys, nullptr, count, k, sorted, threads_);
    return sorted;
  }
  const std::int64_t groups = groups_for(k);
  Key* candidates = candidates_.reserve(count);
  kernels_.group_minima(keys, count, groups, candidates);
  radix_.sort(candidates, nullptr, groups, k, sorted, threads_);
  const Key bound = candidates[sorted[k - 1]];

  std::int64_t* positions = candidate_positions_.reserve(count);
  const std::int64_t found = kernels_.filter(keys, count, bound, k, candidates, positions);
  radix_.sort(candidates, positions, found, k, sorted, threads_);
  return sorted;
}

// The first k elements lie in the k blocks whose own first elements come first, or in the odd end.
// So the work is the same in whatever order the elements lie.
template <class Key>
const std::int64_t* RowSorter<Key>::first_by_blocks(const Row& row, std::int64_t k) {
  const std::int64_t length = row.along.extent;
  const std::int64_t block = block_for(length, k);
  const std::int64_t blocks = length / block;
  Key* keys = keys_.reserve(std::max(blocks, (k + 1) * block));
  find_block_minima(row, block, keys);

  // In the row's order, so that ties are still settled by position.
  const std::int64_t* best = select(keys, blocks, k);
  std::int64_t* chosen = chosen_blocks_.reserve(k + 1);
  std::copy_n(best, k, chosen);
  std::sort(chosen, chosen + k);
  chosen[k] = blocks;

  const int threads = useful_threads(k * block, threads_);
  for_each_part(k + 1, threads, threads, [&](auto, auto first, auto end) {
    for (std::int64_t i = first; i < end; ++i) {
      convert(row, chosen[i] * block, std::min((chosen[i] + 1) * block, length), keys + i * block);
    }
  });
  std::int64_t* indices = select(keys, k * block + length % block, k);
  const int block_bits = std::countr_zero<std::uint64_t>(block);
  for (std::int64_t i = 0; i < k; ++i) {
    indices[i] = chosen[indices[i] >> block_bits] * block + (indices[i] & (block - 1));
  }
  return indices;
}

template <class Key>
Key* RowSorter<Key>::keys_of(const Row& row) {
  Key* keys = keys_.reserve(row.along.extent);
  const int threads = useful_threads(row.along.extent, threads_);
  for_each_part(row.along.extent, threads, threads,
                [&](auto, auto first, auto end) { convert(row, first, end, keys + first); });
  return keys;
}

template <class Key>
const std::int64_t* RowSorter<Key>::first(const Row& row, std::int64_t k) {
  if (method_for(row.along.extent, k) == Method::kBlocks) return first_by_blocks(row, k);
  return select(keys_of(row), row.along.extent, k);
}

template <class Key>
void RowSorter<Key>::sort_values(const Row& row, std::byte* values) {
  const std::int64_t length = row.along.extent;
  Key* keys = keys_of(row);
  key_radix_.sort(keys, nullptr, length, length, keys, threads_);
  const int threads = useful_threads(length, threads_);
  for_each_part(length, threads, threads, [&](auto, auto first, auto end) {
    key_kernels_.restore(keys + first, end - first, descending_, values + first * element_bytes_);
  });

  // The keys have lost the zeros' signs.
  if (!is_floating_) return;
  const std::int64_t first_zero = std::lower_bound(keys, keys + length, 0) - keys;
  if (first_zero == length || keys[first_zero] != 0) return;
  std::byte* zeros = values + first_zero * element_bytes_;
  read(row, 0, length, [&](const std::byte* elements, auto, auto count) {
    zeros = key_kernels_.copy_zeros(elements, count, zeros);
  });
}

template <class Key>
const std::int64_t* RowSorter<Key>::order_together(const Row& first_row, Span rows) {
  const std::int64_t count = first_row.along.extent * kRankedRows;
  std::array<std::byte, kMostRanked * kRankedRows * sizeof(Key)> columns;
  if (rows.extent < kRankedRows) std::fill_n(columns.data(), count * element_bytes_, std::byte{});
  gather_(first_row.data, first_row.along, rows, columns.data(), kRankedRows * element_bytes_);
  Key* keys = keys_.reserve(count);
  key_kernels_.convert(columns.data(), count, descending_, keys);
  std::int64_t* sorted = sorted_.reserve(count);
  kernels_.order_columns(keys, first_row.along.extent, sorted);
  return sorted;
}

template class RowSorter<std::int32_t>;
template class RowSorter<std::int64_t>;

}  // namespace warpfold::cpu::sorting
