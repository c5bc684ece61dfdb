// The flags that only some operations take, such as -k.
#pragma once

#include <filesystem>
#include <optional>

#include "cli/command.hpp"
#include "cli/reduction.hpp"

namespace warpfold::cli {

struct ParameterFlags {
  std::optional<double> correction;
  std::optional<double> order;
  std::optional<std::int64_t> k;
  bool smallest = false;
  bool descending = false;
  bool safe = false;
  std::optional<std::filesystem::path> lengths;
  std::optional<std::filesystem::path> tokens;
};

/// The flags of one operation, or of all if `only` is null.
void add_parameter_flags(const Command& verb, const OpInfo* only, ParameterFlags& flags);

/// Moves the flags into `reduction`, reads their files, and sets the operation's default axis.
/// Throws UsageError for a flag that the operation does not take, or for a missing -k.
void apply_parameter_flags(const ParameterFlags& flags, Reduction& reduction);

/// Whether the operation works along the last axis, rather than all of them, without --axis.
bool defaults_to_last_axis(const OpInfo& info);

}  // namespace warpfold::cli
