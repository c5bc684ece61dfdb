#include "cli/console.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>

#include "base/source.hpp"
#include "io/printable.hpp"
#include "warpfold/error.hpp"

namespace warpfold::cli {
namespace {

[[noreturn]] void throw_output_error() {
  if (errno == EPIPE) throw OutputClosed();
  throw FileError("cannot write to standard output: " + std::generic_category().message(errno));
}

// Line breaks stay, for a compiler's diagnostics.
std::string printable_lines(std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines += io::printable(line) + '\n';
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

void write_error_lines(std::string_view text) { std::fputs(printable_lines(text).c_str(), stderr); }

bool wants_colours() {
  const char* refusal = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (refusal == nullptr || *refusal == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) throw_output_error();
}

void flush_output() {
  if (std::fflush(stdout) != 0) throw_output_error();
}

void note(std::string_view text) {
  flush_output();
  write_error_lines(text);
}

void report_failure(std::string_view message) {
  write_error_lines(std::string("warpfold: ").append(message));
}

void report_diagnostics(std::string_view rendered) {
  const std::string lines = printable_lines(rendered);
  std::fputs((wants_colours() ? colour_diagnostics(lines) : lines).c_str(), stderr);
}

}  // namespace warpfold::cli
