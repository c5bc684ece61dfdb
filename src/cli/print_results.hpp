// The results of an operation on standard output. docs/command.md describes each form.
#pragma once

#include <span>

#include "cli/reduction.hpp"

namespace warpfold::cli {

/// One tensor's result as bare numbers. A large one is cut to its edges unless `whole` is set.
void print_plain(const OpInfo& info, const Outcome& outcome, bool whole);

/// A row for each tensor.
void print_outcome_table(const OpInfo& info, std::span<const Outcome> outcomes, bool whole);

/// Always whole.
void print_json(const OpInfo& info, std::span<const Outcome> outcomes);

}  // namespace warpfold::cli
