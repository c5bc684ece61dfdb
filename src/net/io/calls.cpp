#include "net/io/calls.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <thread>

namespace warpfold::net {
namespace {

using std::chrono::nanoseconds;

constexpr std::chrono::milliseconds kLongestNap{10};
constexpr std::string_view kNoPlugIns = "warpfold cannot load C plug-ins";

Port u24(uint64 value) { return make_number(NumberKind::kU24, value & kPayloadMask); }

uint32 descriptor_in(World& world, Port& port) {
  const std::optional<uint32> descriptor = world.values.try_payload(port);
  if (!descriptor) throw Refusal{EBADF};
  return *descriptor;
}

Port call_open(World& world, Port& argument) {
  const auto [path, mode] = world.values.pair(argument);
  return u24(world.descriptors.open(world.values.text(path), world.values.text(mode)));
}

Port call_close(World& world, Port& argument) {
  world.descriptors.close(descriptor_in(world, argument));
  return kEraserPort;
}

Port call_flush(World& world, Port& argument) {
  world.descriptors.flush(descriptor_in(world, argument));
  return kEraserPort;
}

Port call_read(World& world, Port& argument) {
  const auto [file, count] = world.values.pair(argument);
  const uint32 descriptor = descriptor_in(world, file);
  return world.values.make_bytes(world.descriptors.read(descriptor, world.values.payload(count)));
}

Port call_write(World& world, Port& argument) {
  const auto [file, bytes] = world.values.pair(argument);
  const uint32 descriptor = descriptor_in(world, file);
  world.descriptors.write(descriptor, world.values.bytes(bytes));
  return kEraserPort;
}

Port call_seek(World& world, Port& argument) {
  constexpr std::array kOrigins = {SEEK_SET, SEEK_CUR, SEEK_END};
  const auto [file, place] = world.values.pair(argument);
  const auto [offset, whence] = world.values.pair(place);
  const uint32 descriptor = descriptor_in(world, file);
  const uint32 origin = world.values.payload(whence);
  if (origin >= kOrigins.size()) throw Malformed();
  const int32 signed_offset = static_cast<int32>(world.values.payload(offset) << 8) >> 8;
  world.descriptors.seek(descriptor, signed_offset, kOrigins.at(origin));
  return kEraserPort;
}

Port call_get_time(World& world, Port& /*argument*/) {
  const uint64 now = nanoseconds(Clock::now().time_since_epoch()).count();
  return world.machine.pair(u24(now >> 24), u24(now));
}

Port call_sleep(World& world, Port& argument) {
  const auto [high, low] = world.values.pair(argument);
  const nanoseconds length(int64{world.values.payload(high)} << 24 | world.values.payload(low));
  world.descriptors.flush_standard_output();
  for (const Clock::time_point end = Clock::now() + length; Clock::now() < end;) {
    world.machine.check_limits();
    std::this_thread::sleep_until(std::min(end, Clock::now() + kLongestNap));
  }
  return kEraserPort;
}

struct Call {
  std::string_view name;
  Port (*run)(World&, Port& argument);
};

constexpr auto kCalls = std::to_array<Call>({
    {"OPEN", call_open},
    {"CLOSE", call_close},
    {"FLUSH", call_flush},
    {"READ", call_read},
    {"WRITE", call_write},
    {"SEEK", call_seek},
    {"GET_TIME", call_get_time},
    {"SLEEP", call_sleep},
});

std::string name_in(World& world, Port& port) {
  try {
    return world.values.text(port);
  } catch (const Malformed&) {
    return "";
  }
}

}  // namespace

Port answer_call(World& world, Port& name, Port& argument) {
  Values& values = world.values;
  const std::string text = name_in(world, name);
  if (text == "DL_OPEN" || text == "DL_CALL" || text == "DL_CLOSE") {
    return values.make(kErr, values.make(kInnerError, values.make_bytes(kNoPlugIns)));
  }
  const auto* call = std::ranges::find(kCalls, text, &Call::name);
  if (call == kCalls.end()) return values.make(kErr, values.make(kNameError));
  try {
    return values.make(kOk, call->run(world, argument));
  } catch (const Malformed&) {
    return values.make(kErr, values.make(kTypeError));
  } catch (const Refusal& refusal) {
    const Port number = make_number(NumberKind::kI24, refusal.number);
    return values.make(kErr, values.make(kInnerError, number));
  }
}

}  // namespace warpfold::net
