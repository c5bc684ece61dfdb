#include <algorithm>
#include <cmath>

#include "support/reference_parts.hpp"

namespace warpfold::test {
namespace {

std::vector<Real> magnitudes(std::vector<Real> values) {
  for (Real& value : values) value = std::abs(value);
  return values;
}

// Two passes. Measuring from the first element makes the spread of equal elements exactly zero.
Real squared_deviations(std::vector<Real> values) {
  const Real first = values.front();
  for (Real& value : values) value -= first;
  const Real centre = pairwise_sum(values) / values.size();
  for (Real& value : values) value = (value - centre) * (value - centre);
  return pairwise_sum(values);
}

}  // namespace

Expected rounded_mean(const Row& row) {
  if (row.values.empty()) return {kNaN};
  const Real count = row.values.size();
  const Real value = pairwise_sum(row.values) / count;
  const Real size = pairwise_sum(magnitudes(row.values)) / count;
  if (size == 0 || !std::isfinite(size)) return {value};
  return {value, relative_sum_error(row.result) * size + ulp(row.result) * std::abs(value) +
                     tiniest(accumulator(row.result))};
}

Expected variance(const Row& row) {
  if (row.values.empty()) return {kNaN};
  const Real count = row.values.size();
  const Real spread = squared_deviations(row.values);
  const Real value = spread / std::max<Real>(0, count - row.correction);
  if (spread == 0 || std::isnan(spread)) return {value};
  // Only float64 elements have squares that float64 cannot hold.
  if (spread * count > highest(DType::kFloat64) || spread / count < 0x1p-1022L) {
    return {value, kInfinity};
  }
  return {value, std::isinf(value) ? 0 : 2 * relative_sum_error(row.result) * value};
}

Expected deviation(const Row& row) {
  const auto [square, error] = variance(row);
  const Real value = std::sqrt(square);
  return {value, error == 0 || std::isinf(error) ? error : relative_sum_error(row.result) * value};
}

Expected norm(const Row& row) {
  const Real order = row.order;
  std::vector<Real> terms = magnitudes(row.values);
  if (order == 0) return {static_cast<Real>(std::ssize(terms) - std::ranges::count(terms, 0))};
  if (terms.empty()) return {order > 0 ? 0 : kInfinity};
  if (std::ranges::any_of(terms, [](Real term) { return std::isnan(term); })) return {kNaN};

  const Real scale = order > 0 ? std::ranges::max(terms) : std::ranges::min(terms);
  if (std::isinf(order) || scale == 0 || std::isinf(scale)) return {scale};
  for (Real& term : terms) term = std::pow(term / scale, order);
  const Real value = scale * std::pow(pairwise_sum(terms), 1 / order);
  const Real growth = order == 1 || order == 2 ? 1 : 2 * std::max<Real>(1, 1 / std::abs(order));
  return {value, growth * relative_sum_error(row.result) * value};
}

}  // namespace warpfold::test
