// Switches in the environment.
#pragma once

#include <cstdlib>
#include <string_view>

namespace warpfold::gpu {

inline bool switched_off(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::string_view(value) == "0";
}

}  // namespace warpfold::gpu
