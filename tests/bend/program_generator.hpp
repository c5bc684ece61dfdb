// Random first-order programs, each with the value that it must have.
#pragma once

#include <cstdint>
#include <string>

namespace warpfold::bend::testing {

struct GeneratedProgram {
  std::string source;   ///< In the fun syntax.
  std::uint32_t value;  ///< Of `main`, from an evaluator that shares nothing with the compiler.
};

GeneratedProgram generate_program(std::uint64_t seed);

}  // namespace warpfold::bend::testing
