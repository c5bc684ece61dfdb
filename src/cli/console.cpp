#include "cli/console.hpp"

#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>

#include "io/printable.hpp"
#include "warpfold/error.hpp"

namespace warpfold::cli {
namespace {

[[noreturn]] void throw_output_error() {
  if (errno == EPIPE) throw OutputClosed();
  throw FileError("cannot write to standard output: " + std::generic_category().message(errno));
}

// Line breaks stay, for a compiler's diagnostics.
void write_error_lines(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    std::fputs((io::printable(line) + '\n').c_str(), stderr);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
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

}  // namespace warpfold::cli
