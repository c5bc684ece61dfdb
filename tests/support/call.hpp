// Runs a reduction on test tensors and judges what it wrote.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "support/tensor.hpp"
#include "warpfold/reduce.hpp"

namespace warpfold::test {

/// A number for each row, from the row's index.
struct PerRow {
  Values values;
  DType type = DType::kInt64;
};

struct Call {
  Op op;
  Axes axes = Axes::all();
  std::optional<DType> result{};   ///< Of the first output; by default NumPy's.
  std::optional<Layout> output{};  ///< By default dense, without axes that vanish.
  Options options{};
  std::optional<PerRow> lengths{};
  std::optional<PerRow> tokens{};  ///< By default, for logprobs, any within the axis.
};

/// A call's options, together with the lengths and tokens that they point to.
class Arguments {
 public:
  Arguments(const Call& call, const Tensor& input);

  const Options& options() const { return options_; }

 private:
  std::optional<Tensor> lengths_;
  std::optional<Tensor> tokens_;
  Options options_;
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
