#include "emulator/streams.hpp"

#include <map>

#include "emulator/failure.hpp"

namespace warpfold::emulator {
namespace {

using enum cu::CaptureStatus;

auto& created = *new std::map<const void*, std::unique_ptr<Stream>>;
auto& default_streams = *new std::map<int, Stream>;
cu::Id last_id = 0;

bool is_default(cu::Stream handle) { return cu::address_of(handle) <= 2; }

template <class Predicate>
bool spoil_captures(Predicate concerned) {
  bool any = false;
  for (const auto& [handle, stream] : created) {
    if (stream->status == kNone || !concerned(*stream)) continue;
    stream->status = kInvalidated;
    any = true;
  }
  return any;
}

bool holds_up_default_stream(const Stream& stream) {
  return stream.status != kNone && stream.blocking && stream.device == current_device();
}

Stream& use(cu::Stream handle) {
  require(!is_default(handle) || !spoil_captures(holds_up_default_stream), Code::kCaptureImplicit,
          "the default stream was used while a blocking stream is being captured");
  return stream_of(handle);
}

}  // namespace

std::vector<int>& context_stack() {
  // Not destroyed with the thread, since static objects may still free memory after that.
  static auto& stacks = *new std::map<std::thread::id, std::vector<int>>;
  return stacks[std::this_thread::get_id()];
}

int current_device() {
  require(!context_stack().empty(), Code::kInvalidContext, "no context is current");
  return context_stack().back();
}

cu::CaptureMode& thread_capture_mode() {
  thread_local cu::CaptureMode mode = cu::CaptureMode::kGlobal;
  return mode;
}

std::int64_t& device_nanoseconds() {
  static std::int64_t now = 0;
  return now;
}

Stream* create_stream(bool blocking) {
  auto stream = std::make_unique<Stream>();
  stream->device = current_device();
  stream->id = ++last_id;
  stream->blocking = blocking;
  Stream* handle = stream.get();
  created[handle] = std::move(stream);
  return handle;
}

void destroy_stream(cu::Stream handle) {
  require(created.erase(handle) == 1, Code::kInvalidHandle, "no such stream");
}

Stream& stream_of(cu::Stream handle) {
  if (is_default(handle)) {
    Stream& stream = default_streams[current_device()];
    if (stream.id == 0) stream.id = ++last_id;
    stream.device = current_device();
    return stream;
  }
  const auto found = created.find(handle);
  require(found != created.end(), Code::kInvalidHandle, "no such stream");
  return *found->second;
}

cu::CaptureStatus capture_status(cu::Stream handle) {
  if (is_default(handle)) {
    for (const auto& [other, stream] : created) {
      require(!holds_up_default_stream(*stream), Code::kCaptureImplicit,
              "the default stream is unusable while a blocking stream is being captured");
    }
  }
  return stream_of(handle).status;
}

void begin_capture(cu::Stream handle, cu::CaptureMode mode) {
  require(!is_default(handle), Code::kCaptureUnsupported, "the default stream cannot be captured");
  Stream& stream = stream_of(handle);
  require(stream.status == kNone, Code::kIllegalState, "the stream is being captured already");
  stream.status = kActive;
  stream.mode = mode;
  stream.capturing_thread = std::this_thread::get_id();
  stream.graph = std::make_unique<Graph>();
}

std::unique_ptr<Graph> end_capture(cu::Stream handle) {
  Stream& stream = stream_of(handle);
  const cu::CaptureStatus status = stream.status;
  stream.status = kNone;
  std::unique_ptr<Graph> graph = std::move(stream.graph);
  require(status != kNone, Code::kIllegalState, "the stream is not being captured");
  require(status == kActive, Code::kCaptureInvalidated, "an earlier call spoiled the capture");
  return graph;
}

void forbid_during_capture() {
  using enum cu::CaptureMode;
  const cu::CaptureMode mode = thread_capture_mode();
  if (mode == kRelaxed) return;
  const bool spoiled = spoil_captures([mode](const Stream& stream) {
    if (stream.capturing_thread == std::this_thread::get_id()) return stream.mode != kRelaxed;
    return mode == kGlobal && stream.mode == kGlobal;
  });
  require(!spoiled, Code::kCaptureUnsupported, "this call is not permitted during a capture");
}

void forbid_on_captured_stream(cu::Stream handle) {
  Stream& stream = use(handle);
  if (stream.status == kNone) return;
  stream.status = kInvalidated;
  throw Failure{Code::kCaptureUnsupported, "this call is not permitted on a captured stream"};
}

void enqueue(cu::Stream handle, std::function<void()> work) {
  const Stream& stream = use(handle);
  require(stream.status != kInvalidated, Code::kCaptureInvalidated,
          "an earlier call spoiled the capture");
  if (stream.status == kActive) {
    stream.graph->nodes.push_back(std::move(work));
  } else {
    work();
  }
}

}  // namespace warpfold::emulator
