#include "net/heap.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "warpfold/device/net/run.hpp"
#include "warpfold/error.hpp"

namespace warpfold::net {
namespace {

constexpr std::size_t kHugePageBytes = 2 << 20;
constexpr std::size_t kLargestMappingBytes = 64 << 20;
constexpr std::size_t kLargestRangeBytes = std::size_t{16} << 40;
constexpr std::size_t kListBytes = 8 << 10;  // Linking these cells leaves them in the first cache.
constexpr int kCellsFromOthers = 512;

std::size_t default_limit() {
  auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    const std::size_t most = std::strtoull(try_read_file(path).value_or("").c_str(), nullptr, 10);
    if (most != 0) bytes = std::min(bytes, most);
  }
  return bytes / 4 * 3;
}

Port& next_of(Port cell) { return *reinterpret_cast<Port*>(cell); }

Port& next_list_of(Port cell) { return reinterpret_cast<Port*>(cell)[1]; }

Port refill_on_host(Worker& worker, uint32 size_class) {
  HostWorker& host = *static_cast<HostWorker*>(worker.owner);
  if (const Port list = host.heap.take_cells(size_class)) return list;
  const std::size_t cell_bytes = bytes_of_class(size_class);
  if (host.unused.size() < cell_bytes) {
    host.unused = host.heap.take(cell_bytes, std::max(cell_bytes, host.next_bytes));
    host.next_bytes = std::min(2 * host.next_bytes, kHugePageBytes);
  }
  const std::size_t count =
      std::max<std::size_t>(std::min(host.unused.size(), kListBytes) / cell_bytes, 1);
  const auto first = reinterpret_cast<Port>(host.unused.data());
  host.unused = host.unused.subspan(count * cell_bytes);
  Port cell = first;
  for (std::size_t linked = 1; linked < count; ++linked) cell = next_of(cell) = cell + cell_bytes;
  next_of(cell) = 0;
  return first;
}

constexpr Services kServices = {refill_on_host, step_link,  step_erase, step_copy,
                                step_operate,   step_apply, resume,     suspend};

}  // namespace

void throw_outgrown(std::size_t limit_bytes, std::string_view place) {
  throw OutOfMemoryError(concat("out of memory: the net has outgrown the limit of ",
                                format_bytes(static_cast<int64>(limit_bytes)), place,
                                "; look for recursion that does not end, or raise --memory"));
}

void throw_no_room(std::string_view giver, std::size_t bytes) {
  throw OutOfMemoryError(concat("out of memory: ", giver, " gives the net no more than ",
                                format_bytes(static_cast<int64>(bytes)),
                                "; look for recursion that does not end, or free some memory"));
}

Heap::Heap(std::size_t limit_bytes)
    : limit_bytes_(limit_bytes != 0 ? limit_bytes : default_limit()) {
  mappings_.reserve(128);  // Workers map memory, and must seldom call malloc: see Team.
  const std::size_t bytes = std::min(limit_bytes_, kLargestRangeBytes) / 16 * 16;
  rlimit address_space = {};
  if (getrlimit(RLIMIT_AS, &address_space) != 0 || bytes > address_space.rlim_cur / 4) return;
  if (std::byte* memory = map(bytes, MAP_NORESERVE)) unused_ = range_ = {memory, bytes};
}

Heap::~Heap() {
  for (std::span<std::byte> mapping : mappings_) munmap(mapping.data(), mapping.size());
}

std::byte* Heap::map(std::size_t bytes, int flags) {
  const bool huge = bytes >= kHugePageBytes;
  const std::size_t total = bytes + (huge ? kHugePageBytes : 0);
  void* memory =
      mmap(nullptr, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  auto* start = mappings_.emplace_back(static_cast<std::byte*>(memory), total).data();
  if (!huge) return start;
  start += -reinterpret_cast<std::uintptr_t>(start) % kHugePageBytes;
  // A tiny program should not pay for clearing a huge page.
  const std::size_t small = mappings_.size() == 1 ? kHugePageBytes : 0;
  madvise(start + small, bytes - small, MADV_HUGEPAGE);
  return start;
}

void Heap::set_used_bytes(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  unused_ = range_.subspan(bytes);
  used_bytes_ = bytes;
}

std::span<std::byte> Heap::take(std::size_t least, std::size_t wanted) {
  const std::lock_guard lock(mutex_);
  const std::size_t used = used_bytes();
  const std::size_t limit = range_.empty() ? limit_bytes_ : range_.size();
  if (used + least > limit) throw_outgrown(limit, "");
  // Near the limit, one worker must not take what another needs.
  wanted = std::clamp((limit - used) / 256 * 16, least, wanted);
  if (unused_.size() < least) {
    const std::size_t bytes = std::max(
        wanted, std::clamp<std::size_t>(std::bit_floor(used), 256 << 10, kLargestMappingBytes));
    std::byte* memory = map(bytes, 0);
    if (memory == nullptr) throw_no_room("the system", used);
    unused_ = {memory, bytes};
  }
  const std::span<std::byte> taken = unused_.first(std::min(wanted, unused_.size()));
  unused_ = unused_.subspan(taken.size());
  used_bytes_.store(used + taken.size(), std::memory_order_relaxed);
  return taken;
}

void Heap::give_cells(Worker& worker) {
  const std::lock_guard lock(mutex_);
  for (uint32 size_class = 0; size_class < kClassCount; ++size_class) {
    const Port first = std::exchange(worker.free_cells[size_class], 0);
    if (first != 0) next_list_of(first) = lists_[size_class].exchange(first);
  }
}

Port Heap::take_cells(uint32 size_class) {
  std::atomic<Port>& lists = lists_[size_class];
  if (lists.load(std::memory_order_relaxed) == 0 && !source_) return 0;
  const std::lock_guard lock(mutex_);
  const Port first = lists;
  if (first == 0) return source_ ? source_(size_class) : 0;
  Port last = first;
  for (int count = 1; count < kCellsFromOthers && next_of(last) != 0; ++count) last = next_of(last);
  const Port rest = std::exchange(next_of(last), 0);
  if (rest != 0) next_list_of(rest) = next_list_of(first);
  lists = rest != 0 ? rest : next_list_of(first);
  return first;
}

HostWorker::HostWorker(Heap& heap, const Code& code) : heap(heap) {
  worker.code = code;
  worker.services = &kServices;
  worker.owner = this;
}

}  // namespace warpfold::net
