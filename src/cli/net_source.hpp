// A Bend or .hvm file that the command line names, and the flags that say how to compile it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bend/compile.hpp"
#include "cli/command.hpp"
#include "warpfold/net_settings.hpp"

namespace warpfold::cli {

inline constexpr std::string_view kNetGroup = "Interaction nets and Bend";
inline constexpr std::string_view kBendGroup = "As Bend names them";

struct SourceRequest {
  std::string path;
  std::vector<std::string> switches;  ///< What follows each -O.
  bend::CompileOptions bend;
  bool verbose = false;
};

/// FILE, -O, -W, -D, -A, -e, -v and --hvm-bin.
void add_source_flags(const Command& verb, SourceRequest& request);

struct LoadedProgram {
  /// Its `book` is as the file or the compiler gave it. For .hvm there is no more.
  bend::Compiled compiled;
  std::optional<bend::Encoding> encoding;  ///< Only for Bend.

  /// The passes of the net optimiser that are still to be run.
  net::Optimisations optimisations;
};

/// What the net optimiser does where no switch says otherwise.
struct DefaultOptimisations {
  net::Optimisations hvm = net::kExactOptimisations;
  net::Optimisations bend = net::kExactOptimisations;
};

/// Prints the compiler's warnings. Throws UsageError if a flag does not suit the kind of file.
LoadedProgram load_program(const SourceRequest& request, const DefaultOptimisations& defaults);

}  // namespace warpfold::cli
