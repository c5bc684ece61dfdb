#include "warpfold/op.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold {
namespace {

constexpr OutputInfo kIndices[] = {{"indices", ResultRule::kInt64}};
constexpr OutputInfo kValues[] = {{"values", ResultRule::kInput}};
constexpr OutputInfo kValuesAndIndices[] = {kValues[0], kIndices[0]};
constexpr OutputInfo kWidened[] = {{"values", ResultRule::kWidened}};
constexpr OutputInfo kFloating[] = {{"values", ResultRule::kFloating}};

constexpr OutputInfo kTruth[] = {{"values", ResultRule::kBool}};
constexpr OutputInfo kCount[] = {{"count", ResultRule::kInt64}};
constexpr OutputInfo kVarAndMean[] = {{"var", ResultRule::kFloating},
                                      {"mean", ResultRule::kFloating}};
constexpr OutputInfo kMinAndMax[] = {{"min", ResultRule::kInput}, {"max", ResultRule::kInput}};
constexpr OutputInfo kDescription[] = {kCount[0],
                                       kMinAndMax[0],
                                       kMinAndMax[1],
                                       {"mean", ResultRule::kFloat64},
                                       {"std", ResultRule::kFloat64},
                                       {"nans", ResultRule::kInt64},
                                       {"infinities", ResultRule::kInt64}};
constexpr OutputInfo kLogprobs[] = {{"logprob", ResultRule::kAtLeastFloat32},
                                    {"logsumexp", ResultRule::kAtLeastFloat32},
                                    {"entropy", ResultRule::kAtLeastFloat32}};

using enum Parameter;
constexpr Parameter kOnlyLengths[] = {kLengths};
constexpr Parameter kOfVariance[] = {kCorrection, kLengths};
constexpr Parameter kOfNorm[] = {kOrder, kLengths};
constexpr Parameter kOfLogprobs[] = {kTokens, kLengths};
constexpr Parameter kOfSoftmax[] = {kSafe, kLengths};
constexpr Parameter kOfTopk[] = {kK, kLargest, kLengths};
constexpr Parameter kOfSort[] = {kDescending};

// A reduction that picks one of the elements, and so needs some.
constexpr OpInfo choosing(Op op, std::string_view name, std::string_view summary,
                          std::span<const OutputInfo> outputs, std::string_view alias = "") {
  return {op, name, alias, summary, outputs, true, Family::kReduction, kOnlyLengths};
}

constexpr OpInfo other(Op op, std::string_view name, std::string_view summary,
                       std::span<const OutputInfo> outputs,
                       std::span<const Parameter> parameters = kOnlyLengths,
                       Family family = Family::kReduction) {
  return {op, name, "", summary, outputs, false, family, parameters};
}

// In the order of the enumeration.
constexpr OpInfo kOps[] = {
    choosing(Op::kArgmax, "argmax", "Index of the first largest element", kIndices),
    choosing(Op::kArgmin, "argmin", "Index of the first smallest element", kIndices),
    choosing(Op::kMax, "max", "Largest element", kValues, "amax"),
    choosing(Op::kMin, "min", "Smallest element", kValues, "amin"),
    choosing(Op::kMaxWithIndex, "max_with_index", "First largest element and its index",
             kValuesAndIndices),
    choosing(Op::kMinWithIndex, "min_with_index", "First smallest element and its index",
             kValuesAndIndices),
    other(Op::kSum, "sum", "Sum of the elements", kWidened),
    other(Op::kMean, "mean", "Arithmetic mean", kFloating),
    other(Op::kProd, "prod", "Product of the elements", kWidened),
    other(Op::kVar, "var", "Variance", kFloating, kOfVariance),
    other(Op::kStd, "std", "Standard deviation", kFloating, kOfVariance),
    other(Op::kVarMean, "var_mean", "Variance and mean", kVarAndMean, kOfVariance),
    choosing(Op::kAminmax, "aminmax", "Smallest and largest element", kMinAndMax),
    other(Op::kVectorNorm, "vector_norm", "Vector norm of any order", kFloating, kOfNorm),
    other(Op::kLogsumexp, "logsumexp", "Logarithm of the sum of the exponentials", kFloating),
    other(Op::kAll, "all", "Whether every element is non-zero", kTruth),
    other(Op::kAny, "any", "Whether some element is non-zero", kTruth),
    other(Op::kCountNonzero, "count_nonzero", "Number of non-zero elements", kCount),
    other(Op::kNansum, "nansum", "Sum, skipping NaN", kWidened),
    other(Op::kNanmean, "nanmean", "Arithmetic mean, skipping NaN", kFloating),
    choosing(Op::kNanmax, "nanmax", "Largest element, skipping NaN", kValues),
    choosing(Op::kNanmin, "nanmin", "Smallest element, skipping NaN", kValues),
    choosing(Op::kNanargmax, "nanargmax", "Index of the first largest element, skipping NaN",
             kIndices),
    choosing(Op::kNanargmin, "nanargmin", "Index of the first smallest element, skipping NaN",
             kIndices),
    other(Op::kDescribe, "describe", "Count, range, mean, deviation, NaNs and infinities",
          kDescription),
    other(Op::kLogprobs, "logprobs", "Log-probability of a token, logsumexp and entropy", kLogprobs,
          kOfLogprobs),
    other(Op::kSoftmax, "softmax", "Exponentials scaled to a sum of one", kFloating, kOfSoftmax,
          Family::kSoftmax),
    other(Op::kLogSoftmax, "log_softmax", "Logarithm of the softmax", kFloating, kOfSoftmax,
          Family::kSoftmax),
    other(Op::kTopk, "topk", "The k largest elements in order, and their indices",
          kValuesAndIndices, kOfTopk, Family::kSort),
    other(Op::kSort, "sort", "The elements in order", kValues, kOfSort, Family::kSort),
    other(Op::kArgsort, "argsort", "The indices that put the elements in order", kIndices, kOfSort,
          Family::kSort),
    other(Op::kSortWithIndex, "sort_with_index", "The elements in order, and their indices",
          kValuesAndIndices, kOfSort, Family::kSort),
};

}  // namespace

bool OpInfo::takes(Parameter parameter) const {
  return std::ranges::find(parameters, parameter) != parameters.end();
}

std::string_view name_of(Parameter parameter) {
  constexpr std::array kNames = {"correction", "order", "k",       "largest",
                                 "descending", "safe",  "lengths", "tokens"};
  return kNames.at(static_cast<std::size_t>(parameter));
}

std::span<const OpInfo> all_ops() { return kOps; }

const OpInfo& info_of(Op op) { return kOps[static_cast<std::size_t>(op)]; }

Op parse_op(std::string_view name) {
  std::vector<std::string_view> names;
  for (const OpInfo& info : kOps) {
    for (const std::string_view known : {info.name, info.alias}) {
      if (known.empty()) continue;
      if (known == name) return info.op;
      names.push_back(known);
    }
  }
  throw ValueError(concat("unknown operation '", name, "'; ", suggest(name, names)));
}

DType default_result_type(Op op, DType input, int output) {
  const OpInfo& info = info_of(op);
  if (output < 0 || output >= std::ssize(info.outputs)) {
    throw ValueError(concat(info.name, ": there is no output number ", output));
  }
  switch (info.outputs[output].rule) {
    case ResultRule::kInput:
      return input;
    case ResultRule::kInt64:
      return DType::kInt64;
    case ResultRule::kWidened:
      if (is_floating(input)) return input;
      return is_unsigned_integer(input) ? DType::kUInt64 : DType::kInt64;
    case ResultRule::kBool:
      return DType::kBool;
    case ResultRule::kFloat64:
      return DType::kFloat64;
    case ResultRule::kAtLeastFloat32:
      return is_floating(input) && size_of(input) <= 4 ? DType::kFloat32 : DType::kFloat64;
    case ResultRule::kFloating:
      break;
  }
  return is_floating(input) ? input : DType::kFloat64;
}

}  // namespace warpfold
