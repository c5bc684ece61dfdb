#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "bend/passes/passes.hpp"
#include "bend/syntax/load.hpp"
#include "bend/types/check.hpp"
#include "bend/types/environment.hpp"
#include "result_of.hpp"

namespace warpfold::bend {
namespace {

using ::testing::HasSubstr;

/// "LINE:COLUMN: MESSAGE" for each error, one a line.
std::string errors_in(const std::string& source) {
  std::string errors;
  try {
    compile_text(source + "\nmain = 0\n");
  } catch (const SourceError& error) {
    std::istringstream lines(error.what());
    for (std::string line; std::getline(lines, line);) {
      const std::size_t mark = line.find(" error:");
      if (!line.starts_with("test.bend:") || mark == std::string::npos) continue;
      errors += (errors.empty() ? "" : "\n") + line.erase(mark, 7).substr(10);
    }
  }
  return errors;
}

TEST(Types, ErrorsNameThePlaceAndBothTypes) {
  const std::pair<const char*, const char*> cases[] = {
      {"def f() -> u24:\n  return \"no\"", "2:10: expected u24, but found String"},
      {"def f() -> None:\n  return 1", "2:10: expected None, but found u24"},
      {"def f() -> String:\n  return *", "2:10: expected String, but found None"},
      {"def f(x: u24) -> u24:\n  return x + 1.0",
       "2:14: expected u24, but found f24; convert it with f24/to_u24"},
      {"def f(x: u24) -> _:\n  return x ** 2",
       "2:10: expected f24, but found u24; convert it with u24/to_f24"},
      {"def f(x: f24) -> f24:\n  return x < 1.0",
       "2:10: expected f24, but found u24; convert it with u24/to_f24"},
      {"def f(x: String) -> _:\n  return x + x", "2:10: expected a number, but found String"},
      {"def f(x: i24) -> u24:\n  if x:\n    return 1\n  else:\n    return 2",
       "2:6: expected u24, but found i24; convert it with i24/to_u24"},
      {"def f(x: u24) -> _:\n  if x:\n    return 1\n  else:\n    return \"\"",
       "5:12: expected u24, but found String"},
      {"f : u24 -> u24\nf 0 = 0\nf 1 = 1\nf * = []", "4:7: expected u24, but found List(_a)"},
      {"f : u24 -> String\nf 0 = \"\"\nf n = n", "3:7: expected String, but found u24"},
      {"def f() -> _:\n  return [1, 2, \"3\"]", "2:17: expected u24, but found String"},
      {"def f() -> (u24, u24):\n  return (1, 2, 3)",
       "2:10: expected (u24, u24), but found (u24, u24, u24)"},
      {"def f(x: u24) -> _:\n  (a, b) = x\n  return a", "2:12: expected (_a, _b), but found u24"},
      {"def f(x: String) -> _:\n  return List/reverse(x)",
       "2:23: expected List(_a), but found String"},
      {"def f() -> f24:\n  return Math/log(2.0)",
       "2:10: expected f24, but found f24 -> f24; is an argument missing?"},
      {"def f() -> f24:\n  return Math/sin(1.0, 2.0)",
       "2:24: this is one argument too many: the type of 'Math/sin' is f24 -> f24"},
      {"def f(x: List(u24)) -> _:\n  return List/filter(x, lambda n: \"\")",
       "2:35: expected u24, but found String"},
      {"def f(x: String) -> u24:\n  match x:\n    case List/Nil:\n      return 0\n"
       "    case List/Cons:\n      return 1",
       "2:9: expected List(_a), but found String"},
      {"def f(x: Result(u24, String)) -> u24:\n  match x:\n    case Result/Ok:\n      return "
       "x.val\n"
       "    case Result/Err:\n      return x.val",
       "6:14: expected u24, but found String"},
      {"object P { x: u24 }\ndef f() -> P:\n  return P { x: [] }",
       "3:17: expected u24, but found List(_a)"},
      {"def f(x: T) -> T:\n  return 1",
       "2:10: expected T, but found u24; T is a type variable, so the caller may choose any type "
       "for it"},
      {"def f(x: A, y: B) -> A:\n  return y",
       "2:10: expected A, but found B; A is a type variable, so the caller may choose any type for "
       "it"},
      {"def f(x: T) -> T:\n  return x * x",
       "2:10: expected a number, but found T; T is a type variable, so the caller may choose any "
       "type for it"},
      {"def f(x: _) -> _:\n  return x(x)",
       "2:12: expected _a, but found _a -> _b; a type cannot contain itself"},
      {"def f(g: _) -> _:\n  return (g(1), g(\"\"))", "2:19: expected u24, but found String"},
      {"def checked f(x):\n  return (x + 1, String/equals(x, x))",
       "2:32: expected String, but found u24"},
      {"g : _ = 1.5\nf : String = g", "2:14: expected String, but found f24"},
      {"def unchecked g(x: u24) -> u24:\n  return x\ndef checked f():\n  return g(\"\")",
       "4:12: expected u24, but found String"},
      {"f : _ = (Maybe/Some (g 1))\ng (x: _) : _ = (+ x f)",
       "2:21: expected u24, but found Maybe(_a)"},
      {"def f(xs: List(u24)) -> u24:\n  fold xs:\n    case List/Nil:\n      return 0\n"
       "    case List/Cons:\n      return xs.tail + 1.0",
       "6:24: expected u24, but found f24; convert it with f24/to_u24"},
      {"def f() -> IO(None):\n  with IO:\n    time <- IO/get_time\n    return IO/print(time)",
       "4:21: expected String, but found (u24, u24)"},
      {"f : _ = @$x $x",
       "1:10: an unscoped variable has no type; mark 'f' as 'unchecked' to use one"},
      {"f : _ = {1 2}", "1:9: a superposition has no type; mark 'f' as 'unchecked' to use one"},
      {"f : _ = (+ 1 \"\")\ng : String = f\nh : u24 = []",
       "1:14: expected u24, but found String\n3:11: expected u24, but found List(_a)"},
  };
  for (const auto& [source, errors] : cases) EXPECT_EQ(errors_in(source), errors) << source;
}

TEST(Types, AcceptsWhatBendAccepts) {
  const char* const cases[] = {
      "def f():\n  return 1 + \"unannotated\"",
      "def unchecked f(x: u24) -> String:\n  return {x $y}(lambda $y: 1)",
      "def f(x: T) -> T:\n  return x\ndef g() -> (u24, String):\n  return (f(1), f(\"\"))",
      "def f(x: u24) -> u24:\n  return (lambda y: y)(x)",
      "def f() -> (u24, f24):\n  same = lambda x: x\n  return (same(1), same(1.0))",
      "twice : _ = @x (+ x x)\nf : (i24, f24) = ((twice +1), (twice 1.0))",
      "def f(x: f24) -> f24:\n  return x % 2.0 ** x",
      "def f(x: i24) -> u24:\n  return x >= -1",
      "def f(x) -> u24:\n  return x\ndef g() -> u24:\n  return f(\"\")",
      "def f(x: u24):\n  return x\ndef g() -> String:\n  return f(1)",
      "def f(x: Maybe(T)) -> T:\n  return unreachable()",
      "def f(x: u24) -> List(Any):\n  return [1, 2]",
      "any x = x\nf : _ = [(any 1), \"\"]",
      // Whatever has been passed as Any is Any from then on.
      "any x = x\ndef f(x: u24) -> String:\n  y = any(x)\n  return x",
      "any x = x\nf (x: u24) : String = if x { 1 } else { (any x) }",
      "object Box { value }\ndef f(box: Box) -> String:\n  open Box: box\n  return box.value",
      "type T:\n  A\n  B { ~next: T }\ndef f(x: T) -> List(T):\n  return List/reverse([x, T/A])",
      // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): long programs take two lines.
      "type (Two a b) = (Both (x: a) (y: b))\n"
      "swap : (Two a b) -> (Two b a)\nswap (Two/Both x y) = (Two/Both y x)",
      "even (n: u24) : _ = if n { (odd (- n 1)) } else { 1 }\n"
      "odd (n: _) : u24 = if n { (even (- n 1)) } else { 0 }",
      "def f(n: u24) -> Tree(u24):\n  bend d = 0:\n    when d < n:\n"
      "      t = ![fork(d + 1), fork(d + 1)]\n    else:\n      t = !d\n  return t",
      "def f(m: Map(u24)) -> List(u24):\n  m[1] += 2\n  return [x + 1 for x in [m[1]] if x > 0]",
      "def f() -> _:\n  def pair(x):\n    return (x, x)\n  return (pair(1), pair(\"\"))",
      "f (x: u24) : u24 = let {a b} = x; (+ a b)",
      "hvm raw -> (u24 -> String):\n  (a a)\nf : String = (raw 1)",
  };
  for (const char* source : cases) EXPECT_EQ(errors_in(source), "") << source;
}

TEST(Types, AcceptsMoreThanBendWhereAnnotationsAllowIt) {
  const char* const cases[] = {
      "def f(x: Any) -> (u24, String):\n  return (x + 1, String/Cons(1, x))",
      "def f(n: u24) -> Any:\n  if n:\n    return (f(n - 1), f(n - 1))\n  else:\n    return 0",
      "def f(x: T, n: u24) -> u24:\n  return f((x, x), n)",
      "def f() -> (u24, (u24, u24)):\n  return (1, 2, 3)",
  };
  for (const char* source : cases) EXPECT_EQ(errors_in(source), "") << source;
}

TEST(Types, ThePreludeFitsItsAnnotations) {
  Diagnostics diagnostics;
  const Optimisations switches;
  Context context(load_program(SourceFile("test.bend", ""), diagnostics), diagnostics, switches);
  for (const auto pass : {complete_matches, compile_rules, resolve_types, resolve_names,
                          expand_uses, lift_recursion, lower_asks}) {
    pass(context);
  }
  check_types(context.program, diagnostics, Prelude::kChecked);
  EXPECT_THAT(diagnostics.messages(), ::testing::IsEmpty());

  // The check is made when asked for, and only then.
  for (Definition& definition : context.program.definitions) {
    EXPECT_FALSE(definition.origin == Origin::kWritten && types::has_holes(definition.type));
    if (definition.name == "Math/PI") definition.type.kind = TypeKind::kNone;
  }
  check_types(context.program, diagnostics);
  EXPECT_FALSE(diagnostics.has_errors());
  check_types(context.program, diagnostics, Prelude::kChecked);
  EXPECT_TRUE(diagnostics.has_errors());
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

// Written out, each of these types has 2^200 parts.
TEST(Types, SharedPartsAreVisitedOnce) {
  const std::string doubling = "def f(a: _, b: u24, c: u24) -> _:\n" +
                               repeated("  a = (a, a)\n  b = (b, b)\n  c = (c, c)\n", 200);
  EXPECT_EQ(errors_in(doubling + "  return [a, b, c]"), "");
  EXPECT_EQ(errors_in("any = 0\ndef f() -> _:\n  a = any\n  b = 1\n" +
                      repeated("  a = (a, a)\n  b = (b, b)\n", 200) + "  return [a, b]"),
            "");
  const std::string error = errors_in(doubling + "  return a + 1");
  EXPECT_THAT(error, HasSubstr("602:10: expected a number, but found (((("));
  EXPECT_LT(error.size(), 500U);
}

TEST(Types, TypesThatExplodeAreRefused) {
  EXPECT_THAT(errors_in("def f() -> _:\n  g = lambda x: (x, x)\n" + repeated("  g = (g, g)\n", 60) +
                        "  return g"),
              HasSubstr("the types here grow too large to check"));
}

TEST(Types, LongDefinitionsStayWithinTheLimit) {
  EXPECT_EQ(
      errors_in("def f(x: _, n: u24) -> _:\n" +
                repeated("  x = [x]\n  (x, n) = ((x, n), n + 1)\n", 2500) + "  return (x, n)"),
      "");
}

}  // namespace
}  // namespace warpfold::bend
