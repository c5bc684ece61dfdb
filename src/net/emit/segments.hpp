// A program's functions for the lanes of a GPU, cut at their calls into segments. The text
// holds only numbers from the program, never a name.
#pragma once

#include <string>
#include <vector>

#include "net/program.hpp"

namespace warpfold::net {

struct EmittedSegments {
  /// Defines `Segments` and `kTable` in `warpfold::net`, as kernel_worker.cuh describes them.
  std::string text;
  std::size_t table_words;
};

/// The lanes interpret the functions that are not selected.
EmittedSegments emit_segments(const Program& program, const std::vector<bool>& selected);

}  // namespace warpfold::net
