// States that hold the largest element and the sum of the exponentials relative to it. One
// logsumexp in their place would lose the sum wherever the largest element dwarfs its logarithm.
#include <algorithm>
#include <cmath>
#include <limits>

#include "tensor/partial/method.hpp"

namespace warpfold::partial {
namespace weighing {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The last two are logprobs' alone. Both are those of the shards so far, as if there were no other;
// the logprob is NaN until the token's shard has come.
enum Field : std::uint8_t { kTop, kLogSum, kEntropy, kLogprob };

struct Weight {
  double top = -kInfinity;  // Unless it is finite, the other fields mean nothing.
  double log_sum = 0;
};

double& entry(const Fields& fields, Field field, std::int64_t row) {
  return static_cast<double*>(fields[field].view().data)[row];
}

Weight weight_of(const State& state, std::int64_t row) {
  if (state.count == 0) return {};
  return {entry(state.fields, kTop, row), entry(state.fields, kLogSum, row)};
}

// The logarithm of the share of `whole` that `part` has.
double log_share(Weight part, Weight whole) {
  if (part.top == -kInfinity) return -kInfinity;
  return (part.top - whole.top) + (part.log_sum - whole.log_sum);
}

Weight merged(Weight first, Weight second) {
  if (std::isnan(first.top) || std::isnan(second.top)) return {kNaN, 0};
  const double top = std::max(first.top, second.top);
  if (!std::isfinite(top)) return {top, 0};
  const double one = log_share(first, {top, 0});
  const double other = log_share(second, {top, 0});
  return {top, std::max(one, other) + std::log1p(std::exp(-std::abs(one - other)))};
}

std::vector<DType> field_types(const Job& job) {
  std::vector<DType> types(job.op == Op::kLogprobs ? 4 : 2, DType::kFloat64);
  return types;
}

Array token_logprobs(const Job& job, const Rows& shard, std::int64_t start, const Array& tops) {
  const Array tokens(DType::kInt64, {job.rows(), 1});
  const auto local = tokens.elements<std::int64_t>();
  const std::int64_t length = shard.length();
  std::ranges::transform(job.tokens, local.begin(), [&](std::int64_t token) {
    return token >= start && token - start < length ? token - start : -1;
  });
  Array logprobs =
      converted(shard.reduce(Op::kLogprobs, {}, {.tokens = tokens}).front(), DType::kFloat64);
  for (std::size_t row = 0; row < local.size(); ++row) {
    const bool is_masked = local[row] >= 0 && tops.elements<double>()[row] == -kInfinity;
    if (is_masked) logprobs.elements<double>()[row] = -kInfinity;
  }
  return logprobs;
}

Fields reduce(const Job& job, const Rows& shard, std::int64_t start) {
  // logprobs takes one axis, and works in a type that follows from its input's.
  const bool suits = default_result_type(Op::kLogprobs, shard.view().dtype) == job.real();
  const Rows rows = suits && shard.has_one_axis() ? shard : shard.copy(job.real());

  // The log-probability of the largest element is minus the logarithm of the sum.
  const Fields best = rows.reduce(Op::kMaxWithIndex);
  const Fields found = rows.reduce(Op::kLogprobs, {}, {.tokens = best[1]});
  Fields fields{converted(best[0], DType::kFloat64), converted(found[0], DType::kFloat64)};
  for (double& logprob : fields[kLogSum].elements<double>()) logprob = -logprob;
  if (job.op == Op::kLogprobs) {
    fields.push_back(converted(found[2], DType::kFloat64));
    fields.push_back(token_logprobs(job, rows, start, fields[kTop]));
  }
  return fields;
}

Fields merge(const Job& job, const State& first, const State& second) {
  Fields fields = new_fields(job, first.fields.size());
  for (std::int64_t row = 0, rows = job.rows(); row < rows; ++row) {
    const Weight whole = merged(weight_of(first, row), weight_of(second, row));
    entry(fields, kTop, row) = whole.top;
    entry(fields, kLogSum, row) = whole.log_sum;
    if (job.op != Op::kLogprobs) continue;
    entry(fields, kLogprob, row) = kNaN;
    for (const State* part : {&first, &second}) {
      const double logarithm = log_share(weight_of(*part, row), whole);
      if (const double share = std::exp(logarithm); share > 0) {
        entry(fields, kEntropy, row) += share * (entry(part->fields, kEntropy, row) - logarithm);
      }
      const double logprob = entry(part->fields, kLogprob, row);
      if (!std::isnan(logprob)) entry(fields, kLogprob, row) = logprob + logarithm;
    }
  }
  return fields;
}

Fields finish(const Job& job, const State& whole) {
  Fields outputs = new_fields(job, 3);
  const auto logprobs = outputs[0].elements<double>();
  const auto logsumexps = outputs[1].elements<double>();
  const auto entropies = outputs[2].elements<double>();
  for (std::int64_t row = 0; row < std::ssize(logprobs); ++row) {
    const auto [top, log_sum] = weight_of(whole, row);
    const bool is_distribution = std::isfinite(top);
    logprobs[row] = is_distribution ? entry(whole.fields, kLogprob, row) : kNaN;
    logsumexps[row] = is_distribution ? top + log_sum : top;
    entropies[row] = is_distribution ? entry(whole.fields, kEntropy, row) : kNaN;
  }
  return outputs;
}

}  // namespace
}  // namespace weighing

const Method kWeighing{weighing::field_types, weighing::reduce, weighing::merge, weighing::finish};

Array shares(const Job& job, const State& own, const State& whole) {
  using namespace weighing;
  Array field = new_fields(job, 1).front();
  const auto values = field.elements<double>();
  for (std::int64_t row = 0; row < std::ssize(values); ++row) {
    const Weight all = weight_of(whole, row);
    const bool defined = std::isfinite(all.top) || (job.options.safe && all.top == -kInfinity);
    const double logarithm = defined ? log_share(weight_of(own, row), all) : kNaN;
    values[row] = job.op == Op::kSoftmax ? std::exp(logarithm) : logarithm;
  }
  return field;
}

}  // namespace warpfold::partial
