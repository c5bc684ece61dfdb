// The bytes of a file, without reading them first.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

namespace warpfold::io {

/// Read-only. Copies share the bytes, which live until the last one goes. As with any mapping,
/// touching bytes that another process has since cut off raises SIGBUS.
class MappedFile {
 public:
  using Append = std::function<void(std::string_view)>;

  MappedFile() = default;

  /// A pipe cannot be mapped, so it is spooled. Throws FileError.
  explicit MappedFile(const std::filesystem::path& path);

  /// Holds all that `produce` appends: in memory up to 64 MiB, and beyond that in a nameless
  /// temporary file, whose pages the system can evict. Throws FileError.
  static MappedFile spool(const std::function<void(const Append&)>& produce);

  std::string_view bytes() const { return bytes_; }

 private:
  static MappedFile map(int descriptor, std::size_t size, const std::filesystem::path& path);

  std::shared_ptr<const void> owner_;
  std::string_view bytes_;
};

/// Throws FileError with the message "<path>: <problem>".
[[noreturn]] void throw_file_error(const std::filesystem::path& path, std::string_view problem);

}  // namespace warpfold::io
