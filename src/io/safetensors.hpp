// The .safetensors format, and the index of a sharded checkpoint.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/stored_tensor.hpp"

namespace warpfold::io {

/// The tensors must cover the data exactly, as the format demands. Throws FileError.
std::vector<StoredTensor> read_safetensors(const MappedFile& file,
                                           const std::filesystem::path& path);

struct Shard {
  std::filesystem::path path;
  std::vector<std::string> tensor_names;
};

/// Reads a file such as model.safetensors.index.json, without opening the shards. Throws FileError.
std::vector<Shard> read_shard_index(const MappedFile& file, const std::filesystem::path& path);

struct NamedTensor {
  std::string name;
  ConstView view;  ///< Dense, row-major and on the CPU.
};

/// The file appears whole or not at all. Throws FileError, or ValueError for a repeated name.
void write_safetensors(const std::filesystem::path& path, std::span<const NamedTensor> tensors);

}  // namespace warpfold::io
