#include "gpu/graph_memory.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>
#include <mutex>

#include "gpu/context.hpp"
#include "gpu/memory.hpp"
#include "warpfold/error.hpp"

namespace warpfold::gpu {
namespace {

constexpr std::size_t kSlabBytes = std::size_t{1} << 20;
constexpr std::size_t kLeastStepBytes = std::size_t{16} << 10;

class FreeList;

struct Block {
  std::byte* memory = nullptr;
  FreeList* home = nullptr;
  Block* next = nullptr;
};

// The driver's own thread pushes blocks, so no CUDA call may be made under this lock.
class FreeList {
 public:
  void push(Block& block) {
    const std::lock_guard lock(mutex_);
    block.next = first_;
    first_ = &block;
  }

  Block* pop() {
    const std::lock_guard lock(mutex_);
    Block* block = first_;
    if (block != nullptr) first_ = block->next;
    return block;
  }

 private:
  std::mutex mutex_;
  Block* first_ = nullptr;
};

// Four classes for each doubling, so that a large block wastes at most a quarter.
std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::max(kLeastStepBytes, std::bit_floor(bytes) / 4);
  return (bytes + step - 1) / step * step;
}

// A block keeps its size for ever and kernels leave counters zero, so they are cleared only once.
class Slabs {
 public:
  Block& take(int device, std::size_t bytes) {
    const std::size_t block_bytes = size_class(bytes);
    const std::lock_guard lock(mutex_);
    FreeList& list = free_lists_[block_bytes];
    if (Block* block = list.pop()) return *block;

    const std::size_t count = std::max<std::size_t>(1, kSlabBytes / block_bytes);
    std::byte* slab =
        allocate_cleared(device, count * block_bytes, (count - 1) * block_bytes + kCounterBytes);
    for (std::size_t i = 1; i < count; ++i) {
      list.push(blocks_.emplace_back(Block{slab + i * block_bytes, &list}));
    }
    return blocks_.emplace_back(Block{slab, &list});
  }

 private:
  std::byte* allocate_cleared(int device, std::size_t bytes, std::size_t cleared_bytes) {
    // Unlike the default stream, a non-blocking one has no tie to the stream being captured.
    if (stream_ == nullptr) {
      check(driver().cuStreamCreate(&stream_, cu::kStreamNonBlocking), "create a stream");
    }
    std::byte* slab = allocate(device, bytes);
    try {
      zero(device, stream_, slab, cleared_bytes);
      synchronize(device, stream_);
    } catch (const Error&) {
      release(device, slab);
      throw;
    }
    return slab;
  }

  std::mutex mutex_;
  std::map<std::size_t, FreeList> free_lists_;
  std::deque<Block> blocks_;
  Stream stream_ = nullptr;
};

// The driver calls this once the graph, its copies and instances, and their launches are gone.
void give_back(void* pointer) {
  auto& block = *static_cast<Block*>(pointer);
  block.home->push(block);
}

}  // namespace

std::byte* take_graph_block(int device, Stream stream, std::size_t bytes) {
  constexpr std::string_view kAction = "give scratch memory to the graph being captured";
  const Driver& api = driver();
  const RelaxedCapture relaxed;
  auto status = cu::CaptureStatus::kNone;
  std::uint64_t capture_id = 0;
  cu::Graph graph = nullptr;
  check(api.cuStreamGetCaptureInfo(stream, &status, &capture_id, &graph, nullptr, nullptr),
        kAction);
  if (status != cu::CaptureStatus::kActive) {
    throw DeviceError("an earlier error spoiled the graph capture on this stream; start it again");
  }

  Block& block = state_of<Slabs>(device).take(device, bytes);
  cu::UserObject owner = nullptr;
  cu::Result result =
      api.cuUserObjectCreate(&owner, &block, give_back, 1, cu::kUserObjectNoDestructorSync);
  if (result != cu::Result::kSuccess) {
    give_back(&block);
  } else {
    result = api.cuGraphRetainUserObject(graph, owner, 1, cu::kGraphUserObjectMove);
    if (result != cu::Result::kSuccess) api.cuUserObjectRelease(owner, 1);
  }
  check(result, kAction);
  return block.memory;
}

}  // namespace warpfold::gpu
