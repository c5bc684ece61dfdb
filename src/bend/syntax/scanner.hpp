// A cursor over Bend source. The parsers read characters and not tokens, because the two syntaxes
// split the same text differently: `+1` is one number or an addition, and a line end may count.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "bend/term.hpp"

namespace warpfold::bend {

inline constexpr std::string_view kLambdaSign = "λ";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

constexpr bool is_name_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || c == '.' || c == '-' || c == '/';
}

std::string in_quotes(std::string_view text);

/// Whether a line end is just a blank, as it is in the fun syntax and between brackets.
enum class Lines : std::uint8_t { kOne, kMany };

/// The functions that look or take first skip blanks and comments, unless they say otherwise.
/// Every failure is a SourceError.
class Scanner {
 public:
  explicit Scanner(const SourceFile& file) : file_(&file), text_(file.text()) {}

  /// One level of nesting, for as long as it lives. It may also say how line ends are read there.
  class Nested {
   public:
    Nested(Scanner& scanner, Lines lines);
    explicit Nested(Scanner& scanner) : Nested(scanner, scanner.lines_) {}
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested();

   private:
    Scanner& scanner_;
    Lines outer_;
  };

  /// Returns the place of what comes next.
  std::uint32_t skip();
  char next() { return skip(), peek(); }
  bool at_end() { return skip() == text_.size(); }
  bool at(std::string_view symbol) { return skip(), rest().starts_with(symbol); }
  bool take(std::string_view symbol);

  /// `purpose` ends the message: "after the condition".
  void expect(std::string_view symbol, std::string_view purpose);

  /// Takes `=`, but not the start of `==`.
  bool take_equals();

  /// For the loop over what stands between `opening` and `closer`: false once it has taken that.
  bool before(std::string_view closer, const Span& opening);
  void close(std::string_view closer, const Span& opening);

  /// The name or keyword that comes next, which may be empty.
  std::string_view word();
  bool take_word(std::string_view keyword);

  /// `what` is for the message: "a field's name".
  Binder name(std::string_view what);

  /// Takes `name =` if that comes next. Otherwise the result has no name.
  Binder take_name_and_equals();

  /// Takes one of Bend's binary operators, if one comes next.
  bool take_operator(Operator& op);

  // These skip nothing.
  std::string_view rest() const { return text_.substr(offset_); }
  char peek(std::uint32_t ahead = 0) const {
    return offset_ + ahead < text_.size() ? text_[offset_ + ahead] : '\0';
  }
  void advance(std::size_t bytes) { taken_end_ = offset_ += static_cast<std::uint32_t>(bytes); }
  char32_t take_character();
  std::uint32_t offset() const { return offset_; }

  /// Whether nothing has been skipped since the last thing taken.
  bool touches_previous() const { return offset_ == taken_end_; }
  bool at_left_margin() const { return offset_ == 0 || text_[offset_ - 1] == '\n'; }
  bool at_start_of_line() const { return taken_end_ <= line_start_; }

  /// Skips to the next thing, over line ends. Returns the blanks that its line begins with.
  std::string_view skip_lines();

  /// From `begin` to the end of the last thing taken.
  Span since(std::uint32_t begin) const { return {file_, begin, std::max(begin, taken_end_)}; }

  /// The word or character that comes next.
  Span here();

  [[noreturn]] void fail(std::string_view message) { throw SourceError(here(), message); }

  /// "expected WHAT, found ...", with advice if the text looks like a habit from another language.
  [[noreturn]] void fail_expected(std::string_view what);

  /// Advice for what comes next, or nothing.
  std::string_view advice();

 private:
  void skip_comment();
  std::string describe_next();

  const SourceFile* file_;
  std::string_view text_;
  std::uint32_t offset_ = 0;
  std::uint32_t taken_end_ = 0;
  std::uint32_t line_start_ = 0;  ///< Of the last line that began outside a comment or a string.
  int depth_ = 0;
  Lines lines_ = Lines::kMany;
};

}  // namespace warpfold::bend
