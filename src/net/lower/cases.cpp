#include "net/lower/cases.hpp"

#include <algorithm>
#include <cstdlib>

namespace warpfold::net::lower {
namespace {

constexpr std::size_t kMostCases = 64;

// The arms of `(?((zero rest) r) r)`, where `rest` is another such function or the last arm.
std::vector<int> arities_of_arms(Workshop& shop, uint32 definition, Tree matcher) {
  std::vector<int> arities;
  while (arities.size() < kMostCases) {
    if (matcher.kind == Kind::kReference) {
      definition = matcher.value;
      matcher = shop.survey[definition].net->root;
    }
    const Net& net = *shop.survey[definition].net;
    if (matcher.kind != Kind::kCon || !shop.survey.is_matcher(net, matcher)) break;
    const Tree arms = net.nodes[net.nodes[matcher.value].left.value].left;
    if (arms.kind != Kind::kCon) break;
    const auto arity = [&](bool right) {
      return static_cast<int>(
          shop.directions.arity(Directions::child(definition, arms.value, right)));
    };
    arities.push_back(arity(false));
    matcher = net.nodes[arms.value].right;
    if (shop.survey.is_matcher(net, matcher)) continue;
    arities.push_back(std::max(arity(true) - 1, 0));
    break;
  }
  return arities;
}

}  // namespace

std::vector<Case> likely_cases(Workshop& shop, const SymbolicNet& net, Term match) {
  const Term matcher = net.node(match).left;
  std::vector<int> arities;
  if (matcher.is_reference()) {
    arities = arities_of_arms(shop, 0, leaf_tree(matcher.value));
  } else if (const SymbolicNode node = net.node(matcher); node.definition != kNoDefinition) {
    arities = arities_of_arms(shop, node.definition, {Kind::kCon, node.index});
  }

  int passed = 0;
  for (Term rest = net.node(match).right; net.is(rest, Tag::kCon); rest = net.node(rest).right) {
    if (net.rightmost(net.node(rest).left).is_known()) ++passed;
  }
  const auto exists = [&](uint32 tag, int fields) {
    const std::vector<uint32>& counts = shop.survey.field_counts(tag);
    return fields >= 0 && std::ranges::find(counts, static_cast<uint32>(fields)) != counts.end();
  };

  // Every arm takes the same number of arguments after its fields.
  int extra = passed;
  int best = -1;
  for (int guess = 0; guess <= passed + 4; ++guess) {
    int score = 64 - std::abs(guess - passed);
    for (uint32 tag = 0; tag < arities.size(); ++tag) {
      score += exists(tag, arities[tag] - guess) ? 64 : 0;
    }
    if (score > best) extra = guess;
    best = std::max(best, score);
  }

  std::vector<Case> cases;
  for (uint32 tag = 0; tag < arities.size(); ++tag) {
    std::vector<uint32> counts = shop.survey.field_counts(tag);
    const int fields = arities[tag] - extra;
    std::ranges::stable_sort(
        counts, {}, [&](uint32 count) { return std::abs(static_cast<int>(count) - fields); });
    // An arm that erases everything shows no arity, but then any case of it is short.
    counts.resize(
        std::min<std::size_t>(counts.size(), exists(tag, fields) && arities[tag] > 0 ? 1 : 3));
    for (uint32 count : counts) cases.push_back({tag, count});
  }
  return cases;
}

}  // namespace warpfold::net::lower
