#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_write_error(const fs::path& path, int error) {
  throw FileError(
      concat("cannot write '", path.string(), "': ", std::generic_category().message(error)));
}

// Returns zero or an errno value.
int write_and_close(int file, std::initializer_list<std::string_view> parts) {
  int error = 0;
  for (std::string_view rest : parts) {
    while (!rest.empty() && error == 0) {
      const ssize_t written = ::write(file, rest.data(), rest.size());
      if (written >= 0) {
        rest.remove_prefix(written);
      } else if (errno != EINTR) {
        error = errno;
      }
    }
  }
  return ::close(file) != 0 && error == 0 ? errno : error;
}

// Unlike `canonical`, this also follows a link to a file that does not exist yet.
fs::path follow_links(const fs::path& path) {
  constexpr int kMostLinks = 40;
  fs::path target = path;
  for (int i = 0; i < kMostLinks; ++i) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(target, not_a_link);
    if (not_a_link) return target;
    target = target.parent_path() / next;
  }
  throw_write_error(path, ELOOP);
}

}  // namespace

void write_file_atomically(const fs::path& path, std::initializer_list<std::string_view> parts) {
  struct stat existing {};
  const bool exists = ::stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    const int file = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    const int error = file < 0 ? errno : write_and_close(file, parts);
    if (error != 0) throw_write_error(path, error);
    return;
  }

  static std::atomic<unsigned> serial = 0;
  const fs::path target = follow_links(path);
  fs::path temporary;
  int file = -1;
  while (file < 0) {
    temporary = target.parent_path() / concat(".warpfold-", ::getpid(), "-", serial++, ".tmp");
    file = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && errno != EEXIST) throw_write_error(path, errno);
  }
  if (exists) ::fchmod(file, existing.st_mode & 0777);
  int error = write_and_close(file, parts);
  if (error == 0 && ::rename(temporary.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) {
    ::unlink(temporary.c_str());
    throw_write_error(path, error);
  }
}

std::optional<std::string> try_read_file(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) return std::nullopt;
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size))) return std::nullopt;
  return bytes;
}

fs::path cache_directory() {
  if (const char* chosen = std::getenv("WARPFOLD_CACHE_DIR")) return chosen;
  // The XDG specification has a relative path ignored.
  if (const char* base = std::getenv("XDG_CACHE_HOME"); base != nullptr && *base == '/') {
    return fs::path(base) / "warpfold";
  }
  if (const char* home = std::getenv("HOME"); home != nullptr && *home != '\0') {
    return fs::path(home) / ".cache" / "warpfold";
  }
  return {};
}

}  // namespace warpfold
