#include "cli/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "cli/numbers.hpp"

namespace warpfold::cli {
namespace {

constexpr double kOutlierFactor = 10;

// NaN if the first output holds one.
double magnitude(const Outcome& outcome) {
  const ConstView values = outcome.outputs.front();
  const std::int64_t count = element_count(values.shape);
  double largest = 0;
  for (std::int64_t index = 0; index < count; ++index) {
    const double value = element_value(values, index);
    if (std::isnan(value)) return value;
    largest = std::max(largest, std::abs(value));
  }
  return largest;
}

// Indices, step counters and masks are not on the scale of the weights.
bool is_comparable(const Outcome& outcome) {
  return !outcome.outputs.empty() && is_floating(outcome.outputs.front().view().dtype);
}

// Zeros are left out, or a checkpoint full of unused biases would make every weight an outlier.
double median_magnitude(std::span<const Outcome> outcomes) {
  std::vector<double> sizes;
  for (const Outcome& outcome : outcomes) {
    const double size = is_comparable(outcome) ? magnitude(outcome) : 0;
    if (std::isfinite(size) && size > 0) sizes.push_back(size);
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::nth_element(sizes.begin(), middle, sizes.end());
  return *middle;
}

}  // namespace

std::string mark_findings(std::span<Outcome> outcomes) {
  const double median = median_magnitude(outcomes);
  int nans = 0;
  int infinities = 0;
  int outliers = 0;
  int skipped = 0;
  for (Outcome& outcome : outcomes) {
    if (outcome.outputs.empty()) ++skipped;
    if (!is_comparable(outcome)) continue;
    const double size = magnitude(outcome);
    if (std::isnan(size)) {
      ++nans;
      outcome.note = "! NaN";
    } else if (std::isinf(size)) {
      ++infinities;
      outcome.note = "! infinite";
    } else if (size > kOutlierFactor * median) {
      ++outliers;
      outcome.note = fmt::format("! outlier: {:.3g} times the median", size / median);
    }
  }

  std::string line = fmt::format("{} tensor{}", outcomes.size(), outcomes.size() == 1 ? "" : "s");
  for (const auto& [count, word] : {std::pair{nans, "NaN"}, std::pair{infinities, "infinite"},
                                    std::pair{outliers, outliers == 1 ? "outlier" : "outliers"},
                                    std::pair{skipped, "skipped"}}) {
    if (count > 0) line += fmt::format(", {} {}", count, word);
  }
  return line;
}

void sort_by_magnitude(std::vector<Outcome>& outcomes) {
  std::multimap<std::pair<bool, double>, Outcome, std::greater<>> sorted;
  for (Outcome& outcome : outcomes) {
    const double size = outcome.outputs.empty() ? -1 : magnitude(outcome);
    sorted.emplace(std::pair{std::isnan(size), std::isnan(size) ? 0 : size}, std::move(outcome));
  }
  outcomes.clear();
  for (auto& [key, outcome] : sorted) outcomes.push_back(std::move(outcome));
}

}  // namespace warpfold::cli
