// What docs/operations.md promises, in plain loops over exact or extended numbers.
#pragma once

#include <vector>

#include "support/number.hpp"
#include "warpfold/op.hpp"

namespace warpfold::test {

struct Expected {
  Real value = 0;
  Real error = 0;  ///< Allowed before the result is rounded to its type. Infinite: no promise.

  /// Any NaN matches NaN. With no error allowed, a zero must have the right sign.
  bool admits(Real actual, DType type) const;
};

/// The elements that belong to one result, in row-major order, and the call's parameters.
struct Row {
  std::vector<Real> values;
  DType input;
  DType result;  ///< The type of the first output.
  double correction = 0;
  double order = 2;
  bool safe = false;
  std::int64_t token = 0;
};

/// The error allowed in a floating sum, as a share of the sum of the magnitudes.
Real relative_sum_error(DType result);

/// One entry for each of a reduction's outputs, or for each element of a softmax.
std::vector<Expected> reference(Op op, Row row);

}  // namespace warpfold::test
