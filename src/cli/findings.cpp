#include "cli/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "cli/numbers.hpp"

namespace warpfold::cli {
namespace {

constexpr double kOutlierFactor = 10;

struct Survey {
  std::int64_t nans = 0;
  std::int64_t infinities = 0;
  double largest = 0;  // The largest finite magnitude.
  // Indices, step counters and masks are not on the scale of the weights.
  bool comparable = false;

  bool is_finite() const { return nans == 0 && infinities == 0; }
};

std::int64_t total_of(const OpInfo& info, const Outcome& outcome, std::string_view name) {
  const auto number =
      std::ranges::find(info.outputs, name, &OutputInfo::name) - info.outputs.begin();
  const std::span<std::int64_t> counts = outcome.outputs[number].elements<std::int64_t>();
  return std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
}

// Of the outputs that are elements of the input, or else of the first.
Survey survey(const OpInfo& info, const Outcome& outcome) {
  const bool picks = std::ranges::count(info.outputs, ResultRule::kInput, &OutputInfo::rule) > 0;
  Survey found;
  for (std::size_t number = 0; number < outcome.outputs.size(); ++number) {
    if (picks ? info.outputs[number].rule != ResultRule::kInput : number > 0) continue;
    const ConstView values = outcome.outputs[number];
    found.comparable = is_floating(values.dtype);
    const std::int64_t count = element_count(values.shape);
    for (std::int64_t index = 0; index < count; ++index) {
      const double value = element_value(values, index);
      if (std::isfinite(value)) {
        found.largest = std::max(found.largest, std::abs(value));
      } else {
        ++(std::isnan(value) ? found.nans : found.infinities);
      }
    }
  }
  if (info.op == Op::kDescribe && !outcome.outputs.empty()) {
    found.nans = total_of(info, outcome, "nans");
    found.infinities = total_of(info, outcome, "infinities");
  }
  return found;
}

// Zeros are left out, or a checkpoint full of unused biases would make every weight an outlier.
double median_magnitude(std::span<const Survey> surveys) {
  std::vector<double> sizes;
  for (const Survey& found : surveys) {
    if (found.comparable && found.is_finite() && found.largest > 0) sizes.push_back(found.largest);
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::nth_element(sizes.begin(), middle, sizes.end());
  return *middle;
}

}  // namespace

std::string mark_findings(const OpInfo& info, std::span<Outcome> outcomes) {
  std::vector<Survey> surveys;
  for (const Outcome& outcome : outcomes) surveys.push_back(survey(info, outcome));
  const double median = median_magnitude(surveys);
  int nans = 0;
  int infinities = 0;
  int outliers = 0;
  int skipped = 0;
  for (std::size_t row = 0; row < outcomes.size(); ++row) {
    const Survey& found = surveys[row];
    std::string& note = outcomes[row].note;
    const auto mark = [&](int& count, std::string_view text) {
      ++count;
      note.append(note.empty() ? "! " : ", ").append(text);
    };
    if (outcomes[row].outputs.empty()) ++skipped;
    if (found.nans > 0) mark(nans, "NaN");
    if (found.infinities > 0) mark(infinities, "infinite");
    if (found.comparable && median > 0 && found.largest > kOutlierFactor * median) {
      mark(outliers, fmt::format("outlier: {:.3g} times the median", found.largest / median));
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

void sort_by_magnitude(const OpInfo& info, std::vector<Outcome>& outcomes) {
  std::multimap<std::tuple<bool, bool, double>, Outcome, std::greater<>> sorted;
  for (Outcome& outcome : outcomes) {
    const Survey found = survey(info, outcome);
    const double size = outcome.outputs.empty() ? -1 : found.largest;
    sorted.emplace(std::tuple{found.nans > 0, found.infinities > 0, size}, std::move(outcome));
  }
  outcomes.clear();
  for (auto& [key, outcome] : sorted) outcomes.push_back(std::move(outcome));
}

}  // namespace warpfold::cli
