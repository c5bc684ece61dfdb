#include "bend/syntax/imports.hpp"

#include "bend/diagnostics.hpp"

namespace warpfold::bend {
namespace {

bool defines(const File* file, const std::string& name) {
  return file != nullptr && (file->own.values.contains(name) || file->own.types.contains(name));
}

// A type brings its constructors.
void bind_name(Imported& imported, const std::string& name, const std::string& as) {
  const Scope& own = imported.file->own;
  if (own.values.contains(name)) imported.values[as] = own.values.at(name);
  if (!own.types.contains(name)) return;
  imported.types[as] = own.types.at(name);
  for (const std::string& constructor : imported.file->constructors.at(name)) {
    imported.values[as + constructor.substr(name.size())] = own.values.at(constructor);
  }
}

Imported import_all_names(File& file) {
  return {&file,
          {file.own.values.begin(), file.own.values.end()},
          {file.own.types.begin(), file.own.types.end()}};
}

// Each name becomes `as/name`, and the one that is called like the file becomes `as`.
Imported import_file(File& file, const std::string& name, const std::string& as) {
  Imported imported{&file};
  const std::string stem = name.substr(name.rfind('/') + 1);
  for (const auto& [own, full] : file.own.values) imported.values[as + '/' + own] = full;
  for (const auto& [own, full] : file.own.types) imported.types[as + '/' + own] = full;
  bind_name(imported, stem, as);
  return imported;
}

[[noreturn]] void fail_ambiguous(const Import& import, const Files& files, const std::string& place,
                                 const std::string& name) {
  throw SourceError(import.name.span, in_quotes(name) + " is both a name in " +
                                          files.shown(place + ".bend") + " and the file " +
                                          files.shown(join_paths(place, name) + ".bend") +
                                          "; rename one of them");
}

[[noreturn]] void fail_missing(const Import& import, Files& files, const std::string& place) {
  const Binder& name = import.name;
  const File* file = files.find(place, name.span);
  if (file == nullptr && !files.is_folder(place)) {
    throw SourceError(name.span, "there is no file " + files.shown(place + ".bend") +
                                     " and no folder " + files.shown(place) +
                                     "; a path starts at the main file's folder, or with './' at "
                                     "this file's");
  }
  const std::string path = join_paths(place, name.name);
  if (files.is_folder(path)) {
    throw SourceError(name.span, files.shown(path) +
                                     " is a folder; name a file in it, or write 'from " +
                                     join_paths(import.path, name.name) + " import *'");
  }
  const std::vector<std::string> neighbours = files.list(place);
  std::vector<std::string_view> choices(neighbours.begin(), neighbours.end());
  if (file == nullptr) {
    throw SourceError(name.span, "there is no file " + files.shown(path + ".bend") +
                                     near_miss(name.name, choices));
  }
  for (const auto& entry : file->own.values) choices.push_back(entry.first);
  for (const auto& entry : file->own.types) choices.push_back(entry.first);
  throw SourceError(name.span, files.shown(place + ".bend") + " does not define " +
                                   in_quotes(name.name) + near_miss(name.name, choices));
}

std::vector<Imported> import_everything(const Import& import, Files& files,
                                        const std::string& place) {
  std::vector<Imported> result;
  File* file = files.find(place, import.name.span);
  if (file != nullptr) result.push_back(import_all_names(*file));
  for (const std::string& name : files.list(place)) {
    File* inner = files.find(join_paths(place, name), import.name.span);
    if (inner == nullptr) continue;
    if (defines(file, name)) fail_ambiguous(import, files, place, name);
    result.push_back(import_file(*inner, name, name));
  }
  return result;
}

std::vector<Imported> import_one(const Import& import, Files& files, const std::string& place) {
  const std::string& name = import.name.name;
  const std::string& as = import.alias.empty() ? name : import.alias;
  File* file = files.find(place, import.name.span);
  if (File* inner = files.find(join_paths(place, name), import.name.span)) {
    if (defines(file, name)) fail_ambiguous(import, files, place, name);
    return {import_file(*inner, name, as)};
  }
  if (!defines(file, name)) return {};
  Imported imported{file};
  bind_name(imported, name, as);
  return {std::move(imported)};
}

}  // namespace

std::vector<Imported> resolve_import(const Import& import, const File& importer, Files& files) {
  const bool everything = import.name.name.empty();
  const std::vector<std::string> places = Files::places(importer, import.path);
  for (const std::string& place : places) {
    std::vector<Imported> result =
        everything ? import_everything(import, files, place) : import_one(import, files, place);
    // A file that takes all of its own folder means the others.
    if (everything && files.find(place, import.name.span) != &importer) {
      std::erase_if(result, [&](const Imported& imported) { return imported.file == &importer; });
    }
    if (!result.empty()) return result;
  }
  if (everything && files.is_folder(places.back())) return {};
  fail_missing(import, files, places.back());
}

}  // namespace warpfold::bend
