// The memory of a run. It grows on demand, and never moves.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {

/// Throw OutOfMemoryError. `place` is empty or such as " on cuda:0", and `giver` "the system".
[[noreturn]] void throw_outgrown(std::size_t limit_bytes, std::string_view place);
[[noreturn]] void throw_no_room(std::string_view giver, std::size_t bytes);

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

  /// All that the heap may grow to, whose first `used_bytes` are in use. Empty if the address space
  /// is limited, so that the heap is in pieces.
  std::span<std::byte> range() const { return range_; }

  // These are for a second user of the range, while no worker runs.
  void set_used_bytes(std::size_t bytes);
  /// `take_cells` asks `source` when it has none itself.
  void set_cell_source(std::function<Port(uint32)> source) { source_ = std::move(source); }

 private:
  /// Null if there is no such memory.
  std::byte* map(std::size_t bytes, int flags);

  std::mutex mutex_;
  std::size_t limit_bytes_;
  std::atomic<std::size_t> used_bytes_ = 0;
  std::span<std::byte> range_;
  std::span<std::byte> unused_;
  std::function<Port(uint32)> source_;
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
