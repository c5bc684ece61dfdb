// Standard output for results, and standard error for everything else.
#pragma once

#include <exception>
#include <string_view>

namespace warpfold::cli {

/// The reader of standard output has gone, as `head` does. That ends a run but is no failure.
class OutputClosed : public std::exception {};

/// Buffered. Both throw OutputClosed, or FileError when the disk is full.
void print(std::string_view text);
void flush_output();

/// A line on standard error, after the results so far.
void note(std::string_view text);

/// "warpfold: <message>" on standard error, with control characters escaped. Never throws Error.
void report_failure(std::string_view message);

/// Results of `render`, on standard error. They have colours if that is a terminal.
void report_diagnostics(std::string_view rendered);

}  // namespace warpfold::cli
