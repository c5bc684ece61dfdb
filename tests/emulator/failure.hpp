// How the parts of the emulated driver report an error to its entry points.
#pragma once

#include <string>

namespace warpfold::emulator {

/// The values are the driver's.
enum class Code : unsigned {
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kNoBinaryForGpu = 209,
  kInvalidHandle = 400,
  kIllegalState = 401,
  kNotFound = 500,
  kLaunchFailed = 719,
  kNotSupported = 801,
  kCaptureUnsupported = 900,
  kCaptureInvalidated = 901,
  kCaptureImplicit = 906,
};

struct Failure {
  Code code;
  std::string reason;
};

inline void require(bool condition, Code code, const char* reason) {
  if (!condition) throw Failure{code, reason};
}

}  // namespace warpfold::emulator
