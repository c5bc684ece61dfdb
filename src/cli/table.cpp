#include "cli/table.hpp"

#include <algorithm>

#include "cli/console.hpp"

namespace warpfold::cli {
namespace {

// A longer cell pushes the rest of its own row along, and leaves the other rows alone.
constexpr std::size_t kWidestColumn = 120;

std::size_t character_count(const std::string& utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void print_table(const std::vector<TableRow>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const TableRow& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::size_t width = character_count(row[column]);
      if (width <= kWidestColumn) widths[column] = std::max(widths[column], width);
    }
  }
  for (const TableRow& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::size_t used = std::min(widths[column], character_count(row[column]));
      line.append(row[column]).append(widths[column] - used + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    print(line + '\n');
  }
}

}  // namespace warpfold::cli
