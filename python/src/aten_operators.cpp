// The operators that warpfold covers, and where their meaning differs from NumPy's.
#include "aten.hpp"

namespace warpfold::python::aten {
namespace {

constexpr Operator kOperators[] = {
    {"argmax", Op::kArgmax},
    {"argmin", Op::kArgmin},
    {"max", Op::kMax, rules::extreme},
    {"min", Op::kMin, rules::extreme},
    {"max.dim", Op::kMaxWithIndex},
    {"min.dim", Op::kMinWithIndex},
    {"amax", Op::kMax, rules::extreme},
    {"amin", Op::kMin, rules::extreme},
    {"aminmax", Op::kAminmax},
    {"count_nonzero.dim_IntList", Op::kCountNonzero},
    {"all", Op::kAll, rules::truth},
    {"all.dim", Op::kAll, rules::truth},
    {"all.dims", Op::kAll, rules::truth},
    {"any", Op::kAny, rules::truth},
    {"any.dim", Op::kAny, rules::truth},
    {"any.dims", Op::kAny, rules::truth},
    {"sum.dim_IntList", Op::kSum, rules::sum},
    {"nansum", Op::kNansum, rules::nansum},
    {"prod", Op::kProd, rules::prod},
    {"prod.dim_int", Op::kProd, rules::prod},
    {"mean.dim", Op::kMean, rules::mean},
    {"nanmean", Op::kNanmean},
    {"var.correction", Op::kVar},
    {"std.correction", Op::kStd},
    {"var_mean.correction", Op::kVarMean},
    {"linalg_vector_norm", Op::kVectorNorm, rules::vector_norm},
    {"logsumexp", Op::kLogsumexp},
    {"_softmax", Op::kSoftmax, rules::softmax},
    {"_log_softmax", Op::kLogSoftmax, rules::log_softmax},
    {"_safe_softmax", Op::kSoftmax, nullptr, true},
    {"topk", Op::kTopk},
    {"sort.stable", Op::kSortWithIndex},
    {"argsort.stable", Op::kArgsort},
};

bool pytorch_accepts(Op op, const View& x, const Arguments& arguments) {
  const DType result = arguments.dtype.value_or(x.dtype);
  switch (op) {
    case Op::kArgmax:
    case Op::kArgmin:
    case Op::kTopk:
      return x.dtype != DType::kBool;
    case Op::kMean:
      return is_floating(result);
    case Op::kNanmean:
    case Op::kVar:
    case Op::kStd:
    case Op::kVarMean:
      return is_floating(x.dtype) && is_floating(result);
    case Op::kVectorNorm:
      return is_floating(x.dtype) && is_floating(result) &&
             (result == x.dtype || size_of(result) > size_of(x.dtype));
    case Op::kLogsumexp:
      return arguments.dim && !arguments.dim->empty();
    case Op::kSoftmax:
    case Op::kLogSoftmax:
      if (arguments.half_to_float) return x.device.is_cuda() && x.dtype == DType::kFloat16;
      return is_floating(x.dtype) && is_floating(result);
    default:
      return true;
  }
}

Axes axes_of(Op op, const std::optional<Dims>& dim) {
  if (!dim) return info_of(op).family == Family::kSort ? Axes(-1) : Axes::all();
  // To all of ATen but these two, an empty list means every axis.
  return dim->empty() && op != Op::kAll && op != Op::kAny ? Axes::all() : Axes(*dim);
}

std::optional<DType> dtype_of(Op op, DType input, const Arguments& arguments) {
  if (arguments.dtype) return arguments.dtype;
  if (arguments.half_to_float) return DType::kFloat32;
  const bool widens = info_of(op).outputs.front().rule == ResultRule::kWidened;
  return widens && input == DType::kUInt8 ? std::optional(DType::kInt64) : std::nullopt;
}

}  // namespace

std::span<const Operator> all_operators() { return kOperators; }

std::optional<Translation> translate(const Operator& entry, const View& x,
                                     const Arguments& arguments) {
  if (!pytorch_accepts(entry.op, x, arguments)) return {};
  const Axes axes = axes_of(entry.op, arguments.dim);
  const Dims shape = result_shape(entry.op, x.shape, axes, arguments.keepdim, arguments.k);
  const bool corrects = info_of(entry.op).takes(warpfold::Parameter::kCorrection);
  if (corrects) {
    const std::int64_t length = element_count(x.shape) / element_count(shape);
    if (!(static_cast<double>(length) > arguments.correction)) return {};
  }
  return Translation{axes,
                     shape,
                     {.correction = corrects ? arguments.correction : 0,
                      .order = arguments.ord,
                      .k = arguments.k,
                      .largest = arguments.largest,
                      .descending = arguments.descending,
                      .safe = entry.safe},
                     dtype_of(entry.op, x.dtype, arguments)};
}

}  // namespace warpfold::python::aten
