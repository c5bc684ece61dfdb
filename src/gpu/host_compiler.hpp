// From source text to code in this process, by the system's C++ compiler and the disk cache.
#pragma once

#include <string>

#include "gpu/kernel.hpp"

namespace warpfold::gpu {

/// The path of WARPFOLD_CXX, or else of the first of c++, g++ and clang++ on PATH. Empty if there
/// is none.
std::string host_compiler();

/// The address of `source.name`, which `source.text` defines with C linkage and default visibility.
/// The text is C++20 without exceptions, and may include the embedded headers. It is compiled for
/// this CPU and never unloaded. Thread-safe. Throws CompileError, also if there is no compiler.
const void* load_host_code(const KernelSource& source);

}  // namespace warpfold::gpu
