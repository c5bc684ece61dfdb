#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "support/reference_parts.hpp"

namespace warpfold::test {
namespace {

constexpr int kLargest = 1;
constexpr int kSmallest = -1;

bool is_nan(Real value) { return std::isnan(value); }

Expected exactly(std::int64_t number) { return {static_cast<Real>(number)}; }

Row without(Row row, bool (*unwanted)(Real)) {
  std::erase_if(row.values, unwanted);
  return row;
}

Row cast_to(Row row, DType result) {
  for (Real& value : row.values) value = cast(value, row.input, result);
  return row;
}

// -1 where there is none.
std::int64_t winner(const Row& row, int sign, bool skips_nan = false) {
  std::int64_t best = -1;
  for (std::int64_t i = 0; i < std::ssize(row.values); ++i) {
    if (std::isnan(row.values[i])) {
      if (!skips_nan) return i;
    } else if (best < 0 || sign * row.values[i] > sign * row.values[best]) {
      best = i;
    }
  }
  return best;
}

Expected element(const Row& row, int sign) {
  if (!row.values.empty()) return {row.values[winner(row, sign)]};
  if (is_floating(row.input)) return {-sign * kInfinity};
  return {sign == kLargest ? lowest(row.input) : highest(row.input)};
}

Expected extreme(const Row& row, int sign) {
  const Expected best = element(row, sign);
  if (best.value != 0) return best;
  for (const Real value : row.values) {
    if (value == 0 && std::signbit(value) == (sign < 0)) return {value};
  }
  return best;
}

Expected extreme_number(const Row& row, int sign) {
  const Row numbers = without(row, is_nan);
  return numbers.values.empty() && is_floating(row.input) ? Expected{kNaN} : extreme(numbers, sign);
}

Expected total(const Row& row) {
  if (row.result == DType::kBool) return exactly(pairwise_sum(row.values) != 0);
  if (!is_floating(row.result)) {
    std::uint64_t bits = 0;
    for (const Real value : row.values) bits += bits_of(value);
    return {wrap(bits, row.result)};
  }
  Real magnitude = 0;
  for (const Real value : row.values) magnitude += std::abs(value);
  // Whole numbers this small add without rounding, in any order.
  const auto is_whole = [](Real value) { return value == std::rint(value); };
  const bool exact = !std::isfinite(magnitude) || (magnitude * ulp(row.result) <= 1 &&
                                                   std::ranges::all_of(row.values, is_whole));
  return {pairwise_sum(row.values), exact ? 0 : relative_sum_error(row.result) * magnitude};
}

// The error of `steps` roundings, any of which may be to a subnormal.
Real rounding_error(Real value, std::size_t steps, DType result) {
  if (value == 0 || !std::isfinite(value)) return 0;
  return steps * ulp(result) * std::abs(value) + tiniest(accumulator(result));
}

Expected average(const Row& row) {
  if (row.values.empty()) return {kNaN};
  const auto [sum, error] = total(row);
  const Real value = sum / row.values.size();
  return {value, error / row.values.size() + rounding_error(value, 1, row.result)};
}

Expected product(const Row& row) {
  if (!is_floating(row.result)) {
    std::uint64_t bits = 1;
    for (const Real value : row.values) bits *= bits_of(value);
    return {wrap(bits, row.result)};
  }
  Real result = 1;
  for (const Real value : row.values) result *= value;
  const std::size_t steps = row.values.size();
  return {result, steps <= 1 ? 0 : rounding_error(result, steps, row.result)};
}

std::vector<Expected> description(const Row& row) {
  const Row finite = without(row, [](Real value) { return !std::isfinite(value); });
  const auto end = [&](int sign) {
    if (!finite.values.empty()) return extreme(finite, sign);
    return Expected{is_floating(row.input) ? kNaN : 0};
  };
  Row terms = cast_to(finite, DType::kFloat64);
  terms.result = size_of(row.input) == 8 ? DType::kFloat64 : DType::kFloat32;
  const std::int64_t count = std::ssize(row.values);
  const std::int64_t nans = std::ranges::count_if(row.values, is_nan);
  return {exactly(count),
          end(kSmallest),
          end(kLargest),
          rounded_mean(terms),
          deviation(terms),
          exactly(nans),
          exactly(count - nans - std::ssize(finite.values))};
}

}  // namespace

DType accumulator(DType result) { return result == DType::kFloat64 ? result : DType::kFloat32; }

Real ulp(DType result) { return result == DType::kFloat64 ? 0x1p-52L : 0x1p-23L; }

Real pairwise_sum(std::span<const Real> values) {
  const std::size_t half = values.size() / 2;
  if (half > 8) return pairwise_sum(values.first(half)) + pairwise_sum(values.subspan(half));
  Real sum = 0;
  for (const Real value : values) {
    sum += value;
    // Nothing changes it now, and extended arithmetic on it is very slow.
    if (std::isnan(sum)) break;
  }
  return sum;
}

bool Expected::admits(Real actual, DType type) const {
  if (std::isinf(error)) return true;
  if (std::isnan(value)) return std::isnan(actual);
  if (error == 0) {
    const Real rounded = round_to(value, type);
    return actual == rounded && std::signbit(actual) == std::signbit(rounded);
  }
  return round_to(value - error, type) <= actual && actual <= round_to(value + error, type);
}

Real relative_sum_error(DType result) {
  return (result == DType::kFloat64 ? 256 : 8) * ulp(result);
}

std::vector<Expected> reference(Op op, Row row) {
  if (op == Op::kNansum || op == Op::kNanmean) row = without(std::move(row), is_nan);
  using enum ResultRule;
  const ResultRule rule = info_of(op).outputs.front().rule;
  if (rule == kWidened || rule == kFloating || rule == kAtLeastFloat32) {
    const DType result = row.result;
    row = cast_to(std::move(row), result);
  }
  const auto zeros = [&] { return std::ranges::count(row.values, 0); };
  // clang-format off
  switch (op) {
    case Op::kArgmax: return {exactly(winner(row, kLargest))};
    case Op::kArgmin: return {exactly(winner(row, kSmallest))};
    case Op::kMax: return {extreme(row, kLargest)};
    case Op::kMin: return {extreme(row, kSmallest)};
    case Op::kMaxWithIndex: return {element(row, kLargest), exactly(winner(row, kLargest))};
    case Op::kMinWithIndex: return {element(row, kSmallest), exactly(winner(row, kSmallest))};
    case Op::kAminmax: return {extreme(row, kSmallest), extreme(row, kLargest)};
    case Op::kNanmax: return {extreme_number(row, kLargest)};
    case Op::kNanmin: return {extreme_number(row, kSmallest)};
    case Op::kNanargmax: return {exactly(winner(row, kLargest, true))};
    case Op::kNanargmin: return {exactly(winner(row, kSmallest, true))};
    case Op::kSum: case Op::kNansum: return {total(row)};
    case Op::kMean: case Op::kNanmean: return {average(row)};
    case Op::kProd: return {product(row)};
    case Op::kAll: return {exactly(zeros() == 0)};
    case Op::kAny: return {exactly(zeros() < std::ssize(row.values))};
    case Op::kCountNonzero: return {exactly(std::ssize(row.values) - zeros())};
    case Op::kVar: return {variance(row)};
    case Op::kStd: return {deviation(row)};
    case Op::kVarMean: return {variance(row), rounded_mean(row)};
    case Op::kVectorNorm: return {norm(row)};
    case Op::kDescribe: return description(row);
    case Op::kLogsumexp: return {log_sum_exp(row)};
    case Op::kLogprobs: return log_probabilities(row);
    case Op::kSoftmax: return softmax_of(row);
    case Op::kLogSoftmax: return log_softmax_of(row);
    default: throw std::invalid_argument("the sorts have a reference of their own");
  }
  // clang-format on
}

}  // namespace warpfold::test
