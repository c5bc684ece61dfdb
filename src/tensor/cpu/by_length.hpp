// Many short rows with lengths. Rows of one length are put side by side, so that they fill the
// lanes of a vector as rows without lengths do.
#pragma once

#include "tensor/cpu/plan.hpp"

namespace warpfold::cpu {

/// Whether the rows have lengths, and are short and many enough for grouping to pay.
bool groups_by_length(const Problem& problem);

/// Hands each group to `run`, as a problem without lengths.
void execute_by_length(const Plan& plan, const Options& options,
                       void (*run)(const Problem&, const Options&));

}  // namespace warpfold::cpu
