#include "net/cuda/heap.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "gpu/memory.hpp"
#include "gpu/timing.hpp"
#include "warpfold/error.hpp"

namespace warpfold::net {
namespace {

// With less, the lanes' own free cells and frames would use up a small limit.
constexpr std::size_t kLimitBytesForEachBlock = 8 << 20;
constexpr std::size_t kReserveBytesForEachBlock = 8 * kBatchBytes * kBlockLanes;
constexpr std::size_t kLargestReserveBytes = std::size_t{4} << 30;
constexpr std::size_t kSmallestRangeBytes = 16 << 20;

CardMemory owned(int device, std::byte* memory) {
  return {memory, [device](std::byte* unused) { gpu::release(device, unused); }};
}

std::string format(std::size_t bytes) { return format_bytes(static_cast<int64>(bytes)); }

[[noreturn]] void throw_no_room(int device, std::size_t bytes) {
  throw OutOfMemoryError(concat("out of memory: cuda:", device, " gives the net no more than ",
                                format(bytes),
                                "; look for recursion that does not end, or free some memory"));
}

}  // namespace

CardMemory allocate_zeroed(int device, std::size_t bytes) {
  const std::size_t rounded = bytes / 16 * 16 + 16;
  CardMemory memory = owned(device, gpu::allocate(device, rounded));
  gpu::zero(device, nullptr, memory.get(), rounded);
  return memory;
}

CardHeap::CardHeap(int device, std::size_t wanted_bytes, std::size_t resident_blocks)
    : device_(device), wanted_bytes_(wanted_bytes) {
  const std::size_t free = gpu::free_memory_bytes(device);
  std::size_t limit_bytes =
      wanted_bytes == 0 ? free / 4 * 3 : std::min(wanted_bytes, free / 16 * 15);
  blocks_ = std::clamp<std::size_t>(limit_bytes / kLimitBytesForEachBlock, 1, resident_blocks);
  const std::size_t shelf_count = blocks_ * kBlockLanes / kLanesForEachShelf;
  shelf_bytes_ = shelf_count * kClassCount * sizeof(uint64);
  std::byte* memory = nullptr;
  // A limit on the process's address space may refuse what the card has room for.
  while ((memory = gpu::try_allocate_managed(device, shelf_bytes_ + limit_bytes)) == nullptr) {
    if (limit_bytes <= kSmallestRangeBytes) throw_no_room(device, 0);
    limit_bytes /= 2;
  }
  memory_ = owned(device, memory);
  arena_ = {reinterpret_cast<uint64>(memory + shelf_bytes_), limit_bytes, &used_bytes_,
            reinterpret_cast<uint64*>(memory), static_cast<uint32>(shelf_count)};
  if ((arena_.start + arena_.bytes) >> 48 != 0) {
    throw DeviceError("the GPU's addresses do not fit in the 48 bits of a port; use the CPU");
  }
  gpu::prefetch(device, nullptr, memory, shelf_bytes_);
  gpu::zero(device, nullptr, memory, shelf_bytes_);
  grow();
  gpu::synchronize(device, nullptr);
}

void CardHeap::adopt(Worker& worker) {
  // The rest is for compiled code, which this worker does not run.
  static constexpr Services kServices = [] {
    Services services = {};
    services.refill = refill_on_host;
    return services;
  }();
  worker.services = &kServices;
  worker.owner = this;
}

Port CardHeap::refill_on_host(Worker& worker, uint32 size_class) {
  CardHeap& heap = *static_cast<CardHeap*>(worker.owner);
  if (const Port cells = take_shelved(heap.arena_, heap.cursor_, size_class)) return cells;
  if (const Port cells = take_fresh(heap.arena_, size_class)) return cells;
  heap.throw_exhausted();
}

std::size_t CardHeap::used_bytes() const { return std::min(used_bytes_, arena_.bytes); }

void CardHeap::take_back(Worker& worker) {
  shelve_cells(arena_, cursor_, worker);
  gpu::prefetch(device_, nullptr, memory_.get(), shelf_bytes_ + ready_bytes_);
}

uint64 CardHeap::grow() {
  const std::size_t used = used_bytes();
  const std::size_t reserve =
      std::max(std::min(used, kLargestReserveBytes), blocks_ * kReserveBytesForEachBlock);
  if (ready_bytes_ < std::min<std::size_t>(used + reserve / 2, arena_.bytes)) {
    const std::size_t more = std::min<std::size_t>(used + reserve, arena_.bytes) - ready_bytes_;
    // Others may have taken memory since the limit was set.
    if (gpu::free_memory_bytes(device_) < more) throw_no_room(device_, used);
    gpu::prefetch(device_, nullptr, memory_.get() + shelf_bytes_ + ready_bytes_, more);
    ready_bytes_ += more;
  }
  // Near the limit slices get ever shorter, so no free cells are held back when they are needed.
  return arena_.start + used + (ready_bytes_ - used) / 4 * 3;
}

void CardHeap::throw_exhausted() const {
  if (arena_.bytes < wanted_bytes_) throw_no_room(device_, arena_.bytes);
  throw OutOfMemoryError(concat("out of memory: the net has outgrown the limit of ",
                                format(arena_.bytes), " on cuda:", device_,
                                "; look for recursion that does not end, or raise --memory"));
}

}  // namespace warpfold::net
