// Messages that quote a line of source text.
#include <algorithm>

#include "base/source.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace warpfold {
namespace {

constexpr int kMostBeforeCaret = 100;
constexpr int kMostFromCaret = 100;
constexpr std::size_t kTabStop = 4;
constexpr std::string_view kBar = " | ";

struct Range {
  char32_t first;
  char32_t last;
};

// The main blocks only. `wcwidth` knows them all, but only if the program has set a locale.
constexpr Range kWithoutWidth[] = {{0x300, 0x36F},   {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF},
                                   {0x200C, 0x200D}, {0x20D0, 0x20FF}, {0xFE00, 0xFE0F}};
constexpr Range kWide[] = {{0x1100, 0x115F}, {0x2E80, 0xA4CF},   {0xAC00, 0xD7A3},
                           {0xF900, 0xFAFF}, {0xFE30, 0xFE6F},   {0xFF01, 0xFF60},
                           {0xFFE0, 0xFFE6}, {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD}};
// These would steer the terminal, reorder the line or show as nothing.
constexpr Range kUnprintable[] = {{0, 0x1F},        {0x7F, 0x9F},     {0x200B, 0x200B},
                                  {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2060, 0x2069},
                                  {0xFEFF, 0xFEFF}};

bool is_in(const auto& ranges, char32_t code) {
  return std::ranges::any_of(ranges, [&](Range in) { return code >= in.first && code <= in.last; });
}

/// Appends a character as it is to be shown at `column`, and gives its width.
std::size_t show(std::string& line, char32_t code, std::size_t column) {
  if (code == '\t') {
    const std::size_t width = kTabStop - column % kTabStop;
    line.append(width, ' ');
    return width;
  }
  append_utf8(line, is_in(kUnprintable, code) ? 0xFFFD : code);
  return is_in(kWithoutWidth, code) ? 0 : is_in(kWide, code) ? 2 : 1;
}

std::string quote(const Span& span) {
  const std::string_view text = span.file->text();
  const auto previous = [&](std::size_t at) {
    do --at;
    while (is_utf8_continuation(text[at]));
    return at;
  };
  const auto starts_line = [&](std::size_t at) { return at == 0 || text[at - 1] == '\n'; };
  const auto ends_line = [&](std::size_t at) { return at == text.size() || text[at] == '\n'; };

  std::size_t caret = std::min<std::size_t>(span.begin, text.size());
  if (caret < text.size() && is_utf8_continuation(text[caret])) caret = previous(caret);
  std::size_t at = caret;
  for (int count = 0; count < kMostBeforeCaret && !starts_line(at); ++count) at = previous(at);

  std::string line = starts_line(at) ? "" : "...";
  std::size_t column = line.size();
  const auto show_next = [&] {
    const Utf8Character character = decode_utf8(text.substr(at));
    column += show(line, character.code, column);
    at += character.size;
  };
  while (at < caret) show_next();
  std::string marks = std::string(column, ' ') + "^";
  for (int count = 0; count < kMostFromCaret && !ends_line(at); ++count) {
    const bool is_in_span = at < span.end;
    show_next();
    if (is_in_span) marks.resize(std::max(marks.size(), column), '~');
  }
  if (!ends_line(at)) line += "...";

  const std::string number = concat(" ", span.file->position(span.begin).line);
  return (number + std::string(kBar) + line + "\n").append(number.size(), ' ').append(kBar) + marks;
}

std::string colour_line(std::string_view line) {
  const auto paint = [](std::string_view colour, std::string_view text) {
    return std::string("\x1B[").append(colour).append("m").append(text).append("\x1B[0m");
  };
  const std::size_t bar = line.find(kBar);
  if (bar != std::string_view::npos && line.find_first_not_of(" 0123456789") == bar + 1) {
    const std::string_view rest = line.substr(bar + kBar.size());
    const bool has_number = line.find_first_not_of(' ') < bar;
    return paint("2", line.substr(0, bar + kBar.size())) +
           (has_number ? std::string(rest) : paint("1;32", rest));
  }
  const std::size_t error = line.find("error: ");
  const std::size_t word = std::min(error, line.find("warning: "));
  if (word == std::string_view::npos || (word != 0 && !line.substr(0, word).ends_with(": "))) {
    return std::string(line);
  }
  const std::size_t message = line.find(' ', word);
  return paint("1", line.substr(0, word)) +
         paint(word == error ? "1;31" : "1;35", line.substr(word, message - word)) +
         paint("1", line.substr(message));
}

}  // namespace

std::string render(Severity severity, const Span& span, std::string_view message) {
  const std::string headline =
      std::string(severity == Severity::kError ? "error: " : "warning: ").append(message);
  if (span.file == nullptr) return headline;
  return place_of(span) + ": " + headline + "\n" + quote(span);
}

std::string colour_diagnostics(std::string_view rendered) {
  std::string coloured;
  while (true) {
    const std::size_t end = rendered.find('\n');
    coloured += colour_line(rendered.substr(0, end));
    if (end == std::string_view::npos) return coloured;
    coloured += '\n';
    rendered.remove_prefix(end + 1);
  }
}

}  // namespace warpfold
