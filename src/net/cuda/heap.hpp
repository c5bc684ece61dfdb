// The memory of a run on a GPU: one range of managed memory, which the host addresses too.
//
// The range is as large as the run may get, but only the part in use and a reserve beyond it are
// put on the card. A lane that outruns the reserve meets page faults, which are slow but harmless.
#pragma once

#include <cstddef>
#include <memory>

#include "warpfold/device/net/kernel_slice.cuh"

namespace warpfold::net {

/// Owns plain or managed memory of a card.
using CardMemory = std::shared_ptr<std::byte>;

CardMemory allocate_zeroed(int device, std::size_t bytes);

class CardHeap {
 public:
  /// With zero bytes, three quarters of the card's free memory. The range is never more than the
  /// card has room for, since paging to the host would bring the card to a halt.
  CardHeap(int device, std::size_t wanted_bytes, std::size_t resident_blocks);
  CardHeap(const CardHeap&) = delete;
  CardHeap& operator=(const CardHeap&) = delete;

  /// Those of the resident blocks that the memory is enough for.
  std::size_t blocks() const { return blocks_; }

  /// Makes the worker take its cells from here. It may run only between slices.
  void adopt(Worker& worker);

  /// Its `used_bytes` are the host's. A slice works on a copy of them, which is stored back.
  const Arena& arena() const { return arena_; }
  std::size_t used_bytes() const;

  /// Frees the adopted worker's cells for the lanes, and fetches the pages that it has drawn away.
  void take_back(Worker& worker);

  /// Tops up the reserve, and returns the address at which the next slice should end for more.
  uint64 grow();

  [[noreturn]] void throw_exhausted() const;

 private:
  static Port refill_on_host(Worker& worker, uint32 size_class);

  int device_;
  std::size_t wanted_bytes_;
  std::size_t blocks_ = 0;
  std::size_t shelf_bytes_ = 0;  // They come first in `memory_`.
  std::size_t ready_bytes_ = 0;  // Of the arena, on the card.
  uint64 used_bytes_ = 0;
  CardMemory memory_;
  Arena arena_ = {};
  ShelfCursor cursor_ = {};
};

}  // namespace warpfold::net
