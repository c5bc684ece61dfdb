#include "net/io/channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <istream>
#include <ostream>
#include <utility>

namespace warpfold::net {
namespace {

constexpr std::size_t kBufferBytes = 64 << 10;
constexpr int kPollMilliseconds = 10;

// Not stdio, whose waits cannot be ended. At most one of its two buffers holds anything.
class DescriptorChannel final : public Channel {
 public:
  /// `access` is O_RDONLY, O_WRONLY or O_RDWR.
  DescriptorChannel(int descriptor, int access, bool owned, const Waits& waits)
      : descriptor_(descriptor),
        access_(access),
        owned_(owned),
        terminal_(isatty(descriptor) != 0),
        seekable_(lseek(descriptor, 0, SEEK_CUR) >= 0),
        waits_(waits) {}

  ~DescriptorChannel() override {
    if (owned_) ::close(descriptor_);
  }

  std::string read(std::size_t count) override {
    if (access_ == O_WRONLY) throw Refusal{EBADF};
    flush();
    std::string bytes;
    while (bytes.size() < count) {
      if (unread() == 0 && ((terminal_ && !bytes.empty()) || !refill())) break;
      const std::size_t taken = std::min(unread(), count - bytes.size());
      bytes.append(input_, position_, taken);
      position_ += taken;
    }
    return bytes;
  }

  void write(std::string_view bytes) override {
    if (access_ == O_RDONLY) throw Refusal{EBADF};
    put_back();
    while (!bytes.empty()) {
      const std::string_view piece = bytes.substr(0, kBufferBytes);
      output_ += piece;
      bytes.remove_prefix(piece.size());
      if (terminal_ || output_.size() >= kBufferBytes) flush();
      if (!bytes.empty()) waits_.meanwhile();
    }
  }

  void seek(std::int64_t offset, int whence) override {
    if (!seekable_) throw Refusal{ESPIPE};
    flush();
    // Reading by lines steps back all the time.
    const std::int64_t target = static_cast<std::int64_t>(position_) + offset;
    if (whence == SEEK_CUR && target >= 0 && std::cmp_less_equal(target, input_.size())) {
      position_ = target;
      return;
    }
    put_back();
    if (lseek(descriptor_, offset, whence) < 0) throw Refusal{errno};
  }

  void flush() override {
    while (!output_.empty()) {
      while (!is_ready(POLLOUT, kPollMilliseconds)) waits_.meanwhile();
      // A pipe that is ready takes only so much without blocking.
      const std::size_t most = seekable_ ? output_.size() : PIPE_BUF;
      const ssize_t count = ::write(descriptor_, output_.data(), std::min(output_.size(), most));
      if (count >= 0) {
        output_.erase(0, count);
      } else if (!may_retry()) {
        output_.clear();
        throw Refusal{errno};
      }
    }
  }

  void close() override {
    flush();
    put_back();
    if (std::exchange(owned_, false) && ::close(descriptor_) != 0) throw Refusal{errno};
  }

  bool is_terminal() const override { return terminal_; }

 private:
  std::size_t unread() const { return input_.size() - position_; }

  bool is_ready(short events, int milliseconds) const {
    pollfd request = {descriptor_, events, 0};
    return poll(&request, 1, milliseconds) > 0;
  }

  bool may_retry() const {
    if (errno != EINTR && errno != EAGAIN) return false;
    waits_.meanwhile();
    return true;
  }

  // False at the end of the input.
  bool refill() {
    input_.clear();
    position_ = 0;
    if (!is_ready(POLLIN, 0)) waits_.before_input();
    ssize_t count = 0;
    do {
      waits_.meanwhile();
      while (!is_ready(POLLIN, kPollMilliseconds)) waits_.meanwhile();
      input_.resize(kBufferBytes);
      count = ::read(descriptor_, input_.data(), input_.size());
      input_.resize(std::max<ssize_t>(count, 0));
    } while (count < 0 && may_retry());
    if (count < 0) throw Refusal{errno};
    return count > 0;
  }

  // Leaves the descriptor where the program believes it to be.
  void put_back() {
    if (!seekable_) return;
    if (unread() > 0) lseek(descriptor_, -static_cast<off_t>(unread()), SEEK_CUR);
    input_.clear();
    position_ = 0;
  }

  int descriptor_;
  int access_;
  bool owned_;
  bool terminal_;
  bool seekable_;
  const Waits& waits_;
  std::string input_;
  std::size_t position_ = 0;
  std::string output_;
};

class StreamChannel final : public Channel {
 public:
  StreamChannel(std::istream* input, std::ostream* output, const Waits& waits)
      : input_(input), output_(output), waits_(waits) {}

  std::string read(std::size_t count) override {
    if (input_ == nullptr) throw Refusal{EBADF};
    if (input_->bad()) throw Refusal{EIO};
    if (std::cmp_less(input_->rdbuf()->in_avail(), count)) waits_.before_input();
    std::string bytes(count, '\0');
    input_->read(bytes.data(), static_cast<std::streamsize>(count));
    if (input_->bad()) throw Refusal{EIO};
    bytes.resize(input_->gcount());
    return bytes;
  }

  void write(std::string_view bytes) override {
    if (output_ == nullptr) throw Refusal{EBADF};
    if (!(*output_ << bytes)) throw Refusal{EIO};
  }

  void seek(std::int64_t /*offset*/, int /*whence*/) override { throw Refusal{ESPIPE}; }

  void flush() override {
    if (output_ != nullptr && !output_->flush()) throw Refusal{EIO};
  }

 private:
  std::istream* input_;
  std::ostream* output_;
  const Waits& waits_;
};

int flags_for(std::string_view mode) {
  const bool both = mode.find('+') != std::string_view::npos;
  if (mode.starts_with('r')) return both ? O_RDWR : O_RDONLY;
  if (!mode.starts_with('w') && !mode.starts_with('a')) throw Refusal{EINVAL};
  return (both ? O_RDWR : O_WRONLY) | O_CREAT | (mode.starts_with('w') ? O_TRUNC : O_APPEND) |
         (mode.find('x') != std::string_view::npos ? O_EXCL : 0);
}

bool is_named_pipe(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
}

}  // namespace

std::unique_ptr<Channel> open_channel(const std::string& path, std::string_view mode,
                                      const Waits& waits) {
  if (path.find('\0') != std::string::npos) throw Refusal{EINVAL};
  const int flags = flags_for(mode);
  while (true) {
    const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
    if (descriptor >= 0) {
      return std::make_unique<DescriptorChannel>(descriptor, flags & O_ACCMODE, true, waits);
    }
    const int number = errno;
    if (number != ENXIO || !is_named_pipe(path)) throw Refusal{number};
    // The pipe has no reader yet.
    waits.meanwhile();
    poll(nullptr, 0, kPollMilliseconds);
  }
}

std::unique_ptr<Channel> standard_channel(int descriptor, const Waits& waits) {
  // What the caller has printed comes first.
  if (descriptor == STDOUT_FILENO) std::fflush(stdout);
  const int access = descriptor == STDIN_FILENO ? O_RDONLY : O_WRONLY;
  return std::make_unique<DescriptorChannel>(descriptor, access, false, waits);
}

std::unique_ptr<Channel> stream_channel(std::istream* input, std::ostream* output,
                                        const Waits& waits) {
  return std::make_unique<StreamChannel>(input, output, waits);
}

}  // namespace warpfold::net
