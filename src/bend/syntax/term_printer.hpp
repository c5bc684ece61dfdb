// Writes terms in the fun syntax, in linear time and without recursion over them.
#pragma once

#include "bend/syntax/print.hpp"

namespace warpfold::bend {

class TermPrinter {
 public:
  /// Appends to `text`.
  TermPrinter(std::string& text, Layout layout) : text_(text), pretty_(layout == Layout::kPretty) {}

  void print(const Term& term);

  /// "(name patterns) = body".
  void print_rule(std::string_view name, const std::vector<Pattern>& patterns, const Term& body);

 private:
  /// Something still to be written: one of the pointers, or else `text`, or else a line break.
  struct Piece {
    const Term* term = nullptr;
    const Pattern* pattern = nullptr;
    std::string_view text{};
    int indentation = 0;
  };

  void add(std::string_view text);
  void add(const Term* term, int deeper = 0);
  void add(const Pattern& pattern);
  void add_break(int deeper = 0);
  void add_name(const Binder& binder);
  template <class Parts>
  void add_parts(std::string_view opener, const Parts& parts, std::string_view separator,
                 std::string_view closer);
  void add_bindings(const std::vector<Binding>& bindings);
  void add_statement(std::string_view keyword, const Term& term);
  void add_application(const Term& term);
  void add_cases(std::string_view keyword, const Term& term);
  void add_bend(const Term& term);
  void add_rule(std::string_view name, const std::vector<Pattern>& patterns, const Term* body);

  void expand(const Term& term);
  void expand(const Pattern& pattern);
  void write_pieces();

  std::string& text_;
  bool pretty_;
  int indentation_ = 0;               ///< Of the term that is being expanded.
  std::vector<Piece> pieces_;         ///< The next to be written is last.
  std::deque<std::string> numerals_;  ///< "0", "1", ..., for the cases of switches.
};

}  // namespace warpfold::bend
