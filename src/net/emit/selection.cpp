#include "net/emit/selection.hpp"

#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {
namespace {

// In instructions. A longer function is a long literal or the like, which runs once.
constexpr std::size_t kLongestFunction = 1500;

}  // namespace

std::vector<bool> select_functions(const Program& program, uint32 main, std::size_t budget) {
  std::vector<bool> reached(program.functions.size());
  std::vector<bool> mentioned(program.templates.size());
  std::vector<uint32> functions;
  std::vector<uint32> definitions;
  const auto reach = [&](uint32 function) {
    if (!reached[function]) functions.push_back(function);
    reached[function] = true;
  };
  const auto mention = [&](Port port) {
    if (tag_of(port) != Tag::kReference || mentioned[definition_of(port)]) return;
    mentioned[definition_of(port)] = true;
    definitions.push_back(definition_of(port));
  };
  mention(program.references[main]);

  std::vector<bool> selected(program.functions.size());
  std::size_t total = 0;
  for (std::size_t next = 0; next < functions.size() || !definitions.empty();) {
    if (next == functions.size()) {
      const Template& net = program.templates[definitions.back()];
      definitions.pop_back();
      if (net.entry != kNoFunction) reach(net.entry);
      const uint64 ports =
          net.entry != kNoFunction ? 0 : 1 + uint64{2} * (net.redex_count + net.node_count);
      for (uint64 index = 0; index < ports; ++index)
        mention(program.template_ports[net.start + index]);
      continue;
    }
    const uint32 index = functions[next++];
    std::size_t length = 0;
    for_each_expected(program, program.functions[index].start, [&](Instruction at) {
      ++length;
      if (at.opcode() == Opcode::kCall || at.opcode() == Opcode::kTailCall) reach(at.x());
      for (uint32 input = 0; input < at.input_count(); ++input) {
        const Operand operand = at.operand(input);
        if (operand >= kConstantBit) mention(program.constants[operand - kConstantBit]);
      }
    });
    selected[index] = length <= kLongestFunction && total + length <= budget &&
                      program.functions[index].slot_count <= kMaxNativeSlots;
    total += selected[index] ? length : 0;
  }
  return selected;
}

}  // namespace warpfold::net
