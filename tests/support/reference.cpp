#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

namespace warpfold::test {
namespace {

using Row = std::span<const Real>;
using Output = Expected (*)(Row row, DType result);

// The least precise type that a result may be accumulated in.
DType accumulator(DType result) { return result == DType::kFloat64 ? result : DType::kFloat32; }

Real ulp(DType result) { return result == DType::kFloat64 ? 0x1p-52L : 0x1p-23L; }

template <int kSign>
std::size_t winner(Row row) {
  std::size_t best = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (std::isnan(row[i])) return i;
    if (kSign * row[i] > kSign * row[best]) best = i;
  }
  return best;
}

template <int kSign>
Expected index(Row row, DType /*result*/) {
  return {static_cast<Real>(winner<kSign>(row))};
}

template <int kSign>
Expected element(Row row, DType /*result*/) {
  return {row[winner<kSign>(row)]};
}

template <int kSign>
Expected extreme(Row row, DType /*result*/) {
  const Real best = row[winner<kSign>(row)];
  if (best != 0) return {best};
  for (const Real value : row) {
    if (value == 0 && std::signbit(value) == (kSign < 0)) return {value};
  }
  return {best};
}

Real pairwise_sum(Row row) {
  if (row.size() > 16) {
    return pairwise_sum(row.first(row.size() / 2)) + pairwise_sum(row.subspan(row.size() / 2));
  }
  Real total = 0;
  for (const Real value : row) total += value;
  return total;
}

Expected sum(Row row, DType result) {
  if (result == DType::kBool) return {static_cast<Real>(pairwise_sum(row) != 0)};
  if (!is_floating(result)) {
    std::uint64_t total = 0;
    for (const Real value : row) total += bits_of(value);
    return {wrap(total, result)};
  }
  Real magnitude = 0;
  for (const Real value : row) magnitude += std::abs(value);
  // Whole numbers this small add without rounding, in any order.
  const bool exact = magnitude * ulp(result) <= 1 &&
                     std::ranges::all_of(row, [](Real value) { return value == std::rint(value); });
  return {pairwise_sum(row), exact ? 0 : relative_sum_error(result) * magnitude};
}

// The error of `steps` roundings, any of which may be to a subnormal.
Real rounding_error(Real value, std::size_t steps, DType result) {
  return value == 0 ? 0 : steps * ulp(result) * std::abs(value) + tiniest(accumulator(result));
}

Expected mean(Row row, DType result) {
  if (row.empty()) return {kNaN};
  const Expected total = sum(row, result);
  const Real value = total.value / row.size();
  return {value, total.error / row.size() + rounding_error(value, 1, result)};
}

Expected product(Row row, DType result) {
  if (!is_floating(result)) {
    std::uint64_t total = 1;
    for (const Real value : row) total *= bits_of(value);
    return {wrap(total, result)};
  }
  Real total = 1;
  for (const Real value : row) total *= value;
  return {total, row.size() <= 1 ? 0 : rounding_error(total, row.size(), result)};
}

const std::map<Op, std::vector<Output>> kOutputs = {
    {Op::kArgmax, {index<1>}},
    {Op::kArgmin, {index<-1>}},
    {Op::kMax, {extreme<1>}},
    {Op::kMin, {extreme<-1>}},
    {Op::kMaxWithIndex, {element<1>, index<1>}},
    {Op::kMinWithIndex, {element<-1>, index<-1>}},
    {Op::kSum, {sum}},
    {Op::kMean, {mean}},
    {Op::kProd, {product}},
};

}  // namespace

bool Expected::admits(Real actual, DType type) const {
  if (std::isnan(value)) return std::isnan(actual);
  if (error == 0 || std::isinf(value)) {
    const Real rounded = round_to(value, type);
    return actual == rounded && std::signbit(actual) == std::signbit(rounded);
  }
  return round_to(value - error, type) <= actual && actual <= round_to(value + error, type);
}

Real relative_sum_error(DType result) {
  return (result == DType::kFloat64 ? 256 : 8) * ulp(result);
}

std::vector<Expected> reference(Op op, std::vector<Real> row, DType input, DType result) {
  const ResultRule rule = info_of(op).outputs.front().rule;
  if (rule == ResultRule::kWidened || rule == ResultRule::kFloating) {
    for (Real& value : row) value = cast(value, input, result);
  }
  std::vector<Expected> expected;
  for (const Output output : kOutputs.at(op)) expected.push_back(output(row, result));
  return expected;
}

}  // namespace warpfold::test
