// Compiled code, kept between runs in `cache_directory()`. Processes may share it freely.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpfold::gpu {

/// A 128-bit FNV-1a hash of a sequence of strings. It guards against accidents, not attackers.
class Digest {
 public:
  Digest& add(std::string_view part);
  std::string hex() const;

 private:
  __uint128_t state_ = (__uint128_t{0x6c62272e07bb0142} << 64) | 0x62b821756295c58d;
};

/// Nothing if the entry is absent, damaged or of another format.
std::optional<std::string> read_cache(const Digest& key);

/// Does nothing if the cache cannot be written.
void write_cache(const Digest& key, std::string_view payload);

struct CacheUsage {
  std::int64_t entries = 0;
  std::int64_t bytes = 0;
};

CacheUsage cache_usage();

}  // namespace warpfold::gpu
