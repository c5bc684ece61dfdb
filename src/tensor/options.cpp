#include "warpfold/options.hpp"

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold {
namespace {

constexpr std::array kStrategies = {Strategy::kAuto,      Strategy::kShortRows, Strategy::kRows,
                                    Strategy::kCluster,   Strategy::kGrid,      Strategy::kColumns,
                                    Strategy::kIterative, Strategy::kTwoPass};
constexpr std::array<std::string_view, kStrategies.size()> kNames = {
    "auto", "short-rows", "rows", "cluster", "grid", "columns", "iterative", "two-pass"};

}  // namespace

std::span<const Strategy> all_strategies() { return kStrategies; }

std::string_view name_of(Strategy strategy) {
  return kNames.at(static_cast<std::size_t>(strategy));
}

Strategy parse_strategy(std::string_view name) {
  for (const Strategy strategy : kStrategies) {
    if (name_of(strategy) == name) return strategy;
  }
  throw ValueError(concat("unknown strategy '", name, "'; ", suggest(name, kNames)));
}

}  // namespace warpfold
