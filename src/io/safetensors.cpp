#include "io/safetensors.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/math.hpp"
#include "base/text.hpp"
#include "io/printable.hpp"
#include "warpfold/error.hpp"

namespace warpfold::io {
namespace {

using Json = nlohmann::json;
using Path = std::filesystem::path;

constexpr int kLengthBytes = 8;
constexpr std::size_t kMostHeaderBytes = 100'000'000;  // The format's own limit.

// In the order of DType.
constexpr std::array<std::string_view, kAllDTypes.size()> kTypeNames = {
    "BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "F16", "BF16", "F32", "F64"};

Json parse_object(std::string_view text, const Path& path, std::string_view role) {
  if (text.size() > kMostHeaderBytes) {
    throw_file_error(path, concat("the ", role, " is beyond the limit of 100 MB"));
  }
  try {
    Json parsed = Json::parse(text);
    if (parsed.is_object()) return parsed;
  } catch (const Json::parse_error& error) {
    throw_file_error(path, concat("the ", role, " is damaged: invalid JSON at byte ", error.byte));
  } catch (const Json::out_of_range&) {
    throw_file_error(path, concat("the ", role, " is damaged: a number is out of range"));
  }
  throw_file_error(path, concat("the ", role, " is damaged: it is not a JSON object"));
}

// Empty unless `entry[key]` is a list of at most kMaxRank sizes.
std::optional<Dims> sizes_at(const Json& entry, const char* key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() || list->size() > kMaxRank) return std::nullopt;
  Dims sizes;
  for (const Json& size : *list) {
    if (!size.is_number_unsigned() || size.get<std::int64_t>() < 0) return std::nullopt;
    sizes.push_back(size.get<std::int64_t>());
  }
  return sizes;
}

StoredTensor read_entry(const std::string& name, const Json& entry, std::string_view data,
                        const Path& path) {
  const auto damaged = [&](std::string_view problem) {
    return concat("the header is damaged: tensor ", in_quotes(name), " ", problem);
  };
  const auto type = entry.find("dtype");
  const std::optional<Dims> shape = sizes_at(entry, "shape");
  const std::optional<Dims> offsets = sizes_at(entry, "data_offsets");
  if (type == entry.end() || !type->is_string()) throw_file_error(path, damaged("has no dtype"));
  if (!shape) throw_file_error(path, damaged("needs a shape of at most 64 whole numbers"));
  if (!offsets || offsets->size() != 2 || (*offsets)[0] > (*offsets)[1]) {
    throw_file_error(path, damaged("needs two data_offsets, in order"));
  }
  const std::int64_t begin = (*offsets)[0];
  const std::int64_t end = (*offsets)[1];

  StoredTensor tensor;
  tensor.name = name;
  tensor.path = path;
  tensor.shape = *shape;
  const std::int64_t count = stored_element_count(*shape, path);
  const auto& word = type->get_ref<const std::string&>();
  const auto* known = std::find(kTypeNames.begin(), kTypeNames.end(), word);
  if (known == kTypeNames.end()) {
    tensor.foreign_type = word;
  } else {
    tensor.dtype = kAllDTypes.at(known - kTypeNames.begin());
    const std::int64_t needed = count * size_of(*tensor.dtype);
    if (needed != end - begin) {
      throw_file_error(path, damaged(concat("has ", end - begin, " bytes, but shape ",
                                            to_string(*shape), " of ", word, " takes ", needed)));
    }
  }
  if (end > std::ssize(data)) {
    throw_file_error(
        path, concat("the file is truncated: tensor ", in_quotes(name), " ends at ", "byte ", end,
                     " of ", data.size(), "; download or copy it again"));
  }
  tensor.data = data.substr(begin, end - begin);
  return tensor;
}

// This also catches a name that is given twice, since only its last entry survives parsing.
void check_coverage(const std::vector<StoredTensor>& tensors, std::string_view data,
                    const Path& path) {
  std::multimap<const char*, const StoredTensor*> by_address;
  for (const StoredTensor& tensor : tensors) {
    if (!tensor.data.empty()) by_address.emplace(tensor.data.data(), &tensor);
  }
  const char* reached = data.data();
  std::size_t covered = 0;
  for (const auto& [address, tensor] : by_address) {
    if (address < reached) {
      throw_file_error(path, concat("the header is damaged: tensor ", in_quotes(tensor->name),
                                    " overlaps another"));
    }
    reached = address + tensor->data.size();
    covered += tensor->data.size();
  }
  if (covered != data.size()) {
    throw_file_error(path, concat("the header is damaged: ", data.size() - covered,
                                  " bytes of data belong to no tensor"));
  }
}

bool stays_inside_folder(const Path& path) {
  return !path.empty() && path.is_relative() && path.native().find('\0') == std::string::npos &&
         std::find(path.begin(), path.end(), "..") == path.end();
}

}  // namespace

std::vector<StoredTensor> read_safetensors(const MappedFile& file, const Path& path) {
  const std::string_view bytes = file.bytes();
  if (bytes.size() < kLengthBytes) throw_file_error(path, "the file is truncated");
  const std::uint64_t header_bytes = read_little_endian(bytes.substr(0, kLengthBytes));
  if (header_bytes > bytes.size() - kLengthBytes) {
    throw_file_error(path, concat("the file is truncated: its header claims ", header_bytes,
                                  " bytes of ", bytes.size(), "; download or copy it again"));
  }
  const Json header = parse_object(bytes.substr(kLengthBytes, header_bytes), path, "header");
  const std::string_view data = bytes.substr(kLengthBytes + header_bytes);

  std::vector<StoredTensor> tensors;
  for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
    if (name == "__metadata__") continue;
    tensors.emplace_back(read_entry(name, entry, data, path)).file = file;
  }
  check_coverage(tensors, data, path);
  return tensors;
}

std::vector<Shard> read_shard_index(const MappedFile& file, const Path& path) {
  const Json index = parse_object(file.bytes(), path, "index");
  const auto weights = index.find("weight_map");
  if (weights == index.end() || !weights->is_object()) {
    throw_file_error(path,
                     "this JSON file has no \"weight_map\", so it is not a checkpoint's index; "
                     "pass model.safetensors.index.json, or the checkpoint's folder");
  }
  std::map<Path, std::vector<std::string>> names_by_file;
  for (const auto& [name, shard] : weights->get_ref<const Json::object_t&>()) {
    if (!shard.is_string() || !stays_inside_folder(shard.get<std::string>())) {
      throw_file_error(path, concat("the index is damaged: the shard of tensor ", in_quotes(name),
                                    " must be a file inside the index's folder"));
    }
    names_by_file[Path(shard.get<std::string>()).lexically_normal()].push_back(name);
  }
  std::vector<Shard> shards;
  shards.reserve(names_by_file.size());
  for (auto& [shard, names] : names_by_file) {
    shards.push_back({path.parent_path() / shard, std::move(names)});
  }
  return shards;
}

void write_safetensors(const Path& path, std::span<const NamedTensor> tensors) {
  // The widest elements go first, which aligns every tensor without the gaps the format forbids.
  std::multimap<int, const NamedTensor*, std::greater<>> by_width;
  for (const NamedTensor& tensor : tensors) by_width.emplace(size_of(tensor.view.dtype), &tensor);

  Json header = Json::object();
  std::string data;
  for (const auto& [width, tensor] : by_width) {
    if (header.contains(tensor->name)) {
      throw ValueError(concat("two tensors are named ", in_quotes(tensor->name)));
    }
    const ConstView& view = tensor->view;
    const std::size_t begin = data.size();
    data += bytes_of(view);
    Json& entry = header[tensor->name];
    entry["dtype"] = kTypeNames.at(static_cast<std::size_t>(view.dtype));
    entry["shape"] = std::vector<std::int64_t>(view.shape.begin(), view.shape.end());
    entry["data_offsets"] = {begin, data.size()};
  }
  std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.resize(round_up(std::ssize(text), 8), ' ');
  write_file_atomically(path, {to_little_endian(text.size(), kLengthBytes), text, data});
}

}  // namespace warpfold::io
