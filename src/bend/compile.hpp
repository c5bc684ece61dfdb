// Compiles a Bend program to a book of nets.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/source.hpp"
#include "bend/diagnostics.hpp"
#include "bend/options.hpp"
#include "net/book.hpp"

namespace warpfold::bend {

/// The most nodes that HVM2 takes in one definition.
inline constexpr std::size_t kNetSizeLimitOnCpu = 4095;
inline constexpr std::size_t kNetSizeLimitOnCuda = 64;

struct CompileOptions {
  Optimisations optimisations{};
  WarningLevels warnings{};              ///< To run a program, start from `for_running()`.
  std::string entry{};                   ///< `-e`. Empty means `main` or `Main`.
  std::vector<std::string> arguments{};  ///< Terms in the fun syntax, given to the entry point.
  std::size_t net_size_limit = kNetSizeLimitOnCpu;  ///< For `-Ocheck-net-size`.

  /// One of `pass_names()`: stop after that pass and print the program. Bend's `desugar` is
  /// kLastPassOnTerms, and its `-v` is "parse".
  std::string dump{};
  bool pretty = false;  ///< Print terms over several lines.
};

inline constexpr std::string_view kLastPassOnTerms = "prune";

struct Compiled {
  /// Empty after a dump. To print a result, `read_back` needs it and the options' encoding.
  net::Book book;
  bool has_entry = false;             ///< False only if missing-main is not an error.
  std::string dump;                   ///< Fun syntax, or from "emit" on .hvm text.
  std::vector<std::string> warnings;  ///< Rendered, without colours.
};

/// In order. A pass that is switched off leaves the program as it is.
std::vector<std::string_view> pass_names();

/// Imports are found from the folder in the file's name. Throws SourceError with all errors of the
/// first pass that has any, FileError, OutOfMemoryError, and ValueError for an unknown pass.
Compiled compile(SourceFile file, const CompileOptions& options = {});

}  // namespace warpfold::bend
