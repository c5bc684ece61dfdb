// What the files of the reference share. A Row here has been cast to its result type.
#pragma once

#include <span>

#include "support/reference.hpp"

namespace warpfold::test {

/// The least precise type that a result may be accumulated in, and its relative spacing.
DType accumulator(DType result);
Real ulp(DType result);

Real pairwise_sum(std::span<const Real> values);

/// With the error of a rounded sum, even where the sum itself would be exact.
Expected rounded_mean(const Row& row);
Expected variance(const Row& row);
Expected deviation(const Row& row);
Expected norm(const Row& row);

Expected log_sum_exp(const Row& row);
std::vector<Expected> log_probabilities(const Row& row);
std::vector<Expected> softmax_of(const Row& row);
std::vector<Expected> log_softmax_of(const Row& row);

}  // namespace warpfold::test
