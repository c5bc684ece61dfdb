// Text in aligned columns.
#pragma once

#include <string>
#include <vector>

namespace warpfold::cli {

using TableRow = std::vector<std::string>;

/// The first row is the heading, and no row is longer. Cells must be printable.
void print_table(const std::vector<TableRow>& rows);

}  // namespace warpfold::cli
