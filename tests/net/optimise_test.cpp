#include "net/optimise/optimise.hpp"

#include <gtest/gtest.h>

#include <string>

#include "net/books.hpp"
#include "net/print.hpp"
#include "net/random_nets.hpp"
#include "net/reference_net.hpp"

namespace warpfold::net::testing {
namespace {

struct Rewrite {
  const char* before;
  const char* after = before;
};

/// Goes through text, so that the parser checks every wire.
Book optimised(Book book, const Optimisations& optimisations) {
  optimise(book, optimisations);
  return book_of(print_book(book));
}

void expect_rewrites(const Optimisations& optimisations, std::initializer_list<Rewrite> rewrites) {
  for (const auto& [before, after] : rewrites) {
    EXPECT_EQ(print_book(optimised(book_of(before), optimisations)), print_book(book_of(after)));
  }
}

TEST(ReferenceNet, FollowsEachRuleAndCountsIt) {
  const struct {
    const char* text;
    const char* outcome;
    std::uint64_t interactions;
  } cases[] = {
      {"@main = @f  @f = 3", "@f", 1},
      {"@main = 1 & @main ~ *  & 2 ~ @main", "1", 3},
      {"@main = (a b) & 7 ~ (a b)", "(7 7)", 2},
      {"@main = (a b) & ?(1 2) ~ ?(a b)", "(1 2)", 2},
      {"@main = (a b) & (x x) ~ {a b}", "((v0 v0) (v1 v1))", 3},
      {"@main = r & @f ~ (5 r)  @f = (a a)", "5", 3},
      {"@main = (a b) & @f ~ {a b}  @f = (a a)", "(@f @f)", 2},
      {"@main = r & 10 ~ $([-] $(3 r))", "7", 3},
      {"@main = r & 10 ~ $(a r) & a ~ [-3]", "16777209", 3},
      {"@main = (a r) & [+1] ~ $(a r)", "($([+0x0000001] v0) v0)", 2},
      {"@main = r & 0 ~ ?((8 (a a)) r)", "8", 5},
      {"@main = r & 5 ~ ?((8 (a a)) r)", "4", 5},
      {"@main = r & a ~ (a r)", "v0", 1},
      {"@main = 1 & 0 ~ $([/1] *)", "<division by zero>", 2},
      {"@main = (a b) & @f ~ {a b}  @f = @g  @g = {1 2}", "<copy of an unsafe reference>", 2},
      {"@main = (a a) & @main ~ (* *)", "unfinished", 101},
  };
  for (const auto& [text, outcome, interactions] : cases) {
    const Evaluation evaluation = evaluate(book_of(text), 100);
    EXPECT_EQ(evaluation.outcome(), outcome) << text;
    EXPECT_EQ(evaluation.interactions, interactions) << text;
  }
}

TEST(Eta, ShortensWhatIsJoinedPortToPort) {
  expect_rewrites({.eta = true},
                  {
                      {"@main = ((a b) (a b))", "@main = (a a)"},
                      {"@main = (a (b c)) & @main ~ (a (b c))", "@main = a & @main ~ a"},
                      {"@main = ({(a b) {c d}} {(a b) {c d}})", "@main = (a a)"},
                      {"@main = (1 ((* *) {* (* *)}))", "@main = (1 *)"},
                      {"@main = ((a b) (b a))"},
                      {"@main = ((a b) {a b})"},
                      {"@main = ((a a) (b b))"},
                      {"@main = ((a b) ((a c) (b c)))"},
                      {"@main = ($(a b) $(a b)) & ?(c d) ~ ?(c d) & $(* *) ~ ?(* *)"},
                  });
}

TEST(InlineLeaves, FollowsChainsButNotCircles) {
  expect_rewrites({.inline_leaves = true},
                  {
                      {"@a = @b  @b = 1  @c = *  @d = @main  @main = (@a (@c @d))",
                       "@a = 1  @b = 1  @c = *  @d = @main  @main = (1 (* @main))"},
                      {"@b = 1  @a = @b  @main = @a", "@b = 1  @a = 1  @main = 1"},
                      {"@main = (@a @c)  @a = @b  @b = @a  @c = @a"},
                      {"@main = (@a *)  @a = 1 & 0 ~ $([/1] *)"},
                  });
}

TEST(Prune, KeepsWhatMainReaches) {
  expect_rewrites({.prune = true}, {{"@a = @b  @b = @a  @c = (@c 1)  @main = @d  @d = * & @c ~ *",
                                     "@c = (@c 1)  @main = @d  @d = * & @c ~ *"}});
}

TEST(PreReduce, DoesTheWorkThatIsAtHand) {
  expect_rewrites({.pre_reduce = true},
                  {
                      {"@main = r & 6 ~ {$([*] $(a ?((0 (b b)) r))) a}", "@main = 35"},
                      {"@main = r & @pair ~ (1 (2 r))  @pair = (a (b (a b)))",
                       "@main = (1 2)  @pair = (a (b (a b)))"},
                      {"@main = (a r) & $(a r) ~ [-0]", "@main = ($([-0] r) r)"},
                      {"@main = (a b) & @f ~ {a b}  @f = (a a)", "@main = (@f @f)  @f = (a a)"},
                      {"@main = r & (a a) ~ (b b) & (c c) ~ (d (d r))", "@main = r & a ~ (a r)"},
                      {"@main = r & @f ~ (1 r)  @f = (a b) & 2 ~ {$([+] $(a b)) *}",
                       "@main = 3  @f = ($([+2] b) b)"},
                  });
}

TEST(PreReduce, LeavesWhatFailsRecursOrWouldLoseItsName) {
  expect_rewrites({.pre_reduce = true},
                  {
                      {"@main = r & 0 ~ $([/1] r)"},
                      {"@main = (a b) & @f ~ {a b}  @f = {1 2}"},
                      {"@main = r &!@f ~ (1 r) & @g ~ (2 *)  @f = (a b) & @g ~ (a b)  @g = (* @f)"},
                      {"@main = r & @f ~ (0 r)  @f = ($([/1] a) a)"},
                      {"@main = (a b) & (x x) ~ {a b}"},
                      {"@main = r & [f24] ~ $([+0x7FFFFF] r)"},
                      // Without its DUP, @f could be copied.
                      {"@main = (a b) & @f ~ {a b}  @f = (a b) & 1 ~ {a b}"},
                      {"@main = (a b) & @g ~ {a b}  @g = (@f *)  @f = (@g a) & 1 ~ {a *}"},
                  });
}

TEST(PreReduce, KeepsDefinitionsSmall) {
  std::string text = "@f0 = (a (a 1))";
  for (int level = 1; level <= 40; ++level) {
    const std::string callee = " & @f" + std::to_string(level - 1);
    text += " @f" + std::to_string(level) + " = (a c)" + callee + " ~ (a b)" + callee + " ~ (b c)";
  }
  const Book book = optimised(book_of(text + " @main = @f40"), {.pre_reduce = true});
  for (const Definition& definition : book.definitions) EXPECT_LT(definition.net.nodes.size(), 70);
}

TEST(Optimise, ExactPassesKeepTheOutcomeOfAnyBook) {
  int failing = 0;
  std::uint64_t saved = 0;
  for (int seed = 0; seed < 1000; ++seed) {
    const Book book = random_book(seed, 3 + seed % 16);
    const Evaluation before = evaluate(book);
    const Evaluation after = evaluate(optimised(book, kExactOptimisations));
    ASSERT_EQ(after.outcome(), before.outcome()) << print_book(book);
    failing += before.succeeded() ? 0 : 1;
    saved += after.interactions < before.interactions ? 1 : 0;
  }
  EXPECT_GT(failing, 20);
  EXPECT_GT(saved, 500);
}

TEST(Optimise, ExactPassesKeepTheOutcomeOfPrograms) {
  for (int seed = 0; seed < 60; ++seed) {
    const bool may_fail = seed % 3 == 0;
    Book book = random_program(seed, {.may_divide_by_zero = may_fail, .depth = 4});
    if (seed % 2 == 0) optimise(book, {.eta = true});
    const Evaluation before = evaluate(book);
    ASSERT_TRUE(before.succeeded() || (may_fail && !before.copies_unsafe_reference)) << seed;
    ASSERT_EQ(evaluate(optimised(book, kExactOptimisations)).outcome(), before.outcome()) << seed;
  }
}

TEST(Optimise, AllPassesKeepTheNumbersOfPrograms) {
  for (int seed = 0; seed < 60; ++seed) {
    const Book book = random_program(seed, {.only_numbers = true, .depth = 4});
    const std::string expected = evaluate(book).outcome();
    ASSERT_EQ(expected.find_first_not_of("0123456789( )"), std::string::npos) << expected;
    for (const Optimisations& passes :
         {Optimisations{.eta = true}, {.inline_leaves = true}, kAllOptimisations}) {
      ASSERT_EQ(evaluate(optimised(book, passes)).outcome(), expected) << seed;
    }
  }
}

}  // namespace
}  // namespace warpfold::net::testing
