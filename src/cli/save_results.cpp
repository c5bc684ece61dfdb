#include "cli/save_results.hpp"

#include <set>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "io/npy.hpp"
#include "io/printable.hpp"
#include "io/safetensors.hpp"

namespace warpfold::cli {
namespace {

using Path = std::filesystem::path;

bool is_one_archive(std::span<const Path> destinations) {
  return destinations.size() == 1 && destinations.front().extension() == ".safetensors";
}

void check_kinds(const OpInfo& info, std::span<const Path> destinations, bool single) {
  if (is_one_archive(destinations)) return;
  if (!single) {
    throw UsageError(
        "a table of results needs one -o FILE.safetensors; for .npy, choose a tensor with "
        "--tensor");
  }
  bool suitable = destinations.size() == info.outputs.size();
  for (const Path& path : destinations) suitable = suitable && path.extension() == ".npy";
  if (suitable) return;
  std::string flags;
  for (const OutputInfo& output : info.outputs) flags += concat(" -o ", output.name, ".npy");
  throw UsageError(concat(info.name, " saves to one .npy file for each output, as in", flags,
                          ", or else to one .safetensors file"));
}

void check_place(const Path& destination, const io::Catalog& catalog) {
  std::error_code ignored;
  for (const Path& input : catalog.files) {
    if (!std::filesystem::equivalent(destination, input, ignored)) continue;
    throw UsageError(concat("the output ", io::in_quotes(destination.native()),
                            " would replace an input; choose another name"));
  }
  // Found now, this costs no wait and does not leave one output without the other.
  const Path folder = destination.parent_path();
  if (!folder.empty() && !std::filesystem::is_directory(folder, ignored)) {
    io::throw_file_error(destination, "its folder does not exist; create it first");
  }
}

std::string archive_name(const OpInfo& info, const Outcome& outcome, std::size_t number,
                         bool single) {
  const std::string_view output = info.outputs[number].name;
  if (single) return std::string(output);
  const std::string& tensor = outcome.tensor->name;
  return info.outputs.size() == 1 ? tensor : concat(tensor, '.', output);
}

}  // namespace

void check_destinations(const OpInfo& info, std::span<const Path> destinations,
                        const io::Catalog& catalog) {
  if (destinations.empty()) return;
  check_kinds(info, destinations, catalog.single);
  std::set<Path> seen;
  for (const Path& destination : destinations) {
    check_place(destination, catalog);
    if (seen.insert(std::filesystem::weakly_canonical(Path(".") / destination)).second) continue;
    throw UsageError(concat(io::in_quotes(destination.native()),
                            " is named twice; give each output a file of its own"));
  }
}

void save_results(const OpInfo& info, std::span<const Path> destinations,
                  std::span<const Outcome> outcomes, bool single) {
  if (!is_one_archive(destinations)) {
    for (std::size_t number = 0; number < destinations.size(); ++number) {
      io::write_npy(destinations[number], outcomes.front().outputs[number]);
    }
    return;
  }
  std::vector<io::NamedTensor> tensors;
  for (const Outcome& outcome : outcomes) {
    for (std::size_t number = 0; number < outcome.outputs.size(); ++number) {
      tensors.push_back({archive_name(info, outcome, number, single), outcome.outputs[number]});
    }
  }
  io::write_safetensors(destinations.front(), tensors);
}

}  // namespace warpfold::cli
