#include "bend/syntax/files.hpp"

namespace warpfold::bend {
namespace {

namespace fs = std::filesystem;

std::string identity(const fs::path& path) {
  std::error_code error;
  const fs::path canonical = fs::canonical(path, error);
  return (error ? path : canonical).string();
}

}  // namespace

File parse_file(SourceFile source, const std::string& prefix, Program& program) {
  File file;
  file.source = &program.files.emplace_back(std::move(source));
  file.module = parse_module(*file.source, program.terms);
  const auto declare = [&](auto& names, std::string& name) {
    names.emplace(name, prefix + name);
    name.insert(0, prefix);
  };
  for (Definition& definition : file.module.definitions) declare(file.own.values, definition.name);
  for (DataType& type : file.module.types) {
    std::vector<std::string>& constructors = file.constructors[type.name];
    declare(file.own.types, type.name);
    for (Constructor& constructor : type.constructors) {
      constructors.push_back(constructor.name);
      declare(file.own.values, constructor.name);
    }
  }
  return file;
}

std::string join_paths(const std::string& folder, const std::string& name) {
  return folder.empty() ? name : folder + '/' + name;
}

Files::Files(SourceFile main_file, Program& program)
    : program_(program), root_(fs::path(main_file.name()).parent_path()) {
  const fs::path path = main_file.name();
  main_ = &(files_[identity(path)] = parse_file(std::move(main_file), {}, program));
  main_->path = path.stem().string();
}

std::vector<std::string> Files::places(const File& importer, const std::string& path) {
  const fs::path written = fs::path(path).relative_path();
  const bool from_importer =
      !written.empty() && (*written.begin() == "." || *written.begin() == "..");
  const fs::path folder = from_importer ? fs::path(importer.path).parent_path() : fs::path();
  std::string exact;
  std::string inside;
  for (const fs::path& part : (folder / written).lexically_normal()) {
    if (part.empty() || part == ".") continue;
    exact = join_paths(exact, part.string());
    if (part != "..") inside = join_paths(inside, part.string());
  }
  // A file that is already outside the folder finds its neighbours there.
  if (exact == inside || importer.path.starts_with("../")) return {exact};
  return {inside, exact};
}

File* Files::find(const std::string& path, const Span& import) {
  const fs::path location = root_ / (path + ".bend");
  std::error_code error;
  if (path.empty() || !fs::is_regular_file(location, error)) return nullptr;
  const std::string key = identity(location);
  if (const auto known = files_.find(key); known != files_.end()) return &known->second;
  try {
    File& file = files_[key] = parse_file(SourceFile::read(location), path + '/', program_);
    file.path = path;
    return &file;
  } catch (const FileError& failure) {
    throw SourceError(import, failure.what());
  }
}

bool Files::is_folder(const std::string& path) const {
  std::error_code error;
  return fs::is_directory(root_ / path / ".", error);
}

std::vector<std::string> Files::list(const std::string& folder) const {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(root_ / folder / ".", error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().stem().string();
    // What no import could name, such as an editor's backup, is not part of the program.
    if (entry->path().extension() == ".bend" && !name.starts_with('.') &&
        std::ranges::all_of(name, is_name_character) && name.find("__") == std::string::npos) {
      names.push_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace warpfold::bend
