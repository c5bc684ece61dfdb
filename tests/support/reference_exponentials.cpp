#include <algorithm>
#include <cmath>

#include "support/reference_parts.hpp"

namespace warpfold::test {
namespace {

struct Exponentials {
  Real top = -kInfinity;  // NaN if any element is. The rest is set only where it is finite.
  std::vector<Real> terms;
  Real sum = 0;
  Real log_sum = 0;

  explicit Exponentials(const Row& row) {
    for (const Real value : row.values) {
      if (value > top || std::isnan(value)) top = value;
    }
    if (!std::isfinite(top)) return;
    for (const Real value : row.values) terms.push_back(std::exp(value - top));
    sum = pairwise_sum(terms);
    log_sum = std::log(sum);
  }
};

// The relative error of a sum of exponentials, which is the absolute error of its logarithm.
Real sum_error(DType result) {
  const Real own_ulp = result == DType::kFloat16 ? 0x1p-10 : 0x1p-7;
  return relative_sum_error(result) + (size_of(result) == 2 ? own_ulp / 16 : 0);
}

Expected log_probability(const Row& row, const Exponentials& all, Real element) {
  const Real value = element - all.top - all.log_sum;
  return {value, std::isinf(value) ? 0 : sum_error(row.result) - 2 * ulp(row.result) * value};
}

Expected log_sum_exp(const Row& row, const Exponentials& all) {
  if (!std::isfinite(all.top)) return {all.top};
  const Real value = all.top + all.log_sum;
  return {value, sum_error(row.result) + 2 * ulp(row.result) * (std::abs(value) + all.log_sum)};
}

std::vector<Expected> undefined(const Row& row, const Exponentials& all, Real if_safe) {
  return {row.values.size(), {row.safe && all.top == -kInfinity ? if_safe : kNaN}};
}

}  // namespace

Expected log_sum_exp(const Row& row) { return log_sum_exp(row, Exponentials(row)); }

std::vector<Expected> log_probabilities(const Row& row) {
  const Exponentials all(row);
  if (!std::isfinite(all.top)) return {{kNaN}, {all.top}, {kNaN}};
  Real entropy = 0;
  for (std::size_t i = 0; i < all.terms.size(); ++i) {
    if (all.terms[i] == 0) continue;
    entropy -= all.terms[i] / all.sum * (row.values[i] - all.top - all.log_sum);
  }
  const bool in_range = row.token >= 0 && row.token < std::ssize(row.values);
  return {in_range ? log_probability(row, all, row.values[row.token]) : Expected{kNaN},
          log_sum_exp(row, all),
          {entropy, sum_error(row.result) * (1 + entropy)}};
}

std::vector<Expected> softmax_of(const Row& row) {
  const Exponentials all(row);
  if (!std::isfinite(all.top)) return undefined(row, all, 0);
  const Real underflow = tiniest(accumulator(row.result));
  std::vector<Expected> expected;
  for (std::size_t i = 0; i < all.terms.size(); ++i) {
    const Real value = all.terms[i] / all.sum;
    const Real share = sum_error(row.result) + ulp(row.result) * (all.top - row.values[i]);
    expected.push_back({value, value == 0 ? 0 : share * value + underflow});
  }
  return expected;
}

std::vector<Expected> log_softmax_of(const Row& row) {
  const Exponentials all(row);
  if (!std::isfinite(all.top)) return undefined(row, all, -kInfinity);
  std::vector<Expected> expected;
  for (const Real value : row.values) expected.push_back(log_probability(row, all, value));
  return expected;
}

}  // namespace warpfold::test
