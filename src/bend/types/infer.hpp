// Inference from the leaves up, which decides what Bend accepts.
#pragma once

#include <span>

#include "bend/types/environment.hpp"

namespace warpfold::bend::types {

/// Infers the types of definitions that call each other, and only then compares them with their
/// annotations. If all fit, sets their types in `environment` and gives true.
///
/// A variable that meets `Any` becomes `Any`, so what is accepted depends on the order of the
/// steps. This follows Bend's order.
bool infer_group(std::span<const Definition* const> group, Environment& environment);

}  // namespace warpfold::bend::types
