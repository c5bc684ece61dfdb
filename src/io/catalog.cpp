#include "io/catalog.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "io/format.hpp"
#include "io/npy.hpp"
#include "io/printable.hpp"
#include "io/safetensors.hpp"
#include "warpfold/error.hpp"

namespace warpfold::io {
namespace {

using Path = std::filesystem::path;

// Hidden files are left out: macOS puts a "._name" beside each file that it copies.
std::vector<Path> visible_files(const Path& folder) {
  std::vector<Path> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->path().filename().native().starts_with('.')) files.push_back(entry->path());
  }
  if (error) throw_file_error(folder, "cannot list it: " + error.message());
  std::sort(files.begin(), files.end());
  return files;
}

class Collector {
 public:
  void add(const Path& path) {
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored)) return add_folder(path);
    add_file(path);
  }

  Catalog take() { return std::move(catalog_); }

 private:
  void add_folder(const Path& folder) {
    const std::vector<Path> files = visible_files(folder);
    const auto add_all = [&](std::string_view suffix) {
      bool found = false;
      for (const Path& file : files) {
        if (!file.native().ends_with(suffix)) continue;
        add_file(file);
        found = true;
      }
      return found;
    };
    // An index shows that a shard is missing. A pickle is opened only for the advice in its error.
    const bool has_index = add_all(".safetensors.index.json");
    const bool has_safetensors = add_all(".safetensors");
    const bool has_npy = add_all(".npy");
    if (has_index || has_safetensors || has_npy || add_all("model.bin")) return;
    throw_file_error(folder, "this folder holds no .safetensors or .npy file");
  }

  // A file may be reached twice, as through an index and by its own name, but counts once.
  const std::set<std::string>& add_file(const Path& path, bool is_shard = false) {
    std::error_code ignored;
    const auto [entry, is_new] =
        names_by_file_.try_emplace(std::filesystem::absolute(path, ignored).lexically_normal());
    std::set<std::string>& names = entry->second;
    if (!is_new) return names;

    catalog_.files.push_back(path);
    const MappedFile file(path);
    switch (detect_format(file.bytes(), path)) {
      case Format::kNpy:
        catalog_.tensors.push_back(read_npy(file, path));
        break;
      case Format::kSafetensors:
        for (StoredTensor& tensor : read_safetensors(file, path)) {
          names.insert(tensor.name);
          catalog_.tensors.push_back(std::move(tensor));
        }
        break;
      case Format::kShardIndex:
        if (is_shard) throw_file_error(path, "a shard must be a .safetensors file, not an index");
        for (const Shard& shard : read_shard_index(file, path)) add_shard(shard, path);
        break;
    }
    return names;
  }

  void add_shard(const Shard& shard, const Path& index) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(shard.path, ignored)) {
      throw_file_error(index, concat("its shard ", in_quotes(shard.path.native()),
                                     " is missing; download it, or pass the other shards by name"));
    }
    const std::set<std::string>& present = add_file(shard.path, true);
    for (const std::string& name : shard.tensor_names) {
      if (present.contains(name)) continue;
      throw_file_error(index, concat("tensor ", in_quotes(name), " is not in its shard ",
                                     in_quotes(shard.path.native()),
                                     "; take the index and the shards from one checkpoint"));
    }
  }

  Catalog catalog_;
  std::map<Path, std::set<std::string>> names_by_file_;
};

// Padding each number to one width makes the order of text the order of numbers.
std::string sort_key(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::size_t kWidth = 12;
  std::string key;
  while (!name.empty()) {
    const std::size_t digits = std::min(name.find_first_not_of(kDigits), name.size());
    if (digits > 0 && digits < kWidth) key.append(kWidth - digits, '0');
    const std::size_t taken = std::max<std::size_t>(digits, 1);
    key += name.substr(0, taken);
    name.remove_prefix(taken);
  }
  return key;
}

void qualify_and_sort(std::vector<StoredTensor>& tensors) {
  std::map<std::string, int> uses;
  for (const StoredTensor& tensor : tensors) ++uses[tensor.name];
  std::multimap<std::string, StoredTensor> sorted;
  for (StoredTensor& tensor : tensors) {
    std::string key = sort_key(tensor.name);
    if (uses[tensor.name] > 1) tensor.name = tensor.path.native() + ':' + tensor.name;
    sorted.emplace(std::move(key), std::move(tensor));
  }
  tensors.clear();
  for (auto& [key, tensor] : sorted) tensors.push_back(std::move(tensor));
}

[[noreturn]] void throw_no_such_tensor(const Catalog& catalog, std::string_view wanted) {
  // People most often leave out a prefix such as "transformer.", which is far in edit distance.
  constexpr std::size_t kLongestSuggested = 300;
  std::vector<std::string_view> all;
  std::vector<std::string_view> containing;
  for (const StoredTensor& tensor : catalog.tensors) {
    if (tensor.name.size() > kLongestSuggested) continue;
    all.emplace_back(tensor.name);
    if (tensor.name.find(wanted) != std::string::npos) containing.emplace_back(tensor.name);
  }
  std::string remedy = containing.empty() ? suggest(wanted.substr(0, kLongestSuggested), all)
                                          : concat("did you mean '", containing.front(), "'?");
  if (containing.size() > 1) {
    remedy += concat(" The pattern '*", wanted, "*' matches ", containing.size(), " tensors");
  }
  throw ValueError(concat("no tensor is named ", in_quotes(wanted), "; ", printable(remedy)));
}

}  // namespace

Catalog open_catalog(std::span<const Path> paths) {
  Collector collector;
  for (const Path& path : paths) collector.add(path);
  Catalog catalog = collector.take();
  if (catalog.tensors.empty()) {
    throw FileError(concat(paths.size() == 1 ? printable(paths.front().native()) : "the input",
                           " holds no tensors"));
  }
  const StoredTensor& first = catalog.tensors.front();
  catalog.single =
      paths.size() == 1 && first.path == paths.front() && first.file.bytes().starts_with(kNpyMagic);
  qualify_and_sort(catalog.tensors);
  return catalog;
}

void select_tensors(Catalog& catalog, std::span<const std::string> names) {
  if (names.empty()) return;
  std::set<std::string> chosen;
  bool exact = false;
  for (const std::string& name : names) {
    exact = std::any_of(catalog.tensors.begin(), catalog.tensors.end(),
                        [&](const StoredTensor& tensor) { return tensor.name == name; });
    bool found = false;
    for (const StoredTensor& tensor : catalog.tensors) {
      if (exact ? tensor.name == name : ::fnmatch(name.c_str(), tensor.name.c_str(), 0) == 0) {
        chosen.insert(tensor.name);
        found = true;
      }
    }
    if (!found) throw_no_such_tensor(catalog, name);
  }
  std::erase_if(catalog.tensors,
                [&](const StoredTensor& tensor) { return !chosen.contains(tensor.name); });
  catalog.single = names.size() == 1 && exact;
}

}  // namespace warpfold::io
