// Parsing, lowering and printing of single files.
#include <gmock/gmock.h>

#include <random>

#include "base/utf8.hpp"
#include "bend/stack.hpp"
#include "bend/syntax/load.hpp"
#include "bend/syntax/parser.hpp"
#include "bend/syntax/print.hpp"

namespace warpfold::bend {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

Program load(std::string_view text) {
  Diagnostics diagnostics;
  return load_program(SourceFile("a.bend", text), diagnostics);
}

std::string printed(std::string_view text, Layout layout = Layout::kOneLine) {
  return print_program(load(text), layout);
}

// The body of the file's last definition.
std::string body_of(std::string_view text) {
  return print_term(*load(text).definitions.back().rules.back().body);
}

std::string error_of(std::string_view text) {
  try {
    load(text);
  } catch (const SourceError& error) {
    return error.what();
  }
  return "no error";
}

std::string repeat(std::string_view text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != text.npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

struct SyntaxCase {
  const char* text;
  const char* expected = text;
};

constexpr SyntaxCase kFunTerms[] = {
    {"[0, 16777215, +8388607, -8388608, +0, 1.500, -0.250]"},
    {"[0xFF 0b101 1_000 0xA.A 0b1.01 0.00001]", "[255, 5, 1000, 10.625, 1.250, 0.00001]"},
    {R"(['a' '\n' '\'' 'λ' '\u{1F30E}' `hi` ``])", "[97, 10, 39, 955, 127758, 2146, 0]"},
    {R"("a\n\r\t\0\\\"'é🐼\u{301} # text")"},
    {"(n-1 x.head List/Cons letter matches _)"},
    {"((f a) (b) (* c *) (*) (*, 1) (-1 2) (- 1 2))", "(f a b (* c *) * (*, 1) (-1 2) (- 1 2))"},
    {"(<= (<< a b) (** c (!= d (% e f))))"},
    {"@x λ*λ$y λ(a, (b, c)) λ{d, e} {$y, x}", "λx λ* λ$y λ(a, (b, c)) λ{d e} {$y x}"},
    {"let (a, b) = p use c = a; open T c c.x", "let (a, b) = p; use c = a; open T c; c.x"},
    {"![!1 ![!2, !3]]", "(Tree/Node (Tree/Leaf 1) (Tree/Node (Tree/Leaf 2) (Tree/Leaf 3)))"},
    {"if (g a) { 1 } elif 0 { 2 } else { 3 }",
     "switch (g a) { 0: switch 0 { 0: 3; _: 2; }; _: 1; }"},
    {"switch n { | 0: a | 1: b | _: n-2 }", "switch n = n { 0: a; 1: b; _: n-2; }"},
    {"match (f x) with a b = 1 { T/A: a *: b }", "match (f x) with a = a, b = 1 { T/A: a; _: b; }"},
    {"fold y = (f x) { T/A: 1; other: other; }"},
    {"bend i = 0, n { when c: (fork i n) else: i }",
     "bend i = 0, n = n { when c: (fork i n); else: i }"},
    {"with IO { ask x = m; (wrap x) }"},
    {"def g [] = 0 (g \"a\") = 1 g (C 'a' *) = 2 (g [1])",
     "def (g []) = 0 (g \"a\") = 1 (g (C 97 *)) = 2; (g [1])"},
    {"def g x = x g\n", "def (g x) = x; g"},
    {"#{ a\n # b #} (f # c\n x)", "(f x)"},
};

constexpr SyntaxCase kImpExpressions[] = {
    {"a | b ^ c & d == e < f << g + h * i ** j",
     "(| a (^ b (& c (== d (< e (<< f (+ g (* h (** i j)))))))))"},
    {"a ** b ** c / d - e >> f >= g != h", "(!= (>= (>> (- (/ (** (** a b) c) d) e) f) g) h)"},
    {"x+1 -2 - -3 * (n-1)", "(- (- (+ x 1) 2) (* -3 n-1))"},
    {"f(), f(a b)(c), *(1), (g)(\n1,\n)", "(f, (f a b c), (* 1), (g 1))"},
    {"lambda x, $y: λa (b, c): x + 1", "λx λ$y λa λ(b, c) (+ x 1)"},
    {"[[], {a {b c}}, {f(x) (1, 2)}]", "[[], {a {b c}}, {(f x) (1, 2)}]"},
    {"![!a + 1, !b]", "(Tree/Node (Tree/Leaf (+ a 1)) (Tree/Leaf b))"},
    {"{}, {1: a, 2: b,}", "(Map/empty, (Map/set (Map/set Map/empty 1 a) 2 b))"},
    {"m[m[0]]",
     "let (read__0, m) = (Map/get m 0); let (read__1, m) = (Map/get m read__0); read__1"},
    {"lambda x,\n  y: x", "λx λy x"},
    {"lambda k: m[k]", "λk let (read__0, m) = (Map/get m k); read__0"},
    {"[a for a, b in xs if b]",
     "fold list__0 = xs { List/Nil: List/Nil; List/Cons: let (a, b) = list__0.head; "
     "switch b { 0: list__0.tail; _: (List/Cons a list__0.tail); }; }"},
    {"List/Cons { tail: t, head: h }, List/Cons(h == 1, tail = t)",
     "((List/Cons h t), (List/Cons (== h 1) t))"},
};

constexpr SyntaxCase kImpBlocks[] = {
    {"a, (b, *) = 1, 2;\n{c $d} = a\nreturn c", "let (a, (b, *)) = (1, 2); let {c $d} = a; c"},
    {"x *= 1 + 2\nx-=1\nx @= f\nreturn x",
     "let x = (* x (+ 1 2)); let x = (- x 1); let x = (f x); x"},
    {"(m[0]) = 1\nm[1] ^= 2\nm[2] @= f\nreturn m",
     "let m = (Map/set m 0 1); let m = (Map/map m 1 λentry__0 (^ entry__0 2)); "
     "let m = (Map/map m 2 f); m"},
    {"use a = 1\nopen T: p\nopen = 2\nreturn a", "use a = 1; open T p; let open = 2; a"},
    {"if a:\n  t = 1\n  x = t\nelif m[0]:\n      x = 2\nelse:\n x = 3\nreturn x",
     "let x = switch a { 0: let (read__0, m) = (Map/get m 0); switch read__0 { 0: 3; _: 2; }; "
     "_: let t = 1; t; }; x"},
    {"if a:\n  if b:\n    x = 1\n  else:\n    x = 2\nelse:\n  x += 3\nreturn x",
     "let x = switch a { 0: (+ x 3); _: switch b { 0: 2; _: 1; }; }; x"},
    {"switch k = n + 1 with a, b = 2:\n  case 0:\n    return a\n  case _:\n    return k-1",
     "switch k = (+ n 1) with a = a, b = 2 { 0: a; _: k-1; }"},
    {"fold t:\n  case T/A:\n    return 1\n# note\n\n  case _:\n    return 2",
     "fold t = t { T/A: 1; _: 2; }"},
    {"bend i = 0,\n     j:\n  when i:\n    return j\n  else:\n    return i",
     "bend i = 0, j = j { when i: j; else: i }"},
    {"bend i = 0, j = 1:\n  when i < j:\n    r = fork(j, i)\n  else:\n    r = i\nreturn r",
     "let r = bend i = 0, j = 1 { when (< i j): (fork j i); else: i }; r"},
    {"with IO:\n  * <- p\n  y = 1\nreturn y", "let y = with IO { ask * = p; 1 }; y"},
    {"if a:\n  x <- p\nelse:\n  x <- q\nreturn x", "ask x = switch a { 0: q; _: p; }; x"},
    {"def g(a, b: u24):\n  return g(b = 1, a = 2)\nreturn g(b = 3, a = 4)",
     "def (g a b) = (g 2 1); (g 4 3)"},
};

constexpr SyntaxCase kDeclarations[] = {
    {"type T(a):\n  A\n  B { x: a, ~y: T(a),\n z }", "type (T a) = A | (B (x: a) ~(y: (T a)) z)\n"},
    {"type T a b = A | (B (x: a) (y: b))", "type (T a b) = A | (B (x: a) (y: b))\n"},
    {"type (T a)\n  = A\n  | (B ~x (~y: a -> a))", "type (T a) = A | (B ~x ~(y: (a -> a)))\n"},
    {"object P(A) { a: List(A), ~b }\n"},
    {"def f(a: (u24, None), b) -> (A->B) -> _:\n  return a",
     "f: ((u24, None) -> Any -> (A -> B) -> _)\n(f a b) = a\n"},
    {"def unchecked f(a: i24):\n  return a", "unchecked f: (i24 -> Any)\n(f a) = a\n"},
    {"def checked f:\n  return 1", "f: Any\n(f) = 1\n"},
    {"def checked(a):\n  return a", "unchecked checked: (Any -> Any)\n(checked a) = a\n"},
    {"f (a: f24) b : (List a) = a", "f: (f24 -> Any -> (List a))\n(f a b) = a\n"},
    {"(f) : u24 -> u24\nf 0 = 1\n(f n) = n", "f: (u24 -> u24)\n(f 0) = 1\n(f n) = n\n"},
    {"f (a, {b c}) [(C)] = 1", "unchecked f: Any\n(f (a, {b c}) [(C)]) = 1\n"},
    {"hvm f -> u24 -> u24: # note\n  ($([+1] x) y) // )\n  & @g ~ (x y)\n(g) = 1",
     "hvm f -> (u24 -> u24):\n  ($([+0x0000001] a) b)\n  & @g ~ (a b)\n\n"
     "unchecked g: Any\n(g) = 1\n"},
    {"def f:\n  return g(b = 1, a = 2)\n g a b = a",
     "unchecked f: Any\n(f) = (g 2 1)\n\nunchecked g: Any\n(g a b) = a\n"},
};

std::string in_def(std::string_view block) {
  return "def f:\n  " + replace_all(block, "\n", "\n  ") + "\n";
}

TEST(Syntax, ReadsFunTerms) {
  for (const auto& [text, expected] : kFunTerms) {
    EXPECT_EQ(body_of(std::string("f = ") + text), expected);
    EXPECT_EQ(body_of(std::string("f = ") + expected), expected);
  }
}

TEST(Syntax, LowersImp) {
  for (const auto& [text, expected] : kImpExpressions) {
    EXPECT_EQ(body_of(in_def(std::string("return ") + text)), expected);
  }
  for (const auto& [text, expected] : kImpBlocks) EXPECT_EQ(body_of(in_def(text)), expected);
}

TEST(Syntax, ReadsDeclarations) {
  for (const auto& [text, expected] : kDeclarations) {
    EXPECT_EQ(printed(text), expected);
    EXPECT_EQ(printed(expected), expected);
  }
}

TEST(Syntax, PrintsOverSeveralLines) {
  EXPECT_EQ(printed("f x = let y = x; match y { A: switch y { 0: 1; _: 2 } }", Layout::kPretty),
            R"(unchecked f: Any
(f x) =
  let y = x;
  match y = y {
    A: switch y = y {
        0: 1;
        _: 2;
      };
  }
)");
}

TEST(Syntax, ReadsArguments) {
  Program program;
  EXPECT_EQ(print_term(*parse_term(SourceFile("argument", " (-1, \"a\") "), program)),
            "(-1, \"a\")");
  EXPECT_THROW(parse_term(SourceFile("argument", "two words"), program), SourceError);
  EXPECT_THROW(parse_term(SourceFile("argument", ""), program), SourceError);
}

// In `text`, "§" marks where the error is.
void expect_error(std::string_view text, std::string_view message) {
  const auto offset = static_cast<std::uint32_t>(text.find("§"));
  const SourceFile file("a.bend", replace_all(text, "§", ""));
  const std::string error = error_of(file.text());
  EXPECT_THAT(error, StartsWith(place_of({&file, offset, offset}) + ": error: ")) << text;
  EXPECT_THAT(error, HasSubstr(std::string(message))) << text;
}

TEST(Syntax, ExplainsErrorsInFiles) {
  constexpr SyntaxCase kErrors[] = {
      {"f = §16777216", "too large for a u24"},
      {"f = §-8388609", "out of range for an i24"},
      {"f = §999999999999999999999999999999999999999.0", "too large for an f24"},
      {"f = 1§e5", "no exponent"},
      {"f = 0b1§2", "not a digit of base 2"},
      {"f = 1.§", "a digit after the point"},
      {"f = §\"abc\ng = 1", "never closed"},
      {"f = \"é§\\q\"", "unknown escape"},
      {"f = '§\\u{1000000}'", "up to FFFFFF"},
      {"f = §'abc'", "write a string in double quotes"},
      {"f = §`abcde`", "up to four"},
      {"f = §“a”", "U+201C; use a plain quotation mark"},
      {"f = 1 §#{ a", "close it with '#}'"},
      {"§// a", "comments begin with '#'"},
      {"f = §a__b", "kept for the compiler"},
      {"f =§\n\n", "expected a term, found the end of the file"},
      {"f = §(g a\n", "this '(' is never closed"},
      {"f = (g a\nh §= 1", "expected ')' for the '(' at 1:5"},
      {"f = [a§)", "expected ']'"},
      {"f = (a §+ b)", "comes before its operands"},
      {"f = a §+ b", "comes before its operands"},
      {"f = (+ a b §c)", "takes two operands"},
      {"f = (g a§, b)", "a call has no commas"},
      {"f = §{a}", "two or more parts"},
      {"f = §![a]", "two children"},
      {"f = if a { 1 }§", "'else', which every 'if' needs"},
      {"f = §switch n { 0: 1 }", "no default"},
      {"f = switch n { 0: 1; §2: 1; _: 1 }", "expected the case 1 or '_'"},
      {"f = switch n { 0: 1; _: 1; §1: 1 }", "no case can follow '_'"},
      {"f = §match n { }", "no cases"},
      {"f = let (C §a) = b; a", "use 'match' or 'open'"},
      {"f §-1 = 0", "only a u24"},
      {"f §$x = 0", "cannot bind an unscoped variable"},
      {"§f : u24\ng = 1", "no rule after it"},
      {"§f x", "expected '=' and a body"},
      {"§class A:\n  x = 1", "'type' or 'object'"},
      {"f = 1\ng = 2\n§f = 3", "already defined at a.bend:1:1"},
      {"type T = A\n§T/A = 1", "already defined at a.bend:1:10"},
      {"object T\ntype §T = A", "already defined"},
      {"type §List = A\nf = 1", "is a builtin"},
      {"object P { a, §a }", "already has a field 'a'"},
      {"type T:\n  A§(x)", "fields go in braces"},
      {"def f(a: List§[u24]):", "go in parentheses"},
      {"def f(a §= 1):", "no default values"},
      {"def f()§\n  return 1", "expected ':' after the head"},
      {"def f: §return 1", "new, indented line"},
      {"def f:\n§return 1", "indented further"},
      {"def f:\n    x = 1\n\t§return x", "tabs and spaces are mixed"},
      {"def f:\n    x = 1\n  §return x", "matches no block"},
      {"hvm f:\n  (a // #\n §# b\n a)", "comments begin with '//'"},
      {"hvm f:\n  §(a b", "never closed"},
      {"hvm f:\n  (a a) & * §*", "expected '~'"},
  };
  for (const auto& [text, message] : kErrors) expect_error(text, message);
}

TEST(Syntax, ExplainsErrorsInBlocks) {
  constexpr SyntaxCase kErrors[] = {
      {"§if a:\n  return 1\nreturn 2", "no early return"},
      {"if a:\n  return 1\nelse:\n  §x = 2\nreturn x", "no early return"},
      {"if a:\n  x = 1\nelse:\n  §y = 2\nreturn x", "same assignment as line 3"},
      {"if a:\n  x = 1\nelse §if b:", "'elif'"},
      {"if a §= 1:", "compare with '=='"},
      {"if a §and b:", "use '&'"},
      {"if a §|| b:", "use '|'"},
      {"if §not a:", "compare with zero"},
      {"return g(a §or b)", "use '|'"},
      {"return a §// b", "already rounds down"},
      {"return a §if b else c", "'if' is a statement"},
      {"return §- a", "no unary minus"},
      {"return a[1§:]", "no slices"},
      {"return a +§", "expected an expression, found the end of the line"},
      {"x = g(1\n§return x", "close the bracket"},
      {"return 1\n§x = 2", "can never run"},
      {"§x = 1", "add a 'return'"},
      {"§use x = 1", "cannot end with this"},
      {"x = 1\n  §return x", "indented too far"},
      {"§x: u24 = 1", "only parameters and results have types"},
      {"§g(1)", "must be assigned"},
      {"§for x in xs:", "use 'fold'"},
      {"§while a:", "use 'bend'"},
      {"§print(a)", "IO/print"},
      {"§\"\"\"Text\"\"\"", "comments begin with '#'"},
      {"match a:\n  case §0:", "use 'switch'"},
      {"match a:\n  case C§(x):", "x.FIELD"},
      {"match a:\n§case C:", "expected a 'case', indented"},
      {"§bend i = 0:\n  when i:\n    return 1", "has no 'else'"},
      {"return List/Cons { head: 1, §tale: 2 }", "did you mean 'tail'?"},
      {"return §List/Cons(head = 1)", "also needs 'tail'"},
      {"return List/Cons(1, §head = 2)", "given twice"},
      {"return List/Cons(head = 1, §2)", "cannot follow a named one"},
      {"if a:\n  def g(y):\n    return y\n  x = 1\nelse:\n  x = §g(y = 1)\nreturn x",
       "none is called 'g'"},
      {"return §List/Cans { head: 1 }", "did you mean 'List/Cons'?"},
  };
  for (const auto& [text, message] : kErrors) expect_error(in_def(text), message);
}

constexpr std::string_view kSample = R"(# Größe
type Shape(T):
  Dot
  Fork { v: T, ~l }

hvm pass:
  (a b) & a ~ b

size [] = "größe"
size (List/Cons * t) = let n = (size t); if (> n 0) { {n -1.5} } else { λ$x $x }

def main() -> _:
  m = {'é': [x for x in [1, 2] if x > 1]}
  match s = Shape/Fork { v: m[0], l: * }:
    case Shape/Dot:
      r = 0
    case _:
      bend i = 0:
        when i < 2:
          r = ![fork(i + 1), !i]
        else:
          r = lambda y: y
  return r
)";

TEST(Syntax, ReadsFilesAsTheyAreSaved) {
  const std::string expected = printed(kSample);
  for (const std::string& variant :
       {replace_all(kSample, "\n", "\r\n"), "\xEF\xBB\xBF" + std::string(kSample),
        replace_all(kSample, "  ", "\t"), replace_all(kSample, "  ", "    "),
        replace_all(kSample, "\n", " \t\n"), replace_all(kSample, "\n", "\n\t \n"),
        replace_all(kSample, "\n", " # 🐼\n#\n"), replace_all(kSample, "\n  ", "\n\t"),
        replace_all(kSample, "\n", "\n   "), std::string(kSample.substr(0, kSample.size() - 1))}) {
    EXPECT_EQ(printed(variant), expected) << variant;
  }
}

TEST(Syntax, LongRowsDoNotNest) {
  constexpr int kCount = 5 * kMaxNesting;
  const auto expect_body = [](const std::string& text, const std::string& expected) {
    EXPECT_TRUE(body_of(text) == expected) << text.substr(0, 40);
  };
  const std::string lets = repeat("let x = 1; λy ", kCount) + "x";
  expect_body("f = " + lets, lets);
  expect_body(in_def(repeat("x = 1\n", kCount) + "return x"), repeat("let x = 1; ", kCount) + "x");
  expect_body(in_def("return x" + repeat(" + 1", kCount)),
              repeat("(+ ", kCount) + "x" + repeat(" 1)", kCount));
  const std::string switches = repeat("switch a { 0: ", kCount) + "2" + repeat("; _: 1; }", kCount);
  expect_body("f = " + repeat("if a { 1 } el", kCount) + "se { 2 }", switches);
  expect_body(in_def(repeat("if a:\n  return 1\nel", kCount) + "se:\n  return 2"), switches);
}

TEST(Syntax, LimitsNesting) {
  struct Nest {
    const char *start, *opener, *middle, *closer, *end;
  };
  constexpr Nest kNests[] = {
      {"f = ", "(g ", "1", ")", ""},         {"f = ", "let x = ", "1", " x", ""},
      {"f ", "[", "", "]", " = 1"},          {"f = λ", "(a, ", "b", ")", " 1"},
      {"f : ", "a -> ", "a", "", " = 1"},    {"def f:\n return ", "g(", "1", ")", ""},
      {"def f:\n return ", "!", "1", "", ""}};
  run_on_large_stack([&] {
    for (const Nest& nest : kNests) {
      const auto text = [&](int depth) {
        return nest.start + repeat(nest.opener, depth) + nest.middle + repeat(nest.closer, depth) +
               nest.end;
      };
      EXPECT_EQ(error_of(text(kMaxNesting)), "no error");
      EXPECT_THAT(error_of(text(kMaxNesting + 2)), HasSubstr("nested more than 2000 deep"));
    }
  });
}

// Without the prelude, which would take most of the time.
std::string reprint(const SourceFile& file) {
  Program program;
  Module module = parse_module(file, program.terms);
  program.types = std::move(module.types);
  for (DataType& type : program.types) type.scope = kMainScope;
  for (Definition& definition : module.definitions) {
    program.definitions.emplace_back(std::move(definition)).scope = kMainScope;
  }
  return print_program(program);
}

// Damaged text is refused with a place, or else what is printed of it reads back the same.
TEST(Syntax, SurvivesDamagedText) {
  std::mt19937 random(7);
  const std::u32string sample = [] {
    Program program;
    const std::string quoted = '"' + replace_all(kSample, "\"", "\\\"") + '"';
    return parse_term(SourceFile("sample", quoted), program)->text;
  }();
  int accepted = 0;
  for (int round = 0; round < 1000; ++round) {
    std::u32string damaged = sample;
    const std::u32string piece = sample.substr(random() % sample.size(), random() % 4);
    damaged.replace(random() % sample.size(), random() % 4, piece);
    if (random() % 4 == 0) damaged.resize(random() % damaged.size());
    std::string text;
    for (const char32_t code : damaged) append_utf8(text, code);
    const SourceFile file("a.bend", text);
    try {
      const std::string once = replace_all(reprint(file), "__", "_");
      // The fun syntax cannot call a function whose name begins like an operator.
      if (once.find("(/") != std::string::npos) continue;
      ++accepted;
      EXPECT_EQ(reprint(SourceFile("printed.bend", once)), once);
    } catch (const SourceError& error) {
      EXPECT_THAT(error.what(), StartsWith("a.bend:")) << text;
    }
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace warpfold::bend
