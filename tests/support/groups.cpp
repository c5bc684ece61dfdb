#include "support/groups.hpp"

namespace warpfold::test {

using enum DType;
using enum Op;

Group extremes() {
  return {{kArgmax, kArgmin, kMax, kMin, kMaxWithIndex, kMinWithIndex, kAminmax, kNanmax, kNanmin,
           kNanargmax, kNanargmin},
          {kKinds[0], kKinds[2], kKinds[4], kKinds[6], {kAminmax, kInt16}, {kNanargmax, kFloat32}}};
}

Group sums() {
  return {{kSum, kMean, kProd, kNansum, kNanmean, kAll, kAny, kCountNonzero},
          {kKinds[1],
           kKinds[3],
           kKinds[5],
           kKinds[7],
           {kNanmean, kFloat32},
           {kCountNonzero, kFloat16}}};
}

Group statistics() {
  return {{kVar, kStd, kVarMean, kVectorNorm, kDescribe},
          {{kVarMean, kFloat32}, {kDescribe, kBFloat16}, {kVectorNorm, kFloat64}, {kStd, kInt8}}};
}

Group exponentials() {
  return {{kLogsumexp, kLogprobs, kSoftmax, kLogSoftmax},
          {{kSoftmax, kFloat32},
           {kLogSoftmax, kBFloat16},
           {kLogprobs, kFloat16},
           {kSoftmax, kFloat64}}};
}

std::vector<Op> every_op() {
  std::vector<Op> ops;
  for (const Group& group : {extremes(), sums(), statistics(), exponentials()}) {
    ops.insert(ops.end(), group.ops.begin(), group.ops.end());
  }
  return ops;
}

}  // namespace warpfold::test
