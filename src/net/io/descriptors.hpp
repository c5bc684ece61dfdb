// The descriptors that a program has open.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "net/io/channel.hpp"
#include "warpfold/net_settings.hpp"

namespace warpfold::net {

/// A function throws Refusal for what the program can be told. Programs ignore the answers of their
/// prints, so failing to write to descriptor 1 or 2 is a FileError instead.
class Descriptors {
 public:
  /// `check_limits` is called during waits, and throws to end them.
  Descriptors(const Streams& streams, std::function<void()> check_limits);
  Descriptors(const Descriptors&) = delete;
  Descriptors& operator=(const Descriptors&) = delete;

  /// The lowest free descriptor from 3.
  std::uint32_t open(const std::string& path, std::string_view mode);
  std::string read(std::uint32_t descriptor, std::size_t count);
  void write(std::uint32_t descriptor, std::string_view bytes);
  void seek(std::uint32_t descriptor, std::int64_t offset, int whence);
  void flush(std::uint32_t descriptor);
  void close(std::uint32_t descriptor);

  void flush_standard_output();

  /// Goes on after a failure, and then throws the first: a FileError, or what `check_limits` threw.
  void close_all();

 private:
  struct Entry {
    std::unique_ptr<Channel> channel;
    std::string name;
  };

  Channel& channel(std::uint32_t descriptor);
  void announce(std::uint32_t descriptor, std::string_view text);
  void send(std::uint32_t descriptor, const std::function<void(Channel&)>& step);

  const Streams& streams_;
  Waits waits_;
  std::vector<Entry> entries_;
};

}  // namespace warpfold::net
