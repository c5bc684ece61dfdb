#include "warpfold/op.hpp"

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

// In the order of the enumeration.
constexpr OpInfo kOps[] = {
    {Op::kArgmax, "argmax", "", "Index of the first largest element", kIndices, true},
    {Op::kArgmin, "argmin", "", "Index of the first smallest element", kIndices, true},
    {Op::kMax, "max", "amax", "Largest element", kValues, true},
    {Op::kMin, "min", "amin", "Smallest element", kValues, true},
    {Op::kMaxWithIndex, "max_with_index", "", "First largest element and its index",
     kValuesAndIndices, true},
    {Op::kMinWithIndex, "min_with_index", "", "First smallest element and its index",
     kValuesAndIndices, true},
    {Op::kSum, "sum", "", "Sum of the elements", kWidened, false},
    {Op::kMean, "mean", "", "Arithmetic mean", kFloating, false},
    {Op::kProd, "prod", "", "Product of the elements", kWidened, false},
};

}  // namespace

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
    case ResultRule::kFloating:
      break;
  }
  return is_floating(input) ? input : DType::kFloat64;
}

}  // namespace warpfold
