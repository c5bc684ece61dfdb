#include "gpu/scratch.hpp"

#include <array>
#include <atomic>

#include "base/text.hpp"
#include "gpu/context.hpp"
#include "gpu/graph_memory.hpp"
#include "gpu/memory.hpp"
#include "warpfold/error.hpp"

namespace warpfold::gpu {
namespace {

constexpr std::size_t kStreamBlockBytes = std::size_t{1} << 20;
constexpr int kMostStreamBlocks = 128;
constexpr std::size_t kMostBytes = std::size_t{1} << 60;

// Calls on one stream run one after another, so they can share a block. The mutex keeps the
// kernels of two threads' calls from being interleaved.
struct StreamBlock {
  std::mutex mutex;
  std::byte* memory = nullptr;
};

// Keyed by the stream's id, because the driver reuses a destroyed stream's handle, even while its
// work is still running.
class StreamBlocks {
 public:
  // Null if all blocks belong to other streams.
  StreamBlock* find_or_add(cu::Id stream) {
    if (StreamBlock* block = find(stream)) return block;
    const std::lock_guard lock(adding_);
    if (StreamBlock* block = find(stream)) return block;
    const int count = count_;
    if (count == kMostStreamBlocks) return nullptr;
    streams_[count] = stream;
    count_ = count + 1;
    return &blocks_[count];
  }

 private:
  StreamBlock* find(cu::Id stream) {
    const int count = count_.load(std::memory_order_acquire);
    for (int i = 0; i < count; ++i) {
      if (streams_[i] == stream) return &blocks_[i];
    }
    return nullptr;
  }

  std::atomic<int> count_ = 0;
  std::array<cu::Id, kMostStreamBlocks> streams_{};
  std::array<StreamBlock, kMostStreamBlocks> blocks_;
  std::mutex adding_;
};

std::byte* allocate_stream_block(int device, Stream stream) {
  std::byte* memory = allocate(device, kStreamBlockBytes);
  try {
    zero(device, stream, memory, kCounterBytes);
  } catch (const Error&) {
    release(device, memory);
    throw;
  }
  return memory;
}

std::byte* allocate_temporary_block(int device, Stream stream, std::size_t bytes) {
  std::byte* memory = allocate_in_stream(device, stream, bytes);
  try {
    zero(device, stream, memory, kCounterBytes);
  } catch (const Error&) {
    release_in_stream(device, stream, memory);
    throw;
  }
  return memory;
}

}  // namespace

Scratch::Scratch(int device, Stream stream, std::size_t bytes) : device_(device), stream_(stream) {
  if (bytes > kMostBytes) {
    throw OutOfMemoryError(concat("no GPU has ", bytes, " bytes of memory for scratch"));
  }
  const Driver& api = driver();
  const ContextScope scope(device);
  auto status = cu::CaptureStatus::kNone;
  check(api.cuStreamIsCapturing(stream, &status), "use the stream");
  if (status != cu::CaptureStatus::kNone) {
    place(take_graph_block(device, stream, kCounterBytes + bytes));
    return;
  }

  cu::Id id = 0;
  check(api.cuStreamGetId(stream, &id), "use the stream");
  StreamBlock* block = state_of<StreamBlocks>(device).find_or_add(id);
  if (block == nullptr) {
    temporary_ = allocate_temporary_block(device, stream, kCounterBytes + bytes);
    place(temporary_);
    return;
  }

  stream_block_lock_ = std::unique_lock(block->mutex);
  if (block->memory == nullptr) block->memory = allocate_stream_block(device, stream);
  place(block->memory);
  // The counters stay in the stream's block, where they need no clearing.
  if (bytes > kStreamBlockBytes - kCounterBytes) {
    temporary_ = allocate_in_stream(device, stream, bytes);
    data_ = temporary_;
  }
}

Scratch::~Scratch() {
  if (temporary_ != nullptr) release_in_stream(device_, stream_, temporary_);
}

void Scratch::place(std::byte* block) {
  counters_ = reinterpret_cast<std::uint32_t*>(block);
  data_ = block + kCounterBytes;
}

}  // namespace warpfold::gpu
