// The data that candidates run on, and whether a candidate's result is right.
#pragma once

#include "tensor/problem.hpp"

namespace warpfold::cuda {

/// Fills a CPU array with the same roughly normal values every time, or with their magnitudes.
void generate_input(const Problem& problem, bool magnitudes, const Array& elements);

/// Whether two orders of arithmetic may give this output different bits.
bool is_rounded(const OutputInfo& output, DType type);

/// How far the back ends may differ before rounding, as a share of the result for magnitudes.
double allowed_error(const Problem& problem);

/// Compares CPU arrays of one type and size. `magnitudes` is null for an exact output, and
/// otherwise the result for the elements' magnitudes, in which docs/operations.md bounds the error.
bool results_agree(const Array& actual, const Array& expected, const Array* magnitudes,
                   double error);

}  // namespace warpfold::cuda
