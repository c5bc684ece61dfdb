// Which functions are worth compiling.
#pragma once

#include <vector>

#include "net/program.hpp"

namespace warpfold::net {

/// Calls `visit` with each instruction of the function, but for those that run only when a switch
/// or a match gets something that it did not expect.
template <class Visit>
void for_each_expected(const Program& program, uint32 start, const Visit& visit) {
  std::vector<uint32> starts = {start};
  while (!starts.empty()) {
    Instruction at = program.at(starts.back());
    starts.pop_back();
    for (;; at = at.next()) {
      visit(at);
      if (at.opcode() == Opcode::kSwitch) starts.push_back(at.x());
      if (at.opcode() == Opcode::kReturn || at.opcode() == Opcode::kTailCall) break;
      if (at.opcode() != Opcode::kMatch) continue;
      for (uint32 left = at.x(); left > 0; --left) starts.push_back((at = at.next()).y());
      break;
    }
  }
}

/// By function: those that a run from `main` is expected to reach, if they are of a size that
/// compiles in good time. Together they have at most `budget` instructions.
std::vector<bool> select_functions(const Program& program, uint32 main, std::size_t budget);

}  // namespace warpfold::net
