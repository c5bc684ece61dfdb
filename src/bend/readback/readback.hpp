// Prints a reduced net as the Bend term that it stands for.
#pragma once

#include <string>
#include <vector>

#include "bend/options.hpp"
#include "net/book.hpp"

namespace warpfold::bend {

struct ReadbackOptions {
  Encoding encoding = Encoding::kNumScott;  ///< The one that the book was compiled with.
  bool linear = false;                      ///< `-l`: show copies.
  bool pretty = false;                      ///< `-p`: use several lines.
};

/// What follows "Result: ", with no newline, for a result of any depth. References in `result`
/// index `book`, in which exactly the generated definitions have `__` in their names.
///
/// Where the net is not plainly a term, the text is still as near as can be, and `warnings` gets a
/// sentence that says why. Throws ValueError if `result` breaks the rules of net::Net.
std::string read_back(const net::Net& result, const net::Book& book, const ReadbackOptions& options,
                      std::vector<std::string>* warnings = nullptr);

}  // namespace warpfold::bend
