#include "tensor/cuda/tuning_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/files.hpp"
#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold::cuda {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;
constexpr int kMostDepth = 32;
constexpr std::uintmax_t kMostBytes = 64 << 20;  // Some 200,000 entries.

fs::path tuning_directory() {
  if (const char* chosen = std::getenv("WARPFOLD_TUNING_DIR")) return chosen;
  if (const char* base = std::getenv("XDG_DATA_HOME"); base != nullptr && *base == '/') {
    return fs::path(base) / "warpfold" / "tuning";
  }
  if (const char* home = std::getenv("HOME"); home != nullptr && *home != '\0') {
    return fs::path(home) / ".local" / "share" / "warpfold" / "tuning";
  }
  return {};
}

std::string file_name(const gpu::DeviceLimits& card) {
  std::string name = card.name;
  for (char& letter : name) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    if ((letter < 'a' || letter > 'z') && (letter < '0' || letter > '9')) letter = '-';
  }
  return concat(name, "-sm", card.architecture, "-", card.multiprocessors, ".json");
}

// Its message says what is wrong with a record's contents.
class Damage : public Error {
 public:
  using Error::Error;
};

std::int64_t whole_number(const Json& value, const char* name, std::int64_t most) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > std::uint64_t(most)) {
    throw Damage(concat("'", name, "' must hold whole numbers from 0 to ", most));
  }
  return value.get<std::int64_t>();
}

int int_at(const Json& object, const char* name) {
  return static_cast<int>(whole_number(object.at(name), name, std::numeric_limits<int>::max()));
}

Dims dims_at(const Json& object, const char* name) {
  const Json& list = object.at(name);
  if (!list.is_array() || list.size() > kMaxRank) {
    throw Damage(concat("'", name, "' must be a list of at most ", kMaxRank, " numbers"));
  }
  Dims dims;
  for (const Json& item : list) {
    dims.push_back(whole_number(item, name, std::numeric_limits<std::int64_t>::max()));
  }
  return dims;
}

std::optional<TuningEntry> parse_entry(const Json& json) {
  TuningEntry entry{.key = {.kept_extents = dims_at(json, "kept_extents"),
                            .kept_strides = dims_at(json, "kept_strides"),
                            .reduced_extents = dims_at(json, "reduced_extents"),
                            .reduced_strides = dims_at(json, "reduced_strides"),
                            .alignment = int_at(json, "alignment"),
                            .invariant = json.at("invariant").get<bool>()},
                    .tuning = {.block_threads = int_at(json, "block_threads"),
                               .lanes = int_at(json, "lanes"),
                               .unroll = int_at(json, "unroll"),
                               .split = int_at(json, "split")},
                    .microseconds = json.value("microseconds", 0.0),
                    .planner_microseconds = json.value("planner_microseconds", 0.0)};
  if (json.contains("k")) {
    entry.key.k = whole_number(json.at("k"), "k", std::numeric_limits<std::int64_t>::max());
  }
  entry.key.order = json.value("order", entry.key.order);
  entry.key.has_lengths = json.value("has_lengths", false);
  try {
    entry.key.op = parse_op(json.at("operation").get<std::string>());
    entry.key.input_type = parse_dtype(json.at("input_type").get<std::string>());
    entry.key.result_type = parse_dtype(json.at("result_type").get<std::string>());
    entry.tuning.strategy = parse_strategy(json.at("strategy").get<std::string>());
  } catch (const Error&) {
    return std::nullopt;
  }
  return entry;
}

Json to_json(const TuningEntry& entry) {
  const auto& [key, tuning, microseconds, planner_microseconds] = entry;
  const auto list = [](const Dims& dims) { return std::vector(dims.begin(), dims.end()); };
  const auto rounded = [](double time) { return std::round(time * 1e3) / 1e3; };
  Json json = {{"operation", info_of(key.op).name},
               {"input_type", name_of(key.input_type)},
               {"result_type", name_of(key.result_type)},
               {"kept_extents", list(key.kept_extents)},
               {"kept_strides", list(key.kept_strides)},
               {"reduced_extents", list(key.reduced_extents)},
               {"reduced_strides", list(key.reduced_strides)},
               {"alignment", key.alignment},
               {"invariant", key.invariant},
               {"strategy", name_of(tuning.strategy)},
               {"block_threads", tuning.block_threads},
               {"lanes", tuning.lanes},
               {"unroll", tuning.unroll},
               {"split", tuning.split},
               {"microseconds", rounded(microseconds)},
               {"planner_microseconds", rounded(planner_microseconds)}};
  if (key.k != 0) json["k"] = key.k;
  if (key.order != TuningKey().order) json["order"] = key.order;
  if (key.has_lengths) json["has_lengths"] = true;
  return json;
}

// An entry keeps its JSON, so that what this release does not know survives an update.
struct StoredEntry {
  Json json;
  std::optional<TuningEntry> known;
};

[[noreturn]] void refuse(const fs::path& path, std::string_view fault,
                         std::string_view remedy = "delete it, or move it away") {
  throw FileError(concat("the tuning record '", path.string(), "' ", fault, "; ", remedy));
}

// Copying and printing JSON recurse, and the parser's own hook for this takes quadratic time.
void check_depth(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') quoted = !quoted;
    if (quoted && text[i] == '\\') ++i;
    if (quoted) continue;
    if (text[i] == ']' || text[i] == '}') --depth;
    if (text[i] == '[' || text[i] == '{') ++depth;
    if (depth > kMostDepth) throw Damage("it is nested too deeply");
  }
}

std::vector<StoredEntry> parse(const fs::path& path, const std::string& text,
                               const gpu::DeviceLimits& card) {
  check_depth(text);
  const Json document = Json::parse(text);
  const int version = int_at(document, "version");
  if (version > kVersion) {
    refuse(path, concat("has version ", version, ", and this warpfold reads version ", kVersion),
           "upgrade warpfold, or name another folder in WARPFOLD_TUNING_DIR");
  }
  if (version < 1) throw Damage("there is no version 0");
  const Json& owner = document.at("card");
  if (owner.at("name").get<std::string>() != card.name ||
      int_at(owner, "architecture") != card.architecture ||
      int_at(owner, "multiprocessors") != card.multiprocessors) {
    refuse(path, "was made for another card");
  }
  if (!document.at("entries").is_array()) throw Damage("'entries' must be a list");
  std::vector<StoredEntry> entries;
  for (const Json& json : document.at("entries")) entries.push_back({json, parse_entry(json)});
  return entries;
}

std::vector<StoredEntry> load(const fs::path& path, const gpu::DeviceLimits& card) {
  std::error_code error;
  if (!fs::exists(path, error)) return {};
  const std::uintmax_t bytes = fs::file_size(path, error);
  if (!error && bytes > kMostBytes) refuse(path, "is over " + format_bytes(kMostBytes));
  const std::optional<std::string> text = try_read_file(path);
  if (!text) refuse(path, "cannot be read", "see that it is a file that you may read");
  try {
    return parse(path, *text, card);
  } catch (const Damage& damage) {
    refuse(path, concat("is damaged (", damage.what(), ")"));
  } catch (const Json::exception& damage) {
    // Without the library's code for the error, or its quotation of the file.
    std::string_view reason = damage.what();
    reason.remove_prefix(reason.find(' ') + 1);
    refuse(path, concat("is damaged (", reason.substr(0, reason.find("; last read")), ")"));
  }
}

// One entry to a line, so that records compare and merge as text.
std::string print(const std::vector<StoredEntry>& entries, const gpu::DeviceLimits& card) {
  const Json owner = {{"name", card.name},
                      {"architecture", card.architecture},
                      {"multiprocessors", card.multiprocessors}};
  std::string lines;
  for (const StoredEntry& entry : entries) {
    lines.append(lines.empty() ? "\n    " : ",\n    ").append(entry.json.dump());
  }
  return concat("{\n  \"version\": ", kVersion, ",\n  \"card\": ", owner.dump(),
                ",\n  \"entries\": [", lines, "\n  ]\n}\n");
}

[[noreturn]] void throw_unwritable(const fs::path& path, const std::string& reason) {
  throw FileError(concat("cannot write the tuning record '", path.string(), "': ", reason,
                         "; name another folder in WARPFOLD_TUNING_DIR"));
}

// On a file beside the record, because each update replaces the record's own inode.
class UpdateLock {
 public:
  explicit UpdateLock(const fs::path& record) {
    if (record.empty()) {
      throw FileError("there is no folder for tuning records; name one in WARPFOLD_TUNING_DIR");
    }
    std::error_code error;
    fs::create_directories(record.parent_path(), error);
    if (error) throw_unwritable(record, error.message());
    if (::access(record.parent_path().c_str(), W_OK) == 0) {
      file_ = ::open((record.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    }
    if (file_ < 0) throw_unwritable(record, std::generic_category().message(errno));
    while (::flock(file_, LOCK_EX) != 0) {
      if (errno == EINTR) continue;
      const std::string reason = std::generic_category().message(errno);
      ::close(file_);
      throw_unwritable(record, reason);
    }
  }
  // Closing alone would leave the lock with a child that was forked meanwhile.
  ~UpdateLock() {
    ::flock(file_, LOCK_UN);
    ::close(file_);
  }
  UpdateLock(const UpdateLock&) = delete;
  UpdateLock& operator=(const UpdateLock&) = delete;

 private:
  int file_ = -1;
};

}  // namespace

TuningFile::TuningFile(const gpu::DeviceLimits& card) : card_(card), path_(tuning_directory()) {
  if (!path_.empty()) path_ /= file_name(card);
}

std::vector<TuningEntry> TuningFile::read() const {
  std::vector<TuningEntry> entries;
  for (const StoredEntry& entry : load(path_, card_)) {
    if (entry.known) entries.push_back(*entry.known);
  }
  return entries;
}

void TuningFile::require_writable() const {
  load(path_, card_);
  const UpdateLock lock(path_);
}

void TuningFile::update(const TuningEntry& entry) const {
  const UpdateLock lock(path_);
  std::vector<StoredEntry> entries = load(path_, card_);
  const std::size_t removed = std::erase_if(entries, [&](const StoredEntry& stored) {
    return stored.known && stored.known->key == entry.key;
  });
  if (entry.tuning != Tuning{}) {
    entries.push_back({to_json(entry), entry});
  } else if (removed == 0) {
    return;
  }
  write_file_atomically(path_, {print(entries, card_)});
}

}  // namespace warpfold::cuda
