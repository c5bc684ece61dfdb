// Where the lanes of a kernel get their cells.
//
// Fresh memory is cut from one range. Freed cells stay with their worker until the slice ends, and
// then go in batches onto shelves, from which any worker takes. A shelf is a stack of batches of
// one size class. Nothing here waits: an update is tried again only if another one has succeeded.
#pragma once

#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {

struct Arena {
  uint64 start;  ///< An address.
  uint64 bytes;
  uint64* used_bytes;  ///< It passes `bytes` when the memory runs out.
  uint64* shelves;     ///< `shelf_count` for each size class.
  uint32 shelf_count;
};

/// Where one worker looks for batches: on its own shelf, and then on each of the others in turn.
struct ShelfCursor {
  uint32 own;
  uint32 other;
};

inline constexpr uint64 kBatchBytes = 512;
inline constexpr uint32 kLanesForEachShelf = 8;

#ifdef WARPFOLD_NET_KERNEL
template <class Word>
WARPFOLD_NET_INLINE Word load_relaxed(const Word* word) {
  return *static_cast<const volatile Word*>(word);
}
WARPFOLD_NET_INLINE uint64 add_relaxed(uint64* word, uint64 value) {
  return atomicAdd(word, value);
}
/// If it succeeds, it both releases and acquires.
WARPFOLD_NET_INLINE bool replace_shared(uint64* word, uint64 expected, uint64 value) {
  __threadfence();
  if (atomicCAS(word, expected, value) != expected) return false;
  __threadfence();
  return true;
}
#else
// The host has the arena to itself.
inline uint64 load_relaxed(const uint64* word) { return *word; }
inline uint64 add_relaxed(uint64* word, uint64 value) { return (*word += value) - value; }
inline bool replace_shared(uint64* word, uint64 /*expected*/, uint64 value) {
  *word = value;
  return true;
}
#endif

/// A shelf's low bits are the address of its top batch, over 16. The other 20 count its changes, so
/// that a batch which has left and come back is not mistaken for one that stayed.
inline constexpr uint64 kShelfAddressMask = (uint64{1} << 44) - 1;

WARPFOLD_NET_INLINE Port top_of_shelf(uint64 shelf) { return (shelf & kShelfAddressMask) << 4; }

WARPFOLD_NET_INLINE uint64 shelf_with(uint64 shelf, Port top) {
  return (shelf | kShelfAddressMask) + 1 + (top >> 4 & kShelfAddressMask);
}

/// The first word of a free cell is the next cell. The second of a batch is the batch below it.
WARPFOLD_NET_INLINE Port* words_of(Port cell) { return pointer_to(cell); }

WARPFOLD_NET_INLINE uint32 cells_in_batch(uint32 size_class) {
  const uint64 bytes = bytes_of_class(size_class);
  return bytes < kBatchBytes ? uint32{kBatchBytes} / static_cast<uint32>(bytes) : 1;
}

WARPFOLD_NET_INLINE uint32 next_shelf(const Arena& arena, uint32 index) {
  return index + 1 == arena.shelf_count ? 0 : index + 1;
}

WARPFOLD_NET_INLINE Port take_batch(uint64* shelf) {
  while (top_of_shelf(load_relaxed(shelf)) != 0) {
    const uint64 seen = load_acquire(shelf);
    const Port batch = top_of_shelf(seen);
    if (batch == 0) break;
    // If another lane has the batch by now, this reads nonsense, and the replacement fails.
    const Port below = load_relaxed(words_of(batch) + 1);
    if (replace_shared(shelf, seen, shelf_with(seen, below))) return batch;
  }
  return 0;
}

/// A list of used cells, or zero if a few shelves have none.
WARPFOLD_NET_INLINE Port take_shelved(const Arena& arena, ShelfCursor& cursor, uint32 size_class) {
  uint64* shelves = arena.shelves + uint64{size_class} * arena.shelf_count;
  WARPFOLD_NO_UNROLL
  for (int tried = 0; tried < 4; ++tried) {
    if (const Port batch = take_batch(shelves + (tried == 0 ? cursor.own : cursor.other))) {
      return batch;
    }
    if (tried != 0) cursor.other = next_shelf(arena, cursor.other);
  }
  return 0;
}

/// A list of fresh cells, or zero if the arena is used up.
WARPFOLD_NET_INLINE Port take_fresh(const Arena& arena, uint32 size_class) {
  const uint64 cell_bytes = bytes_of_class(size_class);
  const uint64 bytes = cell_bytes * cells_in_batch(size_class);
  const uint64 offset = add_relaxed(arena.used_bytes, bytes);
  if (offset + bytes > arena.bytes) return 0;
  const Port first = arena.start + offset;
  const Port last = first + bytes - cell_bytes;
  WARPFOLD_NO_UNROLL
  for (Port cell = first; cell != last; cell += cell_bytes) words_of(cell)[0] = cell + cell_bytes;
  words_of(last)[0] = 0;
  return first;
}

/// Spreads a list of free cells over the shelves from `index` on, and returns the next shelf.
WARPFOLD_NET_INLINE uint32 shelve_cells(const Arena& arena, uint32 index, uint32 size_class,
                                        Port rest) {
  for (; rest != 0; index = next_shelf(arena, index)) {
    const Port batch = rest;
    Port last = batch;
    WARPFOLD_NO_UNROLL
    for (uint32 left = cells_in_batch(size_class); left > 0 && rest != 0; --left) {
      last = rest;
      rest = words_of(last)[0];
    }
    words_of(last)[0] = 0;
    uint64* shelf = arena.shelves + uint64{size_class} * arena.shelf_count + index;
    uint64 seen = 0;
    do {
      seen = load_relaxed(shelf);
      words_of(batch)[1] = top_of_shelf(seen);
    } while (!replace_shared(shelf, seen, shelf_with(seen, batch)));
  }
  return index;
}

}  // namespace warpfold::net
