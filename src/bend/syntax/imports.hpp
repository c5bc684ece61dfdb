// What an import means: the files that it needs, and the names that it binds.
#pragma once

#include "bend/syntax/files.hpp"

namespace warpfold::bend {

/// Names, each with the full name that it stands for.
using Names = std::map<std::string, std::string>;

/// What one import takes from one file.
struct Imported {
  File* file = nullptr;
  Names values{};
  Names types{};
};

/// Throws SourceError if the import names nothing, or is ambiguous.
std::vector<Imported> resolve_import(const Import& import, const File& importer, Files& files);

}  // namespace warpfold::bend
