#include "tensor/cuda/reducers.hpp"

namespace warpfold::cuda {

bool needs_wide_index(const Problem& problem) {
  // A grid may overshoot a row by up to twice its length, and Divisor needs numbers below 2^31.
  constexpr std::int64_t kLimit = std::int64_t{1} << 29;
  return problem.reduced_count > kLimit || problem.output_count > kLimit;
}

ReducerChoice choose_reducer(const Problem& problem) {
  if (problem.user != nullptr) return {"", "", problem.user->state_bytes, false};
  const int value_bytes = std::max(size_of(problem.input_type), 4);
  const int pair_bytes = value_bytes == 8 || needs_wide_index(problem) ? 16 : 8;
  const bool integer = !is_floating(problem.result_type);
  const int sum_bytes = problem.result_type == DType::kFloat64 ? 16 : 8;
  switch (problem.op) {
    case Op::kArgmax:
      return {"extremum", "ArgExtremum<T, true, Index, false>", pair_bytes, true};
    case Op::kArgmin:
      return {"extremum", "ArgExtremum<T, false, Index, false>", pair_bytes, true};
    case Op::kMaxWithIndex:
      return {"extremum", "ArgExtremum<T, true, Index, true>", pair_bytes, true};
    case Op::kMinWithIndex:
      return {"extremum", "ArgExtremum<T, false, Index, true>", pair_bytes, true};
    case Op::kMax:
      return {"extremum", "Extremum<T, true>", value_bytes, true};
    case Op::kMin:
      return {"extremum", "Extremum<T, false>", value_bytes, true};
    case Op::kSum:
      return {"sum", "Sum<T, Result>", sum_bytes, integer};
    case Op::kMean:
      return {"sum", "Mean<T, Result>", sum_bytes, false};
    case Op::kProd:
      break;
  }
  return {"product", "Product<T, Result>", integer ? 8 : 16, integer};
}

}  // namespace warpfold::cuda
