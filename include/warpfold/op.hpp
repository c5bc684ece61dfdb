// The built-in operations, and what each one returns.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "warpfold/dtype.hpp"

namespace warpfold {

enum class Op : std::uint8_t {
  kArgmax,
  kArgmin,
  kMax,
  kMin,
  kMaxWithIndex,
  kMinWithIndex,
  kSum,
  kMean,
  kProd,
  kVar,
  kStd,
  kVarMean,
  kAminmax,
  kVectorNorm,
  kLogsumexp,
  kAll,
  kAny,
  kCountNonzero,
  kNansum,
  kNanmean,
  kNanmax,
  kNanmin,
  kNanargmax,
  kNanargmin,
  kDescribe,
  kLogprobs,
  kSoftmax,
  kLogSoftmax,
  kTopk,
  kSort,
  kArgsort,
  kSortWithIndex,
};

/// What becomes of the chosen axes.
enum class Family : std::uint8_t {
  kReduction,  ///< They vanish.
  kSoftmax,    ///< They stay.
  kSort,       ///< There is exactly one. It stays, and for topk shrinks to k.
};

/// The fields of Options that only some operations take.
enum class Parameter : std::uint8_t {
  kCorrection,
  kOrder,
  kK,
  kLargest,
  kDescending,
  kSafe,
  kLengths,
  kTokens,
};

/// The most outputs that an operation has.
inline constexpr int kMaxOutputs = 8;

/// How the type of an output follows from the input's.
enum class ResultRule : std::uint8_t {
  kInput,     ///< The input's type.
  kInt64,     ///< An index or a count.
  kWidened,   ///< Any type; by default a float's own, uint64 for unsigned, otherwise int64.
  kFloating,  ///< Any floating type; by default a float's own, otherwise float64.
  kBool,
  kFloat64,
  kAtLeastFloat32,  ///< float32 for floats of up to 32 bits, otherwise float64.
};

struct OutputInfo {
  std::string_view name;
  ResultRule rule;
};

struct OpInfo {
  Op op;
  std::string_view name;
  std::string_view alias;  ///< A second name, or empty.
  std::string_view summary;
  std::span<const OutputInfo> outputs;
  bool needs_elements;  ///< An empty axis is an error, because the operation has no identity.
  Family family;
  std::span<const Parameter> parameters;

  bool takes(Parameter parameter) const;
};

std::span<const OpInfo> all_ops();
const OpInfo& info_of(Op op);

/// The name of the field of Options, such as "correction".
std::string_view name_of(Parameter parameter);

/// Takes a name or an alias. Throws ValueError, with the nearest name.
Op parse_op(std::string_view name);

/// The type that NumPy gives to output number `output`.
DType default_result_type(Op op, DType input, int output = 0);

}  // namespace warpfold
