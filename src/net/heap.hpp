// The memory of a run. It grows on demand, and never moves.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>
#include <vector>

#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {

/// Thread-safe.
class Heap {
 public:
  /// With a limit of zero, three quarters of the memory of the machine or of its container.
  explicit Heap(std::size_t limit_bytes);
  ~Heap();
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  /// Fresh memory: `wanted` bytes if the limit allows, and at least `least`. Both are multiples of
  /// 16. Throws OutOfMemoryError.
  std::span<std::byte> take(std::size_t least, std::size_t wanted);

  /// Takes over the worker's free cells, for others to use.
  void give_cells(Worker& worker);

  /// A list of some of those, or zero.
  Port take_cells(uint32 size_class);

  std::size_t used_bytes() const { return used_bytes_.load(std::memory_order_relaxed); }

 private:
  /// Null if there is no such memory.
  std::byte* map(std::size_t bytes);

  std::mutex mutex_;
  std::size_t limit_bytes_;
  std::atomic<std::size_t> used_bytes_ = 0;
  std::span<std::byte> unused_;
  std::vector<std::span<std::byte>> mappings_;
  /// Stacks of lists of free cells. A list's first cell has the next list in its second word.
  std::array<std::atomic<Port>, kClassCount> lists_ = {};
};

/// A worker on the CPU, and the part of the heap that it has taken but not used yet.
struct alignas(128) HostWorker {
  HostWorker(Heap& heap, const Code& code);
  HostWorker(const HostWorker&) = delete;
  HostWorker& operator=(const HostWorker&) = delete;

  Worker worker = {};
  Heap& heap;
  std::span<std::byte> unused;
  std::size_t next_bytes = 32 << 10;
};

}  // namespace warpfold::net
