#include "io/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <optional>
#include <string>
#include <system_error>

#include "base/text.hpp"
#include "io/printable.hpp"
#include "warpfold/error.hpp"

namespace warpfold::io {
namespace {

constexpr std::size_t kMostSpooledInMemory = std::size_t{64} << 20;

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int number() const { return number_; }

 private:
  int number_;
};

[[noreturn]] void throw_errno(const std::filesystem::path& path, std::string_view action,
                              std::string_view remedy = "") {
  const std::string cause = std::generic_category().message(errno);
  throw_file_error(path, concat("cannot ", action, ": ", cause, remedy));
}

// /tmp is often held in memory itself.
std::filesystem::path spool_directory() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

[[noreturn]] void throw_spool_error() {
  throw_errno(spool_directory(), "hold a temporary copy of the input",
              "; set TMPDIR to a folder with room");
}

int open_nameless_file() {
  std::string name = spool_directory() / "warpfold-XXXXXX";
  const int descriptor = ::mkstemp(name.data());
  if (descriptor < 0) throw_spool_error();
  ::unlink(name.c_str());
  return descriptor;
}

void write_spool(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_spool_error();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void drain(int descriptor, const std::filesystem::path& path, const MappedFile::Append& append) {
  std::string buffer(std::size_t{1} << 16, '\0');
  while (const ssize_t count = ::read(descriptor, buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) throw_errno(path, "read it");
    if (count > 0) append({buffer.data(), static_cast<std::size_t>(count)});
  }
}

}  // namespace

void throw_file_error(const std::filesystem::path& path, std::string_view problem) {
  throw FileError(concat(printable(path.native()), ": ", problem));
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (file.number() < 0 || ::fstat(file.number(), &status) != 0) throw_errno(path, "open it");
  if (S_ISREG(status.st_mode)) {
    *this = map(file.number(), status.st_size, path);
  } else if (S_ISFIFO(status.st_mode)) {
    *this = spool([&](const Append& append) { drain(file.number(), path, append); });
  } else {
    throw_file_error(path, "this is neither a regular file nor a pipe");
  }
}

MappedFile MappedFile::spool(const std::function<void(const Append&)>& produce) {
  const auto memory = std::make_shared<std::string>();
  std::optional<Descriptor> file;
  std::size_t size = 0;
  produce([&](std::string_view bytes) {
    size += bytes.size();
    if (size <= kMostSpooledInMemory) {
      memory->append(bytes);
      return;
    }
    if (!file) {
      file.emplace(open_nameless_file());
      write_spool(file->number(), *memory);
      std::string().swap(*memory);
    }
    write_spool(file->number(), bytes);
  });
  if (file) return map(file->number(), size, spool_directory());

  MappedFile result;
  result.owner_ = memory;
  result.bytes_ = *memory;
  return result;
}

MappedFile MappedFile::map(int descriptor, std::size_t size, const std::filesystem::path& path) {
  MappedFile result;
  if (size == 0) return result;
  void* address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) throw_errno(path, "map it into memory");
  result.owner_ = std::shared_ptr<void>(address, [size](void* start) { ::munmap(start, size); });
  result.bytes_ = {static_cast<const char*>(address), size};
  return result;
}

}  // namespace warpfold::io
