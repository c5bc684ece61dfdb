#include "gpu/disk_cache.hpp"

#include "base/files.hpp"
#include "warpfold/error.hpp"

namespace warpfold::gpu {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".kernel";

fs::path entry_path(const fs::path& directory, const Digest& key) {
  return directory / key.hex().append(kExtension);
}

// An entry is this line and then the payload. The checksum covers the key too, so that an entry
// under a wrong name is a miss.
std::string first_line(Digest key, std::string_view payload) {
  return "warpfold-cache 1 " + key.add(payload).hex() + "\n";
}

}  // namespace

Digest& Digest::add(std::string_view part) {
  constexpr __uint128_t kPrime = (__uint128_t{1} << 88) | 0x13b;
  // The length marks where one part ends and the next begins.
  __uint128_t state = (state_ ^ part.size()) * kPrime;
  for (const char byte : part) state = (state ^ static_cast<unsigned char>(byte)) * kPrime;
  state_ = state;
  return *this;
}

std::string Digest::hex() const {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (int shift = 124; shift >= 0; shift -= 4) text += kDigits[(state_ >> shift) & 15];
  return text;
}

std::optional<std::string> read_cache(const Digest& key) {
  const fs::path directory = cache_directory();
  if (directory.empty()) return std::nullopt;
  const std::optional<std::string> entry = try_read_file(entry_path(directory, key));
  if (!entry) return std::nullopt;
  const std::size_t line_end = entry->find('\n');
  if (line_end == std::string::npos) return std::nullopt;
  std::string payload = entry->substr(line_end + 1);
  if (!entry->starts_with(first_line(key, payload))) return std::nullopt;
  return payload;
}

void write_cache(const Digest& key, std::string_view payload) {
  const fs::path directory = cache_directory();
  if (directory.empty()) return;
  std::error_code ignored;
  // Whoever can write an entry chooses the code that runs.
  if (fs::create_directories(directory, ignored)) {
    fs::permissions(directory, fs::perms::owner_all, ignored);
  }
  try {
    write_file_atomically(entry_path(directory, key), {first_line(key, payload), payload});
  } catch (const FileError&) {
    // A full or read-only disk only means compiling again in the next run.
  }
}

CacheUsage cache_usage() {
  CacheUsage usage;
  std::error_code error;
  for (fs::directory_iterator entry(cache_directory(), error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code vanished;
    const std::uintmax_t bytes = entry->file_size(vanished);
    if (vanished || entry->path().extension() != kExtension) continue;
    ++usage.entries;
    usage.bytes += static_cast<std::int64_t>(bytes);
  }
  return usage;
}

}  // namespace warpfold::gpu
