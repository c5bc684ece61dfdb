#include "bend/readback/readback.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "net/parse.hpp"

namespace warpfold::bend {
namespace {

using net::Kind;
using net::Tree;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kDefinitions = R"(
  @List/Nil = *  @List/Nil/tag = 0  @List/Cons = *  @List/Cons/tag = 1
  @String/Nil = *  @String/Cons = *  @String/Cons/tag = 1
  @f = (a a)
  @f__C0 = ({$([*] $(a r)) a} r)
  @f__C1 = a & @String/Cons ~ (104 (@f__C2 a))
  @f__C2 = a & @String/Cons ~ (105 (@String/Nil a))
  @f__C3 = (a 2) & @f ~ (1 a)
  @f__C4 = ($([+1] r) r)
  @f__C5 = (a b) & @loop ~ (a b)
  @loop = (?((0 @f__C5) r) r)
)";

struct Reading {
  std::string text;
  std::vector<std::string> warnings;
};

net::Book book_with(const std::string& main) {
  return net::parse_book(SourceFile("test.hvm", kDefinitions + ("@main = " + main)));
}

Reading read(const std::string& result, const ReadbackOptions& options = {}) {
  const net::Book book = book_with(result);
  Reading reading;
  reading.text = read_back(book.definitions[book.main].net, book, options, &reading.warnings);
  return reading;
}

struct ReadbackCase {
  const char* net;
  const char* term;
};

void expect_terms(std::initializer_list<ReadbackCase> cases, const ReadbackOptions& options = {}) {
  for (const auto& [net, term] : cases) {
    const Reading reading = read(net, options);
    EXPECT_EQ(reading.text, term) << net;
    EXPECT_EQ(reading.warnings.size(), 0U) << net;
  }
}

std::string repeated(const std::string& text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(Readback, Numbers) {
  expect_terms({{"16777215", "16777215"},
                {"+0", "+0"},
                {"-8388608", "-8388608"},
                {"1.5", "1.500"},
                {"-0.0004", "-0.000"},
                {"0.0625", "0.062"},
                {"1.7014118e38", "170141183460469231731687303715884105728.000"},
                {"(+inf (-inf +NaN))", "(inf, (-inf, NaN))"}});
}

TEST(Readback, LambdasAndTuples) {
  expect_terms({{"*", "*"},
                {"(a a)", "λa a"},
                {"(* 2)", "λ* 2"},
                {"(1 (2 3))", "(1, (2, 3))"},
                {"((a a) @f)", "(λa a, f)"},
                {"((1 (2 r)) r)", "λa (a 1 2)"},
                {"((x r) (x r))", "λa λb (a b)"},
                {"(((x x) r) r)", "λa (a λb b)"},
                {"{1 {2 *}}", "{1 {2 *}}"},
                {"{(x 1) x}", "{λ$a 1 $a}"},
                {"{x (x 1)}", "{$a λ$a 1}"}});
}

TEST(Readback, NamesGoOnPastZ) {
  std::string net;
  for (int index = 0; index < 28; ++index) {
    net += "((x" + std::to_string(index) + " x" + std::to_string(index) + ") ";
  }
  EXPECT_THAT(read(net + "*" + repeated(")", 28)).text, HasSubstr("(λz z, (λab ab, (λbb bb, *"));
}

TEST(Readback, CopiesAreFoldedBack) {
  expect_terms({{"({(x r) x} r)", "λa (a a)"},
                {"({(x y) {(y z) (z r)}} (x r))", "λa λb (a (a (a b)))"},
                {"((1 {$([+] $(x r)) x}) r)", "λa (+ (a 1) (a 1))"},
                {"({x y} {x y})", "λa a"},
                {"({x y} {y x})", "λa {a a}"},
                {"(({1 2} {$([+] $(x r)) x}) r)", "λa (+ (a 1) (a 2))"}});
}

TEST(Readback, LinearShowsCopies) {
  expect_terms({{"({(x r) x} r)", "λa let {b c} = a; (b c)"},
                {"({* x} (* x))", "λa λ* let {* b} = a; b"},
                {"({x y} {1 {y x}})", "λa {1 let {c b} = a; {b c}}"},
                {"({?((x (* y)) r) {x y}} r)",
                 "λa let {c d} = $e; switch b = let {b $e} = a; b { 0: c; _: d; }"}},
               {.linear = true});
}

TEST(Readback, StuckOperations) {
  expect_terms({{"($([+1] r) r)", "λa (+ 1 a)"},
                {"($([-1] r) r)", "λa (- 1 a)"},
                {"($([:-1] r) r)", "λa (- a 1)"},
                {"($([:<<3] r) r)", "λa (<< a 3)"},
                {"($([=0] r) r)", "λa (== 0 a)"},
                {"($([/] $(y r)) (y r))", "λa λb (/ a b)"},
                {"($([:%] $(y r)) (y r))", "λa λb (% b a)"},
                {"($([^] $(0.5 r)) r)", "λa (** a 0.500)"},
                {"($([^] $(-1 r)) r)", "λa (^ a -1)"},
                {"($([+2] $([*3] r)) r)", "λa (* 3 (+ 2 a))"}});
}

TEST(Readback, StuckSwitches) {
  expect_terms({{"(?((1 (p p)) r) r)", "λa switch a = a { 0: 1; _: a-1; }"},
                {"(?((1 (* 2)) r) r)", "λa switch a = a { 0: 1; _: 2; }"},
                {"(?((1 @f) r) r)", "λa switch a = a { 0: 1; _: f; }"},
                {"(?((1 @f__C4) r) r)", "λa switch a = a { 0: 1; _: (+ 1 a-1); }"},
                {"((5 ?((1 (p p)) r)) r)", "λa switch b = (a 5) { 0: 1; _: b-1; }"},
                {"(?((1 (?((2 (p p)) s) s)) r) r)",
                 "λa switch a = a { 0: 1; _: switch b = a-1 { 0: 2; _: b-1; }; }"}});
}

TEST(Readback, GeneratedDefinitionsAreShownUnlessRecursive) {
  expect_terms({{"@f", "f"},
                {"@f__C0", "λa let {b c} = a; (* b c)"},
                {"@f__C1", "\"hi\""},
                {"((@String/Cons/tag (111 (@f__C1 r))) r)", "\"ohi\""},
                {"@f__C3", "((f 1), 2)"},
                {"(@f__C4 @f__C4)", "(λa (+ 1 a), λa (+ 1 a))"},
                {"@f__C5", "f__C5"}});
}

TEST(Readback, DefinitionsThatDoubleStayNames) {
  std::string net = "@g__C60\n@g__C0 = 1";
  for (int level = 1; level <= 60; ++level) {
    const std::string below = "@g__C" + std::to_string(level - 1);
    net += "\n@g__C" + std::to_string(level) + " = (" + below + " " + below + ")";
  }
  EXPECT_LT(read(net).text.size(), std::size_t{1} << 24);
}

TEST(Readback, ListsAndStrings) {
  expect_terms(
      {{"(@List/Nil @String/Nil)", "([], \"\")"},
       {"((@List/Nil/tag r) r)", "λa (a List/Nil/tag)"},
       {"((@List/Cons/tag (1 (((@List/Nil/tag s) s) r))) r)", "[1]"},
       {"((@List/Cons/tag ((x x) (((@List/Cons/tag (2 (@List/Nil s))) s) r))) r)", "[λb b, 2]"},
       {"((@List/Cons/tag (1 (2 r))) r)", "λa (a List/Cons/tag 1 2)"},
       {"((@List/Cons/tag (1 (@String/Nil r))) r)", "λa (a List/Cons/tag 1 \"\")"},
       {"((@String/Cons/tag (+97 (@String/Nil r))) r)", "λa (a String/Cons/tag +97 \"\")"},
       {"((1 (7 (@List/Nil r))) r)", "λa (a 1 7 [])"},
       {"(* ((7 (@List/Nil r)) r))", "λ* λa (a 7 [])"}});
  expect_terms({{"(* ((7 ((* ((8 (@List/Nil s)) s)) r)) r))", "[7, 8]"},
                {"(* ((97 (@String/Nil r)) r))", "\"a\""},
                {"@f__C1", "\"hi\""}},
               {.encoding = Encoding::kScott});
}

TEST(Readback, CharactersAreEscapedAsInBend) {
  const std::pair<int, std::string> cases[] = {
      {0, "\\0"},          {'\t', "\\t"},         {'\n', "\\n"},        {'\r', "\\r"},
      {'"', "\\\""},       {'\\', "\\\\"},        {'\'', "'"},          {' ', " "},
      {0x1B, "\\u{1b}"},   {0x7F, "\\u{7f}"},     {0xA0, "\\u{a0}"},    {0xE9, "é"},
      {0x301, "\\u{301}"}, {0x200B, "\\u{200b}"}, {0x4E16, "世"},       {0xE000, "\\u{e000}"},
      {0x1F30E, "🌎"},      {0xD800, "\uFFFD"},    {0x110000, "\uFFFD"}, {0x10FFFF, "\\u{10ffff}"}};
  for (const auto& [code, text] : cases) {
    EXPECT_EQ(read("((@String/Cons/tag (" + std::to_string(code) + " (@String/Nil r))) r)").text,
              '"' + text + '"');
  }
}

TEST(Readback, PrettyUsesSeveralLines) {
  expect_terms({{"(?((1 (?((2 (p p)) s) s)) r) r)",
                 "λa switch a = a {\n  0: 1;\n  _: switch b = a-1 {\n      0: 2;\n      _: b-1;\n"
                 "    };\n}"},
                {"({(x r) x} r)", "λa let {b c} = a;\n(b c)"},
                {"((@List/Cons/tag (1 (((@List/Cons/tag (2 (@List/Nil s))) s) r))) r)", "[1 2]"}},
               {.linear = true, .pretty = true});
}

TEST(Readback, WhatIsNoTermGetsAWarning) {
  for (const auto& [net, term] :
       {ReadbackCase{"[+1]", "<Invalid>"}, ReadbackCase{"$(1 2)", "<Invalid>"},
        ReadbackCase{"($([f24] r) r)", "λa <Invalid>"},
        ReadbackCase{"(?(* r) r)", "λa <Invalid>"}}) {
    const Reading reading = read(net);
    EXPECT_EQ(reading.text, term);
    EXPECT_THAT(reading.warnings, ElementsAre(HasSubstr("is no term")));
  }
  const Reading cycle = read("((x {x r}) r)");
  EXPECT_EQ(cycle.text, "λa let {$c b} = (a $c); b");
  EXPECT_THAT(cycle.warnings, ElementsAre(HasSubstr("cyclic")));
}

TEST(Readback, ExponentialResultsShowTheirCopies) {
  constexpr int kLevels = 60;
  std::string squares = "r";
  for (int level = 0; level < kLevels; ++level) {
    const std::string wire = "x" + std::to_string(level);
    squares = "{$([*] $(" + wire + " " + squares + ")) " + wire + "}";
  }
  const Reading reading = read("(" + squares + " r)");
  EXPECT_LT(reading.text.size(), 40U * kLevels);
  EXPECT_THAT(reading.warnings, ElementsAre(HasSubstr("too long")));
}

TEST(Readback, MalformedNetsAreRefused) {
  const net::Book book = book_with("*");
  const auto fault = [&](Tree left, Tree right) -> std::string {
    try {
      return read_back({{Kind::kCon, 0}, {}, {{left, right}}, 1}, book, {});
    } catch (const ValueError& error) {
      return error.what();
    }
  };
  EXPECT_THAT(fault({}, {Kind::kCon, 0}), HasSubstr("a node is inside itself"));
  EXPECT_THAT(fault({}, {Kind::kDup, 1}), HasSubstr("a node is missing"));
  EXPECT_THAT(fault({}, {Kind::kWire, 1}), HasSubstr("a wire is missing"));
  EXPECT_THAT(fault({}, {Kind::kReference, 999}), HasSubstr("names no definition"));
  EXPECT_EQ(fault({}, {Kind::kWire, 0}), "λ* <Invalid>");
}

/// Any tree of nodes, with its ends joined at random.
net::Net random_net(std::mt19937& random) {
  net::Net net;
  std::vector<Tree> trees;
  for (auto count = random() % 12; count > 0; --count) trees.insert(trees.end(), 2, net.add_wire());
  for (auto count = 1 + random() % 4; count > 0; --count) {
    const auto kind = static_cast<net::NumberKind>(random() % 8);
    trees.push_back({Kind::kNumber, net::make_number(kind, random() % 24)});
  }
  while (trees.size() > 1) {
    std::shuffle(trees.begin(), trees.end(), random);
    constexpr Kind kKinds[] = {Kind::kCon, Kind::kCon, Kind::kDup, Kind::kOperator, Kind::kSwitch};
    trees[0] = net.add_node(kKinds[random() % std::size(kKinds)], trees[0], trees.back());
    trees.pop_back();
  }
  net.root = trees[0];
  return net;
}

TEST(Readback, AnyNetGivesBalancedTextOfItsOwnSize) {
  const net::Book book = book_with("*");
  std::mt19937 random(7);
  for (int round = 0; round < 3000; ++round) {
    const net::Net net = random_net(random);
    const std::string text = read_back(net, book, {.linear = true});
    ASSERT_LE(text.size(), 60 * (net.nodes.size() + 1)) << text;
    const auto count = [&](char bracket) { return std::count(text.begin(), text.end(), bracket); };
    ASSERT_EQ(count('('), count(')')) << text;
    ASSERT_EQ(count('{'), count('}')) << text;
  }
}

// Far deeper than a thread's stack could follow.
constexpr std::size_t kDepth = 100'000;

TEST(Readback, DepthHasNoLimit) {
  const net::Book book = book_with("*");
  const Tree one{Kind::kNumber, net::make_number(net::NumberKind::kU24, 1)};
  net::Net leaning{one, {}, {}};
  for (std::size_t level = 0; level < kDepth; ++level) {
    leaning.root = leaning.add_node(Kind::kCon, leaning.root, one);
  }
  EXPECT_TRUE(read_back(leaning, book, {}) ==
              repeated("(", kDepth) + "1" + repeated(", 1)", kDepth));

  const auto reference = [&](std::string_view name) {
    std::uint32_t index = 0;
    while (book.definitions[index].name != name) ++index;
    return Tree{Kind::kReference, index};
  };
  const auto cells = [&](Tree end, std::size_t count) {
    net::Net list{end, {}, {}};
    const Tree tag = reference("List/Cons/tag");
    while (count-- > 0) {
      const Tree result = list.add_wire();
      Tree call = result;
      for (const Tree argument : {list.root, one, tag})
        call = list.add_node(Kind::kCon, argument, call);
      list.root = list.add_node(Kind::kCon, call, result);
    }
    return read_back(list, book, {});
  };
  EXPECT_TRUE(cells(reference("List/Nil"), kDepth / 4) ==
              "[1" + repeated(", 1", kDepth / 4 - 1) + "]");
  EXPECT_TRUE(cells(one, kDepth / 4).ends_with(" List/Cons/tag 1 1" + repeated(")", kDepth / 4)));
}

}  // namespace
}  // namespace warpfold::bend
