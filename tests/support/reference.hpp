// What docs/operations.md promises, in plain loops over exact or extended numbers.
#pragma once

#include <vector>

#include "support/number.hpp"
#include "warpfold/op.hpp"

namespace warpfold::test {

struct Expected {
  Real value = 0;
  Real error = 0;  ///< Allowed before the result is rounded to its type.

  /// Any NaN matches NaN. With no error allowed, a zero must have the right sign.
  bool admits(Real actual, DType type) const;
};

/// The error allowed in a floating sum, as a share of the sum of the magnitudes.
Real relative_sum_error(DType result);

/// One entry for each of the operation's outputs, from the elements that belong to one result,
/// in row-major order. `result` is the type of the first output.
std::vector<Expected> reference(Op op, std::vector<Real> row, DType input, DType result);

}  // namespace warpfold::test
