// What stands out among the results for many tensors: NaN, infinities and outliers.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/reduction.hpp"

namespace warpfold::cli {

/// Sets the note of each outcome that stands out, and returns a line that counts them.
std::string mark_findings(const OpInfo& info, std::span<Outcome> outcomes);

/// By the largest magnitude among the results, falling: NaN first, and skipped tensors last.
void sort_by_magnitude(const OpInfo& info, std::vector<Outcome>& outcomes);

}  // namespace warpfold::cli
