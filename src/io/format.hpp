// What kind of file this is, judged by its bytes rather than its name.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace warpfold::io {

enum class Format : std::uint8_t { kNpy, kSafetensors, kShardIndex };

/// For any other file, throws a FileError that says what it seems to be and how to convert it.
Format detect_format(std::string_view bytes, const std::filesystem::path& path);

}  // namespace warpfold::io
