// Books whose calls and data pass the bounds that the engines keep for one step.
#pragma once

#include <string>

#include "base/text.hpp"
#include "net/books.hpp"

namespace warpfold::net::testing {

/// `(name0 (name1 ... rest))`, from `first` to before `end`.
inline std::string chain_of(const char* name, int first, int end, const std::string& rest) {
  std::string text;
  for (int index = first; index < end; ++index) text += concat("(", name, index, " ");
  return text + rest + std::string(end - first, ')');
}

/// It copies and erases a deep tree, one of the widest constructors, and one with many wires.
inline Book outsized_data() {
  std::string fields = "r";
  for (int field = 1; field < 32; ++field) fields = concat("((", field, " *) ", fields, ")");
  const std::string wires = chain_of("w", 0, 20, "*");
  return book_of(concat(R"(
    @use = ({a {b c}} (k (a (b r)))) & @drop ~ (k (c r))
    @drop = (?(((* 1) (* (* 2))) r) r)
    @deep = (?((0 @deep1) r) r)  @deep1 = ({a b} (t (b 7))) & @deep ~ (a t)
    @wide = (?((0 @wide1) r) r)  @wide1 = (n ((3 (t )",
                        fields, R"()) r)) & @wide ~ (n t)
    @tied = (?((0 @tied1) r) r)  @tied1 = (n (t ()",
                        wires, " ", wires, R"())) & @tied ~ (n t)
    @main = (a (b c))
      & @deep ~ (2500 x) & @use ~ (x (0 a))
      & @wide ~ (150 y) & @use ~ (y (1 b))
      & @tied ~ (8 z) & @use ~ (z (0 c)))"));
}

/// Its recursions keep ever more values during a call, and the last makes eleven calls at once.
inline Book outsized_calls() {
  std::string text;
  std::string calls;
  int count = 0;
  for (const int kept : {9, 20, 26, 44}) {
    std::string erased;
    std::string copied;
    std::string folded;
    std::string numbers;
    for (int index = 0; index < kept; ++index) {
      erased += "(* ";
      copied += concat("({a", index, " b", index, "} ");
      folded += concat("$([*3] $([+] $(b", index, " ");
      numbers += concat("(", index * index, " ");
    }
    const std::string closed(kept, ')');
    const std::string name = concat("@keep", kept);
    text += concat(name, " = (?((", erased, "1", closed, " ", name, "s) r) r)\n");
    folded += concat("r", closed, closed, closed);
    text += concat(name, "s = (n ", copied, "r", closed, ") & ", name, " ~ (n ",
                   chain_of("a", 1, kept, concat("(a0 ", folded, ")")), ")\n");
    calls += concat(" & ", name, " ~ (40 ", numbers, "r", count++, closed, ")");
  }
  text += "@fan = (?(((a a) @fan1) r) r)  @fan1 = (n0 (s0 s10))";
  for (int call = 0; call < 10; ++call) {
    text += concat(" & n", call, " ~ {m", call, " n", call + 1, "} & @fan ~ (m", call, " (", call,
                   " $([*5] $([+] $(s", call, " s", call + 1, ")))))");
  }
  text += " & @fan ~ (n10 (1 *))\n";
  return book_of(
      concat(text, "@main = ", chain_of("r", 0, count, "f"), calls, " & @fan ~ (3 (0 f))"));
}

}  // namespace warpfold::net::testing
