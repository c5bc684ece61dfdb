// Streams and graphs for tests, on whichever driver is loaded: a real one or the emulator.
#pragma once

#include <cstddef>
#include <string>

#include "gpu/context.hpp"
#include "gpu/device.hpp"
#include "warpfold/error.hpp"
#include "warpfold/view.hpp"

/// Skips the calling test, and says why, unless kernels can run on the first card.
#define WARPFOLD_SKIP_WITHOUT_GPU()                                                   \
  if (const std::string problem = ::warpfold::gpu::why_unusable(0); !problem.empty()) \
  GTEST_SKIP() << problem

namespace warpfold::testing {

/// Calls a driver function that the library itself does not use. Throws DeviceError.
template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  void* address = nullptr;
  gpu::driver().get_proc_address(name, &address, gpu::cu::kApiVersion, 0, nullptr);
  if (address == nullptr) throw DeviceError(std::string("the driver lacks ") + name);
  gpu::check(reinterpret_cast<gpu::cu::Result (*)(Arguments...)>(address)(arguments...),
             std::string("call ") + name);
}

inline bool on_emulator() { return gpu::device_limits(0).name.starts_with("Emulated"); }

class TestStream {
 public:
  /// A blocking stream is tied to the default stream, which is unusable while it is captured.
  explicit TestStream(int device = 0, bool blocking = true) {
    const gpu::ContextScope scope(device);
    call_driver("cuStreamCreate", &stream_, blocking ? 0U : gpu::cu::kStreamNonBlocking);
  }
  ~TestStream() { call_driver("cuStreamDestroy", stream_); }
  TestStream(const TestStream&) = delete;
  TestStream& operator=(const TestStream&) = delete;

  Stream get() const { return stream_; }
  operator Stream() const { return stream_; }

 private:
  Stream stream_ = nullptr;
};

class TestGraph {
 public:
  /// Captures what `work()` queues on `stream`, in global mode, the strictest. Throws DeviceError
  /// if anything spoiled the capture.
  template <class Work>
  TestGraph(Stream stream, Work&& work, int device = 0) : device_(device) {
    const gpu::ContextScope scope(device);
    call_driver("cuStreamBeginCapture", stream, gpu::cu::CaptureMode::kGlobal);
    try {
      work();
    } catch (...) {
      abandon_capture(stream);
      throw;
    }
    call_driver("cuStreamEndCapture", stream, &graph_);
    call_driver("cuGraphGetNodes", graph_, static_cast<void**>(nullptr), &node_count_);
    call_driver("cuGraphInstantiateWithFlags", &instance_, graph_, 0ULL);
    // As in PyTorch, only the instance lives on.
    call_driver("cuGraphDestroy", graph_);
  }
  ~TestGraph() { call_driver("cuGraphExecDestroy", instance_); }
  TestGraph(const TestGraph&) = delete;
  TestGraph& operator=(const TestGraph&) = delete;

  /// Queues the graph, without waiting for it.
  void replay(Stream stream) const {
    const gpu::ContextScope scope(device_);
    call_driver("cuGraphLaunch", instance_, stream);
  }

  std::size_t node_count() const { return node_count_; }

 private:
  void abandon_capture(Stream stream) {
    try {
      call_driver("cuStreamEndCapture", stream, &graph_);
      call_driver("cuGraphDestroy", graph_);
    } catch (const DeviceError&) {
      // A spoiled capture ends with an error, and the one that spoiled it says more.
    }
  }

  int device_;
  gpu::cu::Graph graph_ = nullptr;
  void* instance_ = nullptr;
  std::size_t node_count_ = 0;
};

}  // namespace warpfold::testing
