// Where the lanes of a kernel get their cells.
//
// Fresh memory is cut from one range. Freed cells stay with their worker until the slice ends, and
// then go in batches onto shelves, from which any worker takes. A shelf is a stack of batches of
// one size class. Nothing here waits: an update is tried again only if another one has succeeded.
#pragma once

#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {

inline constexpr uint32 kLanesForEachShelf = 4;

#ifdef __CUDA_ARCH__
WARPFOLD_NET_INLINE uint64 load_relaxed(const uint64* word) {
  uint64 value;
  asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(value) : "l"(word));
  return value;
}
WARPFOLD_NET_INLINE uint32 load_relaxed(const uint32* word) {
  uint32 value;
  asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(value) : "l"(word));
  return value;
}
WARPFOLD_NET_INLINE bool replace_releasing(uint64* word, uint64 expected, uint64 value) {
  asm volatile("atom.release.gpu.cas.b64 %0, [%1], %2, %0;"
               : "+l"(value)
               : "l"(word), "l"(expected)
               : "memory");
  return value == expected;
}
WARPFOLD_NET_INLINE uint64 take_acquiring(uint64* word) {
  uint64 value;
  asm volatile("atom.acquire.gpu.exch.b64 %0, [%1], 0;" : "=l"(value) : "l"(word) : "memory");
  return value;
}
#else
template <class Word>
WARPFOLD_NET_INLINE Word load_relaxed(const Word* word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED);
}
WARPFOLD_NET_INLINE bool replace_releasing(uint64* word, uint64 expected, uint64 value) {
#ifdef WARPFOLD_NET_KERNEL
  __threadfence();  // In the emulator, other lanes may get in first.
#endif
  return __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELEASE,
                                     __ATOMIC_RELAXED);
}
WARPFOLD_NET_INLINE uint64 take_acquiring(uint64* word) { return exchange_shared(word, 0); }
#endif

#ifdef WARPFOLD_NET_KERNEL
WARPFOLD_NET_INLINE bool replace_relaxed(uint64* word, uint64 expected, uint64 value) {
  return atomicCAS(word, expected, value) == expected;
}
#else
WARPFOLD_NET_INLINE bool replace_relaxed(uint64* word, uint64 expected, uint64 value) {
  return replace_releasing(word, expected, value);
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
  if (size_class == 0) return 32;
  const uint64 bytes = bytes_of_class(size_class);
  return bytes <= 32 ? 16 : bytes <= 256 ? 8 : 1;
}

WARPFOLD_NET_INLINE uint32 next_shelf(const Arena& arena, uint32 index) {
  return index + 1 == arena.shelf_count ? 0 : index + 1;
}

WARPFOLD_NET_INLINE Port take_batch(uint64* shelf) {
  while (true) {
    const uint64 seen = load_acquire(shelf);
    const Port batch = top_of_shelf(seen);
    if (batch == 0) return 0;
    // If another lane has the batch by now, this reads nonsense, and the replacement fails.
    const Port below = load_relaxed(words_of(batch) + 1);
    if (replace_relaxed(shelf, seen, shelf_with(seen, below))) return batch;
  }
}

#ifdef WARPFOLD_NET_KERNEL
WARPFOLD_NET_INLINE uint32 own_shelf() {
  return (blockIdx.x * blockDim.x + threadIdx.x) / kLanesForEachShelf;
}

/// A list of used cells, or zero if the lane's own shelf and two others have none.
WARPFOLD_NET_INLINE Port take_shelved(const Arena& arena, uint32 size_class) {
  uint64* shelves = arena.shelves + uint64{size_class} * arena.shelf_count;
  const uint32 chance = (static_cast<uint32>(clock64()) + own_shelf()) * 2654435761U;
  const auto other = static_cast<uint32>(uint64{chance} * arena.shelf_count >> 32);
  uint64* const places[] = {shelves + own_shelf(), shelves + other,
                            shelves + next_shelf(arena, other)};
  const uint64 seen[] = {load_relaxed(places[0]), load_relaxed(places[1]), load_relaxed(places[2])};
  uint64* shelf = nullptr;
  for (int index = 2; index >= 0; --index) {
    if (top_of_shelf(seen[index]) != 0) shelf = places[index];
  }
  return shelf == nullptr ? 0 : take_batch(shelf);
}

/// A list of fresh cells, or zero if the arena is used up.
WARPFOLD_NET_INLINE Port take_fresh(const Arena& arena, uint32 size_class) {
  const uint64 cell_bytes = bytes_of_class(size_class);
  const uint64 bytes = cell_bytes * cells_in_batch(size_class);
  const uint64 offset = atomicAdd(arena.used_bytes, bytes);
  if (offset + bytes > arena.bytes) return 0;
  const Port first = arena.start + offset;
  const Port last = first + bytes - cell_bytes;
  // The cache would fetch the rest of a sector that was written in part.
  struct alignas(16) Words {
    Port next;
    Port unused;
  };
  WARPFOLD_NO_UNROLL
  for (Port cell = first; cell <= last; cell += cell_bytes) {
    pointer_to<Words>(cell)[0] = {cell == last ? 0 : cell + cell_bytes, 0};
    if (size_class != 0) pointer_to<Words>(cell)[1] = {};
  }
  return first;
}
#endif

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
    } while (!replace_releasing(shelf, seen, shelf_with(seen, batch)));
  }
  return index;
}

}  // namespace warpfold::net
