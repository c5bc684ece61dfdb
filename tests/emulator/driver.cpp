// The entry points of the stand-in for the CUDA driver. One lock covers them all.
#include <dlfcn.h>

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>

#include "emulator/failure.hpp"
#include "emulator/kernels.hpp"
#include "emulator/memory.hpp"
#include "emulator/settings.hpp"
#include "emulator/streams.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's.
namespace warpfold::emulator {
namespace {

using UserObject = std::shared_ptr<void>;

std::mutex mutex;
pid_t initialised_in = 0;
thread_local std::array<char, 512> last_reason;

const Card& card_of(int device) {
  require(device >= 0 && device < std::ssize(settings().cards), Code::kInvalidDevice,
          "no such device");
  return settings().cards[device];
}

void cuInit(unsigned /*flags*/) {
  require(!settings().cards.empty(), Code::kNoDevice, "no CUDA-capable device is detected");
  if (initialised_in == 0) initialised_in = getpid();
  require(initialised_in == getpid(), Code::kNotInitialized, "initialization error");
}

void cuGetErrorName(cu::Result /*result*/, const char** name) { *name = "emulator"; }
void cuGetErrorString(cu::Result /*result*/, const char** text) { *text = last_reason.data(); }

// Devices and contexts. A context's handle is the address of its card.

void cuDeviceGetCount(int* count) { *count = static_cast<int>(settings().cards.size()); }

void cuDeviceGet(int* device, int ordinal) {
  card_of(ordinal);
  *device = ordinal;
}

void cuDeviceGetName(char* name, int size, int device) {
  std::snprintf(name, size, "%s", card_of(device).name);
}

void cuDeviceTotalMem(std::size_t* bytes, int device) { *bytes = card_of(device).memory_bytes; }

void cuDeviceGetAttribute(int* value, cu::DeviceAttribute attribute, int device) {
  using enum cu::DeviceAttribute;
  const Card& card = card_of(device);
  const std::map<cu::DeviceAttribute, int> values = {
      {kMultiprocessors, card.multiprocessors},
      {kL2Bytes, card.l2_bytes},
      {kThreadsPerMultiprocessor, card.threads_per_multiprocessor},
      {kMajor, card.architecture / 10},
      {kMinor, card.architecture % 10},
      {kSharedBytesPerMultiprocessor, card.shared_bytes_per_multiprocessor},
      {kSharedBytesPerBlockOptIn, card.shared_bytes_per_block},
      {kMemoryPools, settings().pools},
      {kClusterLaunch, card.has_clusters()}};
  *value = values.at(attribute);
}

void cuDevicePrimaryCtxRetain(const Card** context, int device) {
  forbid_during_capture();
  *context = &card_of(device);
}

void cuCtxGetCurrent(const Card** context) {
  *context = context_stack().empty() ? nullptr : &card_of(current_device());
}

void cuCtxPushCurrent(const Card* context) {
  context_stack().push_back(static_cast<int>(context - settings().cards.data()));
}

void cuCtxPopCurrent(const Card** context) {
  *context = &card_of(current_device());
  context_stack().pop_back();
}

// Kernels.

void cuLibraryLoadData(Function** library, const void* image, unsigned*, void**, unsigned,
                       unsigned*, void**, unsigned) {
  forbid_during_capture();
  *library = load_image(image);
}

void cuLibraryGetKernel(Function** kernel, Function* library, const char* name) {
  require(library->entry != nullptr && std::strcmp(library->entry->name, name) == 0,
          Code::kNotFound, "named symbol not found");
  *kernel = library;
}

void cuLibraryGetGlobal(void** address, std::size_t* /*bytes*/, Function* library,
                        const char* name) {
  *address = dlsym(library->library, name);
  require(*address != nullptr, Code::kNotFound, "named symbol not found");
}

void cuKernelGetFunction(Function** function, Function* kernel) {
  forbid_during_capture();
  require(kernel->architecture == card_of(current_device()).architecture, Code::kNoBinaryForGpu,
          "the kernel was compiled for another architecture");
  kernel->device = current_device();
  *function = kernel;
}

// Host code has no registers or local memory to report.
void cuFuncGetAttribute(int* value, cu::FunctionAttribute attribute, const Function* function) {
  const bool shared = attribute == cu::FunctionAttribute::kMaxDynamicSharedBytes;
  *value = shared ? function->allowed_shared_bytes : 0;
}

void cuFuncSetAttribute(Function* function, cu::FunctionAttribute attribute, int value) {
  require(attribute == cu::FunctionAttribute::kMaxDynamicSharedBytes &&
              value <= card_of(function->device).shared_bytes_per_block,
          Code::kInvalidValue, "invalid argument");
  function->allowed_shared_bytes = value;
}

void cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const Function* function, int threads,
                                                 std::size_t shared_bytes) {
  require(threads > 0, Code::kInvalidValue, "invalid argument");
  const Card& card = card_of(function->device);
  const int reserved = card.shared_bytes_per_multiprocessor - card.shared_bytes_per_block;
  const int shared = std::max(1, static_cast<int>(shared_bytes) + reserved);
  *blocks = std::min({card.threads_per_multiprocessor / std::max(threads, 64),
                      card.shared_bytes_per_multiprocessor / shared});
}

void cuLaunchKernelEx(const cu::LaunchConfig* config, const Function* function, void** parameters,
                      void** /*extra*/) {
  launch(*config, *function, parameters[0]);
}

// Memory. A pool's handle is the address of its card.

void cuMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = card_of(current_device()).memory_bytes;
  *free = *total - allocated_bytes(current_device());
}

void cuMemAlloc(void** memory, std::size_t bytes) {
  forbid_during_capture();
  *memory = allocate(current_device(), bytes);
}

void cuMemFree(void* memory) {
  forbid_during_capture();
  release(memory);
}

void cuMemPoolCreate(const Card** pool, const cu::PoolProperties* properties) {
  forbid_during_capture();
  require(settings().pools, Code::kNotSupported, "this card has no memory pools");
  *pool = &card_of(properties->device);
}

void cuMemPoolSetAttribute(const Card* /*pool*/, cu::PoolAttribute /*attribute*/, void* /*value*/) {
  forbid_during_capture();
}

// CUDA would add allocation nodes to a graph. Those are slow, so here they are an error.
void cuMemAllocFromPoolAsync(void** memory, std::size_t bytes, const Card* pool,
                             cu::Stream stream) {
  forbid_on_captured_stream(stream);
  forbid_during_capture();
  *memory = allocate(static_cast<int>(pool - settings().cards.data()), bytes);
}

void cuMemFreeAsync(void* memory, cu::Stream stream) {
  forbid_on_captured_stream(stream);
  cuMemFree(memory);
}

void cuMemcpyAsync(void* to, const void* from, std::size_t bytes, cu::Stream stream) {
  check_range(to, bytes);
  check_range(from, bytes);
  enqueue(stream, [=] { std::memmove(to, from, bytes); });
}

void cuMemsetD32Async(unsigned* words, unsigned value, std::size_t count, cu::Stream stream) {
  check_range(words, count * sizeof(unsigned));
  enqueue(stream, [=] { std::fill_n(words, count, value); });
}

// Streams and graphs. An instance is a copy of its graph.

void cuStreamCreate(cu::Stream* stream, unsigned flags) {
  *stream = create_stream((flags & cu::kStreamNonBlocking) == 0);
}

void cuStreamDestroy(cu::Stream stream) { destroy_stream(stream); }

void cuStreamGetId(cu::Stream stream, cu::Id* id) {
  forbid_on_captured_stream(stream);
  *id = stream_of(stream).id;
}

void cuStreamSynchronize(cu::Stream stream) {
  forbid_on_captured_stream(stream);
  forbid_during_capture();
}

void cuStreamIsCapturing(cu::Stream stream, cu::CaptureStatus* status) {
  *status = capture_status(stream);
}

void cuStreamGetCaptureInfo(cu::Stream stream, cu::CaptureStatus* status, std::uint64_t* id,
                            Graph** graph, void* const** /*nodes*/, std::size_t* /*node_count*/) {
  *status = capture_status(stream);
  *id = stream_of(stream).id;
  *graph = stream_of(stream).graph.get();
}

void cuThreadExchangeStreamCaptureMode(cu::CaptureMode* mode) {
  std::swap(*mode, thread_capture_mode());
}

void cuStreamBeginCapture(cu::Stream stream, cu::CaptureMode mode) { begin_capture(stream, mode); }
void cuStreamEndCapture(cu::Stream stream, Graph** graph) {
  *graph = end_capture(stream).release();
}

void cuGraphGetNodes(const Graph* graph, void** /*nodes*/, std::size_t* count) {
  *count = graph->nodes.size();
}

void cuGraphInstantiateWithFlags(Graph** instance, const Graph* graph, Word /*flags*/) {
  *instance = new Graph(*graph);
}

void cuGraphDestroy(Graph* graph) { delete graph; }
void cuGraphExecDestroy(Graph* instance) { delete instance; }

void cuGraphLaunch(const Graph* instance, cu::Stream stream) {
  forbid_on_captured_stream(stream);
  for (const auto& node : instance->nodes) node();
}

void cuUserObjectCreate(UserObject** object, void* pointer, void (*destroy)(void*),
                        unsigned references, unsigned flags) {
  require(references == 1 && flags == cu::kUserObjectNoDestructorSync, Code::kInvalidValue,
          "invalid argument");
  *object = new UserObject(pointer, destroy);
}

void cuUserObjectRelease(UserObject* object, unsigned /*references*/) { delete object; }

void cuGraphRetainUserObject(Graph* graph, UserObject* object, unsigned /*references*/,
                             unsigned flags) {
  graph->user_objects.push_back(*object);
  if (flags == cu::kGraphUserObjectMove) delete object;
}

// An event is a reading of `device_nanoseconds`.

void cuEventCreate(std::int64_t** event, unsigned /*flags*/) {
  current_device();
  *event = new std::int64_t(-1);
}

void cuEventRecord(std::int64_t* event, cu::Stream stream) {
  forbid_on_captured_stream(stream);
  *event = device_nanoseconds();
}

void cuEventElapsedTime(float* milliseconds, const std::int64_t* start, const std::int64_t* end) {
  require(*start >= 0 && *end >= 0, Code::kInvalidHandle, "an event was never recorded");
  *milliseconds = static_cast<float>(*end - *start) / 1e6F;
}

void cuEventDestroy(const std::int64_t* event) { delete event; }

cu::Result report(Code code, const char* reason) {
  std::snprintf(last_reason.data(), last_reason.size(), "%s", reason);
  return static_cast<cu::Result>(code);
}

template <auto kFunction, class... Parameters>
void* entry_point(void (*)(Parameters...)) {
  return reinterpret_cast<void*>(+[](Parameters... arguments) {
    const std::lock_guard lock(mutex);
    try {
      kFunction(arguments...);
      return cu::Result::kSuccess;
    } catch (const Failure& failure) {
      return report(failure.code, failure.reason.c_str());
    } catch (const std::exception& error) {
      return report(Code::kInvalidValue, error.what());
    }
  });
}

void* find_entry_point(std::string_view wanted) {
#define WARPFOLD_OFFER(name, ...) \
  if (wanted == #name) return entry_point<name>(name);
  WARPFOLD_DRIVER_FUNCTIONS(WARPFOLD_OFFER)
  WARPFOLD_OFFER(cuGraphGetNodes)
#undef WARPFOLD_OFFER
  return nullptr;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) cu::Result cuDriverGetVersion(int* version) {
  *version = settings().driver_version;
  return cu::Result::kSuccess;
}

extern "C" __attribute__((visibility("default"))) cu::Result cuGetProcAddress_v2(
    const char* name, void** function, int /*version*/, std::uint64_t /*flags*/,
    unsigned* /*status*/) {
  *function = find_entry_point(name);
  return cu::Result::kSuccess;
}

}  // namespace warpfold::emulator
// NOLINTEND(readability-identifier-naming)
