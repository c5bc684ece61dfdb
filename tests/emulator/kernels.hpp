// Loading kernels, and checking their launches as the driver does.
#pragma once

#include "emulator/abi.hpp"
#include "gpu/driver_types.hpp"

namespace warpfold::emulator {

/// Serves as library, kernel and function alike.
struct Function {
  const Entry* entry = nullptr;  ///< Null if the source did not define its kernel.
  void* library = nullptr;
  int architecture = 0;
  int device = -1;
  int allowed_shared_bytes = 48 << 10;
};

Function* load_image(const void* image);

void launch(const gpu::cu::LaunchConfig& config, const Function& function, const void* parameter);

}  // namespace warpfold::emulator
