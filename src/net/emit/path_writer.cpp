#include "net/emit/path_writer.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {
namespace {

// A match lists the constructors of each case. With more than this it looks their shapes up, so
// that the code does not grow with matches times constructors.
constexpr std::size_t kMostListedConstructors = 128;

std::string kind_text(NumberKind kind) {
  return concat("NumberKind{", static_cast<int>(kind), "}");
}

}  // namespace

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

// Declared at the top, since a jump may not pass a declaration with a value.
std::string PathWriter::variable(const std::string& type) {
  std::string name = concat("v", variable_count_++);
  std::string& names = variables_[type];
  names += concat(names.empty() ? "" : ", ", name);
  return name;
}

void PathWriter::expect(const State& state, const std::string& condition) {
  used_exits_.insert(state.exit);
  line("if (WARPFOLD_NET_RARE(!(", condition, "))) goto exit", state.exit, ";");
}

std::string PathWriter::take_port(State& state, Instruction at, uint32 input) {
  return state.registers[state.registers.take(at.operand(input))].port;
}

std::string PathWriter::define(State& state, uint32 slot, const std::string& expression) {
  std::string name = variable("Port");
  line(name, " = ", expression, ";");
  state.registers.put(slot, Value{name, {}});
  return name;
}

Value PathWriter::expect_number(State& state, std::size_t index) {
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

void PathWriter::trim_spare(State& state, Instruction from) {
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

void PathWriter::release_spare(State& state) {
  for (const SpareCell& cell : state.registers.spare) line(release_statement(cell));
  state.registers.spare.clear();
}

void PathWriter::read_cell(State& state, Operand source, const std::string& address,
                           Instruction outputs) {
  const uint32 count = outputs.output_count();
  if (count == 0) return;
  for (uint32 field = 0; field < count; ++field) {
    note_read(define(state, outputs.output(field), concat(address, "[", field, "]")));
  }
  // Cells are reused in the order of the slots, whichever was read first. So equal programs put
  // their nodes in the same places, however their nets were written.
  std::vector<SpareCell>& spare = state.registers.spare;
  spare.insert(std::ranges::upper_bound(spare, source, {}, &SpareCell::source),
               {address, class_of_fields(count), source});
}

void PathWriter::write_cell(State& state, Instruction at, uint32 tag) {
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

bool PathWriter::copy(State& state, Instruction at) {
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
  line("if (WARPFOLD_NET_RARE(!is_copyable(", first, "))) { ", first, " = ", service("step_copy"),
       ", ", first, "); ", second, " = w.results[1]; }");
  state.registers.put(at.output(0), Value{first, {}, NumberKind::kSymbol, copied_at});
  state.registers.put(at.output(1), Value{second, {}, NumberKind::kSymbol, copied_at});
  return state.may_have_redexes = true;
}

bool PathWriter::erase(State& state, Instruction at) {
  const Value value = state.registers[state.registers.take(at.operand(0))];
  if (!value.number.empty()) return false;
  line("if (WARPFOLD_NET_RARE(!is_leaf(", value.port, "))) ", service("step_erase"), ", ",
       value.port, ");");
  return state.may_have_redexes = true;
}

void PathWriter::compute(State& state, uint32 slot, NumberKind operation, const std::string& left,
                         const Value& right) {
  const bool typed = right.type != NumberKind::kSymbol;
  const std::string name = variable("uint32");
  expect(state, concat("operate_on<", types_.has_i24, ", ", types_.has_f24, ">(",
                       typed ? kind_text(right.type) : concat("kind_of(", right.number, ")"), ", ",
                       kind_text(operation), ", payload_of(", left, "), payload_of(", right.number,
                       "), ", name, ")"));
  state.registers.put(slot,
                      Value{name, name, is_comparison(operation) ? NumberKind::kU24 : right.type});
}

bool PathWriter::operate(State& state, Instruction at) {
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
           concat(service("step_operate"), ", ", state.registers[a].port, ", 0, ",
                  state.registers[b].port, ", ", at.x(), ")"));
    return state.may_have_redexes = true;
  }
  return false;
}

void PathWriter::choose(State& state, Instruction at) {
  const Value value = expect_number(state, state.registers.take(at.operand(0)));
  line("if (payload_of(", value.number, ") == 0) {");
  write_path(state, at.next(), false);
  line("}");
  const std::string less = concat("make_u24(payload_of(", value.number, ") - 1)");
  state.registers.put(at.output(0), Value{less, less, NumberKind::kU24});
  write_path(std::move(state), program_.at(at.x()), false);
}

void PathWriter::match(State& state, Instruction at) {
  const std::string port = take_port(state, at, 0);
  const std::string cell = variable("Cell");
  line(cell, " = cell_of(", port, ");");
  const std::string constructor = concat("constructor_in(", port, ")");
  const bool by_shape = program_.constructors.size() > kMostListedConstructors;
  if (by_shape) expect(state, constructor + " != 0");
  line("switch (", by_shape ? concat("w.code.constructors[", constructor, "].shape") : constructor,
       ") {");
  Instruction arm = at.next();
  for (uint32 left = at.x(); left > 0; --left, arm = arm.next()) {
    if (by_shape) line("case ", arm.x(), "U:");
    for (std::size_t index = 1; !by_shape && index < program_.constructors.size(); ++index) {
      if (program_.constructors[index].shape == arm.x()) line("case ", index, ":");
    }
    State inside = state;
    read_cell(inside, at.operand(0), cell, arm);
    write_path(std::move(inside), program_.at(arm.y()), false);
  }
  line("}");
  expect(state, "false");
}

bool PathWriter::write_step(State& state, Instruction at) {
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
      read_cell(state, at.operand(0), cell, at);
      return false;
    }
    case Opcode::kCopy:
      return copy(state, at);
    case Opcode::kErase:
      return erase(state, at);
    case Opcode::kLink: {
      const std::string first = take_port(state, at, 0);
      line(service("step_link"), ", ", first, ", ", take_port(state, at, 1), ");");
      return state.may_have_redexes = true;
    }
    case Opcode::kApply:
      for (uint32 input = 0; input < at.input_count(); ++input) {
        line("w.scratch[", input, "] = ", take_port(state, at, input), ";");
      }
      define(state, at.output(0), concat(service("step_apply"), ", ", at.input_count() - 1, ")"));
      return state.may_have_redexes = true;
    case Opcode::kTally:
      line("tally(w, ", at.x(), ", ", at.detail(), ");");
      return true;
    default:
      return operate(state, at);
  }
}

void PathWriter::set_exit(State& state, const std::string& statements) {
  state.exit = exits_.size();
  exits_.push_back(state.registers.save() + statements);
}

void PathWriter::write_path(State state, Instruction at, bool changed) {
  for (;; at = at.next()) {
    if (changed) set_exit(state, hand_over(at));
    if (at.opcode() == Opcode::kSwitch) return choose(state, at);
    if (at.opcode() == Opcode::kMatch) return match(state, at);
    if (at.opcode() == Opcode::kTailCall) return tail_call(state, at);
    if (at.opcode() == Opcode::kReturn) return finish(state, at);
    if (at.opcode() == Opcode::kCall && !call(state, at)) return;
    changed = at.opcode() == Opcode::kCall || write_step(state, at);
  }
}

std::string PathWriter::take_text() {
  std::string text;
  for (const auto& [type, names] : variables_) text += concat("  ", type, " ", names, ";\n");
  text += statements_;
  for (std::size_t index : used_exits_) text += concat("exit", index, ": ", exits_[index], "\n");
  variables_.clear();
  statements_.clear();
  used_exits_.clear();
  return text;
}

}  // namespace warpfold::net
