#include "emulator/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "emulator/failure.hpp"
#include "emulator/settings.hpp"

namespace warpfold::emulator {
namespace {

constexpr std::size_t kMarginBytes = 256;

// Poisoning gigabytes would take seconds and make all of them resident.
constexpr std::size_t kMostPoisonedBytes = std::size_t{32} << 20;

struct Allocation {
  int device;
  std::span<std::byte> pages;
  std::span<std::byte> bytes;

  std::span<std::byte> margin_before() const {
    const std::span<std::byte> gap(pages.data(), bytes.data());
    return gap.last(std::min(gap.size(), kMarginBytes));
  }
  std::span<std::byte> margin_after() const {
    const std::span<std::byte> gap(bytes.data() + bytes.size(), pages.data() + pages.size());
    return gap.first(std::min(gap.size(), kMarginBytes));
  }
};

auto& allocations = *new std::map<const void*, Allocation>;
auto& used_bytes = *new std::map<int, std::size_t>;
const std::size_t kPageBytes = sysconf(_SC_PAGESIZE);

std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace

void poison(std::span<std::byte> bytes) { std::memset(bytes.data(), kPoison, bytes.size()); }

bool is_poisoned(std::span<const std::byte> bytes) {
  return bytes.empty() || (bytes[0] == std::byte{kPoison} &&
                           std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

std::span<std::byte> map_guarded(std::size_t bytes) {
  const std::size_t size = round_up(bytes, kPageBytes);
  void* mapping = mmap(nullptr, size + 2 * kPageBytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(mapping != MAP_FAILED, Code::kOutOfMemory, "the host is out of memory");
  std::byte* start = static_cast<std::byte*>(mapping) + kPageBytes;
  require(mprotect(start, size, PROT_READ | PROT_WRITE) == 0, Code::kOutOfMemory,
          "the host is out of memory");
  return {start, size};
}

void* allocate(int device, std::size_t bytes) {
  require(bytes != 0, Code::kInvalidValue, "an allocation of no bytes");
  require(bytes <= settings().cards[device].memory_bytes - used_bytes[device], Code::kOutOfMemory,
          "out of memory");
  const std::span<std::byte> pages = map_guarded(bytes);
  // Only one end can touch its guard page. Overruns are the commoner fault, so they get most turns.
  static std::uint64_t turn = settings().seed;
  const bool at_start = ++turn % 5 == 0;
  const std::size_t offset = at_start ? 0 : pages.size() - round_up(bytes, settings().alignment);
  const Allocation allocation = {device, pages, pages.subspan(offset, bytes)};
  poison(pages.first(std::min(pages.size(), kMostPoisonedBytes)));
  poison(allocation.margin_after());
  used_bytes[device] += bytes;
  allocations.emplace(allocation.bytes.data(), allocation);
  return allocation.bytes.data();
}

void release(void* memory) {
  const auto found = allocations.find(memory);
  require(found != allocations.end(), Code::kInvalidValue, "this address is not an allocation");
  const Allocation& allocation = found->second;
  munmap(allocation.pages.data() - kPageBytes, allocation.pages.size() + 2 * kPageBytes);
  used_bytes[allocation.device] -= allocation.bytes.size();
  allocations.erase(found);
}

std::size_t allocated_bytes(int device) { return used_bytes[device]; }

void check_range(const void* start, std::size_t bytes) {
  const auto after = allocations.upper_bound(start);
  if (after == allocations.begin()) return;
  const std::span<std::byte> owned = std::prev(after)->second.bytes;
  const std::size_t offset = static_cast<const std::byte*>(start) - owned.data();
  require(offset >= owned.size() || bytes <= owned.size() - offset, Code::kInvalidValue,
          "the range runs past the end of its allocation");
}

void check_margins() {
  for (const auto& [address, allocation] : allocations) {
    for (const auto margin : {allocation.margin_before(), allocation.margin_after()}) {
      if (is_poisoned(margin)) continue;
      poison(margin);
      throw Failure{Code::kLaunchFailed, "a write just outside an allocation of " +
                                             std::to_string(allocation.bytes.size()) + " bytes"};
    }
  }
}

}  // namespace warpfold::emulator
