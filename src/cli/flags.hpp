// Flags that several verbs share, so that they mean the same everywhere.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/command.hpp"
#include "warpfold/reduce.hpp"

namespace warpfold::cli {

std::optional<std::int64_t> parse_integer(std::string_view text);

/// Bytes, such as "4096", "64K" or "2GiB". Throws UsageError.
std::int64_t parse_size(std::string_view text);

/// Such as "0,2", "4x102400" or "(4, 102400)". Throws UsageError.
Dims parse_dims(std::string_view text);

/// --axis. `axes` stays empty without the flag.
void add_axis_flag(const Command& verb, std::optional<Dims>& axes,
                   std::string_view by_default = "all");
inline Axes axes_or_all(const std::optional<Dims>& axes) { return axes ? *axes : Axes::all(); }

/// --device. "auto" empties `device`; each verb says in `help` what that chooses.
void add_device_flag(const Command& verb, const std::string& help, std::optional<Device>& device);

void add_dtype_flag(const Command& verb, const std::string& name, const std::string& help,
                    std::optional<DType>& dtype);

void add_count_flag(const Command& verb, const std::string& name, const std::string& help,
                    int& target);

void add_threads_flag(const Command& verb, int& threads);

/// --threads, --invariant, and a flag for each field of Tuning.
void add_options_flags(const Command& verb, Options& options);

void add_json_flag(const Command& verb, bool& json);

/// Says so on standard error if `device` will ignore the tuning flags that were given.
void note_ignored_tuning(const Options& options, Device device);

}  // namespace warpfold::cli
