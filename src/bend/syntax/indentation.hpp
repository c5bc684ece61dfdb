// The blocks of the imp syntax.
#pragma once

#include "bend/syntax/scanner.hpp"

namespace warpfold::bend {

/// The blanks that a line begins with.
using Indentation = std::string_view;

/// Moves to the next thing written, and says whether its line is indented less than `indentation`
/// (negative), as much (zero) or more. The end of the file is less than anything. Fails if the
/// answer depends on the width of a tab.
int compare_next_line(Scanner& scanner, Indentation indentation);

/// Takes the end of a line and an optional ';' before it.
void end_line(Scanner& scanner);

/// The lines that are indented under a head. Any amount of indentation will do.
class Block {
 public:
  /// The scanner must be just after the head's ':'. `contents` is for the message: "a statement".
  Block(Scanner& scanner, Indentation head, std::string_view contents);

  /// Moves to the next line, and says whether it belongs to the block.
  bool continues();

  Indentation indentation() const { return indentation_; }

 private:
  Scanner& scanner_;
  Indentation head_;
  Indentation indentation_;
};

}  // namespace warpfold::bend
