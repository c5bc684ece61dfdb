#include "net/io/descriptors.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/text.hpp"

namespace warpfold::net {
namespace {

constexpr std::uint32_t kInput = 0;
constexpr std::uint32_t kOutput = 1;
constexpr std::uint32_t kErrors = 2;
constexpr std::uint32_t kFirstFile = 3;

FileError write_error(const std::string& name, Refusal refusal) {
  return FileError(
      concat("cannot write to ", name, ": ", std::generic_category().message(refusal.number)));
}

}  // namespace

Descriptors::Descriptors(const Streams& streams, std::function<void()> check_limits)
    : streams_(streams), waits_{[this] { flush_standard_output(); }, std::move(check_limits)} {
  const auto add = [&](const char* name, std::istream* input, std::ostream* output) {
    const bool redirected = input != nullptr || output != nullptr;
    entries_.push_back({redirected ? stream_channel(input, output, waits_)
                                   : standard_channel(static_cast<int>(entries_.size()), waits_),
                        name});
  };
  add("standard input", streams.input, nullptr);
  add("standard output", nullptr, streams.output);
  add("standard error", nullptr, streams.errors);
}

Channel& Descriptors::channel(std::uint32_t descriptor) {
  if (descriptor >= entries_.size() || !entries_[descriptor].channel) throw Refusal{EBADF};
  return *entries_[descriptor].channel;
}

void Descriptors::announce(std::uint32_t descriptor, std::string_view text) {
  if (channel(descriptor).is_terminal() && streams_.before_terminal_use) {
    streams_.before_terminal_use(text);
  }
}

void Descriptors::send(std::uint32_t descriptor, const std::function<void(Channel&)>& step) {
  Channel& target = channel(descriptor);
  try {
    step(target);
  } catch (const Refusal& refusal) {
    if (descriptor != kOutput && descriptor != kErrors) throw;
    throw write_error(entries_[descriptor].name, refusal);
  }
}

std::uint32_t Descriptors::open(const std::string& path, std::string_view mode) {
  Entry entry = {open_channel(path, mode, waits_), concat("'", path, "'")};
  auto free = std::find_if(entries_.begin() + kFirstFile, entries_.end(),
                           [](const Entry& other) { return !other.channel; });
  if (free == entries_.end()) free = entries_.emplace(free);
  *free = std::move(entry);
  return free - entries_.begin();
}

std::string Descriptors::read(std::uint32_t descriptor, std::size_t count) {
  announce(descriptor, {});
  return channel(descriptor).read(count);
}

void Descriptors::write(std::uint32_t descriptor, std::string_view bytes) {
  // The two often go to one place.
  if (descriptor == kErrors) flush_standard_output();
  announce(descriptor, bytes);
  send(descriptor, [&](Channel& target) { target.write(bytes); });
  if (descriptor == kErrors) flush(descriptor);
}

void Descriptors::seek(std::uint32_t descriptor, std::int64_t offset, int whence) {
  if (descriptor != kInput) flush(descriptor);
  channel(descriptor).seek(offset, whence);
}

void Descriptors::flush(std::uint32_t descriptor) { send(descriptor, &Channel::flush); }

void Descriptors::close(std::uint32_t descriptor) {
  send(descriptor, [&](Channel& /*target*/) {
    // As in C, the descriptor is free even if this fails.
    const std::unique_ptr<Channel> closing = std::move(entries_[descriptor].channel);
    closing->close();
  });
}

void Descriptors::flush_standard_output() {
  if (entries_[kOutput].channel) flush(kOutput);
}

void Descriptors::close_all() {
  std::exception_ptr first;
  for (std::uint32_t descriptor = 0; descriptor < entries_.size(); ++descriptor) {
    try {
      if (entries_[descriptor].channel) close(descriptor);
    } catch (const Refusal& refusal) {
      if (!first) first = std::make_exception_ptr(write_error(entries_[descriptor].name, refusal));
    } catch (const Error&) {
      if (!first) first = std::current_exception();
    }
  }
  if (first) std::rethrow_exception(first);
}

}  // namespace warpfold::net
