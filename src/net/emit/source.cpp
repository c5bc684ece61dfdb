#include "net/emit/source.hpp"

#include <utility>

#include "base/text.hpp"
#include "net/emit/path_writer.hpp"
#include "net/emit/selection.hpp"

namespace warpfold::net {
namespace {

constexpr std::size_t kHostInstructions = 60'000;

// Calls are plain calls, on the thread's stack.
class FunctionWriter final : public PathWriter {
 public:
  using PathWriter::PathWriter;

  std::string write() {
    const Function& function = program_.functions[function_];
    State state = {Registers(program_, function.slot_count)};
    for (uint32 slot = 0; slot < function.parameter_count; ++slot) {
      state.registers.put(slot, Value{concat("a", slot), {}});
    }
    line("again:");
    write_path(std::move(state), program_.at(function.start).next(), true);
    return take_text();
  }

 private:
  std::string service(const char* name) const override {
    return concat("w.services->", name, "(w");
  }

  std::string leave_by(const char* name, Instruction at) const {
    return concat("return ", service(name), ", ", function_, ", ", position(at), ");");
  }

  std::string hand_over(Instruction at) const override { return leave_by("resume", at); }

  std::string begin_call(State& state, Instruction at) {
    if (!std::exchange(state.polled, true)) expect(state, "!reached_limit(w)");
    if (state.may_have_redexes) expect(state, "!has_redexes(w)");
    std::string call = concat("f", at.x(), "(w");
    Registers registers = state.registers;
    for (uint32 input = 0; input < at.input_count(); ++input) {
      call += concat(", ", registers[registers.take(at.operand(input))].port);
    }
    return call + ")";
  }

  bool call(State& state, Instruction at) override {
    const std::string text = begin_call(state, at);
    for (uint32 input = 0; input < at.input_count(); ++input)
      state.registers.take(at.operand(input));
    trim_spare(state, at);
    set_exit(state, leave_by("suspend", at));
    expect(state, define(state, at.output(0), text) + " != kNoPort");
    for (uint32 output = 1; output < at.output_count(); ++output) {
      define(state, at.output(output), concat("w.results[", output, "]"));
    }
    state.may_have_redexes = true;
    return true;
  }

  void tail_call(State& state, Instruction at) override {
    const std::string text = begin_call(state, at);
    release_spare(state);
    line("w.interactions += ", at.y(), ";");
    if (at.x() != function_) return line("return ", text, ";");
    std::string assignments;
    for (uint32 input = 0; input < at.input_count(); ++input) {
      const std::string next = variable("Port");
      line(next, " = ", take_port(state, at, input), ";");
      assignments += concat("a", input, " = ", next, "; ");
    }
    line(assignments, "goto again;");
  }

  void finish(State& state, Instruction at) override {
    release_spare(state);
    line("w.interactions += ", at.y(), ";");
    for (uint32 input = 1; input < at.input_count(); ++input) {
      line("w.results[", input, "] = ", take_port(state, at, input), ";");
    }
    line("return ", take_port(state, at, 0), ";");
  }
};

std::string compiled_body(const Program& program, uint32 function, NumberTypes types) {
  std::set<uint32> numeric_copies;
  FunctionWriter(program, function, types, numeric_copies).write();
  return FunctionWriter(program, function, types, numeric_copies).write();
}

std::string head(const Program& program, uint32 index) {
  std::string text = concat("static Port f", index, "(Worker& w");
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
  return text + concat("  return w.services->resume(w, ", index, ", ", function.start, ");\n");
}

std::string entry(const Program& program, uint32 index) {
  std::string text = concat("static Port enter", index, "(Worker& w) { return f", index, "(w");
  for (uint32 slot = 0; slot < program.functions[index].parameter_count; ++slot) {
    text += concat(", w.scratch[", slot, "]");
  }
  return text + "); }\n";
}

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
        "\n", head(program, index), " {\n",
        selected[index] ? compiled_body(program, index, types) : interpreted_body(program, index),
        "}\n", selected[index] ? entry(program, index) : "");
  }
  return concat("namespace warpfold::net {\n\n", declarations, definitions,
                "\nstatic const NativeEntry kNativeEntries[] = {\n", table,
                "};\n\n}  // namespace warpfold::net\n");
}

}  // namespace

std::string emit_host_source(const Program& program, uint32 main) {
  return concat("#include \"warpfold/device/net/native.hpp\"\n\n",
                emit_functions(program, select_functions(program, main, kHostInstructions)),
                "\nextern \"C\" __attribute__((visibility(\"default\")))\n"
                "const warpfold::net::NativeEntry* const ",
                kHostSymbol, " = warpfold::net::kNativeEntries;\n");
}

}  // namespace warpfold::net
