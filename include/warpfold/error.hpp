// The exceptions that warpfold throws. The library stays usable after any of them.
#pragma once

#include <stdexcept>

namespace warpfold {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument has a wrong value: a shape, an empty axis, an overlapping output, mixed devices.
class ValueError : public Error {
 public:
  using Error::Error;
};

/// An axis is out of range or named twice.
class AxisError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// An element type does not suit the operation.
class TypeError : public Error {
 public:
  using Error::Error;
};

/// A file is missing, damaged or cannot be written.
class FileError : public Error {
 public:
  using Error::Error;
};

/// The GPU cannot be used (no driver, no NVRTC, no such card), or the driver reported a fault.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The GPU or the host has too little free memory.
class OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

/// Source text did not compile. The message holds the compiler's diagnostics.
class CompileError : public Error {
 public:
  using Error::Error;
};

}  // namespace warpfold
