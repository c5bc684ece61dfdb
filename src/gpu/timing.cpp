#include "gpu/timing.hpp"

#include "gpu/context.hpp"
#include "gpu/memory.hpp"

namespace warpfold::gpu {
namespace {

constexpr std::string_view kAction = "time work on the GPU";

// Each of these objects knows its own context, so none need be current when it is destroyed.
template <class Object>
Handle own(Object* object, cu::Result (*destroy)(Object*)) {
  return Handle(object, [destroy](Object* owned) {
    if (owned != nullptr) destroy(owned);
  });
}

Handle make_event() {
  void* event = nullptr;
  check(driver().cuEventCreate(&event, 0), kAction);
  return own(event, driver().cuEventDestroy);
}

}  // namespace

Timer::Timer(int device) : device_(device) {
  const ContextScope scope(device);
  Stream stream = nullptr;
  check(driver().cuStreamCreate(&stream, cu::kStreamNonBlocking), "create a stream");
  stream_ = own(stream, driver().cuStreamDestroy);
}

Handle Timer::capture(const std::function<void()>& work) const {
  const Driver& api = driver();
  const ContextScope scope(device_);
  // Relaxed, so that the program's other threads may go on allocating and waiting.
  check(api.cuStreamBeginCapture(stream(), cu::CaptureMode::kRelaxed), kAction);
  cu::Graph graph = nullptr;
  try {
    work();
  } catch (...) {
    api.cuStreamEndCapture(stream(), &graph);
    own(graph, api.cuGraphDestroy);
    throw;
  }
  check(api.cuStreamEndCapture(stream(), &graph), kAction);
  const Handle captured = own(graph, api.cuGraphDestroy);
  void* instance = nullptr;
  check(api.cuGraphInstantiateWithFlags(&instance, graph, 0), kAction);
  return own(instance, api.cuGraphExecDestroy);
}

void Timer::replay(const Handle& graph) const {
  const ContextScope scope(device_);
  check(driver().cuGraphLaunch(graph.get(), stream()), kAction);
}

std::vector<double> Timer::time(std::span<const Handle> graphs,
                                const std::function<void()>& prepare) const {
  if (graphs.empty()) return {};
  const Driver& api = driver();
  const RelaxedCapture relaxed;
  const ContextScope scope(device_);
  std::vector<Handle> events(2 * graphs.size());
  for (Handle& event : events) event = make_event();

  replay(graphs.front());
  for (std::size_t i = 0; i < graphs.size(); ++i) {
    prepare();
    check(api.cuEventRecord(events[2 * i].get(), stream()), kAction);
    replay(graphs[i]);
    check(api.cuEventRecord(events[2 * i + 1].get(), stream()), kAction);
  }
  synchronize(device_, stream());

  std::vector<double> microseconds;
  for (std::size_t i = 0; i < events.size(); i += 2) {
    float milliseconds = 0;
    check(api.cuEventElapsedTime(&milliseconds, events[i].get(), events[i + 1].get()), kAction);
    microseconds.push_back(1e3 * milliseconds);
  }
  return microseconds;
}

std::size_t free_memory_bytes(int device) {
  const RelaxedCapture relaxed;
  const ContextScope scope(device);
  std::size_t free = 0;
  std::size_t total = 0;
  check(driver().cuMemGetInfo(&free, &total), "query the GPU's memory");
  return free;
}

}  // namespace warpfold::gpu
