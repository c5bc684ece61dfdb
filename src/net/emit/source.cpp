#include "net/emit/source.hpp"

#include "base/text.hpp"
#include "net/emit/body.hpp"
#include "net/emit/selection.hpp"

namespace warpfold::net {
namespace {

constexpr std::size_t kHostInstructions = 60'000;

NumberTypes types_in(const Program& program) {
  NumberTypes types;
  for (Port port : program.template_ports) {
    if (!is_number(port)) continue;
    const auto number = static_cast<Number>(port);
    const NumberKind kind = kind_of(number) == NumberKind::kSymbol
                                ? static_cast<NumberKind>(payload_of(number))
                                : kind_of(number);
    types.has_i24 |= kind == NumberKind::kI24;
    types.has_f24 |= kind == NumberKind::kF24;
  }
  return types;
}

std::string head(const Program& program, uint32 index) {
  std::string text = concat("WARPFOLD_NET_FUNCTION Port f", index, "(Worker& w");
  for (uint32 parameter = 0; parameter < program.functions[index].parameter_count; ++parameter) {
    text += concat(", Port a", parameter);
  }
  return text + ")";
}

std::string interpreted_body(const Program& program, uint32 index) {
  const Function& function = program.functions[index];
  std::string text;
  for (uint32 slot = 0; slot < function.parameter_count; ++slot) {
    text += concat("  w.scratch[", slot, "] = a", slot, ";\n");
  }
  return text +
         concat("  return WARPFOLD_NET_SERVICE(resume)(w, ", index, ", ", function.start, ");\n");
}

std::string entry(const Program& program, uint32 index) {
  std::string text =
      concat("WARPFOLD_NET_FUNCTION Port enter", index, "(Worker& w) { return f", index, "(w");
  for (uint32 slot = 0; slot < program.functions[index].parameter_count; ++slot) {
    text += concat(", w.scratch[", slot, "]");
  }
  return text + "); }\n";
}

}  // namespace

std::string emit_functions(const Program& program, const std::vector<bool>& selected) {
  std::vector<bool> needed = selected;
  for (uint32 index = 0; index < selected.size(); ++index) {
    if (!selected[index]) continue;
    for_each_expected(program, program.functions[index].start, [&](Instruction at) {
      if (at.opcode() == Opcode::kCall || at.opcode() == Opcode::kTailCall) needed[at.x()] = true;
    });
  }

  const NumberTypes types = types_in(program);
  std::string declarations;
  std::string definitions;
  std::string table;
  for (uint32 index = 0; index < selected.size(); ++index) {
    table += selected[index] ? concat("    enter", index, ",\n") : "    nullptr,\n";
    if (!needed[index]) continue;
    declarations += head(program, index) + ";\n";
    definitions += concat(
        "\n", head(program, index), " {\n  locate(w);\n",
        selected[index] ? emit_body(program, index, types) : interpreted_body(program, index),
        "}\n", selected[index] ? entry(program, index) : "");
  }
  return concat("namespace warpfold::net {\n\n", declarations, definitions,
                "\nWARPFOLD_NET_FUNCTION const NativeEntry kNativeEntries[] = {\n", table,
                "};\n\n}  // namespace warpfold::net\n");
}

std::string emit_host_source(const Program& program, uint32 main) {
  return concat("#include \"warpfold/device/net/native.hpp\"\n\n",
                emit_functions(program, select_functions(program, main, kHostInstructions)),
                "\nextern \"C\" __attribute__((visibility(\"default\")))\n"
                "const warpfold::net::NativeEntry* const ",
                kHostSymbol, " = warpfold::net::kNativeEntries;\n");
}

}  // namespace warpfold::net
