// A card's copy of the heap, in one plain allocation that is replaced by a larger one as it fills.
//
// While the card works, the host's heap stays as it was at `upload`. So a stay on the card that
// fails can be dropped, and the run can go on from there.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "net/heap.hpp"
#include "warpfold/device/net/kernel_slice.cuh"

namespace warpfold::net {

using CardMemory = std::shared_ptr<std::byte>;

CardMemory allocate_zeroed(int device, std::size_t bytes);

/// Throws OutOfMemoryError for a heap in pieces, which cannot be copied to a card.
void require_one_range(const Heap& heap);

class CardHeap {
 public:
  /// It may grow as the host's may, but not beyond three quarters of the card's free memory.
  CardHeap(int device, Heap& heap, std::size_t resident_blocks);
  CardHeap(const CardHeap&) = delete;
  CardHeap& operator=(const CardHeap&) = delete;

  /// Those of the resident blocks that the memory is enough for.
  std::size_t blocks() const { return blocks_; }
  std::size_t bytes() const { return bytes_; }

  /// Copies the heap to the card. The host's workers must have given up their free cells.
  void upload();

  /// Makes room beyond `used_bytes`, for a slice that reports to the card's `control`.
  Arena prepare(std::size_t used_bytes, Control* control);

  /// For when lanes have outrun that room. Throws OutOfMemoryError at the limit.
  void enlarge();

  /// Makes the card's heap the host's.
  void download(std::size_t used_bytes);

  /// The same for a net of which only this tree is left. The other pages are copied when the host
  /// next allocates, which a program without IO never does.
  void download_tree(std::size_t used_bytes, const Code& code, Port root);

 private:
  Arena host_arena();
  void resize(std::size_t bytes, std::size_t kept_bytes);
  void begin_download(std::size_t used_bytes);
  void fetch(std::size_t first_page, std::size_t end_page);
  void finish_download();
  Port take_shelved_cells(uint32 size_class);

  int device_;
  Heap& heap_;
  std::size_t limit_bytes_;
  std::size_t blocks_;
  std::size_t bytes_ = 0;
  CardMemory memory_;

  std::vector<uint64> shelves_;  // The host's copy.
  CardMemory card_shelves_;
  std::array<uint32, kClassCount> emptied_shelves_ = {};

  std::size_t downloading_bytes_ = 0;  // Zero when the host has it all.
  std::vector<bool> fetched_;          // By page.
};

}  // namespace warpfold::net
