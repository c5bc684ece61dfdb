#include "bend/syntax/scanner.hpp"

#include <array>
#include <cstdio>

#include "base/utf8.hpp"
#include "bend/stack.hpp"

namespace warpfold::bend {
namespace {

constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v';
}

struct ForeignHabit {
  std::string_view text;
  std::string_view advice;
};

constexpr std::string_view kAndAdvice = "use '&' on conditions that are 0 or 1: (a < b) & (b < c)";
constexpr std::string_view kOrAdvice = "use '|' to join conditions: (a < b) | (b < c)";
constexpr std::string_view kNotAdvice = "Bend has no 'not'; compare with zero: x == 0";
constexpr std::string_view kQuoteAdvice = "use a plain quotation mark";

constexpr std::array<ForeignHabit, 7> kWordHabits = {{
    {"and", kAndAdvice},
    {"or", kOrAdvice},
    {"not", kNotAdvice},
    {"is", "compare numbers with '==', and take data apart with 'match'"},
    {"in", "Bend has no test for membership; write one with 'fold'"},
    {"if", "'if' is a statement; assign the value in both of its branches"},
    {"for", "a comprehension is written [value for name in list if condition]"},
}};

constexpr std::array<ForeignHabit, 11> kSymbolHabits = {{
    {"&&", kAndAdvice},
    {"||", kOrAdvice},
    {"//", "comments begin with '#', and '/' on integers already rounds down"},
    {"/*", "a block comment is written #{ ... #}"},
    {"\\", "to continue on the next line, put the expression in parentheses"},
    {"“", kQuoteAdvice},
    {"”", kQuoteAdvice},
    {"‘", kQuoteAdvice},
    {"’", kQuoteAdvice},
    {"\u00a0", "replace this no-break space with a plain one"},
    {"−", "use a plain '-'"},
}};

}  // namespace

std::string in_quotes(std::string_view text) { return '\'' + std::string(text) + '\''; }

Scanner::Nested::Nested(Scanner& scanner, Lines lines) : scanner_(scanner), outer_(scanner.lines_) {
  if (scanner.depth_ > kMaxNesting) {
    scanner.fail("this is nested more than " + std::to_string(kMaxNesting) +
                 " deep; move the inner part to a definition of its own");
  }
  check_stack(scanner.since(scanner.offset_));
  ++scanner.depth_;
  scanner.lines_ = lines;
}

Scanner::Nested::~Nested() {
  --scanner_.depth_;
  scanner_.lines_ = outer_;
}

void Scanner::skip_comment() {
  if (peek(1) != '{') {
    offset_ = static_cast<std::uint32_t>(std::min(text_.find('\n', offset_), text_.size()));
    return;
  }
  const std::size_t end = text_.find("#}", offset_ + 2);
  if (end == std::string_view::npos) {
    throw SourceError({file_, offset_, offset_ + 2}, "this comment never ends; close it with '#}'");
  }
  offset_ = static_cast<std::uint32_t>(end + 2);
}

std::uint32_t Scanner::skip() {
  for (;;) {
    const char c = peek();
    if (is_blank(c)) {
      ++offset_;
    } else if (c == '\n' && lines_ == Lines::kMany) {
      line_start_ = ++offset_;
    } else if (c == '#') {
      skip_comment();
    } else {
      return offset_;
    }
  }
}

std::string_view Scanner::skip_lines() {
  while (next() == '\n') line_start_ = ++offset_;
  const std::string_view line = text_.substr(line_start_);
  return line.substr(0, line.find_first_not_of(" \t"));
}

bool Scanner::take(std::string_view symbol) {
  if (next() != symbol.front() || !rest().starts_with(symbol)) return false;
  advance(symbol.size());
  return true;
}

void Scanner::expect(std::string_view symbol, std::string_view purpose) {
  if (symbol == "=" ? take_equals() : take(symbol)) return;
  fail_expected(in_quotes(symbol) + ' ' + std::string(purpose));
}

bool Scanner::take_equals() { return next() == '=' && peek(1) != '=' && take("="); }

bool Scanner::before(std::string_view closer, const Span& opening) {
  const char c = next();
  if (c != ')' && c != ']' && c != '}' && c != '=' && c != ':' && !at_end()) return true;
  close(closer, opening);
  return false;
}

void Scanner::close(std::string_view closer, const Span& opening) {
  if (take(closer)) return;
  const std::string opener = in_quotes(text_.substr(opening.begin, opening.end - opening.begin));
  if (at_end()) {
    throw SourceError(opening, "this " + opener + " is never closed; add " + in_quotes(closer));
  }
  const SourceFile::Position position = file_->position(opening.begin);
  fail_expected(in_quotes(closer) + " for the " + opener + " at " + std::to_string(position.line) +
                ':' + std::to_string(position.column));
}

std::string_view Scanner::word() {
  skip();
  std::uint32_t length = 0;
  while (is_name_character(peek(length)) && (peek(length) != '-' || peek(length + 1) != '>')) {
    ++length;
  }
  return text_.substr(offset_, length);
}

bool Scanner::take_word(std::string_view keyword) {
  if (next() != keyword.front() || word() != keyword) return false;
  advance(keyword.size());
  return true;
}

Binder Scanner::name(std::string_view what) {
  const std::string_view text = word();
  if (text.empty() || text.starts_with("//")) fail_expected(what);
  if (text.find("__") != std::string_view::npos) {
    fail("names with '__' are kept for the compiler; use a single '_'");
  }
  const std::uint32_t begin = offset_;
  advance(text.size());
  return {std::string(text), since(begin)};
}

Binder Scanner::take_name_and_equals() {
  const std::string_view text = word();
  if (text.empty() || is_digit(text.front())) return {};
  Scanner ahead = *this;
  ahead.advance(text.size());
  if (!ahead.take_equals()) return {};
  Binder binder = name("a name");
  take_equals();
  return binder;
}

bool Scanner::take_operator(Operator& op) {
  if (std::string_view("+-*/%=!<>&|^").find(next()) == std::string_view::npos) return false;
  std::size_t longest = 0;
  for (int index = 0; index <= static_cast<int>(Operator::kShiftRight); ++index) {
    const std::string_view symbol = spelling(static_cast<Operator>(index));
    if (symbol.size() > longest && rest().starts_with(symbol)) {
      longest = symbol.size();
      op = static_cast<Operator>(index);
    }
  }
  if (longest == 0) return false;
  if (const std::string_view text = advice(); !text.empty()) {
    throw SourceError({file_, offset_, offset_ + 2},
                      in_quotes(rest().substr(0, 2)) + " is not an operator; " + std::string(text));
  }
  advance(longest);
  return true;
}

char32_t Scanner::take_character() {
  const Utf8Character character = decode_utf8(rest());
  advance(character.size);
  return character.code;
}

Span Scanner::here() {
  // A caret at the end of the file is more use just after the last thing written.
  if (at_end() || peek() == '\n') return {file_, taken_end_, taken_end_};
  Scanner ahead = *this;
  if (word().empty()) {
    ahead.take_character();
  } else {
    ahead.advance(word().size());
  }
  return ahead.since(offset_);
}

std::string Scanner::describe_next() {
  if (at_end()) return "the end of the file";
  if (peek() == '\n') return "the end of the line";
  const char32_t code = Scanner(*this).take_character();
  if ((code > ' ' && code < 0x7F) || at(kLambdaSign)) {
    constexpr std::uint32_t kLongestShown = 40;
    return in_quotes(rest().substr(0, std::min(here().end - offset_, kLongestShown)));
  }
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "the character U+%04X", static_cast<unsigned>(code));
  return text.data();
}

std::string_view Scanner::advice() {
  for (const ForeignHabit& habit : kSymbolHabits) {
    if (at(habit.text)) return habit.advice;
  }
  if (!is_letter(peek())) return {};
  const std::string_view text = word();
  for (const ForeignHabit& habit : kWordHabits) {
    if (text == habit.text) return habit.advice;
  }
  return {};
}

void Scanner::fail_expected(std::string_view what) {
  std::string message = "expected " + std::string(what) + ", found " + describe_next();
  if (!advice().empty()) message.append("; ").append(advice());
  fail(message);
}

}  // namespace warpfold::bend
