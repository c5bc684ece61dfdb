#include "net/lower/cases.hpp"

#include <algorithm>

namespace warpfold::net::lower {
namespace {

struct Candidate {
  Reading reading;
  int misfit;
  bool whole;  // It has a constructor for every arm.
};

Candidate fit(const DataType& type, const std::vector<ArmShape>& arms) {
  // The last arm of a match on a single constructor is an eraser.
  const bool single = arms.size() == 2 && arms[1].arity == 0 && arms[1].may_take_more;
  Candidate best = {{&type, 0}, INT32_MAX, type.field_counts.size() == arms.size() || single};
  const int most = std::ranges::max(arms, {}, &ArmShape::arity).arity;
  for (int extra = 0; extra <= most; ++extra) {
    int misfit = 0;
    for (const auto& [tag, fields] : type.field_counts) {
      const int missing = static_cast<int>(fields) + extra - arms[tag].arity;
      // An arm that returns a function seems to take more than it does.
      if (missing != 0) misfit += missing < 0 ? 2 : arms[tag].may_take_more ? 1 : 5;
    }
    if (misfit < best.misfit) best = {{&type, extra}, misfit, best.whole};
  }
  return best;
}

}  // namespace

std::vector<Reading> read_match(const Survey& survey, const std::vector<ArmShape>& arms) {
  std::vector<Candidate> candidates;
  for (const DataType& type : survey.data_types()) {
    if (type.field_counts.rbegin()->first >= arms.size()) continue;
    const Candidate candidate = fit(type, arms);
    // A type may have constructors that the program never makes, but an object has just one.
    if (candidate.whole || (!type.is_object && candidate.misfit == 0))
      candidates.push_back(candidate);
  }
  std::ranges::stable_sort(candidates, {}, [](const Candidate& candidate) {
    return std::pair(!candidate.whole, candidate.misfit);
  });
  std::vector<Reading> readings;
  for (const Candidate& candidate : candidates) {
    const int best = candidates[0].misfit;
    if (candidate.misfit <= (best == 0 ? 0 : best + 2)) readings.push_back(candidate.reading);
  }
  return readings;
}

}  // namespace warpfold::net::lower
