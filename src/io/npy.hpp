// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <filesystem>
#include <string_view>

#include "io/stored_tensor.hpp"

namespace warpfold::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The tensor is named after the path. `file` must start with kNpyMagic. Throws FileError.
StoredTensor read_npy(const MappedFile& file, const std::filesystem::path& path);

/// Takes a dense row-major view on the CPU. The format has no bfloat16, so that becomes float32.
/// The file appears whole or not at all. Throws FileError.
void write_npy(const std::filesystem::path& path, const ConstView& tensor);

}  // namespace warpfold::io
