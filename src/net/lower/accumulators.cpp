#include "net/lower/accumulators.hpp"

namespace warpfold::net::lower {
namespace {

// A bit for each slot whose port may not have arrived.
using LateSlots = uint64;

class LateTrace {
 public:
  LateTrace(const Program& program, uint32 function) : program_(program), function_(function) {}

  bool can_overlap(Instruction call) {
    if (!follow(call.next(), LateSlots{1} << call.output(0)) || !loops_) return false;
    const Instruction first = program_.at(program_.functions[function_].start).next();
    for (LateSlots known = 0; known != late_parameters_;) {
      known = late_parameters_;
      if (!follow(first, known)) return false;
    }
    return true;
  }

 private:
  // False if anything on the way would have to wait.
  bool follow(Instruction at, LateSlots late) {
    for (;; at = at.next()) {
      LateSlots inputs = 0;
      for (uint32 index = 0; index < at.input_count(); ++index) {
        const Operand operand = at.operand(index);
        if (operand < kConstantBit) inputs |= (late >> operand & 1) << index;
      }
      late = with_outputs(at, late, inputs != 0);
      switch (at.opcode()) {
        case Opcode::kReturn:
          return true;
        case Opcode::kTailCall:
          if (at.x() != function_) return inputs == 0;
          late_parameters_ |= inputs;
          return loops_ = true;
        case Opcode::kMatch:
          return inputs == 0 && follow_cases(at, late);
        case Opcode::kSwitch:
          if (inputs != 0 || !follow(program_.at(at.x()), late)) return false;
          break;
        case Opcode::kSplit:
        case Opcode::kApply:
        case Opcode::kCall:
        case Opcode::kLink:
          if (inputs != 0) return false;
          break;
        default:
          break;
      }
    }
  }

  bool follow_cases(Instruction at, LateSlots late) {
    for (uint32 left = at.x(); left > 0; --left) {
      at = at.next();
      if (!follow(program_.at(at.y()), with_outputs(at, late, false))) return false;
    }
    return true;
  }

  static LateSlots with_outputs(Instruction at, LateSlots late, bool are_late) {
    for (uint32 index = 0; index < at.output_count(); ++index) {
      const LateSlots slot = LateSlots{1} << at.output(index);
      late = are_late ? late | slot : late & ~slot;
    }
    return late;
  }

  const Program& program_;
  uint32 function_;
  LateSlots late_parameters_ = 0;
  bool loops_ = false;
};

}  // namespace

void mark_detachable_calls(Program& program, uint32 function) {
  constexpr int kMostCalls = 32;
  if (program.functions[function].slot_count > 64) return;
  int calls = 0;
  for_each_expected(program, program.functions[function].start, [&](Instruction at) {
    if (at.opcode() != Opcode::kCall || at.output_count() != 1 || ++calls > kMostCalls) return;
    if (LateTrace(program, function).can_overlap(at)) {
      program.words[at.words - program.words.data()] |= uint32{kDetachable} << 8;
    }
  });
}

}  // namespace warpfold::net::lower
