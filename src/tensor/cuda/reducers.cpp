#include "tensor/cuda/reducers.hpp"

#include <cmath>
#include <stdexcept>

namespace warpfold::cuda {

bool needs_wide_index(const Problem& problem) {
  // A grid may overshoot a row by up to twice its length, and Divisor needs numbers below 2^31.
  constexpr std::int64_t kLimit = std::int64_t{1} << 29;
  return problem.reduced_count > kLimit || problem.output_count > kLimit;
}

namespace {

// What the sizes of states depend on.
struct Sizes {
  int value;  // An input element in a register.
  int index;
  int pair;  // Those two together.
  int real;  // A floating result in a register.
  int sum;
};

Sizes sizes_of(const Problem& problem) {
  const int value = std::max(size_of(problem.input_type), 4);
  const int index = needs_wide_index(problem) ? 8 : 4;
  const int real = std::max(size_of(problem.result_type), 4);
  return {value, index, 2 * std::max(value, index), real,
          problem.result_type == DType::kFloat64 ? 16 : 8};
}

// Integers have no NaN to skip.
Op without_skipping(Op op) {
  switch (op) {
    case Op::kNansum:
      return Op::kSum;
    case Op::kNanmean:
      return Op::kMean;
    case Op::kNanmax:
      return Op::kMax;
    case Op::kNanmin:
      return Op::kMin;
    case Op::kNanargmax:
      return Op::kArgmax;
    case Op::kNanargmin:
      return Op::kArgmin;
    default:
      return op;
  }
}

ReducerChoice choose_norm(double order, const Sizes& bytes) {
  if (order == 0) return {"norm", "ZeroNorm<T, Result, Index>", bytes.index, true};
  if (order == 1) return {"norm", "OneNorm<T, Result>", bytes.sum, false};
  if (order == 2)
    return {"norm", "TwoNorm<T, Result>", bytes.value + bytes.real == 16 ? 24 : 8, false};
  if (std::isinf(order)) {
    return {"norm", order > 0 ? "ExtremeNorm<T, Result, true>" : "ExtremeNorm<T, Result, false>",
            bytes.value, true};
  }
  return {"norm", order > 0 ? "PowerNorm<T, Result, true>" : "PowerNorm<T, Result, false>",
          16,     false,
          true,   order};
}

ReducerChoice exponentials(std::string_view type, int state_bytes, bool safe = false) {
  return {"exponentials", type, state_bytes, false, true, safe ? 1.0 : 0.0};
}

}  // namespace

ReducerChoice choose_reducer(const Problem& problem) {
  if (problem.user != nullptr) return {"", "", problem.user->state_bytes, false, true};
  const Sizes bytes = sizes_of(problem);
  const bool integer = !is_floating(problem.result_type);
  const auto with_index = [&](std::string_view type) -> ReducerChoice {
    return {.header = "extremum",
            .type = type,
            .state_bytes = bytes.pair,
            .exact = true,
            .has_columns = true};
  };
  const auto spread = [&](std::string_view type) -> ReducerChoice {
    return {"moments", type,  bytes.value + bytes.real == 16 ? 48 : 32,
            false,     false, problem.correction};
  };
  switch (is_floating(problem.input_type) ? problem.op : without_skipping(problem.op)) {
    case Op::kArgmax:
      return with_index("ArgExtremum<T, true, Index, false>");
    case Op::kArgmin:
      return with_index("ArgExtremum<T, false, Index, false>");
    case Op::kMaxWithIndex:
      return with_index("ArgExtremum<T, true, Index, true>");
    case Op::kMinWithIndex:
      return with_index("ArgExtremum<T, false, Index, true>");
    case Op::kMax:
      return {"extremum", "Extremum<T, true>", bytes.value, true};
    case Op::kMin:
      return {"extremum", "Extremum<T, false>", bytes.value, true};
    case Op::kAminmax:
      return {"extremum", "Range<T>", 2 * bytes.value, true};
    case Op::kSum:
      return {"sum", "Sum<T, Result>", bytes.sum, integer};
    case Op::kMean:
      return {"sum", "Mean<T, Result>", bytes.sum, false};
    case Op::kProd:
      return {"product", "Product<T, Result>", integer ? 8 : 16, integer};
    case Op::kVar:
      return spread("Variance<T, Result, Spread::kVariance>");
    case Op::kStd:
      return spread("Variance<T, Result, Spread::kDeviation>");
    case Op::kVarMean:
      return spread("Variance<T, Result, Spread::kVarianceAndMean>");
    case Op::kDescribe:
      return {"moments", "Describe<T>", bytes.value == 8 ? 80 : 48, false};
    case Op::kVectorNorm:
      return choose_norm(problem.order, bytes);
    case Op::kAll:
      return {"count", "Truth<T, true>", 4, true};
    case Op::kAny:
      return {"count", "Truth<T, false>", 4, true};
    case Op::kCountNonzero:
      return {"count", "CountNonzero<T, Index>", bytes.index, true};
    case Op::kNansum:
      return {"skip_nan", "NanSum<T, Result>", bytes.sum, integer};
    case Op::kNanmean:
      return {"skip_nan", "NanMean<T, Result, Index>", 2 * bytes.sum, false};
    case Op::kNanmax:
      return {"skip_nan", "NanExtremum<T, true>", bytes.value, true};
    case Op::kNanmin:
      return {"skip_nan", "NanExtremum<T, false>", bytes.value, true};
    case Op::kNanargmax:
      return {"skip_nan", "NanArgExtremum<T, true, Index>", bytes.pair, true};
    case Op::kNanargmin:
      return {"skip_nan", "NanArgExtremum<T, false, Index>", bytes.pair, true};
    case Op::kLogsumexp:
      return exponentials("LogSumExp<T, Result>", 2 * bytes.real);
    case Op::kLogprobs:
      return exponentials("Logprobs<T, Result>", 3 * bytes.real);
    case Op::kSoftmax:
      return exponentials("Softmax<T, Result, false>", 2 * bytes.real, problem.safe);
    case Op::kLogSoftmax:
      return exponentials("Softmax<T, Result, true>", 2 * bytes.real, problem.safe);
    case Op::kTopk:
    case Op::kSort:
    case Op::kArgsort:
    case Op::kSortWithIndex:
      break;
  }
  throw std::logic_error("the sort family has no reducer");
}

}  // namespace warpfold::cuda
