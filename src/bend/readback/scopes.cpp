#include "bend/readback/scopes.hpp"

#include <utility>

namespace warpfold::bend::readback {

// Climbs from both in turn, until one meets the other's trail.
Index CopyPlacer::smallest_around(Index first, Index second) {
  if (first == kAbsent || second == kAbsent) return first == kAbsent ? second : first;
  last_search_.resize(out_.nodes.size() - whole_);
  ++search_count_;
  for (Index climber = first, other = second; steps_left_ > 0; std::swap(climber, other)) {
    if (climber == whole_) continue;
    if (std::exchange(last_search_[climber - whole_], search_count_) == search_count_) {
      return out_[climber].form == Form::kArms ? out_[climber].parent : climber;
    }
    climber = out_[climber].parent;
    --steps_left_;
  }
  return first;
}

Index CopyPlacer::wrap_uses(Index first, Index second) {
  const Index next = smallest_around(first, second);
  const Index parent = out_[next].parent;
  const auto copy = static_cast<Index>(out_.nodes.size());
  out_.nodes.push_back({Form::kCopy, kAbsent, {kAbsent, next}, parent});
  out_[parent].children[out_[parent].children[0] == next ? 0 : 1] = copy;
  out_[next].parent = copy;
  return copy;
}

void mark_unscoped(Expressions& expressions, Index whole) {
  struct Visit {
    Index index;
    int change;  ///< Of the scope of its variables, or 0 to look at the expression itself.
  };
  // The variables of this term are the last ones, and their names count from 0.
  if (expressions.variables.empty()) return;
  std::vector<int> binders_open(expressions.variables.back().name + 1);
  const auto open_count = [&](Index variable) -> int& {
    return binders_open[expressions.variables[variable].name];
  };

  for (std::vector<Visit> pending{{whole, 0}}; !pending.empty();) {
    const auto [index, change] = pending.back();
    pending.pop_back();
    const Expression& expression = expressions[index];
    const auto [first, second] = expression.children;
    if (change != 0) {
      const auto bound = expression.form == Form::kCopy ? expressions.copies[expression.value]
                                                        : std::array{expression.value, kAbsent};
      for (const Index variable : bound) {
        if (variable != kAbsent) open_count(variable) += change;
      }
    } else if (expression.form == Form::kVariable) {
      if (open_count(expression.value) == 0)
        expressions.variables[expression.value].unscoped = true;
    } else if (expression.form == Form::kLambda) {
      pending.insert(pending.end(), {{index, -1}, {first, 0}, {index, 1}});
    } else if (expression.form == Form::kCopy) {
      pending.insert(pending.end(), {{index, -1}, {second, 0}, {index, 1}, {first, 0}});
    } else {
      if (second != kAbsent) pending.push_back({second, 0});
      if (first != kAbsent) pending.push_back({first, 0});
    }
  }
}

}  // namespace warpfold::bend::readback
