#include "bend/syntax/indentation.hpp"

namespace warpfold::bend {
namespace {

std::size_t width(Indentation indentation, std::size_t tab) {
  std::size_t column = 0;
  for (const char c : indentation) column += c == '\t' ? tab - column % tab : 1;
  return column;
}

int compare(Indentation left, Indentation right, std::size_t tab) {
  const std::size_t left_width = width(left, tab);
  const std::size_t right_width = width(right, tab);
  return left_width < right_width ? -1 : left_width > right_width ? 1 : 0;
}

}  // namespace

int compare_next_line(Scanner& scanner, Indentation indentation) {
  const Indentation next = scanner.skip_lines();
  if (scanner.at_end()) return -1;
  if (next == indentation) return 0;
  const int order = compare(next, indentation, 2);
  if (order != compare(next, indentation, 4) || order != compare(next, indentation, 8)) {
    scanner.fail(
        "this line's indentation is ambiguous, because tabs and spaces are mixed: its block "
        "depends on the width of a tab; indent with only spaces or only tabs");
  }
  return order;
}

void end_line(Scanner& scanner) {
  scanner.take(";");
  if (scanner.next() != '\n' && !scanner.at_end()) scanner.fail_expected("the end of the line");
}

Block::Block(Scanner& scanner, Indentation head, std::string_view contents)
    : scanner_(scanner), head_(head) {
  if (scanner.next() != '\n' && !scanner.at_end()) {
    scanner.fail("a block cannot begin on the line of its ':'; move this to a new, indented line");
  }
  if (compare_next_line(scanner, head) <= 0) {
    scanner.fail("expected " + std::string(contents) +
                 ", indented further than the line of the ':'");
  }
  indentation_ = scanner.skip_lines();
}

bool Block::continues() {
  const int order = compare_next_line(scanner_, indentation_);
  if (order > 0) scanner_.fail("this line is indented too far; align it with the one before it");
  if (order < 0 && compare_next_line(scanner_, head_) > 0) {
    scanner_.fail("this line's indentation matches no block; align it with a line above it");
  }
  return order == 0;
}

}  // namespace warpfold::bend
