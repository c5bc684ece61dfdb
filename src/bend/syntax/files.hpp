// Finds and parses the files of a program, each one once.
#pragma once

#include <map>

#include "bend/syntax/parser.hpp"

namespace warpfold::bend {

struct File {
  const SourceFile* source = nullptr;
  std::string path;  ///< From the main file's folder, without ".bend": "lib/shapes".
  Module module;
  Scope own;  ///< What the file itself defines.
  /// For each of its types, the constructors as they are written.
  std::unordered_map<std::string, std::vector<std::string>> constructors;
};

/// Parses `source`, which `program` then keeps. The full name of all that it defines begins with
/// `prefix`, and `module` has those names.
File parse_file(SourceFile source, const std::string& prefix, Program& program);

/// "lib" and "shapes" give "lib/shapes".
std::string join_paths(const std::string& folder, const std::string& name);

class Files {
 public:
  Files(SourceFile main_file, Program& program);

  File& main() { return *main_; }

  /// What `path` may mean in an import of `importer`, as paths from the main file's folder. As in
  /// Bend, the first never leaves that folder; a second one follows every "..".
  static std::vector<std::string> places(const File& importer, const std::string& path);

  /// Null if there is no such file. `import` is where to report one that cannot be read.
  File* find(const std::string& path, const Span& import);

  bool is_folder(const std::string& path) const;

  /// The Bend files in a folder, in order, without ".bend".
  std::vector<std::string> list(const std::string& folder) const;

  /// For messages: as the user would write it from the working directory.
  std::string shown(const std::string& path) const { return in_quotes((root_ / path).string()); }

 private:
  Program& program_;
  std::filesystem::path root_;
  std::map<std::string, File> files_;  ///< By a path with no links, so that each has one key.
  File* main_;
};

}  // namespace warpfold::bend
