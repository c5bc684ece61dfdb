// All the tensors in some files and folders, and choosing among them by name.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/stored_tensor.hpp"

namespace warpfold::io {

struct Catalog {
  /// In the order of their names, with "layer.2" before "layer.10". A name that several files use
  /// becomes "<path>:<name>".
  std::vector<StoredTensor> tensors;
  std::vector<std::filesystem::path> files;  ///< Every file that was opened.
  bool single = false;  ///< One tensor was asked for, rather than however many there are.
};

/// Takes .npy and .safetensors files, indexes of sharded checkpoints, and folders of any of them.
/// Only headers are read. Throws FileError, also when there is no tensor at all.
Catalog open_catalog(std::span<const std::filesystem::path> paths);

/// Keeps the tensors that have one of the `names`, or else match it as a shell pattern. Throws
/// ValueError, with the nearest name, for one that finds nothing.
void select_tensors(Catalog& catalog, std::span<const std::string> names);

}  // namespace warpfold::io
