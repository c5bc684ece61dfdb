#include "net/cuda/heap.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "gpu/memory.hpp"
#include "gpu/timing.hpp"
#include "warpfold/error.hpp"

namespace warpfold::net {
namespace {

// With less, the lanes' own free cells and frames would use up a small limit.
constexpr std::size_t kBytesForEachBlock = 4 << 20;
constexpr std::size_t kPageBytes = 64 << 10;

CardMemory allocate_plain(int device, std::size_t bytes) {
  return {gpu::allocate(device, bytes),
          [device](std::byte* unused) { gpu::release(device, unused); }};
}

}  // namespace

CardMemory allocate_zeroed(int device, std::size_t bytes) {
  const std::size_t rounded = bytes / 16 * 16 + 16;
  CardMemory memory = allocate_plain(device, rounded);
  gpu::zero(device, nullptr, memory.get(), rounded);
  return memory;
}

void require_one_range(const Heap& heap) {
  if (heap.range().empty()) {
    throw OutOfMemoryError(
        "out of memory: a net on a GPU needs address space for all of --memory; lower that, or "
        "raise `ulimit -v`");
  }
}

CardHeap::CardHeap(int device, Heap& heap, std::size_t resident_blocks)
    : device_(device),
      heap_(heap),
      limit_bytes_(std::min(heap.range().size(), gpu::free_memory_bytes(device) / 64 * 48)),
      blocks_(std::clamp<std::size_t>(limit_bytes_ / kBytesForEachBlock, 1, resident_blocks)),
      shelves_(blocks_ * kBlockLanes / kLanesForEachShelf * kClassCount),
      card_shelves_(allocate_plain(device, shelves_.size() * sizeof(uint64))) {
  resize(blocks_ * kBytesForEachBlock, 0);
}

Arena CardHeap::host_arena() {
  Arena arena = {};
  arena.start = address_of(heap_.range().data());
  arena.bytes = bytes_;
  arena.shelves = shelves_.data();
  arena.shelf_count = static_cast<uint32>(shelves_.size() / kClassCount);
  return arena;
}

void CardHeap::resize(std::size_t bytes, std::size_t kept_bytes) {
  // The old and the new must fit together, so the last step is a long one.
  if (bytes > limit_bytes_ / 4) bytes = limit_bytes_;
  if (bytes <= bytes_) return;
  if (kept_bytes == 0) memory_.reset();
  CardMemory memory;
  try {
    memory = allocate_plain(device_, bytes);
  } catch (const OutOfMemoryError&) {
    throw_no_room(concat("cuda:", device_), bytes_);
  }
  gpu::copy(device_, nullptr, memory.get(), memory_.get(), kept_bytes);
  memory_ = std::move(memory);
  bytes_ = bytes;
}

void CardHeap::enlarge() {
  if (bytes_ < limit_bytes_) return resize(8 * bytes_, 0);
  if (limit_bytes_ < heap_.range().size()) throw_no_room(concat("cuda:", device_), limit_bytes_);
  throw_outgrown(limit_bytes_, concat(" on cuda:", device_));
}

void CardHeap::upload() {
  finish_download();
  heap_.set_cell_source({});
  const Arena arena = host_arena();
  for (uint32 size_class = 0; size_class < kClassCount; ++size_class) {
    uint32 shelf = 0;
    while (const Port cells = heap_.take_cells(size_class)) {
      shelf = shelve_cells(arena, shelf, size_class, cells);
    }
  }
  emptied_shelves_ = {};
  heap_.set_cell_source([this](uint32 size_class) { return take_shelved_cells(size_class); });

  const std::size_t used = heap_.used_bytes();
  while (used > bytes_) enlarge();
  gpu::copy(device_, nullptr, memory_.get(), heap_.range().data(), used);
  gpu::copy(device_, nullptr, card_shelves_.get(), shelves_.data(),
            shelves_.size() * sizeof(uint64));
}

Arena CardHeap::prepare(std::size_t used_bytes, Control* control) {
  if (used_bytes >= bytes_ / 2) resize(4 * used_bytes, used_bytes);
  Arena arena = host_arena();
  arena.shift = address_of(memory_.get()) - arena.start;
  // Near the limit slices get ever shorter, so no free cells are held back when they are needed.
  arena.low_memory_address = arena.start + used_bytes + (bytes_ - used_bytes) / 2;
  arena.used_bytes = &control->used_bytes;
  arena.stop = &control->stop;
  arena.shelves = reinterpret_cast<uint64*>(card_shelves_.get());
  return arena;
}

void CardHeap::begin_download(std::size_t used_bytes) {
  heap_.set_used_bytes(used_bytes);
  downloading_bytes_ = used_bytes;
  fetched_.assign((used_bytes + kPageBytes - 1) / kPageBytes, false);
}

// Copies those of the pages that the host does not have yet.
void CardHeap::fetch(std::size_t first_page, std::size_t end_page) {
  for (std::size_t page = first_page; page < end_page; ++page) {
    const std::size_t start = page * kPageBytes;
    while (page < end_page && !fetched_[page]) fetched_[page++] = true;
    const std::size_t end = std::min(page * kPageBytes, downloading_bytes_);
    if (end <= start) continue;
    gpu::copy(device_, nullptr, heap_.range().data() + start, memory_.get() + start, end - start);
  }
}

void CardHeap::finish_download() {
  if (downloading_bytes_ == 0) return;
  fetch(0, fetched_.size());
  gpu::copy(device_, nullptr, shelves_.data(), card_shelves_.get(),
            shelves_.size() * sizeof(uint64));
  downloading_bytes_ = 0;
}

void CardHeap::download(std::size_t used_bytes) {
  begin_download(used_bytes);
  finish_download();
}

void CardHeap::download_tree(std::size_t used_bytes, const Code& code, Port root) {
  begin_download(used_bytes);
  for (std::vector<Port> ports = {root}; !ports.empty();) {
    const Port port = ports.back();
    ports.pop_back();
    if (port == kNoPort || is_leaf(port)) continue;
    uint32 count = tag_of(port) == Tag::kWire ? 1 : 2;
    if (tag_of(port) == Tag::kData) count = code.constructors[label_of(port)].field_count;
    if (count == 0) continue;
    const std::size_t start = address_in(port) - address_of(heap_.range().data());
    const std::size_t last = start + bytes_of_class(class_of_fields(count)) - 1;
    fetch(start / kPageBytes, last / kPageBytes + 1);
    ports.insert(ports.end(), cell_of(port), cell_of(port) + count);
  }
}

Port CardHeap::take_shelved_cells(uint32 size_class) {
  finish_download();
  const Arena arena = host_arena();
  uint64* shelves = arena.shelves + uint64{size_class} * arena.shelf_count;
  for (uint32& shelf = emptied_shelves_[size_class]; shelf < arena.shelf_count; ++shelf) {
    if (const Port cells = take_batch(shelves + shelf)) return cells;
  }
  return 0;
}

}  // namespace warpfold::net
