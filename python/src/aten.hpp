// ATen's reductions in warpfold's terms. Nothing here needs Python or PyTorch.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "warpfold/reduce.hpp"

namespace warpfold::python::aten {

/// The arguments after the tensor, by ATen's names and with its defaults.
struct Arguments {
  std::optional<Dims> dim;
  bool keepdim = false;
  std::optional<DType> dtype;
  double correction = 1;
  double ord = 2;
  std::int64_t k = 0;
  bool largest = true;
  bool descending = false;
  bool half_to_float = false;
};

/// Whether PyTorch's CPU kernel is as fast as ours, or faster.
using Rule = bool (*)(const View& x, const Arguments& arguments);

struct Operator {
  std::string_view name;  ///< As in `torch.ops.aten`, such as "max.dim".
  Op op;
  Rule loses = nullptr;  ///< Only for an operator with one output.
  bool safe = false;
};

std::span<const Operator> all_operators();

/// Whether the operator's rule leaves a call to PyTorch. `translate` must have accepted it.
bool pytorch_is_as_fast(const Operator& entry, const View& x, const Arguments& arguments);

/// The call of `reduce` that gives what an operator gives.
struct Translation {
  Axes axes;
  Dims shape;  ///< Of each output.
  Options options;
  std::optional<DType> dtype;  ///< Of each output, where it is not the default.
};

/// Returns nothing, or throws ValueError, where PyTorch would warn or raise; the caller then lets
/// it do that in its own words. `x` has at least one axis and one element.
std::optional<Translation> translate(const Operator& entry, const View& x,
                                     const Arguments& arguments);

namespace rules {
bool sum(const View& x, const Arguments& arguments);
bool nansum(const View& x, const Arguments& arguments);
bool mean(const View& x, const Arguments& arguments);
bool prod(const View& x, const Arguments& arguments);
bool vector_norm(const View& x, const Arguments& arguments);
bool extreme(const View& x, const Arguments& arguments);
bool truth(const View& x, const Arguments& arguments);
bool softmax(const View& x, const Arguments& arguments);
bool log_softmax(const View& x, const Arguments& arguments);
}  // namespace rules

}  // namespace warpfold::python::aten
