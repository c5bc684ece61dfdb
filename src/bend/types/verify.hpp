// Checking from the annotations down, which finds the very term that does not fit.
#pragma once

#include <span>

#include "bend/types/environment.hpp"

namespace warpfold::bend::types {

struct Mismatch {
  Span span;
  std::string message;
};

/// Adds the first mismatch in each of some definitions that call each other, and sets their
/// types in `environment`.
///
/// There may be none where `infer_group` failed. Here a parameter without an annotation is `Any`
/// from the start, and a recursive call may use an annotated definition at another type.
void verify_group(std::span<const Definition* const> group, Environment& environment,
                  std::vector<Mismatch>& mismatches);

}  // namespace warpfold::bend::types
