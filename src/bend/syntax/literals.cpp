#include "bend/syntax/literals.hpp"

#include <cmath>
#include <limits>

#include "warpfold/device/net/arithmetic.hpp"

namespace warpfold::bend {
namespace {

using net::NumberKind;

constexpr int kNoDigit = 99;

int digit_value(char c) {
  if (is_digit(c)) return c - '0';
  return is_letter(c) ? (c | 0x20) - 'a' + 10 : kNoDigit;
}

// digits = digit or "_", once or more, with at least one digit
// Those after the point count for less and less.
double take_digits(Scanner& scanner, int radix, bool after_point) {
  double value = 0;
  double scale = 1;
  bool any = false;
  for (; scanner.peek() == '_' || digit_value(scanner.peek()) < radix; scanner.advance(1)) {
    if (scanner.peek() == '_') continue;
    any = true;
    // Later digits cannot change an f24, not even the smallest.
    if (scale > 1e100) continue;
    value = value * radix + digit_value(scanner.peek());
    if (after_point) scale *= radix;
  }
  const std::uint32_t end = scanner.offset();
  const char c = scanner.peek();
  if (any && digit_value(c) == kNoDigit) return value / scale;

  std::string message = after_point ? "expected a digit after the point, as in 1.0"
                                    : "expected a digit of base " + std::to_string(radix);
  if (digit_value(c) != kNoDigit) {
    scanner.advance(1);
    message = in_quotes({&c, 1}) + " is not a digit of base " + std::to_string(radix);
    if (radix == 10) {
      message += (c | 0x20) == 'e' ? "; numbers have no exponent, so write all the digits"
                                   : "; put a blank or an operator after the number";
    }
  }
  throw SourceError(scanner.since(end), message);
}

// number = [ "+" | "-" ] [ "0x" | "0b" ] digits [ "." digits ]
net::Number take_numeral(Scanner& scanner) {
  const std::uint32_t begin = scanner.offset();
  const bool negative = scanner.peek() == '-';
  const bool has_sign = negative || scanner.peek() == '+';
  if (has_sign) scanner.advance(1);
  const char prefix = scanner.peek() == '0' ? static_cast<char>(scanner.peek(1) | 0x20) : '\0';
  const int radix = prefix == 'x' ? 16 : prefix == 'b' ? 2 : 10;
  if (radix != 10) scanner.advance(2);

  double value = take_digits(scanner, radix, false);
  const bool is_float = scanner.peek() == '.';
  if (is_float) {
    scanner.advance(1);
    value += take_digits(scanner, radix, true);
  }
  if (negative) value = -value;

  const Span span = scanner.since(begin);
  if (is_float) {
    if (std::abs(value) <= std::numeric_limits<float>::max()) {
      const net::Number number = net::make_f24(static_cast<float>(value));
      if (std::isfinite(net::widen_f24(net::payload_of(number)))) return number;
    }
    throw SourceError(span, "this is too large for an f24, which goes up to about 3.4 * 10^38");
  }
  if (has_sign && (value < -0x800000 || value > 0x7FFFFF)) {
    throw SourceError(span,
                      "this is out of range for an i24, which goes from -8388608 to +8388607; "
                      "add '.0' for an f24");
  }
  if (value > net::kPayloadMask) {
    throw SourceError(
        span, "this is too large for a u24, which goes up to 16777215; add '.0' for an f24");
  }
  const auto bits = static_cast<std::uint32_t>(static_cast<std::int32_t>(value));
  return net::make_number(has_sign ? NumberKind::kI24 : NumberKind::kU24, bits & net::kPayloadMask);
}

// code = "{" hexadecimal digits "}"
char32_t take_code(Scanner& scanner, std::uint32_t escape_begin) {
  if (scanner.peek() == '{' && digit_value(scanner.peek(1)) < 16) {
    char32_t code = 0;
    scanner.advance(1);
    for (; digit_value(scanner.peek()) < 16 && code <= net::kPayloadMask; scanner.advance(1)) {
      code = code * 16 + digit_value(scanner.peek());
    }
    if (scanner.peek() == '}' && code <= net::kPayloadMask) {
      scanner.advance(1);
      return code;
    }
  }
  throw SourceError(scanner.since(escape_begin),
                    "write a character's code as \\u{1F30E}, in hexadecimal, up to FFFFFF");
}

// letter = any character but "\" | "\" ( "n" | "r" | "t" | "0" | "\" | "'" | '"' | "u" code )
char32_t take_letter(Scanner& scanner, const Span& opening) {
  const auto take = [&] {
    if (!scanner.rest().empty()) return scanner.take_character();
    throw SourceError(opening, "this quotation mark is never closed; add one where the text ends");
  };
  const std::uint32_t begin = scanner.offset();
  if (const char32_t letter = take(); letter != '\\') return letter;
  switch (const char32_t letter = take()) {
    case 'n':
      return '\n';
    case 'r':
      return '\r';
    case 't':
      return '\t';
    case '0':
      return 0;
    case 'u':
      return take_code(scanner, begin);
    case '\\':
    case '\'':
    case '"':
      return letter;
    default:
      throw SourceError(scanner.since(begin),
                        R"(unknown escape; use one of \n \r \t \0 \\ \' \" \u{hex})");
  }
}

Span take_opening(Scanner& scanner) {
  scanner.advance(1);
  return scanner.since(scanner.offset() - 1);
}

// character = "'" letter "'"
char32_t take_character_literal(Scanner& scanner) {
  const Span opening = take_opening(scanner);
  const char32_t letter = take_letter(scanner, opening);
  if (scanner.peek() != '\'') {
    throw SourceError(opening, "single quotes hold one character; write a string in double quotes");
  }
  scanner.advance(1);
  return letter;
}

// symbol = "`" up to four base64 letters "`"
std::uint32_t take_symbol(Scanner& scanner) {
  constexpr std::string_view kLetters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const Span opening = take_opening(scanner);
  std::uint32_t value = 0;
  for (int count = 0; scanner.peek() != '`'; ++count, scanner.advance(1)) {
    const std::size_t digit = kLetters.find(scanner.peek());
    if (digit == std::string_view::npos || count == 4) {
      throw SourceError(scanner.since(opening.begin),
                        "a symbol is up to four of A-Z a-z 0-9 + / between backquotes");
    }
    value = value << 6 | static_cast<std::uint32_t>(digit);
  }
  scanner.advance(1);
  return value;
}

}  // namespace

bool at_number(Scanner& scanner) {
  const char c = scanner.next();
  return is_digit(c) || ((c == '+' || c == '-') && is_digit(scanner.peek(1)));
}

std::optional<net::Number> take_number(Scanner& scanner) {
  if (at_number(scanner)) return take_numeral(scanner);
  if (scanner.peek() == '`') return net::make_u24(take_symbol(scanner));
  if (scanner.peek() == '\'') return net::make_u24(take_character_literal(scanner));
  return std::nullopt;
}

// string = '"' { letter } '"'
std::u32string take_string(Scanner& scanner) {
  const Span opening = take_opening(scanner);
  std::u32string text;
  while (scanner.peek() != '"') text += take_letter(scanner, opening);
  scanner.advance(1);
  return text;
}

Term* take_literal(Scanner& scanner, Terms& terms) {
  const std::uint32_t begin = scanner.skip();
  if (const auto number = take_number(scanner)) return terms.number(*number, scanner.since(begin));
  if (scanner.peek() != '"') return nullptr;
  std::u32string text = take_string(scanner);
  Term* term = terms.make(TermKind::kString, scanner.since(begin));
  term->text = std::move(text);
  return term;
}

}  // namespace warpfold::bend
