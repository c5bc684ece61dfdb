// The k least of the entries that a block has seen, in shared memory behind a running threshold.
#pragma once

#include "warpfold/device/sort/row.cuh"

namespace warpfold::device {
namespace detail {

// Each entry finds its rank by counting, with the help of kHelpers neighbouring lanes.
template <int kHelpers, class Item>
WARPFOLD_DEVICE void sort_by_counting(Item* list, uint32 count) {
  const uint32 number = threadIdx.x / kHelpers;
  const Item own = list[lesser(number, count - 1)];
  uint32 rank = 0;
  if (number < count) {
    uint32 i = threadIdx.x % kHelpers;
    WARPFOLD_NO_UNROLL
    for (; i + 3 * kHelpers < count; i += 4 * kHelpers) {
      WARPFOLD_UNROLL
      for (int j = 0; j < 4; ++j) rank += list[i + j * kHelpers] < own ? 1 : 0;
    }
    WARPFOLD_NO_UNROLL
    for (; i < count; i += kHelpers) rank += list[i] < own ? 1 : 0;
  }
  rank = sum_of_lanes<kHelpers>(rank);
  __syncthreads();
  if (number < count && threadIdx.x % kHelpers == 0) list[rank] = own;
  __syncthreads();
}

// A bitonic network whose pairs all point one way, so that it takes any count.
template <int kThreads, class Item>
WARPFOLD_DEVICE void sort_by_network(Item* list, uint32 count) {
  WARPFOLD_NO_UNROLL
  for (uint32 half = 1; half < count; half *= 2) {
    WARPFOLD_NO_UNROLL
    for (uint32 bit = half; bit > 0; bit /= 2) {
      WARPFOLD_NO_UNROLL
      for (uint32 pair = threadIdx.x;; pair += kThreads) {
        const uint32 low = 2 * pair - (pair & (bit - 1));
        const uint32 high = low ^ (bit == half ? 2 * half - 1 : bit);
        if (low >= count) break;
        if (high >= count) continue;
        const Item first = list[low];
        const Item second = list[high];
        if (second < first) {
          list[low] = second;
          list[high] = first;
        }
      }
      __syncthreads();
    }
  }
}

// Sorts distinct entries in shared memory. Every thread must call it, after a barrier.
template <int kThreads, class Item>
WARPFOLD_DEVICE void sort_shared(Item* list, uint32 count) {
  constexpr int kCounted = lesser(kThreads, 128);
  if (count > kCounted) {
    sort_by_network<kThreads>(list, count);
  } else if (count > 1) {
    sort_by_counting<kThreads / kCounted>(list, count);
  }
}

}  // namespace detail

/// A thread's share of a tile: keys for the places `first`, `first + kStep` and so on.
template <class Key, class Index, int kItems, int kStep>
struct TileKeys {
  using Item = Entry<Key, Index>;

  Index first;
  uint32 count;
  Key keys[kItems];
  Key least = ~Key{0};
  Key second = ~Key{0};
  uint32 least_item = 0;

  /// For each `i` in ascending order. Those from `count` on may be left out.
  WARPFOLD_DEVICE void set(int i, Key key) {
    keys[i] = key = i < count ? key : ~Key{0};
    if (key < least) least_item = i;
    second = lesser(second, greater(least, key));
    least = lesser(least, key);
  }

  WARPFOLD_DEVICE Item best() const {
    return select(count > 0, Item{first + least_item * kStep, least}, Item::none(threadIdx.x));
  }
};

/// Every thread of the block must make every call. Between calls the list is sorted.
template <class Item, SortSettings kSettings>
class Shortlist {
 public:
  /// Entries of shared memory that the list takes, from the start.
  static constexpr int kEntries = 1 + kSettings.stream_list() + kSettings.threads;

  WARPFOLD_DEVICE explicit Shortlist(uint32 k) : k_(k) {
    if (threadIdx.x == 0) *tickets() = 0;
  }

  WARPFOLD_DEVICE uint32 size() const { return size_; }
  WARPFOLD_DEVICE Item operator[](uint32 rank) const { return list()[rank]; }

  /// Empties the list. At least k of the entries to come must not exceed `threshold`.
  WARPFOLD_DEVICE void restart(Item threshold) {
    size_ = 0;
    threshold_ = threshold;
    __syncthreads();
  }

  /// Bounds the threshold by the `best` entry that each thread is about to bring, so that it holds
  /// on rising input too. Returns whether any of them passed it before.
  WARPFOLD_DEVICE bool tighten(Item best) {
    const uint32 contenders = __syncthreads_count(best.is_some() && !(threshold_ < best));
    if (contenders <= k_ + k_ / 2 || k_ > kGroups) return contenders > 0;
    Item* const bests = list() + kCapacity;
    bests[threadIdx.x] = best;
    __syncthreads();
    if constexpr (kGroups < kThreads) {
      if (threadIdx.x < kGroups) {
        bests[threadIdx.x] =
            pairwise<kThreads / kGroups>([&](int i) { return bests[i * kGroups + threadIdx.x]; },
                                         [](Item a, Item b) { return select(b < a, b, a); });
      }
      __syncthreads();
    }
    detail::sort_shared<kThreads>(bests, kGroups);
    threshold_ = select(bests[k_ - 1] < threshold_, bests[k_ - 1], threshold_);
    return true;
  }

  template <class Key, class Index, int kItems>
  WARPFOLD_DEVICE void take_tile(const TileKeys<Key, Index, kItems, kSettings.threads>& tile) {
    const Item best = tile.best();
    if (!tighten(best)) return;
    // What finds no room waits for the threshold that the others give.
    uint32 waiting = low_bits(tile.count);
    do {
      if (waiting != 0 && !(threshold_ < best)) {
        if (tile.second > threshold_.key) {
          if ((waiting >> tile.least_item & 1) == 0 || append(best)) waiting = 0;
        } else {
          waiting = append_several(tile, waiting);
        }
      }
    } while (!settle(true));
  }

  /// Takes `item_of(i)` for each `i` below `count`, unless it is none.
  template <class ItemOf>
  WARPFOLD_DEVICE void take_each(uint32 count, const ItemOf& item_of) {
    WARPFOLD_NO_UNROLL
    for (uint32 first = 0; first < count;) {
      const uint32 end = lesser(first + (kCapacity - size_), count);
      WARPFOLD_NO_UNROLL
      for (uint32 i = first + threadIdx.x; i < end; i += kThreads) {
        const Item item = item_of(i);
        if (item.is_some() && !(threshold_ < item)) append(item);
      }
      settle(end == count);
      first = end;
    }
  }

 private:
  static constexpr int kThreads = kSettings.threads;
  static constexpr uint32 kCapacity = kSettings.stream_list();
  static constexpr uint32 kGroups = kSettings.stream_groups();

  // Counts the entries that ever asked for room.
  static WARPFOLD_DEVICE uint32* tickets() { return shared_memory<uint32>(); }
  static WARPFOLD_DEVICE Item* list() { return shared_memory<Item>() + 1; }

  WARPFOLD_DEVICE uint32 reserve(uint32 count) const {
    return size_ + (atomicAdd(tickets(), count) - tickets_seen_);
  }

  // Returns whether there was room.
  WARPFOLD_DEVICE bool append(Item item) const {
    const uint32 slot = reserve(1);
    if (slot < kCapacity) list()[slot] = item;
    return slot < kCapacity;
  }

  // Returns those of the `waiting` items that pass the threshold but found no room.
  template <class Key, class Index, int kItems>
  WARPFOLD_DEVICE uint32 append_several(const TileKeys<Key, Index, kItems, kSettings.threads>& tile,
                                        uint32 waiting) const {
    // Items that tie with the threshold pass up to its place.
    const Index ties =
        threshold_.place < tile.first ? 0 : (threshold_.place - tile.first) / kThreads + 1;
    uint32 below = 0;
    uint32 equal = 0;
    WARPFOLD_UNROLL
    for (int i = 0; i < kItems; ++i) {
      if (tile.keys[i] < threshold_.key) below |= 1U << i;
      if (tile.keys[i] == threshold_.key) equal |= 1U << i;
    }
    waiting &= below | (equal & low_bits(lesser<Index>(ties, kItems)));
    WARPFOLD_NO_UNROLL
    for (uint32 slot = reserve(__popc(waiting)); waiting != 0 && slot < kCapacity; ++slot) {
      const uint32 item = __ffs(static_cast<int>(waiting)) - 1;
      Key key = 0;
      WARPFOLD_UNROLL
      for (int i = 0; i < kItems; ++i) key = item == i ? tile.keys[i] : key;
      list()[slot] = {tile.first + item * kThreads, key};
      waiting &= waiting - 1;
    }
    return waiting;
  }

  // Ends a round of appending, and returns whether all found room. The list is sorted and cut to k
  // if that is asked for or it is half full.
  WARPFOLD_DEVICE bool settle(bool sorts) {
    __syncthreads();
    const uint32 wanted = size_ + (*tickets() - tickets_seen_);
    tickets_seen_ = *tickets();
    size_ = lesser(wanted, kCapacity);
    if (sorts || size_ > kCapacity / 2) {
      detail::sort_shared<kThreads>(list(), size_);
      if (size_ >= k_) threshold_ = list()[k_ - 1];
      size_ = lesser(size_, k_);
    } else {
      __syncthreads();
    }
    return wanted <= kCapacity;
  }

  uint32 k_;
  uint32 size_ = 0;
  uint32 tickets_seen_ = 0;
  Item threshold_ = Item::none();
};

}  // namespace warpfold::device
