// Contexts, streams and graphs. Work runs when it is queued, unless its stream is being captured.
#pragma once

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "gpu/driver_types.hpp"

namespace warpfold::emulator {

namespace cu = gpu::cu;

struct Graph {
  std::vector<std::function<void()>> nodes;
  std::vector<std::shared_ptr<void>> user_objects;
};

struct Stream {
  int device = 0;
  cu::Id id = 0;
  bool blocking = true;

  cu::CaptureStatus status = cu::CaptureStatus::kNone;
  cu::CaptureMode mode = cu::CaptureMode::kGlobal;
  std::thread::id capturing_thread;
  std::unique_ptr<Graph> graph;
};

/// The calling thread's stack of contexts, as device numbers.
std::vector<int>& context_stack();
int current_device();

cu::CaptureMode& thread_capture_mode();

/// A clock that only kernels advance: by a microsecond, and a millisecond shared among their
/// threads. It models no card, but gives the same times on every run.
std::int64_t& device_nanoseconds();

Stream* create_stream(bool blocking);
void destroy_stream(cu::Stream handle);

/// Null and the driver's two special handles all name the current context's default stream.
Stream& stream_of(cu::Stream handle);

/// Fails for the default stream while a blocking stream is being captured.
cu::CaptureStatus capture_status(cu::Stream handle);

void begin_capture(cu::Stream handle, cu::CaptureMode mode);
std::unique_ptr<Graph> end_capture(cu::Stream handle);

/// For the calls that CUDA deems unsafe: fails, and spoils the captures concerned, unless the
/// thread's capture mode allows them.
void forbid_during_capture();

/// For calls that no mode allows on a stream that is being captured.
void forbid_on_captured_stream(cu::Stream handle);

void enqueue(cu::Stream handle, std::function<void()> work);

}  // namespace warpfold::emulator
