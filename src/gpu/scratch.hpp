// Device memory that the kernels of one call pass their partial results through.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

#include "warpfold/view.hpp"

namespace warpfold::gpu {

/// Hold one while queueing a call's kernels on `stream`; the memory stays theirs until they have
/// run. During graph capture it belongs to the graph, and lives as long as the graph does.
/// A thread may hold only one at a time for a stream.
class Scratch {
 public:
  static constexpr int kCounters = 2048;

  /// Throws OutOfMemoryError.
  Scratch(int device, Stream stream, std::size_t bytes);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Uninitialised, and aligned to 256 bytes.
  std::byte* data() const { return data_; }

  /// kCounters words that are zero when the call starts. Its kernels must leave them zero.
  std::uint32_t* counters() const { return counters_; }

 private:
  void place(std::byte* block);

  int device_;
  Stream stream_;
  std::unique_lock<std::mutex> stream_block_lock_;
  std::byte* temporary_ = nullptr;
  std::byte* data_ = nullptr;
  std::uint32_t* counters_ = nullptr;
};

}  // namespace warpfold::gpu
