#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.hpp"
#include "bend/compile.hpp"
#include "net/print.hpp"
#include "net/reference_net.hpp"

namespace warpfold::bend {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

CompileOptions switched(std::initializer_list<const char*> names) {
  CompileOptions options{.warnings = WarningLevels::for_running()};
  for (const char* name : names) options.optimisations.set(name);
  return options;
}

net::Book book_of(const std::string& source, const CompileOptions& options = switched({})) {
  return compile(SourceFile("t.bend", source), options).book;
}

std::string value_of(const std::string& source, const CompileOptions& options = switched({})) {
  return net::testing::evaluate(book_of(source, options), 10'000'000).outcome();
}

std::vector<std::string> names_of(const net::Book& book) {
  std::vector<std::string> names;
  for (const net::Definition& definition : book.definitions) names.push_back(definition.name);
  return names;
}

constexpr const char* kSum = R"(
def sum(depth, key):
  switch depth:
    case 0:
      return key
    case _:
      return sum(depth-1, key * 2) + sum(depth-1, 1 - key)

def main():
  return sum(3, 1)
)";

TEST(Passes, MakeLazyArmsAndMarkParallelCalls) {
  const net::Book book = book_of(kSum);
  EXPECT_EQ(net::print_book(book),
            "@sum = (?(((a a) @sum__C0) b) b)\n\n"
            "@main = a\n"
            "  & @sum ~ (3 (1 a))\n\n"
            "@sum__C0 = ({a b} ({$([*0x0000002] c) d} e))\n"
            "  &!@sum ~ (a (c $([+] $(f e))))\n"
            "  &!@sum ~ (b (g f))\n"
            "  & $(d g) ~ [-0x0000001]\n\n"
            "// References are copied by name, except: none\n");
  EXPECT_EQ(book.definitions.back().label, "sum");
  EXPECT_EQ(book.definitions.back().place, "t.bend:2:5");
}

TEST(Passes, NameWhatTheyLiftAfterItsOwner) {
  const net::Book book = book_of(
      "f n = def twice x = (* x n)\n"
      "  fold xs = bend i = 0 { when (< i n): (List/Cons i (fork (+ i 1))); else: [] } {\n"
      "    List/Cons: (+ (twice xs.head) xs.tail); List/Nil: 0 }\n"
      "main = (f 4)");
  EXPECT_THAT(names_of(book),
              ::testing::IsSupersetOf({"f__local_0_twice", "f__bend0", "f__fold0"}));
  for (const net::Definition& definition : book.definitions) {
    EXPECT_EQ(definition.label == "f", definition.name.starts_with("f")) << definition.name;
  }
  EXPECT_EQ(net::testing::evaluate(book).outcome(), "24");
}

TEST(Passes, KeepTheMeaningOfEachForm) {
  const std::pair<const char*, const char*> cases[] = {
      {"main = let x = (/ 1 0); 2", "2"},
      {"main = let * = (/ 1 0); 2", "<division by zero>"},
      {"main = let * = (@$x 1 7); $x", "7"},
      {"main = let {a b} = {1 2}; (- b a)", "1"},
      {"f x = (& x 2.0)\nmain = (== (f 1.0) (& 1.0 2.0))", "1"},
      {"f x = (** x 2.0)\nmain = (f 3.0)", "9.0"},
      {"f x = (<= x -1)\nmain = ((f -1), (f +0))", "(1 0)"},
      {"f 3 = 0\nf 7 = 1\nf n = n\nmain = ((f 2), (f 3), (f 5), (f 7), (f 9))",
       "(2 (0 (5 (1 9))))"},
      {"f \"ab\" = 1\nf (String/Cons c *) = c\nf * = 0\nmain = ((f \"ab\"), (f \"a\"), (f \"\"))",
       "(1 (97 0))"},
      {"f (a, 0) = a\nf p = let (a, b) = p; b\nmain = ((f (1, 0)), (f (1, 2)))", "(1 2)"},
      {"f a a = a\nmain = (f 1 2)", "2"},
      {"main = let a = 1; let b = 2; match x = 5 with a = b, b = a { y: (x, y, a, b) }",
       "(5 (5 (2 1)))"},
      {"hvm first:\n  ((a *) a)\nmain = (first (3, 4))", "3"},
  };
  for (const auto& [source, value] : cases) {
    EXPECT_EQ(value_of(source), value) << source;
    EXPECT_EQ(value_of(source, switched({"all", "no-eta"})), value) << source;
  }
}

TEST(Passes, LetAFunctionThatCopiesBeCopied) {
  EXPECT_EQ(value_of("square x = (* x x)\nboth f = ((f 2), (f 3))\nmain = (both square)"), "(4 9)");
  EXPECT_EQ(value_of("both f = ((f 2), (f 3))\nmain = (both @x (* x x))"), "(4 9)");
  EXPECT_EQ(value_of("both f = ((f 2), (f 3))\ng x y = (* x (+ x y))\nmain = (both @x (g x 1))"),
            "(6 12)");
  EXPECT_EQ(value_of("main = let f = @x (* x x); (+ (f 3) (f 4))"), "25");
  EXPECT_THAT(value_of("two = {1 2}\nboth f = ((+ f 1), (+ f 2))\nmain = (both two)"),
              HasSubstr("unsafe"));
}

TEST(Passes, CopyNoFieldOfAValueThatIsRebuiltInAnInnerCase) {
  for (const std::string rules :
       {"f [] ys = ys\nf xs [] = xs\nf (List/Cons * xs) (List/Cons * ys) = (f xs ys)",
        "f p [] = p\nf (a, b) * = (b, a)\nf q r = q",
        "f [] 0 = 0\nf xs 3 = xs\nf (List/Cons * xs) 5 = xs\nf xs n = (xs, n)",
        "f [x] = [x]\nf xs = xs", "f (List/Cons (a, []) *) = a\nf xs = xs",
        "f xs = match xs { List/Cons: match xs.tail { List/Nil: 0; _: xs }; _: 0 }",
        "f a n = use b = a; switch n with a { 0: a; _: b }"}) {
    for (const CompileOptions& options : {switched({}), switched({"no-linearize-matches"})}) {
      EXPECT_THAT(net::print_book(book_of(rules + "\nmain = f", options)), Not(HasSubstr("{")))
          << rules;
    }
  }
}

TEST(Passes, FoldANumberOnceHoweverOftenItIsUsed) {
  EXPECT_EQ(
      value_of("upto n = bend i = 0 { when (< i n): (List/Cons i (fork (+ i 1))); else: [] }\n"
               "largest xs = fold xs { List/Nil: 0\n"
               "  List/Cons: if (> xs.head xs.tail) { xs.head } else { xs.tail } }\n"
               "main = (largest (upto 100))"),
      "99");
  EXPECT_EQ(value_of("over n = (/ 1 n)\nfirst xs = fold xs { List/Nil: (over 0)\n"
                     "  List/Cons: if xs.head { xs.head } else { (+ xs.tail xs.tail) } }\n"
                     "main = (first [0, 3])"),
            "6");
}

TEST(Passes, DoTheWorkBehindACopiedValueOnce) {
  const auto interactions = [](const std::string& argument) {
    return net::testing::evaluate(book_of("count 0 = 0\ncount n = (+ 1 (count (- n 1)))\n"
                                          "add 0 x = 0\nadd n x = (+ x (add (- n 1) x))\n"
                                          "constant = (count 100)\n"
                                          "run m = (+ m (add 100 " +
                                          argument + "))\nmain = (run 0)"))
        .interactions;
  };
  const std::uint64_t once = interactions("(count (+ m 100))");
  EXPECT_LT(interactions("(count 100)"), once + 20);
  EXPECT_LT(interactions("constant"), once + 20);
  EXPECT_LT(interactions("(let x = constant; match [] { List/Nil: (+ x x); _: m })"), once + 50);
}

TEST(Passes, KeepClosedArmsLazyAfterACallThatCopies) {
  const std::string source =
      "type T = A | B\npick n = if (* n n) { T/A } else { T/B }\nover n = (/ 1 n)\n"
      "f n = match (pick n) { T/A: (over 0); T/B: 2 }\nmain = (f 0)";
  EXPECT_EQ(value_of(source), "2");
  EXPECT_EQ(value_of(source, switched({"adt-scott"})), "2");
}

TEST(Switches, ApplyFromLeftToRight) {
  EXPECT_TRUE(switched({"no-all", "eta"}).optimisations.eta);
  EXPECT_FALSE(switched({"eta", "no-all"}).optimisations.eta);
  EXPECT_TRUE(switched({"no-all"}).optimisations.type_check);
  EXPECT_FALSE(switched({"all"}).optimisations.check_net_size);
  EXPECT_THAT([] { switched({"no-etta"}); },
              ::testing::ThrowsMessage<ValueError>(HasSubstr("did you mean 'no-eta'?")));
}

TEST(Switches, PruneMergeAndInline) {
  using ::testing::ElementsAre;
  const std::string source = "a x = (x 1)\nb y = (y 1)\none = 1\nspare = 2\nmain = (a b one)";
  EXPECT_THAT(names_of(book_of(source)), ElementsAre("a", "b", "one", "spare", "main"));
  EXPECT_THAT(names_of(book_of(source, switched({"prune"}))), ElementsAre("a", "b", "one", "main"));
  EXPECT_EQ(book_of(source, switched({"prune", "merge"})).definitions.size(), 3);
  EXPECT_THAT(names_of(book_of(source, switched({"prune", "inline"}))),
              ElementsAre("a", "b", "main"));
}

TEST(Switches, ChooseTheEncodingAndEta) {
  const std::string source = "type T = A | (B x)\nmain = (T/B 7)";
  EXPECT_EQ(value_of(source), "((@T/B/tag (7 v0)) v0)");
  EXPECT_EQ(value_of(source, switched({"adt-scott"})), "(* ((7 v0) v0))");
  EXPECT_EQ(value_of("main = @f @x (f x)"), "(v0 v0)");
  EXPECT_EQ(value_of("main = @f @x (f x)", switched({"no-eta"})), "((v0 v1) (v0 v1))");
}

TEST(Switches, MovingBindersAloneKeepsRecursionOnTheFirstArgumentLazy) {
  EXPECT_EQ(value_of(kSum, switched({"linearize-matches-alt"})), value_of(kSum));
  const std::string delayed = "f c d = let x = (/ 1 d); if c { x } else { 1 }\nmain = (f 0 0)";
  EXPECT_EQ(value_of(delayed), "<division by zero>");
  EXPECT_EQ(value_of(delayed, switched({"linearize-matches-alt"})), "1");
}

TEST(EntryPoint, TakesArgumentsAndMayBeAnyDefinition) {
  CompileOptions options = switched({});
  options.arguments = {"(+ 1 1)", "match x = [5] { List/Cons: x.head; _: 0 }"};
  EXPECT_EQ(value_of("def Main(a: u24, b: u24) -> u24:\n  return b - a", options), "3");
  options.entry = "sum";
  EXPECT_EQ(value_of(kSum, options), "8");
  const net::Book book = book_of(kSum, options);
  EXPECT_EQ(std::ranges::count(names_of(book), "main"), 1);
  EXPECT_EQ(book.definitions[book.main].label, "sum");
}

TEST(Dump, ShowsTheProgramAfterEachPass) {
  const auto dump = [](std::string_view pass) {
    return compile(SourceFile("t.bend", "main = use y = [1]; @x (x x y)"),
                   {.dump = std::string(pass)})
        .dump;
  };
  for (const std::string_view pass : pass_names()) EXPECT_THAT(dump(pass), HasSubstr("main"));
  EXPECT_THAT(dump("parse"), HasSubstr("use y"));
  EXPECT_THAT(dump("expand-use"), HasSubstr("(x x [1])"));
  EXPECT_THAT(dump("linearize-variables"), HasSubstr("let {x_2 x_3} = x;"));
  EXPECT_THAT(dump(kLastPassOnTerms), Not(HasSubstr("[1]")));
  EXPECT_THAT(dump("emit"), HasSubstr("@main = "));
  EXPECT_THAT([&] { dump("emitt"); },
              ::testing::ThrowsMessage<ValueError>(HasSubstr("did you mean 'emit'?")));
}

std::string repeat(int count, std::string (*piece)(int)) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece(i);
  return text;
}

std::string bind_many(int count) {
  return repeat(count, [](int i) { return concat("  v", i, " = ", i + 1, "\n"); });
}

/// Each shape is a definition `f` of `count` parts, for which `(f count)` is `count`.
const std::vector<std::string (*)(int)> kLargeShapes = {
    [](int count) {
      return "def f(n):\n  x = 0\n" + repeat(count, [](int) { return concat("  x += n / n\n"); }) +
             "  return x\n";
    },
    [](int count) {
      return "def f(n):\n  if n == 0:\n    return 0\n" +
             repeat(count,
                    [](int i) { return concat("  elif n == ", i + 1, ":\n    return n\n"); }) +
             "  else:\n    return 0\n";
    },
    [](int count) {
      return repeat(count + 1, [](int i) { return concat("f ", i, " = ", i, "\n"); }) + "f * = 0\n";
    },
    [](int count) {
      return "f n = fold xs = [" + repeat(count, [](int) { return concat("1,"); }) +
             "] { List/Cons: (+ xs.head xs.tail); List/Nil: 0 }\n";
    },
    [](int count) {
      return "Id/bind x k = ((undefer k) x)\ndef f(n):\n  with Id:\n    x = 0\n" +
             repeat(count, [](int) { return concat("    x <- x + 1\n"); }) + "    return x\n";
    },
    [](int count) {
      return "def f(n):\n" + bind_many(count) + "  if n == 0:\n    return 0\n" +
             repeat(
                 count,
                 [](int i) { return concat("  elif n == ", i + 1, ":\n    return v", i, "\n"); }) +
             "  else:\n    return 0\n";
    },
    [](int count) {
      return "def f(n):\n" + bind_many(count) + "  switch n - 1:\n" +
             repeat(count,
                    [](int i) { return concat("    case ", i, ":\n      return v", i, "\n"); }) +
             "    case _:\n      return 0\n";
    },
    [](int count) {
      return "Id/bind x k = ((undefer k) x)\ndef f(n: u24) -> u24:\n  with Id:\n" +
             repeat(count, [](int i) { return concat("    v", i, " <- 1\n"); }) + "    return 0" +
             repeat(count, [](int i) { return concat(" + v", i); }) + "\n";
    },
};

TEST(LargeDefinitions, GiveNetsOfNearlyLinearSize) {
  for (const auto shape : kLargeShapes) {
    const auto nodes = [&](int count) {
      const net::Book book = book_of(concat(shape(count), "main = (+ 0 (f ", count, "))"));
      EXPECT_EQ(net::testing::evaluate(book).outcome(), concat(count)) << shape(2);
      std::size_t total = 0;
      for (const net::Definition& each : book.definitions) total += each.net.nodes.size();
      return total;
    };
    EXPECT_LE(nodes(1000), 14 * nodes(100)) << shape(2);  // A logarithm is allowed.
  }
}

// A function that copies its variable goes wrong if it is copied, even if one copy is erased.
TEST(LargeDefinitions, CopyNoVariableThatTravelsWithManyOthers) {
  const std::string head = "def f(n):\n  square = lambda x: x * x\n" + bind_many(80);
  const std::string odd = repeat(40, [](int i) { return concat(" + v", 2 * i + 1); });
  const std::string even = repeat(40, [](int i) { return concat(" + v", 2 * i); });
  const std::string source =
      concat(head, "  if n:\n    v2 = v3\n    if n - 1:\n      a = square(3)", odd,
             "\n    else:\n      a = v0\n    if n - 2:\n      b = v1\n    else:\n      b = v1",
             even, "\n    return (a, b)\n  else:\n    return v79\nmain = ((f 2), (f 1), (f 0))");
  EXPECT_EQ(value_of(source), "((1649 1603) ((1 2) 80))");
}

TEST(LargeDefinitions, MayHaveManyRulesOnStrings) {
  const std::string rules =
      repeat(300, [](int i) { return concat("f \"", i * 7919, " units\" 0 = ", i, "\n"); });
  const std::string calls =
      "\nmain = ((f \"15838 units\" 0), (f \"15838 unit\" 0), (f \"15838 units\" 1))";
  EXPECT_EQ(value_of(rules + "f * * = 0" + calls), "(2 (0 0))");
  EXPECT_EQ(value_of(rules + "f s n = (+ n (String/equals s \"15838 unit\"))" + calls),
            "(2 (1 1))");
  EXPECT_LT(book_of(rules + "f * * = 0" + calls).definitions.size(), 300 * 12);
  EXPECT_THAT([&] { book_of(rules + calls); }, ::testing::Throws<SourceError>());
}

TEST(LargeDefinitions, MayHoldALongString) {
  const std::string text(100'000, 'x');
  const net::Book book = book_of("text = \"" + text + "\"\nmain = 1");
  EXPECT_GT(book.definitions.size(), text.size() / 64);
  EXPECT_THAT([&] { book_of(concat("main = \"", text, text, text, "\"")); },
              ::testing::ThrowsMessage<SourceError>(HasSubstr("the limit is 250000")));
}

}  // namespace
}  // namespace warpfold::bend
