#include "gpu/kernel.hpp"

#include <atomic>
#include <limits>
#include <mutex>
#include <unordered_map>

#include "base/text.hpp"
#include "gpu/context.hpp"
#include "gpu/device.hpp"
#include "gpu/environment.hpp"
#include "gpu/nvrtc.hpp"
#include "warpfold/error.hpp"

namespace warpfold::gpu {

struct Kernel {
  std::string name;
  cu::Context context = nullptr;
  cu::Library library = nullptr;
  cu::Function function = nullptr;
  bool can_launch_early = false;

  // Dynamic shared memory: what the card allows, and what the driver has been told to allow.
  int most_shared_bytes = 0;
  mutable std::atomic<int> allowed_shared_bytes = 0;
  mutable std::atomic<int> resident_blocks{0};
};

namespace {

struct Entry {
  std::mutex loading;
  Kernel kernel;
};

struct LoadedKernels {
  std::mutex mutex;
  std::unordered_map<std::string, Entry> entries;
};

Entry& entry_for(int device, const KernelSource& source) {
  auto& kernels = state_of<LoadedKernels>(device);
  const std::lock_guard lock(kernels.mutex);
  return kernels.entries[source.name + '\n' + source.text];
}

int attribute_of(cu::Function function, cu::FunctionAttribute attribute) {
  int value = 0;
  check(driver().cuFuncGetAttribute(&value, attribute, function), "query a kernel");
  return value;
}

void describe(int device, const std::string& name, cu::Function function, int architecture,
              Kernel& kernel) {
  using enum cu::FunctionAttribute;
  kernel.name = name;
  kernel.context = primary_context(device);
  kernel.can_launch_early = architecture >= 90 && !switched_off("WARPFOLD_EARLY_LAUNCH");
  kernel.most_shared_bytes =
      device_limits(device).shared_bytes_per_block - attribute_of(function, kStaticSharedBytes);
  kernel.allowed_shared_bytes = attribute_of(function, kMaxDynamicSharedBytes);
  kernel.function = function;  // Last, because it marks the kernel as loaded.
}

void load(int device, const KernelSource& source, Cancel cancel, Kernel& kernel) {
  const RelaxedCapture relaxed;
  require_usable(device);
  const DeviceLimits& limits = device_limits(device);
  const std::string cubin = cached_cubin(source, limits.architecture, cancel);

  const Driver& api = driver();
  const ContextScope scope(device);
  const std::string action = concat("load kernel '", source.name, "' on cuda:", device);
  cu::Library library = nullptr;
  check(api.cuLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        action);
  cu::LibraryKernel handle = nullptr;
  check(api.cuLibraryGetKernel(&handle, library, source.name.c_str()), action);
  cu::Function function = nullptr;
  check(api.cuKernelGetFunction(&function, handle), action);
  kernel.library = library;
  describe(device, source.name, function, limits.architecture, kernel);
}

// The limit goes to the card's maximum at once, so that racing threads cannot lower it.
void allow_shared_memory(const Kernel& kernel, int bytes) {
  if (bytes <= kernel.allowed_shared_bytes.load(std::memory_order_acquire)) return;
  if (bytes > kernel.most_shared_bytes) {
    throw DeviceError(concat("kernel '", kernel.name, "' asks for ", bytes,
                             " bytes of shared memory, and this GPU allows ",
                             kernel.most_shared_bytes));
  }
  const RelaxedCapture relaxed;
  check(driver().cuFuncSetAttribute(kernel.function, cu::FunctionAttribute::kMaxDynamicSharedBytes,
                                    kernel.most_shared_bytes),
        "raise a kernel's shared memory limit");
  kernel.allowed_shared_bytes.store(kernel.most_shared_bytes, std::memory_order_release);
}

[[noreturn]] void throw_launch_error(cu::Result result, const Kernel& kernel,
                                     const LaunchShape& shape) {
  throw_driver_error(
      result, concat("launch kernel '", kernel.name, "' with ", shape.blocks, " blocks of ",
                     shape.block_threads, " threads, in clusters of ", shape.cluster_blocks));
}

}  // namespace

const Kernel& load_kernel(int device, const KernelSource& source, Cancel cancel) {
  Entry& entry = entry_for(device, source);
  const std::lock_guard lock(entry.loading);
  if (entry.kernel.function == nullptr) load(device, source, cancel, entry.kernel);
  return entry.kernel;
}

const Kernel& adopt_kernel(int device, const std::string& name, void* function, int architecture) {
  Entry& entry = entry_for(device, {name, concat(function)});
  const std::lock_guard lock(entry.loading);
  if (entry.kernel.function == nullptr) {
    const RelaxedCapture relaxed;
    const ContextScope scope(device);
    describe(device, name, static_cast<cu::Function>(function), architecture, entry.kernel);
  }
  return entry.kernel;
}

void launch(const Kernel& kernel, const LaunchShape& shape, const void* arguments, Stream stream) {
  if (shape.blocks < 1 || shape.blocks > std::numeric_limits<int>::max()) {
    throw_launch_error(cu::Result::kInvalidValue, kernel, shape);
  }
  const ContextScope scope(kernel.context);
  allow_shared_memory(kernel, shape.shared_bytes);

  std::array<cu::LaunchAttribute, 2> attributes{};
  unsigned count = 0;
  if (shape.cluster_blocks > 1) {
    attributes[count++] = {cu::LaunchAttributeId::kClusterDimension,
                           {static_cast<unsigned>(shape.cluster_blocks), 1, 1}};
  }
  if (shape.early_launch && kernel.can_launch_early) {
    attributes[count++] = {cu::LaunchAttributeId::kProgrammaticSerialization, {1}};
  }
  const cu::LaunchConfig config = {.grid = {static_cast<unsigned>(shape.blocks), 1, 1},
                                   .block = {static_cast<unsigned>(shape.block_threads), 1, 1},
                                   .shared_bytes = static_cast<unsigned>(shape.shared_bytes),
                                   .stream = stream,
                                   .attributes = count == 0 ? nullptr : attributes.data(),
                                   .attribute_count = count};
  void* parameter = const_cast<void*>(arguments);
  const cu::Result result =
      driver().cuLaunchKernelEx(&config, kernel.function, &parameter, nullptr);
  if (result != cu::Result::kSuccess) throw_launch_error(result, kernel, shape);
}

void* find_variable(const Kernel& kernel, const char* name) {
  const RelaxedCapture relaxed;
  const ContextScope scope(kernel.context);
  cu::Address address = 0;
  check(driver().cuLibraryGetGlobal(&address, nullptr, kernel.library, name),
        concat("find '", name, "' in kernel '", kernel.name, "'"));
  return cu::pointer_to(address);
}

KernelUsage usage_of(const Kernel& kernel, const LaunchShape& shape) {
  const RelaxedCapture relaxed;
  const ContextScope scope(kernel.context);
  allow_shared_memory(kernel, shape.shared_bytes);
  KernelUsage usage;
  usage.registers = attribute_of(kernel.function, cu::FunctionAttribute::kRegisters);
  usage.local_bytes = attribute_of(kernel.function, cu::FunctionAttribute::kLocalBytes);
  check(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&usage.blocks_per_multiprocessor,
                                                             kernel.function, shape.block_threads,
                                                             shape.shared_bytes),
        "query a kernel");
  return usage;
}

int resident_blocks(const Kernel& kernel, const LaunchShape& shape) {
  int blocks = kernel.resident_blocks.load(std::memory_order_relaxed);
  if (blocks == 0) {
    blocks = usage_of(kernel, shape).blocks_per_multiprocessor;
    kernel.resident_blocks.store(blocks, std::memory_order_relaxed);
  }
  return blocks;
}

}  // namespace warpfold::gpu
