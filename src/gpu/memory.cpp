#include "gpu/memory.hpp"

#include <mutex>
#include <optional>

#include "base/text.hpp"
#include "gpu/context.hpp"
#include "warpfold/error.hpp"

namespace warpfold::gpu {
namespace {

// By default a pool gives all its memory back at each synchronisation, and the next call pays for
// mapping it again.
constexpr std::uint64_t kPoolKeptBytes = std::uint64_t{64} << 20;

struct PoolState {
  std::mutex mutex;
  std::optional<cu::Pool> pool;
};

// A pool of our own, since the settings of the default one belong to the application.
cu::Pool create_pool(int device) {
  if (device_attribute(device, cu::DeviceAttribute::kMemoryPools) == 0) return nullptr;
  const cu::PoolProperties properties = {.device = device};
  cu::Pool pool = nullptr;
  // A pool reserves much address space, which a limit on the process may refuse.
  if (driver().cuMemPoolCreate(&pool, &properties) != cu::Result::kSuccess) return nullptr;
  std::uint64_t kept = kPoolKeptBytes;
  check(driver().cuMemPoolSetAttribute(pool, cu::PoolAttribute::kReleaseThreshold, &kept),
        "set up a memory pool");
  return pool;
}

// Null where there are no pools.
cu::Pool pool_of(int device) {
  auto& state = state_of<PoolState>(device);
  const std::lock_guard lock(state.mutex);
  if (!state.pool) state.pool = create_pool(device);
  return *state.pool;
}

void check_allocation(cu::Result result, int device, std::size_t bytes) {
  if (result == cu::Result::kSuccess) return;
  std::size_t free = 0;
  std::size_t total = 0;
  const bool known = driver().cuMemGetInfo(&free, &total) == cu::Result::kSuccess;
  const auto format = [](std::size_t size) {
    return format_bytes(static_cast<std::int64_t>(size));
  };
  throw_driver_error(
      result,
      concat("allocate ", format(bytes), " on cuda:", device,
             known ? concat(", where ", format(free), " of ", format(total), " is free") : ""));
}

void refuse_capture(Stream stream) {
  auto status = cu::CaptureStatus::kNone;
  check(driver().cuStreamIsCapturing(stream, &status), "use the stream");
  if (status != cu::CaptureStatus::kNone) {
    throw ValueError("cannot wait for a stream while it is being captured; end the capture first");
  }
}

}  // namespace

std::byte* allocate(int device, std::size_t bytes) {
  const RelaxedCapture relaxed;
  const ContextScope scope(device);
  cu::Address address = 0;
  check_allocation(driver().cuMemAlloc(&address, bytes), device, bytes);
  return cu::pointer_to(address);
}

void release(int device, void* memory) noexcept {
  try {
    const RelaxedCapture relaxed;
    const ContextScope scope(device);
    driver().cuMemFree(cu::address_of(memory));
  } catch (const Error&) {
    // In a forked child, or once the driver has shut down, there is nothing to free.
  }
}

std::byte* allocate_in_stream(int device, Stream stream, std::size_t bytes) {
  const RelaxedCapture relaxed;
  const ContextScope scope(device);
  const cu::Pool pool = pool_of(device);
  if (pool == nullptr) return allocate(device, bytes);
  cu::Address address = 0;
  check_allocation(driver().cuMemAllocFromPoolAsync(&address, bytes, pool, stream), device, bytes);
  return cu::pointer_to(address);
}

void release_in_stream(int device, Stream stream, void* memory) noexcept {
  try {
    const RelaxedCapture relaxed;
    const ContextScope scope(device);
    if (pool_of(device) != nullptr) {
      driver().cuMemFreeAsync(cu::address_of(memory), stream);
    } else {
      driver().cuStreamSynchronize(stream);
      release(device, memory);
    }
  } catch (const Error&) {
    // As in `release`.
  }
}

void zero(int device, Stream stream, void* memory, std::size_t bytes) {
  const RelaxedCapture relaxed;
  const ContextScope scope(device);
  check(driver().cuMemsetD32Async(cu::address_of(memory), 0, bytes / 4, stream),
        "clear GPU memory");
}

void copy(int device, Stream stream, void* to, const void* from, std::size_t bytes) {
  const RelaxedCapture relaxed;
  const ContextScope scope(device);
  refuse_capture(stream);
  if (bytes != 0) {
    check(driver().cuMemcpyAsync(cu::address_of(to), cu::address_of(from), bytes, stream),
          "copy to or from the GPU");
  }
  synchronize(device, stream);
}

void synchronize(int device, Stream stream) {
  const RelaxedCapture relaxed;
  const ContextScope scope(device);
  refuse_capture(stream);
  check(driver().cuStreamSynchronize(stream), "finish the work on the GPU");
}

}  // namespace warpfold::gpu
