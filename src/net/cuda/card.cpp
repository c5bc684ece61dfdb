#include "net/cuda/card.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <numeric>

#include "gpu/device.hpp"
#include "gpu/memory.hpp"

namespace warpfold::net {
namespace {

constexpr std::size_t kProfileEntries = 1 << 18;

uint32 stack_words_for(int device, const CudaSource& source) {
  const int bytes = gpu::device_limits(device).shared_bytes_per_block - source.shared_table_bytes;
  return std::min(kStackWords, static_cast<uint32>(bytes) / kWordStride);
}

gpu::LaunchShape shape_for(int device, const gpu::Kernel& kernel, uint32 shared_bytes) {
  gpu::LaunchShape shape = {.block_threads = kBlockLanes,
                            .shared_bytes = static_cast<int>(shared_bytes)};
  shape.blocks = int64{gpu::device_limits(device).multiprocessors} *
                 std::clamp(gpu::usage_of(kernel, shape).blocks_per_multiprocessor, 1,
                            kBlocksPerMultiprocessor);
  return shape;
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

Card::Card(const Job& job, Heap& heap, const CudaSource& source, const gpu::Kernel& kernel)
    : program_(job.program),
      host_heap_(heap),
      device_(job.settings.device),
      kernel_(kernel),
      arena_(gpu::find_variable(kernel, kArenaVariable)),
      stack_words_(stack_words_for(device_, source)),
      shape_(shape_for(device_, kernel, stack_words_ * kWordStride + source.shared_table_bytes)),
      heap_(device_, heap, static_cast<std::size_t>(shape_.blocks)) {
  const Program& program = job.program;
  slice_.code = {upload(program.words),     upload(program.constants),
                 upload(program.functions), upload(program.constructors),
                 upload(program.templates), upload(program.template_ports),
                 program.late_rules};
  shape_.blocks = static_cast<int64>(heap_.blocks());
  slice_.stack_words = stack_words_;
  slice_.control = allocate<Control>(1);
  slice_.tasks = allocate<StoredTasks>(lanes());
  slice_.tickets = allocate<uint32>(lanes());
  // Every lane may answer the same idle warp at once.
  slice_.pool_size = static_cast<uint32>(std::bit_ceil(2 * lanes()));
  slice_.pool = allocate<uint64>(slice_.pool_size);
  run_slice(0);  // With no tasks. The driver finishes setting a kernel up at its first launch.
  if (!job.settings.profile) return;

  const std::size_t definitions = program.templates.size();
  const std::size_t copies =
      std::clamp<std::size_t>(kProfileEntries / definitions, 1, heap_.blocks());
  slice_.profile = {allocate<uint64>(copies * definitions), allocate<uint64>(copies * definitions),
                    static_cast<uint32>(copies), static_cast<uint32>(definitions), job.book.main};
}

std::size_t Card::profile_entries() const {
  return std::size_t{slice_.profile.copies} * slice_.profile.definitions;
}

void Card::enter(const TaskList& tasks) {
  heap_.upload();
  gpu::zero(device_, nullptr, slice_.pool, slice_.pool_size * sizeof(uint64));
  for (uint64* counts : {slice_.profile.calls, slice_.profile.cycles}) {
    if (counts != nullptr) gpu::zero(device_, nullptr, counts, profile_entries() * sizeof(uint64));
  }
  slice_.first_tasks = {tasks.oldest, tasks.newest};
  control_ = {};
  control_.used_bytes = host_heap_.used_bytes();
}

const Control& Card::run_slice(uint32 cycles) {
  const Arena arena = heap_.prepare(control_.used_bytes, slice_.control);
  slice_.cycles = cycles;
  control_.stop = 0;
  control_.report = {};
  gpu::copy(device_, nullptr, slice_.control, &control_, sizeof(Control));
  {
    // Other threads may be running the same program.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    gpu::copy(device_, nullptr, arena_, &arena, sizeof(Arena));
    gpu::launch(kernel_, shape_, &slice_, nullptr);
  }
  gpu::copy(device_, nullptr, &control_, slice_.control, sizeof(Control));
  slice_.first_tasks = {nullptr, nullptr};
  return control_;
}

TaskList Card::leave() {
  const std::vector<uint64> pool = download(slice_.pool, slice_.pool_size);
  const std::vector<StoredTasks> held = download(slice_.tasks, lanes());
  heap_.download(control_.used_bytes);
  TaskList tasks = {};
  for (const uint64 task : pool) {
    if (task != 0) push_newest(tasks, pointer_to<Frame>(task));
  }
  for (const StoredTasks& list : held) tasks = join_tasks(tasks, {list.oldest, list.newest});
  return tasks;
}

void Card::leave_with(Port root) {
  heap_.download_tree(control_.used_bytes, program_.code(), root);
}

void Card::add_profile(double busy_seconds, std::vector<DefinitionProfile>& profile) const {
  const std::size_t count = profile_entries();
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
