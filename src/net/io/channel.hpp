// What one of a program's descriptors stands for: a file, a pipe, a terminal or a C++ stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

namespace warpfold::net {

/// The system said no. The program gets the number as its answer.
struct Refusal {
  int number;  ///< As in errno.
};

/// Buffered. Every function but the destructor may throw Refusal.
class Channel {
 public:
  virtual ~Channel() = default;

  /// Fewer than `count` bytes only at the end of the input, or of a terminal's line.
  virtual std::string read(std::size_t count) = 0;
  virtual void write(std::string_view bytes) = 0;
  virtual void seek(std::int64_t offset, int whence) = 0;
  virtual void flush() = 0;

  /// Without this call the destructor drops what is buffered.
  virtual void close() { flush(); }
  virtual bool is_terminal() const { return false; }
};

/// A channel never blocks for long without calling these. Either may throw, to end the wait.
struct Waits {
  std::function<void()> before_input;  ///< Once, when there is nothing to read yet.
  std::function<void()> meanwhile;     ///< Every few milliseconds.
};

/// `mode` is as for fopen. `waits` must outlive the channel. Throws Refusal.
std::unique_ptr<Channel> open_channel(const std::string& path, std::string_view mode,
                                      const Waits& waits);

/// The process's descriptor 0, 1 or 2, which stays open.
std::unique_ptr<Channel> standard_channel(int descriptor, const Waits& waits);

/// Either stream may be null.
std::unique_ptr<Channel> stream_channel(std::istream* input, std::ostream* output,
                                        const Waits& waits);

}  // namespace warpfold::net
