#include "net/cuda/card.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "gpu/device.hpp"
#include "gpu/memory.hpp"
#include "net/cuda/source.hpp"

namespace warpfold::net {
namespace {

constexpr std::size_t kProfileEntries = 1 << 18;

constexpr gpu::LaunchShape kOneBlock = {.block_threads = kBlockLanes};

std::size_t stack_bytes_for(const Job& job, const gpu::Kernel& kernel) {
  const std::size_t bytes = static_cast<std::size_t>(gpu::usage_of(kernel, kOneBlock).local_bytes) +
                            kRecursionBytes + stack_reserve_bytes(job.program, job.book.main);
  return (bytes + 255) / 256 * 256;
}

std::size_t resident_blocks(int device, const gpu::Kernel& kernel) {
  return static_cast<std::size_t>(gpu::device_limits(device).multiprocessors) *
         std::clamp(gpu::resident_blocks(kernel, kOneBlock), 1, kBlocksPerMultiprocessor);
}

}  // namespace

template <class Element>
Element* Card::allocate(std::size_t count) {
  tables_.push_back(allocate_zeroed(device_, count * sizeof(Element)));
  return reinterpret_cast<Element*>(tables_.back().get());
}

template <class Element>
const Element* Card::upload(const std::vector<Element>& elements) {
  auto* table = allocate<Element>(elements.size());
  gpu::copy(device_, nullptr, table, elements.data(), elements.size() * sizeof(Element));
  return table;
}

template <class Element>
std::vector<Element> Card::download(const Element* elements, std::size_t count) const {
  std::vector<Element> copies(count);
  gpu::copy(device_, nullptr, copies.data(), elements, count * sizeof(Element));
  return copies;
}

Card::Card(const Job& job, const gpu::Kernel& kernel)
    : device_(job.settings.device),
      kernel_(kernel),
      stack_(device_, stack_bytes_for(job, kernel)),
      heap_(device_, job.settings.memory_bytes, resident_blocks(device_, kernel)) {
  const Program& program = job.program;
  slice_.code = {upload(program.words),     upload(program.constants),
                 upload(program.functions), upload(program.constructors),
                 upload(program.templates), upload(program.template_ports),
                 program.late_rules};
  slice_.control = allocate<Control>(1);
  slice_.arena = heap_.arena();
  slice_.arena.used_bytes = &slice_.control->used_bytes;
  slice_.tasks = allocate<TaskList>(lanes());
  slice_.tickets = allocate<uint32>(lanes() / device::kWarpSize);
  // Every lane may answer the same idle warp at once.
  slice_.pool_size = static_cast<uint32>(std::bit_ceil(lanes() + lanes() / device::kWarpSize));
  slice_.pool = allocate<uint64>(slice_.pool_size);
  if (!job.settings.profile) return;

  const std::size_t definitions = program.templates.size();
  const std::size_t copies =
      std::clamp<std::size_t>(kProfileEntries / definitions, 1, heap_.blocks());
  slice_.profile = {allocate<uint64>(copies * definitions), allocate<uint64>(copies * definitions),
                    static_cast<uint32>(copies), static_cast<uint32>(definitions), job.book.main};
}

const Control& Card::run_slice(Worker& host, uint32 cycles) {
  slice_.first_tasks = std::exchange(host.tasks, {});
  if (slice_.first_tasks.newest != nullptr) {
    heap_.take_back(host);
    control_.asked = control_.given = 0;
  }
  slice_.cycles = cycles;
  slice_.low_memory_address = heap_.grow();
  control_.stop = 0;
  control_.report = {};
  control_.used_bytes = *heap_.arena().used_bytes;

  gpu::copy(device_, nullptr, slice_.control, &control_, sizeof(Control));
  gpu::launch(kernel_, {static_cast<int64>(heap_.blocks()), kBlockLanes}, &slice_, nullptr);
  gpu::copy(device_, nullptr, &control_, slice_.control, sizeof(Control));
  *heap_.arena().used_bytes = control_.used_bytes;
  return control_;
}

void Card::recall_tasks(Worker& host) {
  for (const uint64 task : download(slice_.pool, slice_.pool_size)) {
    if (task != 0) push_newest(host.tasks, reinterpret_cast<Frame*>(task));
  }
  gpu::zero(device_, nullptr, slice_.pool, slice_.pool_size * sizeof(uint64));
  for (const TaskList& tasks : download(slice_.tasks, lanes())) {
    host.tasks = join_tasks(host.tasks, tasks);
  }
}

void Card::add_profile(double busy_seconds, std::vector<DefinitionProfile>& profile) const {
  const std::size_t count = std::size_t{slice_.profile.copies} * slice_.profile.definitions;
  const std::vector<uint64> calls = download(slice_.profile.calls, count);
  const std::vector<uint64> cycles = download(slice_.profile.cycles, count);
  const auto all_cycles = static_cast<double>(std::reduce(cycles.begin(), cycles.end(), uint64{1}));
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t definition = index % slice_.profile.definitions;
    if (definition >= profile.size()) continue;
    profile[definition].calls += calls[index];
    profile[definition].seconds += busy_seconds * static_cast<double>(cycles[index]) / all_cycles;
  }
}

}  // namespace warpfold::net
