#include "tensor/cpu/choose_kernel.hpp"

#include "base/text.hpp"
#include "tensor/cpu/softmax_kernel.hpp"
#include "warpfold/error.hpp"

namespace warpfold::cpu {
namespace {

// The type that elements are cast to before any arithmetic. A cast that cannot
// change the result is left out: integers wrap alike before and after, and 16-bit floats are
// widened to float32 anyway.
DType operand_type(const Problem& problem) {
  const DType input = problem.input_type;
  const DType result = problem.result_type;
  const ResultRule rule = info_of(problem.op).outputs.front().rule;
  if (rule != ResultRule::kWidened && rule != ResultRule::kFloating) return input;
  if (result == DType::kFloat32 && is_floating(input) && size_of(input) == 2) return input;
  if (result != DType::kBool && !is_floating(result) && !is_floating(input)) return input;
  return result;
}

const Kernel& kernel_for(Plan& plan, DType type, bool invariant) {
  const Problem& problem = plan.problem;
  const Target target = plan.target;
  const Op op = problem.op;
  const auto own = [&](std::shared_ptr<const Kernel> kernel) -> const Kernel& {
    plan.own_kernel = std::move(kernel);
    return *plan.own_kernel;
  };
  switch (op) {
    case Op::kMax:
    case Op::kMin:
      if (type == DType::kBool) {  // These stop reading once the answer is known.
        return own(nonzero_kernel(target, type, op == Op::kMin ? Op::kAll : Op::kAny));
      }
      return extremum_kernel(target, type, {.smallest = op == Op::kMin});
    case Op::kArgmax:
    case Op::kMaxWithIndex:
      return extremum_kernel(target, type, {.with_index = true});
    case Op::kArgmin:
    case Op::kMinWithIndex:
      return extremum_kernel(target, type, {.smallest = true, .with_index = true});
    case Op::kNanmax:
    case Op::kNanmin:
      return extremum_kernel(target, type, {.smallest = op == Op::kNanmin, .skips_nan = true});
    case Op::kNanargmax:
    case Op::kNanargmin:
      return extremum_kernel(
          target, type, {.smallest = op == Op::kNanargmin, .with_index = true, .skips_nan = true});
    case Op::kAminmax:
      return own(aminmax_kernel(target, type));
    case Op::kSum:
    case Op::kMean:
      return sum_kernel(target, type, op == Op::kMean);
    case Op::kNansum:
    case Op::kNanmean:
      return nansum_kernel(target, type, op == Op::kNanmean);
    case Op::kProd:
      if (type == DType::kBool) return own(nonzero_kernel(target, type, Op::kAll));
      return product_kernel(target, type);
    case Op::kVar:
    case Op::kStd:
    case Op::kVarMean:
      return own(moments_kernel(target, type, problem));
    case Op::kDescribe:
      return own(describe_kernel(target, problem));
    case Op::kVectorNorm:
      if (problem.order == 0) return own(nonzero_kernel(target, type, Op::kCountNonzero));
      return own(norm_kernel(target, type, problem));
    case Op::kAll:
    case Op::kAny:
    case Op::kCountNonzero:
      return own(nonzero_kernel(target, type, op));
    case Op::kLogsumexp:
    case Op::kLogprobs:
      return own(logsumexp_kernel(target, type, problem, invariant));
    case Op::kSoftmax:
    case Op::kLogSoftmax:
      return own(softmax_kernel(target, problem, invariant));
    case Op::kTopk:
    case Op::kSort:
    case Op::kArgsort:
    case Op::kSortWithIndex:
      break;
  }
  throw Error(concat(info_of(op).name, " is not a reduction, so it has no kernel"));
}

}  // namespace

void choose_kernel(Plan& plan, bool invariant) {
  const Problem& problem = plan.problem;
  const DType operand = operand_type(problem);
  plan.kernel = &kernel_for(plan, operand, invariant);
  plan.casts = {};
  std::size_t casts = 0;
  DType type = problem.input_type;
  for (const DType next : {operand, plan.kernel->traits.input}) {
    if (!keeps_bits(type, next)) plan.casts.at(casts++) = cast_between(plan.target, type, next);
    type = next;
  }
  // Casts to other types keep NaN, or make it zero.
  if (problem.op == Op::kNansum && operand == DType::kBool && is_floating(problem.input_type)) {
    plan.casts[0] = cast_numbers_to_bool(problem.input_type);
  }
}

}  // namespace warpfold::cpu
