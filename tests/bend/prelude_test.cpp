#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>

#include "base/utf8.hpp"
#include "result_of.hpp"

namespace warpfold::bend {
namespace {

struct PreludeCase {
  std::string expression;
  std::string value;
};

/// One program for all the cases, so that the prelude is compiled once.
void expect_values(const std::vector<PreludeCase>& cases, std::string program = "") {
  // The number marks where each value begins.
  program += "\ndef main():\n  return [";
  for (const PreludeCase& each : cases) program += "(7777777, " + each.expression + "), ";
  const std::string all = result_of(program + "(7777777, 0)]\n");
  std::size_t begin = all.find("7777777");
  for (const auto& [expression, value] : cases) {
    const std::size_t end = all.find("), (7777777", begin);
    ASSERT_NE(end, std::string::npos) << all;
    EXPECT_EQ(all.substr(begin + 9, end - begin - 9), value) << expression;
    begin = end + 4;
  }
}

template <class Numbers>
std::string list_of(const Numbers& numbers) {
  std::string text;
  for (const auto number : numbers) text += (text.empty() ? "" : ", ") + std::to_string(number);
  return "[" + text + "]";
}

// Shows sums as tuples, whose text has no variable names.
constexpr const char* kShow = R"(
result (Result/Ok value) = ("ok", value)
result (Result/Err error) = ("err", error)
maybe (Maybe/Some value) = [value]
maybe Maybe/None = []
first (value, *) = value
second (*, value) = value
)";

TEST(Prelude, Lists) {
  expect_values(
      {{"List/length([])", "(0, [])"},
       {"List/length([7, 8, 9])", "(3, [7, 8, 9])"},
       {"List/reverse([1, 2, 3])", "[3, 2, 1]"},
       {"List/concat([1, 2], [3])", "[1, 2, 3]"},
       {"List/flatten([[1], [], [2, 3]])", "[1, 2, 3]"},
       {"List/filter([1, 2, 3, 5], lambda x: x % 2)", "[1, 3, 5]"},
       {"result(List/split_once([1, 2, 3, 2], lambda x: x == 2))", R"(("ok", ([1], [3, 2])))"},
       {"result(List/split_once([1, 3], lambda x: x == 2))", R"(("err", [1, 3]))"},
       {"DiffList/to_list(DiffList/new)", "[]"},
       {"DiffList/to_list(DiffList/cons(DiffList/append(DiffList/wrap(2), 3), 1))", "[1, 2, 3]"},
       {"DiffList/to_list(DiffList/concat(DiffList/wrap(1), DiffList/wrap(2)))", "[1, 2]"},
       {"Tree/to_list(![![!1, !2], !3])", "[1, 2, 3]"},
       {"Tree/to_list(Tree/reverse(![![!1, !2], !3]))", "[3, 2, 1]"}},
      kShow);
}

TEST(Prelude, ResultsAndDelays) {
  expect_values({{"Result/unwrap(Result/Ok(1))", "1"},
                 {"Result/unwrap(Result/Err(2))", "2"},
                 {"result(Result/and(Result/Ok(1), Result/Err(2)))", R"(("err", 2))"},
                 {"result(Result/and(Result/Err(1), Result/Ok(2)))", R"(("err", 1))"},
                 {"result(Result/map_err(Result/Err(1), lambda x: x + 1))", R"(("err", 2))"},
                 {"result(Result/map_err(Result/Ok(1), lambda x: x + 1))", R"(("ok", 1))"},
                 {"Maybe/unwrap(Maybe/Some(3))", "3"},
                 {"Maybe/unwrap(Maybe/None)", "unreachable"},
                 {"undefer(defer(4))", "4"},
                 {"undefer(defer_arg(defer(lambda x: x * 2), 4))", "8"},
                 {"IOError/unwrap_inner(IOError/Inner(5))", "5"},
                 {"IOError/unwrap_inner(IOError/Name)", "unreachable"},
                 {"Nat/Succ(Nat/Zero)(lambda tag, pred: tag + 0)", "0"}},
                kShow);
}

TEST(Prelude, MapsAgreeWithStdMap) {
  std::mt19937 random(3);
  std::map<unsigned, unsigned> expected;
  std::string map = "Map/empty";
  const auto any_key = [&] { return random() % 8 == 0 ? 0xFFFFFF - random() % 3 : random() % 24; };
  for (unsigned step = 0; step < 30; ++step) {
    const auto key = static_cast<unsigned>(any_key());
    const std::string arguments = "(" + map + ", " + std::to_string(key) + ", ";
    if (step % 3 == 2) {
      map = "Map/map" + arguments + "lambda x: x + 100)";
      if (expected.contains(key)) expected[key] += 100;
    } else {
      map = "Map/set" + arguments + std::to_string(expected[key] = step) + ")";
    }
  }
  std::vector<PreludeCase> cases;
  for (const unsigned key : {0, 1, 2, 3, 4, 5, 6, 7, 9, 12, 17, 22, 23, 99, 0xFFFFFE, 0xFFFFFF}) {
    const std::string value = expected.contains(key) ? std::to_string(expected[key]) : "";
    cases.push_back(
        {"look(" + std::to_string(key) + ")",
         value.empty() ? "(0, ([], unreachable))" : "(1, ([" + value + "], " + value + "))"});
  }
  expect_values(cases, std::string(kShow) + "def look(key):\n  (has, map) = Map/contains(" + map +
                           R"(, key)
  (slot, map) = Map/get_check(map, key)
  (*, map) = Map/get(map, key)
  return (has, maybe(slot), first(Map/get(map, key)))
)");
}

TEST(Prelude, Strings) {
  expect_values({{R"(String/equals("ab", "ab"))", "1"},
                 {R"(String/equals("", ""))", "1"},
                 {R"(String/equals("ab", "ac"))", "0"},
                 {R"(String/equals("ab", "a"))", "0"},
                 {R"(String/equals("a", "ab"))", "0"},
                 {R"(String/split("ab,cd", ','))", R"(["ab", "cd"])"},
                 {R"(String/split(",a,,", ','))", R"(["", "a", "", ""])"},
                 {R"(String/split("", ','))", R"([""])"},
                 {"u24/to_string(0)", R"("0")"},
                 {"u24/to_string(16777210)", R"("16777210")"},
                 {"u24/to_string(+2)", R"("2")"},
                 {R"(String/encode_ascii("hi"))", "[104, 105]"},
                 {"String/decode_ascii([104, 105])", R"("hi")"}});
}

TEST(Prelude, Utf8AgreesWithTheCompilersOwn) {
  std::vector<PreludeCase> cases;
  for (const char32_t code : {0x0, 0x7F, 0x80, 0x7FF, 0x800, 0xD7FF, 0xE000, 0xFFFF, 0x10000,
                              0x3FFFF, 0x100000, 0x10FFFF}) {
    std::string text;
    append_utf8(text, code);
    const std::string bytes = list_of(std::vector<unsigned char>(text.begin(), text.end()));
    const std::string number = std::to_string(code);
    cases.push_back({"String/encode_utf8(String/Cons(" + number + ", \"\"))", bytes});
    cases.push_back(
        {"Utf8/decode_character(List/concat(" + bytes + ", [7]))", "(" + number + ", [7])"});
  }
  expect_values(cases);
}

// The values are those of Python's bytes.decode(errors="replace").
TEST(Prelude, BadUtf8BecomesTheReplacementCharacter) {
  expect_values({{"Utf8/REPLACEMENT_CHARACTER + 0", "65533"},
                 {"Utf8/decode_character([])", "(0, [])"},
                 {"String/decode_utf8([0x80, 97, 0xFF, 98])", "\"\uFFFDa\uFFFDb\""},
                 {"String/decode_utf8([0xE2, 0x82, 97, 0xE2, 0x82])", "\"\uFFFDa\uFFFD\""},
                 {"String/decode_utf8([0xC0, 0x80])", "\"\uFFFD\uFFFD\""},
                 {"String/decode_utf8([0xE0, 0x9F, 0xBF])", "\"\uFFFD\uFFFD\uFFFD\""},
                 {"String/decode_utf8([0xED, 0xA0, 0x80])", "\"\uFFFD\uFFFD\uFFFD\""},
                 {"String/decode_utf8([0xF0, 0x8F])", "\"\uFFFD\uFFFD\""},
                 {"String/decode_utf8([0xF4, 0x90])", "\"\uFFFD\uFFFD\""},
                 {"String/encode_utf8(String/Cons(0xDFFF, String/Cons(0x110000, \"\")))",
                  "[239, 191, 189, 239, 191, 189]"}});
}

TEST(Prelude, Casts) {
  expect_values({{"u24/to_i24(16777215)", "-1"},
                 {"u24/to_f24(3)", "3.000"},
                 {"i24/to_u24(-1)", "16777215"},
                 {"i24/to_f24(-3)", "-3.000"},
                 {"f24/to_u24(-3.5)", "0"},
                 {"f24/to_i24(-3.5)", "-3"}});
}

TEST(Prelude, RoundingAgreesWithCmath) {
  std::vector<PreludeCase> cases;
  const auto three_places = [](double value) {
    const std::string text = std::to_string(value + 0.0);
    return text.substr(0, text.size() - 3);
  };
  for (const double size : {0.0, 0.25, 0.5, 1.0, 1.25, 1.75, 2.5, 32767.5, 1073741824.0}) {
    for (const double value : {size, -size}) {
      cases.push_back({"roundings(" + std::to_string(value) + ")",
                       "[" + three_places(std::floor(value)) + ", " +
                           three_places(std::ceil(value)) + ", " + three_places(std::round(value)) +
                           "]"});
    }
  }
  cases.push_back({"roundings(1.0 / 0.0)", "[inf, inf, inf]"});
  cases.push_back({"roundings(0.0 / 0.0)", "[NaN, NaN, NaN]"});
  expect_values(cases, "roundings x = [(Math/floor x), (Math/ceil x), (Math/round x)]");
}

TEST(Prelude, Functions) {
  expect_values({{"Math/PI + 0.0", "3.142"},
                 {"Math/E + 0.0", "2.718"},
                 {"Math/sin(0.5)", "0.479"},
                 {"Math/cos(0.5)", "0.878"},
                 {"Math/tan(0.5)", "0.546"},
                 {"Math/cot(1.0)", "0.642"},
                 {"Math/sec(1.0)", "1.851"},
                 {"Math/csc(1.0)", "1.188"},
                 {"Math/asin(-0.5)", "-0.524"},
                 {"Math/acos(-0.5)", "2.094"},
                 {"Math/atan(2.0)", "1.107"},
                 {"Math/atan2(1.0, -2.0)", "2.678"},
                 {"Math/radians(180.0)", "3.142"},
                 {"Math/sqrt(2.0)", "1.414"},
                 {"Math/log(8.0, 2.0)", "3.000"}});
}

// A system in Bend with one file. `serve` gives the program's value and the unread bytes. Path "?"
// is missing, descriptor 0 cannot seek, and a read gives at most `most` bytes. `calls` lists the
// requests of a program whose answers are all `Ok(9)`.
constexpr const char* kSystem = R"(
take 0 rest before = ([], (rest, before))
take * [] before = ([], ([], before))
take n (List/Cons byte rest) before =
  let (taken, file) = (take (- n 1) rest (List/Cons byte before))
  ((List/Cons byte taken), file)
back 0 rest before = (rest, before)
back * rest [] = (rest, [])
back n rest (List/Cons byte before) = (back (- n 1) (List/Cons byte rest) before)

refusal number = (Result/Err (IOError/Inner number))
answer "READ" (*, size) most (rest, before) =
  let (taken, file) = (take (if (< size most) { size } else { most }) rest before)
  ((Result/Ok taken), file)
answer "SEEK" (0, *) * file = ((refusal +29), file)
answer "SEEK" (*, (offset, *)) * (rest, before) =
  ((Result/Ok *), (back (i24/to_u24 (- +0 offset)) rest before))
answer "OPEN" ("?", *) * file = ((refusal +2), file)
answer * * * file = ((Result/Ok 3), file)

run (IO/Done * value) * (rest, *) = (value, (String/decode_ascii rest))
run (IO/Call * name argument next) most file =
  let (reply, file) = (answer name argument most file)
  (run (next reply) most file)
serve io most text = (run io most ((String/encode_utf8 text), []))
text io = (IO/map io @got match got {
  Result/Ok: (String/decode_ascii got.val)
  Result/Err: got.val
})

calls (IO/Done * *) = []
calls (IO/Call * name argument next) = (List/Cons (name, argument) (calls (next (Result/Ok 9))))
)";

TEST(Prelude, Requests) {
  expect_values(
      {{R"(calls(IO/print("é")))", R"([("WRITE", (IO/FS/STDOUT, [195, 169]))])"},
       {"calls(IO/get_time)", R"([("GET_TIME", *)])"},
       {"calls(IO/nanosleep((1, 2)))", R"([("SLEEP", (1, 2))])"},
       {"calls(IO/sleep(0.5))", R"([("SLEEP", (29, 13459456))])"},
       {"calls(IO/FS/flush(1))", R"([("FLUSH", 1)])"},
       {"calls(IO/FS/seek(3, -1, +2))", R"([("SEEK", (3, (-1, +2)))])"},
       {R"(calls(IO/FS/write_file("f", [1])))",
        R"([("OPEN", ("f", "w")), ("WRITE", (9, [1])), ("CLOSE", 9)])"},
       {R"(calls(IO/DyLib/open("f", 1)))", R"([("DL_OPEN", ("f", 1))])"},
       {R"(calls(IO/DyLib/call(1, "f", 2)))", R"([("DL_CALL", (1, ("f", 2)))])"},
       {"calls(IO/DyLib/close(1))", R"([("DL_CLOSE", 1)])"},
       {R"(serve(IO/print(""), 1, ""))", R"((3, ""))"},
       {R"(serve(text(IO/unwrap_inner(IO/call("OPEN", ("?", "r")))), 1, ""))", R"((+2, ""))"},
       {"[IO/FS/STDIN + 0, IO/FS/STDOUT + 0, IO/FS/STDERR + 0]", "[0, 1, 2]"},
       {"[IO/FS/SEEK_SET + +0, IO/FS/SEEK_CUR + +0, IO/FS/SEEK_END + +0]", "[+0, +1, +2]"}},
      kSystem);
}

TEST(Prelude, Reading) {
  std::string line;
  for (int number = 0; number < 90; ++number) line += std::to_string(number);
  expect_values({{R"(serve(text(IO/FS/read_file("f")), 2, "abcde"))", R"(("abcde", ""))"},
                 {R"(serve(text(IO/FS/read_file("?")), 2, "abcde"))", R"((+2, "abcde"))"},
                 {R"(serve(text(IO/FS/read_to_end(3)), 2, ""))", R"(("", ""))"},
                 {R"(serve(text(IO/FS/read_line(3)), 999, ")" + line + R"(\nrest"))",
                  "(\"" + line + R"(", "rest"))"},
                 {R"(serve(text(IO/FS/read_line(3)), 2, "abc\nd"))", R"(("abc", "d"))"},
                 {R"(serve(text(IO/FS/read_line(3)), 2, "abc"))", R"(("abc", ""))"},
                 {R"(serve(text(IO/FS/read_line(0)), 999, "ab\ncd"))", R"(("ab", "cd"))"},
                 {R"(serve(IO/map(IO/input, result), 999, "né\nx"))", R"((("ok", "né"), "x"))"},
                 {R"(serve(IO/map(IO/input, result), 999, "\nx"))", R"((("ok", ""), "x"))"},
                 {R"(serve(IO/map(IO/input, result), 999, "ab"))", R"((("ok", "ab"), ""))"},
                 {R"(serve(IO/map(IO/input, result), 999, ""))", R"((("err", 0), ""))"}},
                std::string(kShow) + kSystem);
}

TEST(Prelude, WorkGrowsLinearly) {
  const auto interactions = [](int size) {
    return net::testing::evaluate(compile_text(R"(
def main():
  bend n = )" + std::to_string(size) + R"(:
    when n > 0:
      rows = List/Cons([n % 3 * 500, 44], fork(n - 1))
    else:
      rows = []
  (*, codes) = List/length(List/reverse(List/filter(List/flatten(rows), lambda x: x > 0)))
  codes = Result/unwrap(List/split_once(codes, lambda x: x == 1))
  text = String/decode_utf8(String/encode_utf8(String/decode_ascii(codes)))
  return String/split(text, 44)
)"))
        .interactions;
  };
  EXPECT_LT(interactions(240), 4.1 * interactions(60));
}

}  // namespace
}  // namespace warpfold::bend
