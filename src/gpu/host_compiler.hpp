// From source text to code in this process, by the system's C++ compiler and the disk cache.
#pragma once

#include <atomic>
#include <string>

#include "gpu/kernel.hpp"

namespace warpfold::gpu {

/// The path of WARPFOLD_CXX, or else of the first of c++, g++ and clang++ on PATH. Empty if there
/// is none.
std::string host_compiler();

struct HostBuild {
  /// -O2 in place of -O3, for code that has no loops to vectorise.
  bool scalar = false;

  /// The result is null if the code is not in the cache.
  bool only_cached = false;

  /// Once this is set the compiler is stopped, and the result is null.
  const std::atomic<bool>* cancel = nullptr;
};

/// The address of `source.name`, which `source.text` defines with C linkage and default visibility.
/// The text is C++20 without exceptions, and may include the embedded headers. It is compiled for
/// this CPU and never unloaded. Thread-safe. Throws CompileError, also if there is no compiler.
const void* load_host_code(const KernelSource& source, const HostBuild& build = {});

}  // namespace warpfold::gpu
