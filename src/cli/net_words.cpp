#include "cli/net_words.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace warpfold::cli {
namespace {

constexpr auto kNetVerbs =
    std::to_array<std::string_view>({"run", "run-rs", "run-c", "run-cu", "compile", "check",
                                     "desugar", "gen-hvm", "gen-c", "gen-cu"});

constexpr auto kFlagsWithValues = std::to_array<std::string_view>(
    {"-e", "--entrypoint", "--hvm-bin", "-O", "-W", "--warn", "-D", "--deny", "-A", "--allow"});

}  // namespace

void arrange_net_words(std::vector<std::string>& words) {
  auto verb = words.begin();
  while (verb != words.end() && verb->starts_with('-')) {
    const bool has_value = std::ranges::count(kFlagsWithValues, *verb) != 0;
    verb += has_value && verb + 1 != words.end() ? 2 : 1;
  }
  if (verb == words.end() || std::ranges::count(kNetVerbs, *verb) == 0) return;
  std::rotate(words.begin(), verb, verb + 1);

  for (std::string& word : words) {
    // The parser would split a list at its commas. In a term the blank means nothing.
    if (word.starts_with('[') && word.ends_with(']')) word += ' ';
    // The parser would take the "=" of "-O=all" for a part of the value.
    const bool is_short = word.size() > 3 && word[2] == '=';
    if (is_short && std::ranges::count(kFlagsWithValues, word.substr(0, 2)) != 0) word.erase(2, 1);
  }
}

}  // namespace warpfold::cli
