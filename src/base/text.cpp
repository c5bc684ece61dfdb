#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <iomanip>
#include <numeric>
#include <vector>

namespace warpfold {
namespace {

// Two letters that have changed places count as one edit.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> last = row;
  std::vector<std::size_t> before_last = row;
  for (std::size_t i = 0; i < from.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < to.size(); ++j) {
      row[j + 1] = std::min({last[j] + (from[i] == to[j] ? 0 : 1), last[j + 1] + 1, row[j] + 1});
      if (i > 0 && j > 0 && from[i] == to[j - 1] && from[i - 1] == to[j]) {
        row[j + 1] = std::min(row[j + 1], before_last[j - 1] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(std::string_view word, std::span<const std::string_view> choices) {
  std::string_view nearest;
  std::size_t least = std::max<std::size_t>(2, word.size() / 3) + 1;
  for (const std::string_view choice : choices) {
    const std::size_t distance = edit_distance(word, choice);
    if (distance < least) {
      least = distance;
      nearest = choice;
    }
  }
  if (!nearest.empty()) return concat("did you mean '", nearest, "'?");

  constexpr std::size_t kMostListed = 40;
  std::string list = "use one of: ";
  for (std::size_t i = 0; i < std::min(choices.size(), kMostListed); ++i) {
    list.append(i == 0 ? "" : ", ").append(choices[i]);
  }
  return choices.size() > kMostListed ? list + ", ..." : list;
}

std::string format_bytes(std::int64_t bytes) {
  if (bytes < 1024) return concat(bytes, " B");
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return concat(std::fixed, std::setprecision(1), amount, " ", kUnits.at(unit));
}

}  // namespace warpfold
