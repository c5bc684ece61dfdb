// States that are results themselves, kept wide, and are merged by reducing them once more.
#include "tensor/partial/method.hpp"

namespace warpfold::partial {
namespace folding {
namespace {

std::vector<DType> field_types(const Job& job) {
  if (job.op == Op::kAminmax) return {job.input, job.input};
  const bool rounds = info_of(job.op).outputs.front().rule != ResultRule::kInput;
  return {rounds && is_floating(job.result) ? DType::kFloat64 : job.result};
}

Fields reduce(const Job& job, const Rows& shard, std::int64_t /*start*/) {
  // A logarithm can neither overflow nor cancel, so it needs no slow float64 exponentials.
  if (job.op == Op::kLogsumexp) {
    return {converted(shard.reduce(job.op, job.real()).front(), DType::kFloat64)};
  }
  return shard.reduce(job.op, field_types(job).front(), {.order = job.options.order});
}

Fields merge(const Job& job, const State& first, const State& second) {
  const auto by = [&](Op op, int field, double order = 2) {
    return fold(op, first.fields[field], second.fields[field],
                {.order = order, .threads = job.options.threads});
  };
  if (job.op == Op::kAminmax) return {by(Op::kMin, 0), by(Op::kMax, 1)};
  const bool adds = job.op == Op::kNansum || job.op == Op::kCountNonzero || job.options.order == 0;
  return {adds ? by(Op::kSum, 0) : by(job.op, 0, job.options.order)};
}

Fields finish(const Job& /*job*/, const State& whole) { return whole.fields; }

}  // namespace
}  // namespace folding

const Method kFolding{folding::field_types, folding::reduce, folding::merge, folding::finish};

}  // namespace warpfold::partial
