#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cstdlib>
#include <string>

#include "net/books.hpp"
#include "net/number_text.hpp"
#include "net/optimise/optimise.hpp"
#include "net/print.hpp"
#include "net/random.hpp"
#include "net/random_nets.hpp"
#include "net/reference_net.hpp"
#include "net/safety.hpp"

namespace warpfold::net::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string error_of(std::string_view text) {
  try {
    book_of(text);
  } catch (const SourceError& error) {
    return error.what();
  }
  return "no error";
}

std::string root_of(const std::string& tree) {
  const Book book = book_of("@main = " + tree);
  return print_tree(book, book.definitions[0].net, book.definitions[0].net.root);
}

std::string repeated(std::string_view text, int count) {
  std::string result;
  for (; count > 0; --count) result += text;
  return result;
}

TEST(PrintBook, RecordsWhichReferencesAreCopiedByName) {
  Book book = book_of("@a = {1 2}  @b = {3 4}  @main = (@a @b)");
  EXPECT_EQ(print_book(book).find("//"), std::string::npos);
  book.definitions[1].copies_by_name = true;
  EXPECT_EQ(find_unsafe(book_of(print_book(book))), (std::vector{true, false, true}));
}

TEST(Parse, ReadsEveryKindOfTree) {
  const Book book = book_of(
      "// A comment\r\n@a/b.c-d_$0=*\r\n"
      "\t@main = {x $ (1 ?(@ a/b.c-d_$0 $y))} // another\n &! @main~(x *)&$y ~ [+]");
  EXPECT_EQ(print_book(book),
            "@a/b.c-d_$0 = *\n\n"
            "@main = {a $(1 ?(@a/b.c-d_$0 b))}\n  &!@main ~ (a *)\n  & b ~ [+]\n");
  EXPECT_EQ(book.main, 1);
  EXPECT_EQ(book.definitions[1].label, "@main");
  EXPECT_EQ(book.definitions[1].place, "f.hvm:3:2");
}

TEST(Parse, LetsARepeatedDefinitionReplaceTheEarlier) {
  EXPECT_EQ(print_book(book_of("@main = @gone @f = 1 @main = @f")), "@main = @f\n\n@f = 1\n");
}

TEST(Parse, ReadsAndPrintsNumbers) {
  const std::pair<const char*, const char*> cases[] = {
      {"16777217", "1"},
      {"0xFe", "254"},
      {"0b101", "5"},
      {"18446744073709551615", "16777215"},
      {"-0", "+0"},
      {"-0x10", "-16"},
      {"+8388608", "-8388608"},
      {"1.5", "1.5"},
      {"+.5", "0.5"},
      {"100.", "100.0"},
      {"-0.0", "-0.0"},
      {"0.1", "0.10000038"},
      {"65537.0", "65536.0"},
      {"65539.0", "65540.0"},
      {"0.0001220703125", "0.00012207031"},
      {"0.00006103515625", "6.1035156e-5"},
      {"9007199254740992.0", "9007199000000000.0"},
      {"1.0e20", "1.0000018e20"},
      {"3.40282e38", "+inf"},
      {"-1.0e99", "-inf"},
      {"0.001e-99", "0.0"},
      {"1000.0e-99999999999999999999", "0.0"},
      {"-inf", "-inf"},
      {"-NaN", "+NaN"},
      {"[f24]", "[f24]"},
      {"[ :>> ]", "[:>>]"},
      {"[<<]", "[<<]"},
      {"[-3]", "[-0x0000003]"},
      {"[:/-2]", "[:/0x0FFFFFE]"},
      {"[* 1.0]", "[*0x03F8000]"},
      {"[+inf]", "[+0x07F8000]"},
  };
  for (const auto& [text, printed] : cases) EXPECT_EQ(root_of(text), printed) << text;
}

TEST(Parse, NamesTheCauseAndItsPlace) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "1:1: error: there is no @main to start from; add '@main = ...'"},
      {"@Main = 1", "1:1: error: there is no @main"},
      {"def main():", "1:1: error: expected a definition such as '@main = ...', but found 'def'"},
      {"@ = 1", "1:3: error: expected a name after '@', but found '='"},
      {"@main 1", "1:7: error: expected '=' after @main, but found '1'"},
      {"@main =\n\n", "1:8: error: expected a tree"},
      {"@main = (1)", "1:11: error: expected the second of the node's two children, but found ')'"},
      {"@main = (1\n 2 3)",
       "2:4: error: expected ')' after the two children of the node that opens at 1:9"},
      {"@main = {1 2)", "1:13: error: expected '}'"},
      {"@main = (1 2 // )", "1:13: error: expected ')'"},
      {"@main = (1 2))", "1:14: error: expected '&' or a definition"},
      {"@main = a\n  @f ~ a", "2:3: error: a redex starts with '&'"},
      {"@main = a ) & a ~ 1", "1:11: error: expected '&' or a definition"},
      {"@main = a & a 1", "1:15: error: expected '~' between the two sides of a redex"},
      {"@main = a & ! a ~ 1", "1:13: error: expected a tree"},
      {"@main = ?{1 2}", "1:10: error: expected '(' after '?', but found '{'"},
      {"@main =\u00A01",
       "1:8: error: expected a tree (a wire, a number, '@name', '*' or a node), but found the "
       "character U+00A0"},
      {"@main = 12ab", "1:9: error: '12ab' is not a number"},
      {"@main = 1e5", "1:9: error: '1e5' is not a number"},
      {"@main = 1.2.3", "1:9: error: '1.2.3' is not a number"},
      {"@main = +-1.0", "1:9: error: '+-1.0' is not a number"},
      {"@main = 0x", "1:9: error: '0x' is not a number"},
      {"@main = 18446744073709551616", "1:9: error: '18446744073709551616' is not a number"},
      {"@main = $(+ 1)", "1:11: error: '+' is not a number"},
      {"@main = [?]", "1:10: error: expected u24, i24, f24 or an operator"},
      {"@main = [<=]", "1:11: error: expected ']', but found '='"},
      {"@main = [u24 1]", "1:14: error: expected ']', but found '1'"},
      {"@main = (a (a b))", "1:15: error: wire 'b' occurs only once; give it a second end"},
      {"@f = a\n@main = a", "1:6: error: wire 'a' occurs only once"},
      {"@main = (a (a a))", "1:15: error: wire 'a' occurs a third time"},
      {"@fib = 1\n@main = (@fib @fob)", "2:15: error: @fob is not defined; did you mean '@fib'?"},
      {"@main = @elsewhere", "1:9: error: @elsewhere is not defined; add '@elsewhere = ...'"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(error_of(text), StartsWith(std::string("f.hvm:") + message)) << text;
  }
  EXPECT_THAT(error_of("@main = (1 @gone)"),
              HasSubstr("\n 1 | @main = (1 @gone)\n   |            ^~~~~"));
}

TEST(Parse, ReadsANetInsideOtherText) {
  const SourceFile file("f.bend", "hvm f:\n  (a b) & @g ~ (a b)x)");
  const FindDefinition find = [](std::string_view name, Span span) {
    EXPECT_EQ(name, "g");
    EXPECT_EQ(place_of(span), "f.bend:2:11");
    return 7;
  };
  EXPECT_EQ(parse_net({&file, 6, 27}, find).redexes.at(0).left, (Tree{Kind::kReference, 7}));
  EXPECT_THROW(parse_net({&file, 6, 26}, find), SourceError);
  EXPECT_THROW(parse_net({&file, 6, 28}, find), SourceError);
}

TEST(Parse, RefusesOrUnderstandsDamagedText) {
  constexpr std::string_view kLetters = "@=&!~(){}$?[]*+-:/%<>|^ \n.019abxeN_";
  Random random(1);
  int understood = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const std::string whole = print_book(random_book(seed, 4));
    for (int round = 0; round < 30; ++round) {
      std::string text = whole;
      for (int edits = 1 + random.below(3); edits > 0; --edits) {
        text.replace(random.below(text.size()), random.below(3), random.below(3),
                     kLetters[random.below(kLetters.size())]);
      }
      if (random.percent(10)) text.resize(random.below(text.size() + 1));
      if (const std::string error = error_of(text); error != "no error") {
        ASSERT_THAT(error, ::testing::AllOf(StartsWith("f.hvm:"), HasSubstr("^"))) << text;
        continue;
      }
      const std::string printed = print_book(book_of(text));
      ASSERT_EQ(print_book(book_of(printed)), printed) << text;
      ++understood;
    }
  }
  EXPECT_GT(understood, 100);
}

TEST(Print, GivesTextThatMeansTheSameBook) {
  for (int seed = 0; seed < 200; ++seed) {
    const Book book = random_book(seed);
    const std::string text = print_book(book);
    const Book read = book_of(text);
    ASSERT_EQ(print_book(read), text);
    ASSERT_EQ(evaluate(read).outcome(), evaluate(book).outcome()) << text;
  }
}

TEST(Print, GivesFloatsThatReadBack) {
  for (uint32 payload = 0; payload < 0x7F8000; payload += 499) {
    const Number number = make_number(NumberKind::kF24, payload);
    const std::string text = print_number(number);
    ASSERT_EQ(std::bit_cast<uint32>(std::strtof(text.c_str(), nullptr)), payload << 8) << text;
    ASSERT_EQ(read_literal(text), number) << text;
  }
}

// A float of one digit would print as "1e20", which does not read back. No f24 is such a float.
TEST(Print, PutsAPointInEveryFloat) {
  for (int exponent = -45; exponent < 38; ++exponent) {
    for (int digit = 1; digit < 10; ++digit) {
      EXPECT_THAT(root_of(std::to_string(digit) + ".0e" + std::to_string(exponent)),
                  HasSubstr("."));
    }
  }
}

TEST(Print, NamesWiresByFirstOccurrence) {
  EXPECT_EQ(root_of("(z (y {y (z x)})) & x ~ *"), "(v0 (v1 {v1 (v0 v2)}))");
  std::string tree = "*";
  for (int wire = 0; wire < 28; ++wire) {
    tree = "((" + repeated(" w" + std::to_string(wire), 2) + ") " + tree + ")";
  }
  EXPECT_THAT(root_of(tree), HasSubstr("((vf vf) ((v10 v10)"));
  EXPECT_THAT(print_book(book_of("@main = " + tree)), HasSubstr("((z z) ((aa aa) ((ab ab) *"));
}

TEST(Safety, FollowsReferencesThroughCycles) {
  const Book book = book_of(
      "@main = @a  @a = (@b @loop)  @b = (@a x) & @c ~ x  @c = * & * ~ {* *}  @loop = (@loop 1)");
  EXPECT_THAT(find_unsafe(book), ElementsAre(true, true, true, true, false));
}

TEST(DeepBooks, NeedNoStack) {
  constexpr int kDepth = 100'000;
  const std::string left = repeated("(", kDepth) + "*" + repeated(" *)", kDepth);
  const std::string right = repeated("{1 ", kDepth) + "@f0" + repeated("}", kDepth);
  Book book = book_of("@f0 = " + left + " @main = a & a ~ " + right);
  EXPECT_TRUE(print_book(book) == "@f0 = " + left + "\n\n@main = a\n  & a ~ " + right + "\n");
  optimise(book, kAllOptimisations);
  EXPECT_TRUE(print_book(book) ==
              "@main = " + repeated("{1 ", kDepth) + "*" + repeated("}", kDepth) + "\n");
}

}  // namespace
}  // namespace warpfold::net::testing
