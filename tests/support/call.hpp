// Runs a reduction on test tensors and judges what it wrote.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "support/tensor.hpp"
#include "warpfold/reduce.hpp"

namespace warpfold::test {

struct Call {
  Op op;
  Axes axes = Axes::all();
  std::optional<DType> result{};   ///< Of the first output; by default NumPy's.
  std::optional<Layout> output{};  ///< By default dense, without the reduced axes.
  Options options{};
};

/// Poisoned outputs for the call.
std::vector<Tensor> make_outputs(const Call& call, const Tensor& input);

std::vector<View> views_of(const std::vector<Tensor>& tensors);

/// The outputs, complete and on the host.
std::vector<Tensor> run(const Call& call, const Tensor& input);

/// The values of the first output.
std::vector<Real> results(const Call& call, const Tensor& input);

/// Whether `outputs` hold what the reference gives, and nothing around them was written.
::testing::AssertionResult are_right(const std::vector<Tensor>& outputs, const Call& call,
                                     const Tensor& input);

/// `run`, then `are_right`.
::testing::AssertionResult is_right(const Call& call, const Tensor& input);

/// The call in words, with its plan.
std::string describe(const Call& call, const Tensor& input);

}  // namespace warpfold::test
