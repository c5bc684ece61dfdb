#include "support/cover.hpp"

#include <algorithm>
#include <utility>

#include "support/values.hpp"

namespace warpfold::test {
namespace {

using Choice = std::vector<std::size_t>;

std::vector<Choice> all_choices(const std::vector<std::size_t>& sizes) {
  std::vector<Choice> choices(1);
  for (const std::size_t size : sizes) {
    std::vector<Choice> longer;
    for (const Choice& choice : choices) {
      for (std::size_t index = 0; index < size; ++index) {
        longer.emplace_back(choice).push_back(index);
      }
    }
    choices = std::move(longer);
  }
  return choices;
}

}  // namespace

std::vector<Choice> cover(const std::vector<std::size_t>& sizes, std::size_t count,
                          std::uint64_t seed) {
  std::vector<Choice> choices = all_choices(sizes);
  if (choices.size() < count) return choices;
  for (std::int64_t i = 1; i < std::ssize(choices); ++i) {
    std::swap(choices[i], choices[random_bits(seed, i) % (i + 1)]);
  }

  // For each choice, how many indices and pairs of indices it shares with those already taken.
  std::vector<std::pair<std::size_t, std::size_t>> wear(choices.size());
  std::vector<Choice> sample;
  while (sample.size() < count) {
    const auto freshest = std::ranges::min_element(wear) - wear.begin();
    const Choice& taken = sample.emplace_back(std::move(choices[freshest]));
    choices.erase(choices.begin() + freshest);
    wear.erase(wear.begin() + freshest);
    for (std::size_t i = 0; i < choices.size(); ++i) {
      std::size_t shared = 0;
      for (std::size_t list = 0; list < sizes.size(); ++list) {
        if (choices[i][list] != taken[list]) continue;
        ++wear[i].first;
        wear[i].second += shared++;
      }
    }
  }
  return sample;
}

}  // namespace warpfold::test
