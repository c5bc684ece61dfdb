#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.hpp"
#include "bend/compile.hpp"

namespace warpfold::bend {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

struct Case {
  const char* source;
  const char* first_line;  ///< Without the file's name.
};

/// The errors, or else the warnings.
std::string messages_of(const std::string& source, const CompileOptions& options = {}) {
  try {
    std::string text;
    for (const std::string& warning : compile(SourceFile("t.bend", source), options).warnings) {
      text += warning + "\n";
    }
    return text;
  } catch (const SourceError& error) {
    return error.what();
  }
}

void expect_first_lines(std::initializer_list<Case> cases) {
  for (const Case& each : cases) {
    const std::string text = messages_of(each.source);
    EXPECT_EQ(text.substr(0, text.find('\n')), concat("t.bend:", each.first_line)) << each.source;
  }
}

TEST(PassErrors, QuoteTheLineWithACaret) {
  EXPECT_EQ(messages_of("def main():\n  total = 1\n  return totl + 1\n"),
            "t.bend:3:10: error: unknown name 'totl'; did you mean 'total'?\n"
            " 3 |   return totl + 1\n"
            "   |          ^~~~");
}

TEST(PassErrors, OfNames) {
  expect_first_lines({
      {"main = (List/revers [])",
       "1:9: error: unknown name 'List/revers'; did you mean 'List/reverse'?"},
      {"main = (Cons 1 [])", "1:9: error: unknown name 'Cons'; did you mean 'List/Cons'?"},
      {"main = True", "1:8: error: unknown name 'True'; conditions are numbers, so write 1"},
      {"main = false", "1:8: error: unknown name 'false'; conditions are numbers, so write 0"},
      {"main = None",
       "1:8: error: unknown name 'None'; write '*' for no value, or a constructor such as "
       "'Maybe/None'"},
      {"type B = True | False\nmain = True",
       "2:8: error: unknown name 'True'; did you mean 'B/True'?"},
      {"main = @x -x",
       "1:11: error: unknown name '-x'; there is no unary minus, so subtract 'x' from +0 or from "
       "0.0"},
      {"main = @count count-1",
       "1:15: error: unknown name 'count-1'; an operator needs blanks around it: 'count - 1'"},
      {"main = @xs xs.head",
       "1:12: error: unknown name 'xs.head'; the fields of 'xs' are bound by a 'match', 'fold' or "
       "'open' on it"},
      {"main = match xs = [] { List/Cons: xs.hed; _: 0 }",
       "1:35: error: unknown name 'xs.hed'; did you mean 'xs.head'?"},
      {"main = bend n = 0 { when n: 1; else: (fork 1) }",
       "1:39: error: unknown name 'fork'; it exists only in the 'when' arm of a 'bend'"},
      {"def f(x):\n  if x:\n    y = 1\n    z = 2\n  else:\n    z = 3\n  return y\nmain = f",
       "7:10: error: unknown name 'y'; it is bound only in an inner block, and of the names that "
       "branches assign only the last is visible after them"},
      {"main = (wrap 1)", "1:9: error: unknown name 'wrap'; it exists only inside a 'with' block"},
      {"main = with Tree { (wrap 1) }",
       "1:21: error: unknown name 'wrap'; it needs a definition named 'Tree/wrap'"},
      {"main = with Tree { ask x = 1; x }",
       "1:13: error: this block needs a definition named 'Tree/bind'"},
      {"hvm f:\n  @mian2\nmain = f", "2:3: error: unknown name 'mian2'; did you mean 'main'?"},
      {"main : (Lst u24) = []", "1:8: error: unknown type 'Lst'; did you mean 'List'?"},
      {"main : (List u24 u24) = []", "1:8: error: the type 'List' takes 1 argument, not 2"},
      {"type T = A\nT/A/tag = 1\nmain = T/A/tag",
       "2:1: error: 'T/A/tag' is the name of the tag of 'T/A'; choose another name"},
  });
}

TEST(PassErrors, OfTheEntryPoint) {
  expect_first_lines({
      {"mian = 1",
       "1:1: error: there is no definition named 'main'; did you mean 'mian'? "
       "[missing-main]"},
      {"main = 1\nMain = 2", "2:1: error: both 'main' and 'Main' are defined; rename one of them"},
      {"f = main\nmain = f",
       "1:5: error: the entry point 'main' cannot be called; move its body to another definition, "
       "and call that"},
  });
  EXPECT_THAT(messages_of("main x = x", {.arguments = {"(+ 1 nope)"}}),
              StartsWith("<argument 1>:1:6: error: unknown name 'nope'"));
}

TEST(PassErrors, OfMatches) {
  expect_first_lines({
      {"main = match [] { List/Nil: 0 }",
       "1:8: error: this match has no case for 'List/Cons'; add it, or a last case '_'"},
      {"main = match [] { List/Nil: 0; String/Cons: 1; _: 2 }",
       "1:32: error: 'String/Cons' is a constructor of 'String', but the first case is one of "
       "'List'"},
      {"main = @x open Lsit x; 1", "1:16: error: unknown type 'Lsit'; did you mean 'List'?"},
      {"main = @x open List x; 1",
       "1:16: error: 'open' needs a type with one constructor, but 'List' has 2; use 'match'"},
  });
}

TEST(PassErrors, OfRules) {
  expect_first_lines({
      {"f 0 a = 0\nf n = 1\nmain = f",
       "2:1: error: this rule of 'f' has 1 pattern, but the first has 2"},
      {"f (List/Cons x) = 0\nmain = f",
       "1:3: error: 'List/Cons' has 2 fields, but this pattern gives 1"},
      {"f (List/Con x y) = 0\nmain = f",
       "1:3: error: unknown constructor 'List/Con'; did you mean 'List/Cons'?"},
      {"f [] = 0\nf 1 = 1\nmain = f",
       "2:3: error: this pattern is a number, but an earlier rule has a 'List' here"},
      {"f (a, b) = 0\nf (a, b, c) = 1\nmain = f",
       "2:3: error: this pattern is a tuple of 3, but an earlier rule has a tuple of 2 here"},
      {"f [] = 0\nmain = f",
       "1:1: error: the rules of 'f' have no case for 'List/Cons'; add one, or a rule with '*' "
       "there"},
      {"f 0 = 0\nmain = f",
       "1:1: error: the rules of 'f' match numbers, so they need a last rule for all others"},
  });
}

TEST(PassErrors, OfUnscopedVariables) {
  expect_first_lines({
      {"main = $x", "1:8: error: '$x' is never bound"},
      {"main = @$x 1", "1:9: error: '$x' is never used"},
      {"main = @$x ($x $x)",
       "1:16: error: '$x' is used more than once; an unscoped variable is bound once and used "
       "once"},
      {"main = use f = @$x 1; (f f $x)",
       "1:17: error: '$x' is bound more than once, since this code is copied for several cases or "
       "uses; an unscoped variable is bound once and used once"},
      {"main = let (a, $x) = $x; 2",
       "1:1: error: in 'main' unscoped variables make a value that depends on itself"},
  });
}

TEST(PassErrors, AreReportedTogether) {
  const std::string text = messages_of("f = one\nmain = (f two)");
  EXPECT_THAT(text, StartsWith("t.bend:1:5: error: unknown name 'one'"));
  EXPECT_THAT(text, HasSubstr("\nt.bend:2:11: error: unknown name 'two'"));
}

TEST(PassErrors, StopAProgramThatGrowsExponentially) {
  std::string source = "main = use x = 1\n";
  for (int i = 0; i < 60; ++i) source += "  use x = (x, x)\n";
  EXPECT_THAT(messages_of(source + "  x"), HasSubstr("error: the program grows too large"));
}

TEST(PassErrors, NameANetThatIsTooLargeOnlyOnRequest) {
  const std::string source = "main = @a @b (a, b, a)";
  CompileOptions options{.net_size_limit = 4};
  EXPECT_EQ(messages_of(source, options), "");
  options.optimisations.set("check-net-size");
  EXPECT_THAT(messages_of(source, options),
              StartsWith("t.bend:1:1: error: 'main' has a net of 5 nodes, and HVM2 takes 4"));
}

TEST(Warnings, HaveTheirTextAndPlace) {
  expect_first_lines({
      {"main = match [] { List/Nill: 0 }",
       "1:19: warning: the first case is not a constructor, so it takes every value; did you mean "
       "'List/Nil'? [irrefutable-match]"},
      {"main = match [] { List/Nil: 0; List/Nil: 1; _: 2 }",
       "1:32: warning: an earlier case already takes 'List/Nil' [redundant-match]"},
      {"main = match [] { List/Nil: 0; List/Cons: 1; _: 2 }",
       "1:46: warning: the earlier cases already take every constructor [redundant-match]"},
      {"main = match [] { List/Nil: 0; _: 1; List/Cons: 2 }",
       "1:38: warning: this case is never reached, since an earlier one takes every value "
       "[unreachable-match]"},
      {"f n = 0\nf 1 = 1\nmain = f",
       "2:1: warning: this rule is never used, since earlier ones take all its cases "
       "[unreachable-match]"},
      {"f a a = a\nmain = f",
       "1:5: warning: 'a' is bound twice in this rule; only the last one counts [repeated-bind]"},
      {"main = 1\nspare = 2", "2:1: warning: 'spare' is never used [unused-definition]"},
      {"f x = (g x 1)\ng x y = (f y)\nmain = (f 1)",
       "1:1: error: 'f' and 'g' call each other at once, which never ends; put the call in an arm "
       "of an 'if', 'switch' or 'match' [recursion-cycle]"},
  });
}

TEST(Warnings, KnowThatABlockUsesItsBind) {
  EXPECT_EQ(messages_of("Id/bind x k = ((undefer k) x)\nmain = with Id { ask x = 1; x }"), "");
}

TEST(Warnings, FollowTheirLevels) {
  const std::string source = "main = 1\nspare = 2";
  CompileOptions options{.warnings = WarningLevels::for_running()};
  EXPECT_EQ(messages_of(source, options), "");
  options.warnings.set("unused-definition", Level::kDeny);
  EXPECT_THROW(compile(SourceFile("t.bend", source), options), SourceError);

  options.warnings.set("all", Level::kAllow);
  EXPECT_THAT(messages_of("f = 1", options), HasSubstr("error: there is no definition named"));
  options.warnings.set("missing-main", Level::kAllow);
  EXPECT_FALSE(compile(SourceFile("t.bend", "f = 1"), options).has_entry);

  EXPECT_THAT([&] { options.warnings.set("unused-definitions", Level::kWarn); },
              ::testing::ThrowsMessage<ValueError>(HasSubstr("did you mean 'unused-definition'?")));
}

TEST(Warnings, NameTheSwitchesThatKeepRecursionLazy) {
  const std::string source = "f n m = switch n { 0: m; _: (f n-1 m) }\nmain = (f 1 2)";
  EXPECT_EQ(messages_of(source), "");
  for (const char* name : {"no-linearize-matches", "no-float-combinators"}) {
    CompileOptions options;
    options.optimisations.set(name);
    EXPECT_THAT(messages_of(source, options),
                StartsWith("t.bend:1:1: error: 'f' calls itself at once, which never ends; arms "
                           "are lazy only with -Olinearize-matches and -Ofloat-combinators"));
  }
}

}  // namespace
}  // namespace warpfold::bend
