// The statements of one compiled function.
#pragma once

#include <string>

#include "net/program.hpp"

namespace warpfold::net {

/// Besides u24. Code is written only for the types that the program can make.
struct NumberTypes {
  bool has_i24 = false;
  bool has_f24 = false;
};

/// The worker is `w`, the parameters are `a0`, `a1` and so on, and function n is `fn`.
std::string emit_body(const Program& program, uint32 function, NumberTypes types);

}  // namespace warpfold::net
