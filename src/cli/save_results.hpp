// The results of an operation in the files that -o names.
#pragma once

#include <filesystem>
#include <span>

#include "cli/reduction.hpp"
#include "io/catalog.hpp"

namespace warpfold::cli {

/// The destinations must be one .safetensors file, or a .npy file for each output of a single
/// tensor; none may be an input. Throws UsageError.
void check_destinations(const OpInfo& info, std::span<const std::filesystem::path> destinations,
                        const io::Catalog& catalog);

/// Each file appears whole or not at all. Throws FileError.
void save_results(const OpInfo& info, std::span<const std::filesystem::path> destinations,
                  std::span<const Outcome> outcomes, bool single);

}  // namespace warpfold::cli
