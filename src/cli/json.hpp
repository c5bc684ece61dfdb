// What --json prints. Only json.cpp includes the JSON library, which is slow to compile.
#pragma once

#include <string>
#include <string_view>

#include "warpfold/explain.hpp"
#include "warpfold/system.hpp"
#include "warpfold/tune.hpp"

namespace warpfold::cli {

/// The "format" of every document. It rises when a field goes or changes its meaning.
inline constexpr int kJsonFormat = 1;

/// Quoted, in printable ASCII.
std::string json_string(std::string_view text);
std::string json_list(const Dims& dims);

std::string json_document(const Explanation& explanation);
std::string json_document(const SystemInfo& system);
std::string json_document(const std::vector<TuneResult>& results);

}  // namespace warpfold::cli
