#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "bend/compile.hpp"
#include "bend/program_generator.hpp"
#include "net/parse.hpp"
#include "net/print.hpp"
#include "net/random.hpp"
#include "net/reference_net.hpp"

namespace warpfold::bend {
namespace {

using testing::generate_program;

Compiled compile_with(const std::string& source, const std::vector<std::string_view>& switches) {
  CompileOptions options{.warnings = WarningLevels::for_running()};
  for (const std::string_view name : switches) options.optimisations.set(name);
  return compile(SourceFile("test.bend", source), options);
}

TEST(GeneratedPrograms, HaveTheEvaluatorsValueUnderEveryLazySwitch) {
  const std::vector<std::string_view> lazy = {"no-eta", "prune",     "merge",
                                              "inline", "adt-scott", "no-type-check"};
  for (std::uint64_t seed = 0; seed < 64; ++seed) {
    // The seeds' bits go through every set of switches.
    std::vector<std::string_view> switches;
    for (std::size_t bit = 0; bit < lazy.size(); ++bit) {
      if ((seed >> bit & 1) != 0) switches.push_back(lazy[bit]);
    }
    const auto [source, value] = generate_program(seed);
    SCOPED_TRACE(source + ::testing::PrintToString(switches));
    ASSERT_EQ(net::testing::evaluate(compile_with(source, switches).book).outcome(),
              std::to_string(value));
  }
}

/// Splits after blanks and around brackets.
std::vector<std::string> words_of(const std::string& source) {
  std::vector<std::string> words(1);
  for (const char letter : source) {
    const bool stands_alone = std::string_view("(){};:, \n").find(letter) != std::string_view::npos;
    if (stands_alone) words.emplace_back();
    words.back() += letter;
    if (stands_alone) words.emplace_back();
  }
  return words;
}

// Words take each other's places, so that most of the programs parse and reach the passes.
TEST(DamagedPrograms, GiveAnErrorWithAPlaceOrAWellFormedBook) {
  const std::vector<std::string> strangers = {
      "*",  "_",    "$u",   "(@$u 1)", "($u @$u 2)", "{1 2}", "[1, a]",    "\"s\"", "1.5", "-1",
      "f0", "main", "fork", "wrap",    "(a, b)",     "@a a",  "List/Cons", "B/Tip", "B",   "[]"};
  int compiled = 0;
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    net::testing::Random random(seed);
    std::vector<std::string> words = words_of(generate_program(seed).source);
    std::vector<std::size_t> names;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (!words[i].empty() && std::isalnum(words[i][0]) != 0) names.push_back(i);
    }
    for (std::uint32_t left = 1 + random.below(2); left > 0; --left) {
      const std::string word =
          random.percent(60) ? random.pick(strangers) : words[random.pick(names)];
      words[random.pick(names)] = word;
    }
    std::string source;
    for (const std::string& word : words) source += word;
    SCOPED_TRACE(source);

    const auto level = random.pick<std::string_view>(
        {"all", "no-all", "linearize-matches-alt", "no-float-combinators", "adt-scott"});
    try {
      // The parser of nets checks that every wire has two ends and every reference a definition.
      const std::string text = net::print_book(compile_with(source, {level}).book);
      EXPECT_NO_THROW(net::parse_book(SourceFile("test.hvm", text)));
      ++compiled;
    } catch (const SourceError& error) {
      EXPECT_THAT(error.what(), ::testing::StartsWith("test.bend:"));
      ++refused;
    }
  }
  EXPECT_GT(compiled, 10);
  EXPECT_GT(refused, 20);
}

}  // namespace
}  // namespace warpfold::bend
