// The first k elements of long rows, in one read.
//
// A row is cut into *runs* of one load each. Ordered by their best element and then by place, the
// first k runs hold the first k elements. So the stream keeps one key for each run, and only the k
// winning runs are opened again at the end.
#pragma once

#include "warpfold/device/kernels/merge.cuh"
#include "warpfold/device/sort/shortlist.cuh"

namespace warpfold::device {
namespace detail {

template <class T, SortSettings kSettings>
class Stream {
 public:
  using Row = SortRow<T, kSettings>;
  using Index = typename Row::Index;
  using Key = SortKey<T>;
  using Item = Entry<Key, Index>;
  using List = Shortlist<Item, kSettings>;

  WARPFOLD_DEVICE explicit Stream(const Row& row) : row_(row), list_(static_cast<uint32>(row.k)) {
    const auto address = reinterpret_cast<uint64>(row.elements);
    head_ = lesser<Index>((0 - address) / sizeof(T) % kVector, row.length);
    runs_ = (row.length - head_) / kVector;
  }

  WARPFOLD_DEVICE void read_part(uint32 part, uint32 parts) {
    const Index share = ((runs_ + parts - 1) / parts + kWarpSize - 1) / kWarpSize * kWarpSize;
    const Index end = lesser<Index>((part + 1) * share, runs_);
    WARPFOLD_NO_UNROLL
    for (Index first = part * share; first < end; first += kItems * kThreads) {
      read_tile(first, static_cast<uint32>(lesser<Index>(end - first, kItems * kThreads)));
    }
  }

  // Writes k entries.
  WARPFOLD_DEVICE void send(Item* to) const {
    WARPFOLD_NO_UNROLL
    for (uint32 i = threadIdx.x; i < row_.k; i += kThreads) {
      to[i] = select(i < list_.size(), list_[i], Item::none());
    }
  }

  // Takes what all the parts sent, this block's own included.
  WARPFOLD_DEVICE void merge(const Item* sent, uint32 parts) {
    list_.restart(Item::none());
    const uint32 count = parts * static_cast<uint32>(row_.k);
    if (count > kSettings.stream_groups()) {
      Item best = Item::none(threadIdx.x);
      for (uint32 i = threadIdx.x; i < count; i += kThreads)
        best = select(sent[i] < best, sent[i], best);
      list_.tighten(best);
    }
    list_.take_each(count, [&](uint32 i) { return sent[i]; });
  }

  // Opens the winning runs, adds the elements before the first run and after the last, and stores.
  WARPFOLD_DEVICE void finish() {
    if constexpr (kVector > 1) {
      Item* const winners = shared_memory<Item>() + List::kEntries;
      const uint32 count = list_.size();
      Item threshold = Item::none();
      if (count == row_.k) {
        threshold = list_[count - 1];
        threshold.place = head_ + threshold.place * kVector + (kVector - 1);
      }
      send(winners);
      list_.restart(threshold);
      const auto loose = static_cast<uint32>(row_.length - runs_ * kVector);
      list_.take_each(loose + count * kVector, [&](uint32 i) {
        Index place = i < head_ ? i : runs_ * kVector + i;
        if (i >= loose) {
          place = head_ + winners[(i - loose) / kVector].place * kVector + (i - loose) % kVector;
        }
        return Item{place, key_of(widen(row_[place]))};
      });
    }
    WARPFOLD_NO_UNROLL
    for (uint32 rank = threadIdx.x; rank < list_.size(); rank += kThreads) {
      const Index place = list_[rank].place;
      row_.store(rank, row_[place], static_cast<int64>(place));
    }
    row_.store_missing(threadIdx.x, kThreads);
  }

 private:
  static constexpr int kThreads = kSettings.threads;
  static constexpr int kItems = kSettings.items;
  static constexpr int kVector = kSettings.vector;
  static constexpr int kUnroll = kSettings.unroll;

  static WARPFOLD_DEVICE Key key_of(Wide<T> value) { return sort_key<kSettings.descending>(value); }

  WARPFOLD_DEVICE void read_tile(Index first, uint32 runs) {
    using Run = Vector<T, kVector>;
    const Index own = first + threadIdx.x;
    const uint32 count = (runs + kThreads - 1 - threadIdx.x) / kThreads;
    // Runs of several elements are contiguous, whatever the outputs are.
    const T* const elements =
        pinned(kVector > 1 ? row_.elements + head_ + own * kVector : row_.address(own));
    const int64 step = kVector > 1 ? kThreads * kVector : row_.address(kThreads) - row_.address(0);
    TileKeys<Key, Index, kItems, kThreads> tile{own, count, {}};
    WARPFOLD_UNROLL
    for (int batch = 0; batch < kItems; batch += kUnroll) {
      if (batch >= count) continue;
      // Without a first value, a register that is loaded only sometimes stays taken for the whole
      // of the kernel.
      Run loaded[kUnroll] = {};
      WARPFOLD_UNROLL
      for (int i = 0; i < kUnroll; ++i) {
        if (batch + i < count)
          loaded[i] = load_if<Run, Reuse::kNone>(true, elements + (batch + i) * step);
      }
      WARPFOLD_UNROLL
      for (int i = 0; i < kUnroll; ++i) {
        tile.set(batch + i, key_of(earliest_of<kSettings.descending>(loaded[i])));
      }
    }
    list_.take_tile(tile);
  }

  const Row& row_;
  List list_;
  Index head_;  // Elements before the first aligned run.
  Index runs_;
};

}  // namespace detail

/// The grid has `call.parts` consecutive blocks for each row.
template <class T, SortSettings kSettings>
WARPFOLD_DEVICE void select_in_stream(const SortArgumentsFor<kSettings>& arguments) {
  using Stream = detail::Stream<T, kSettings>;
  using Item = typename Stream::Item;
  const auto parts = static_cast<uint32>(arguments.call.parts);
  const auto k = static_cast<uint32>(arguments.k);
  const uint32 number = blockIdx.x / parts;
  const uint32 part = blockIdx.x % parts;

  if constexpr (kSettings.cluster) cluster_arrive<false>();
  wait_for_earlier_kernels();
  if (arguments.call.releases_next) let_next_kernel_launch();
  const SortRow<T, kSettings> row(arguments, number);
  Stream stream(row);
  stream.read_part(part, parts);

  if constexpr (kSettings.cluster) {
    Item* const sent = shared_memory<Item>() + kSettings.stream_entries();
    cluster_wait();  // The first block has started, so its shared memory exists.
    stream.send(in_cluster_block(sent + part * k, 0));
    cluster_arrive();
    cluster_wait();
    if (part != 0) return;
    stream.merge(sent, parts);
  } else if (parts > 1) {
    Item* const sent =
        reinterpret_cast<Item*>(arguments.call.partials) + uint64{number} * parts * k;
    stream.send(sent + part * k);
    if (!arrives_last(arguments.call.counters + number, parts)) return;
    stream.merge(sent, parts);
  }
  stream.finish();
}

}  // namespace warpfold::device
