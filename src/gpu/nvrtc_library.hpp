// Finding and loading NVRTC. tests/gpu/declarations_test.cpp compares the declarations with
// NVIDIA's header.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace warpfold::gpu {
namespace rtc {

enum class Result : unsigned {
  kSuccess = 0,
  kOutOfMemory = 1,
  kInvalidOption = 5,
  kCompilation = 6
};
using Program = struct OpaqueProgram*;

// X(return type, name, parameters...)
#define WARPFOLD_NVRTC_FUNCTIONS(X)                                                          \
  X(const char*, nvrtcGetErrorString, Result)                                                \
  X(Result, nvrtcVersion, int*, int*)                                                        \
  X(Result, nvrtcGetNumSupportedArchs, int*)                                                 \
  X(Result, nvrtcGetSupportedArchs, int*)                                                    \
  X(Result, nvrtcCreateProgram, Program*, const char*, const char*, int, const char* const*, \
    const char* const*)                                                                      \
  X(Result, nvrtcDestroyProgram, Program*)                                                   \
  X(Result, nvrtcCompileProgram, Program, int, const char* const*)                           \
  X(Result, nvrtcGetProgramLogSize, Program, std::size_t*)                                   \
  X(Result, nvrtcGetProgramLog, Program, char*)                                              \
  X(Result, nvrtcGetCUBINSize, Program, std::size_t*)                                        \
  X(Result, nvrtcGetCUBIN, Program, char*)

struct Functions {
#define WARPFOLD_DECLARE(type, name, ...) type (*name)(__VA_ARGS__) = nullptr;
  WARPFOLD_NVRTC_FUNCTIONS(WARPFOLD_DECLARE)
#undef WARPFOLD_DECLARE
};

}  // namespace rtc

struct Nvrtc : rtc::Functions {
  /// Null before CUDA 12.8.
  rtc::Result (*nvrtcSetFlowCallback)(rtc::Program, int (*)(void*, void*), void*) = nullptr;

  int version = 0;  ///< 12040 for 12.4.
  std::vector<int> architectures;

  /// Differs between any two builds of the library, which the version alone does not.
  std::string identity;
};

/// Throws DeviceError. A search that failed is repeated by the next call.
const Nvrtc& nvrtc();

}  // namespace warpfold::gpu
