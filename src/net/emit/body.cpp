#include "net/emit/body.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "net/emit/registers.hpp"
#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {
namespace {

// A match lists the constructors of each case. With more than this it looks their shapes up, so
// that the code does not grow with matches times constructors.
constexpr std::size_t kMostListedConstructors = 128;

std::string kind_text(NumberKind kind) {
  return concat("NumberKind{", static_cast<int>(kind), "}");
}

class BodyWriter {
 public:
  BodyWriter(const Program& program, uint32 function, NumberTypes types,
             std::set<uint32>& numeric_copies)
      : program_(program), function_(function), types_(types), numeric_copies_(numeric_copies) {}

  std::string write() {
    const Function& function = program_.functions[function_];
    State state = {Registers(program_, function.slot_count)};
    for (uint32 slot = 0; slot < function.parameter_count; ++slot) {
      state.registers.put(slot, Value{concat("a", slot), {}});
    }
    write_path(std::move(state), program_.at(function.start).next(), true);

    std::string text;
    for (const auto& [type, names] : variables_) text += concat("  ", type, " ", names, ";\n");
    text += "again:\n" + statements_;
    for (std::size_t index : used_exits_) text += concat("exit", index, ": ", exits_[index], "\n");
    return text;
  }

 private:
  struct State {
    Registers registers;
    /// Hands the function to the interpreter as it was after its last effect on the heap.
    std::size_t exit = 0;
    bool polled = false;
    bool may_have_redexes = false;
  };

  template <class... Parts>
  void line(const Parts&... parts) {
    statements_ += concat("  ", parts..., "\n");
  }

  // Declared at the top, since a jump may not pass a declaration with a value.
  std::string variable(const std::string& type) {
    std::string name = concat("v", variable_count_++);
    std::string& names = variables_[type];
    names += concat(names.empty() ? "" : ", ", name);
    return name;
  }

  uint32 position(Instruction at) const {
    return static_cast<uint32>(at.words - program_.words.data());
  }

  std::string hand_over(const State& state, const char* service, Instruction at) const {
    return concat(state.registers.save(), "return WARPFOLD_NET_SERVICE(", service, ")(w, ",
                  function_, ", ", position(at), ");");
  }

  void expect(const State& state, const std::string& condition) {
    used_exits_.insert(state.exit);
    line("if (WARPFOLD_NET_RARE(!(", condition, "))) goto exit", state.exit, ";");
  }

  std::string take_port(State& state, Instruction at, uint32 input) {
    return state.registers[state.registers.take(at.operand(input))].port;
  }

  std::string define(State& state, uint32 slot, const std::string& expression) {
    std::string name = variable("Port");
    line(name, " = ", expression, ";");
    state.registers.put(slot, Value{name, {}});
    return name;
  }

  Value expect_number(State& state, std::size_t index) {
    Value& value = state.registers[index];
    if (!value.number.empty()) return value;
    if (value.copied_at != 0) numeric_copies_.insert(value.copied_at);
    const std::string name = variable("uint32");
    const bool mixed = types_.has_i24 || types_.has_f24;
    expect(state, concat(mixed ? "read_number(" : "read_u24(", value.port, ", ", name, ")"));
    value.number = mixed ? name : concat("make_u24(", name, ")");
    value.type = mixed ? NumberKind::kSymbol : NumberKind::kU24;
    return value;
  }

  // Frees the spare cells that no path from here can use.
  void trim_spare(State& state, Instruction from) {
    if (state.registers.spare.empty()) return;
    std::map<uint32, int> wanted;
    for_each_expected(program_, position(from), [&](Instruction at) {
      if (at.opcode() == Opcode::kNode) ++wanted[0];
      if (at.opcode() == Opcode::kConstruct && at.input_count() != 0) {
        ++wanted[class_of_fields(at.input_count())];
      }
    });
    std::erase_if(state.registers.spare, [&](const SpareCell& cell) {
      if (wanted[cell.size_class]-- > 0) return false;
      line(release_statement(cell));
      return true;
    });
  }

  void release_spare(State& state) {
    for (const SpareCell& cell : state.registers.spare) line(release_statement(cell));
    state.registers.spare.clear();
  }

  void read_cell(State& state, const std::string& address, Instruction outputs) {
    const uint32 count = outputs.output_count();
    if (count == 0) return;
    for (uint32 field = 0; field < count; ++field) {
      define(state, outputs.output(field), concat(address, "[", field, "]"));
    }
    state.registers.spare.push_back({address, class_of_fields(count)});
  }

  void write_cell(State& state, Instruction at, uint32 tag) {
    const uint32 count = at.input_count();
    if (count == 0) {
      define(state, at.output(0), concat("without_cell(Tag{", tag, "}, ", at.x(), ")"));
      return;
    }
    std::string cell;
    std::vector<SpareCell>& spare = state.registers.spare;
    const auto found = std::ranges::find(spare, class_of_fields(count), &SpareCell::size_class);
    if (found != spare.end()) {
      cell = found->address;
      spare.erase(found);
    } else {
      cell = variable("Cell");
      line(cell, " = allocate(w, ", class_of_fields(count), ");");
    }
    for (uint32 field = 0; field < count; ++field) {
      line(cell, "[", field, "] = ", take_port(state, at, field), ";");
    }
    define(state, at.output(0), concat("make_port(Tag{", tag, "}, ", cell, ", ", at.x(), ")"));
  }

  // Each of the following returns whether it had an effect on the heap.
  bool copy(State& state, Instruction at) {
    const std::size_t index = state.registers.take(at.operand(0));
    if (numeric_copies_.contains(position(at))) expect_number(state, index);
    const Value value = state.registers[index];
    if (!value.number.empty()) {
      state.registers.put(at.output(0), index);
      state.registers.put(at.output(1), index);
      return false;
    }
    const uint32 copied_at = value.copied_at != 0 ? value.copied_at : position(at);
    const std::string first = variable("Port");
    const std::string second = variable("Port");
    line(first, " = ", second, " = ", value.port, ";");
    line("if (WARPFOLD_NET_RARE(!is_copyable(", first, "))) { ", first,
         " = WARPFOLD_NET_SERVICE(step_copy)(w, ", first, "); ", second, " = w.results[1]; }");
    state.registers.put(at.output(0), Value{first, {}, NumberKind::kSymbol, copied_at});
    state.registers.put(at.output(1), Value{second, {}, NumberKind::kSymbol, copied_at});
    return state.may_have_redexes = true;
  }

  bool erase(State& state, Instruction at) {
    const Value value = state.registers[state.registers.take(at.operand(0))];
    if (!value.number.empty()) return false;
    line("if (WARPFOLD_NET_RARE(!is_leaf(", value.port,
         "))) WARPFOLD_NET_SERVICE(step_link)(w, kEraserPort, ", value.port, ");");
    return state.may_have_redexes = true;
  }

  void compute(State& state, uint32 slot, NumberKind operation, const std::string& left,
               const Value& right) {
    const bool typed = right.type != NumberKind::kSymbol;
    const std::string name = variable("uint32");
    expect(state, concat("operate_on<", types_.has_i24, ", ", types_.has_f24, ">(",
                         typed ? kind_text(right.type) : concat("kind_of(", right.number, ")"),
                         ", ", kind_text(operation), ", payload_of(", left, "), payload_of(",
                         right.number, "), ", name, ")"));
    state.registers.put(
        slot, Value{name, name, is_comparison(operation) ? NumberKind::kU24 : right.type});
  }

  bool operate(State& state, Instruction at) {
    const Operand second = at.operand(1);
    const Number fixed =
        second >= kConstantBit ? number_in(program_.constants[second - kConstantBit]) : 0;
    const auto named = static_cast<NumberKind>(payload_of(fixed));
    const std::size_t a = state.registers.take(at.operand(0));
    const std::size_t b = state.registers.take(second);
    if (at.opcode() == Opcode::kBinary) {
      const Value left = expect_number(state, a);
      compute(state, at.output(0), static_cast<NumberKind>(at.detail()), left.number,
              expect_number(state, b));
    } else if (is_operator(kind_of(fixed))) {
      compute(state, at.output(0), kind_of(fixed), concat(fixed, "U"), expect_number(state, a));
    } else if (fixed != 0 && kind_of(fixed) == NumberKind::kSymbol && is_type(named)) {
      const Value from = expect_number(state, a);
      const std::string name = variable("uint32");
      line(name, " = cast_number(", kind_text(named), ", ", from.number, ");");
      state.registers.put(at.output(0), Value{name, name, named});
    } else {
      define(state, at.output(0),
             concat("WARPFOLD_NET_SERVICE(step_operate)(w, ", state.registers[a].port, ", 0, ",
                    state.registers[b].port, ", ", at.x(), ")"));
      return state.may_have_redexes = true;
    }
    return false;
  }

  std::string begin_call(State& state, Instruction at) {
    if (!std::exchange(state.polled, true)) expect(state, "!interrupted(w)");
    if (state.may_have_redexes) expect(state, "!has_redexes(w)");
    std::string call = concat("f", at.x(), "(w");
    Registers registers = state.registers;
    for (uint32 input = 0; input < at.input_count(); ++input) {
      call += concat(", ", registers[registers.take(at.operand(input))].port);
    }
    return call + ")";
  }

  void call(State& state, Instruction at) {
    const std::string text = begin_call(state, at);
    for (uint32 input = 0; input < at.input_count(); ++input)
      state.registers.take(at.operand(input));
    trim_spare(state, at);
    state.exit = exits_.size();
    exits_.push_back(hand_over(state, "suspend", at));
    expect(state, define(state, at.output(0), text) + " != kNoPort");
    for (uint32 output = 1; output < at.output_count(); ++output) {
      define(state, at.output(output), concat("w.results[", output, "]"));
    }
    state.may_have_redexes = true;
  }

  void tail_call(State& state, Instruction at) {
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

  void finish(State& state, Instruction at) {
    release_spare(state);
    line("w.interactions += ", at.y(), ";");
    for (uint32 input = 1; input < at.input_count(); ++input) {
      line("w.results[", input, "] = ", take_port(state, at, input), ";");
    }
    line("return ", take_port(state, at, 0), ";");
  }

  void choose(State& state, Instruction at) {
    const Value value = expect_number(state, state.registers.take(at.operand(0)));
    line("if (payload_of(", value.number, ") == 0) {");
    write_path(state, at.next(), false);
    line("}");
    const std::string less = concat("make_u24(payload_of(", value.number, ") - 1)");
    state.registers.put(at.output(0), Value{less, less, NumberKind::kU24});
    write_path(std::move(state), program_.at(at.x()), false);
  }

  void match(State& state, Instruction at) {
    const std::string port = take_port(state, at, 0);
    const std::string cell = variable("Cell");
    line(cell, " = cell_of(", port, ");");
    const std::string constructor = concat("constructor_in(", port, ")");
    const bool by_shape = program_.constructors.size() > kMostListedConstructors;
    if (by_shape) expect(state, constructor + " != 0");
    line("switch (",
         by_shape ? concat("w.code.constructors[", constructor, "].shape") : constructor, ") {");
    Instruction arm = at.next();
    for (uint32 left = at.x(); left > 0; --left, arm = arm.next()) {
      if (by_shape) line("case ", arm.x(), "U:");
      for (std::size_t index = 1; !by_shape && index < program_.constructors.size(); ++index) {
        if (program_.constructors[index].shape == arm.x()) line("case ", index, ":");
      }
      State inside = state;
      read_cell(inside, cell, arm);
      write_path(std::move(inside), program_.at(arm.y()), false);
    }
    line("}");
    expect(state, "false");
  }

  // False if the instruction only read.
  bool write_step(State& state, Instruction at) {
    switch (at.opcode()) {
      case Opcode::kWire:
        state.registers.put(at.output(1), Value{define(state, at.output(0), "make_wire(w)"), {}});
        return true;
      case Opcode::kNode:
      case Opcode::kConstruct:
        write_cell(state, at,
                   at.opcode() == Opcode::kNode ? at.detail() : static_cast<uint32>(Tag::kData));
        return true;
      case Opcode::kSplit: {
        const std::string port = take_port(state, at, 0);
        const std::string cell = variable("Cell");
        expect(state, concat("tag_of(", port, ") == Tag::kCon"));
        line(cell, " = cell_of_con(", port, ");");
        read_cell(state, cell, at);
        return false;
      }
      case Opcode::kCopy:
        return copy(state, at);
      case Opcode::kErase:
        return erase(state, at);
      case Opcode::kLink: {
        const std::string first = take_port(state, at, 0);
        line("WARPFOLD_NET_SERVICE(step_link)(w, ", first, ", ", take_port(state, at, 1), ");");
        return state.may_have_redexes = true;
      }
      case Opcode::kApply:
        for (uint32 input = 0; input < at.input_count(); ++input) {
          line("w.scratch[", input, "] = ", take_port(state, at, input), ";");
        }
        define(state, at.output(0),
               concat("WARPFOLD_NET_SERVICE(step_apply)(w, ", at.input_count() - 1, ")"));
        return state.may_have_redexes = true;
      case Opcode::kCall:
        call(state, at);
        return true;
      case Opcode::kTally:
        line("tally(w, ", at.x(), ", ", at.detail(), ");");
        return true;
      default:
        return operate(state, at);
    }
  }

  void write_path(State state, Instruction at, bool changed) {
    for (;; at = at.next()) {
      if (changed) {
        state.exit = exits_.size();
        exits_.push_back(hand_over(state, "resume", at));
      }
      if (at.opcode() == Opcode::kSwitch) return choose(state, at);
      if (at.opcode() == Opcode::kMatch) return match(state, at);
      if (at.opcode() == Opcode::kTailCall) return tail_call(state, at);
      if (at.opcode() == Opcode::kReturn) return finish(state, at);
      changed = write_step(state, at);
    }
  }

  const Program& program_;
  uint32 function_;
  NumberTypes types_;
  std::set<uint32>& numeric_copies_;
  std::string statements_;
  std::map<std::string, std::string> variables_;  // By type.
  int variable_count_ = 0;
  std::vector<std::string> exits_;
  std::set<std::size_t> used_exits_;
};

}  // namespace

std::string emit_body(const Program& program, uint32 function, NumberTypes types) {
  // A first pass finds the copies of what is later used as a number. The second checks those at
  // once, so that their copies need no code.
  std::set<uint32> numeric_copies;
  BodyWriter(program, function, types, numeric_copies).write();
  return BodyWriter(program, function, types, numeric_copies).write();
}

}  // namespace warpfold::net
