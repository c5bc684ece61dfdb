// Reading files, writing them whole or not at all, and where the cache lives.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace warpfold {

/// Writes `parts`, one after another, to a temporary file and renames it to `path`, so that readers
/// see the old file or all of the new one. A symbolic link is followed, and an existing file keeps
/// its permissions. A pipe or a device is written in place. Throws FileError.
void write_file_atomically(const std::filesystem::path& path,
                           std::initializer_list<std::string_view> parts);

/// The bytes of a regular file, or nothing if it cannot be read.
std::optional<std::string> try_read_file(const std::filesystem::path& path);

/// WARPFOLD_CACHE_DIR, or "warpfold" in XDG_CACHE_HOME or ~/.cache. It need not exist. Empty if
/// there is no home, or if WARPFOLD_CACHE_DIR is set to the empty string.
std::filesystem::path cache_directory();

}  // namespace warpfold
