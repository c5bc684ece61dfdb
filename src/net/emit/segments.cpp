#include "net/emit/segments.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "net/emit/call_table.hpp"
#include "net/emit/path_writer.hpp"
#include "warpfold/device/net/kernel_slice.cuh"

namespace warpfold::net {
namespace {

// Promoting a call has a plan for each that waits beside it. The interpreter starts larger groups.
constexpr uint32 kMostWaitingCalls = 8;

// A lane looks for its segment among this many ranges at a time.
constexpr std::size_t kRangesInGroup = 6;

// Larger frames than this are too rare to be worth the room that they would add to all others.
constexpr uint32 kLargestUsualClass = class_of_frame(26);

using Numbers = std::map<uint32, uint32>;  // Of segments, by the position of a kEnter or a kCall.

// What all functions add to.
struct Parts {
  std::map<uint32, std::string> bodies;
  std::vector<KeptCall> calls;
  uint32 registers = 1;
};

class SegmentWriter final : public PathWriter {
 public:
  SegmentWriter(const Program& program, uint32 function, NumberTypes types,
                std::set<uint32>& numeric_copies, const Numbers& numbers, Parts& parts)
      : PathWriter(program, function, types, numeric_copies), numbers_(numbers), parts_(parts) {}

  void write() {
    write_entry();
    in_entry_ = false;
    while (!unwritten_.empty()) {
      const Continuation next = std::move(unwritten_.back());
      unwritten_.pop_back();
      write_continuation(next);
      parts_.calls.push_back(next.call);
    }
  }

 private:
  struct Continuation {
    KeptCall call;
    std::vector<uint32> copied_at;  // For each of its slots, as in Value.
  };

  const Function& function() const { return program_.functions[function_]; }
  void use_registers(uint32 count) { parts_.registers = std::max(parts_.registers, count); }

  std::string service(const char* name) const override { return concat(name, "(lend(w).worker"); }

  std::string hand_over(Instruction at) const override {
    return concat("return hand_over(", function_, ", ", position(at), ");");
  }

  void note_read(const std::string& port) override { read_.insert(port); }

  // A child that a later segment gets is likely to be taken apart there.
  std::string passed_on(const Value& value) {
    if (value.number.empty() && read_.contains(value.port))
      line("prefetch_cell(", value.port, ");");
    return value.port;
  }

  void write_entry() {
    State state = {Registers(program_, function().slot_count)};
    line("[[maybe_unused]] uint32 turns = 0;");
    line("again:");
    for (uint32 slot = 0; slot < function().parameter_count; ++slot) {
      define(state, slot, concat("r[", slot, "]"));
    }
    use_registers(function().parameter_count);
    write_path(std::move(state), program_.at(function().start).next(), true);
    parts_.bodies[numbers_.at(function().start)] = take_text();
  }

  // It assumes nothing of its slots, since they may come from a frame of the interpreter's.
  void write_continuation(const Continuation& next) {
    const KeptCall& call = next.call;
    const Instruction at = program_.at(call.position);
    State state = {Registers(program_, function().slot_count)};
    state.may_have_redexes = true;
    line("pop(", call.words(), ", ", at.y() != 0, ");");
    for (uint32 index = 0; index + 1 < call.words(); ++index) {
      const bool spare = index >= call.slots.size();
      const std::string name = variable(spare ? "Cell" : "Port");
      line(name, " = ", spare ? "pointer_to" : "", "(at_top(", 1 + index, "));");
      if (spare) {
        state.registers.spare.push_back({name, 0});
      } else {
        state.registers.put(call.slots[index],
                            Value{name, {}, NumberKind::kSymbol, next.copied_at[index]});
      }
    }
    for (uint32 output = 0; output < at.output_count(); ++output) {
      define(state, at.output(output), concat("r[", output, "]"));
    }
    use_registers(at.output_count());
    in_group_at_ = at.y() != 0 ? position(at.next()) : 0;
    write_path(std::move(state), at.next(), true);
    parts_.bodies[call.segment] = take_text();
  }

  // Puts the arguments where the callee takes them, and returns the statement that goes there.
  std::string pass_arguments(State& state, Instruction at) {
    const uint32 start = program_.functions[at.x()].start;
    const auto entry = numbers_.find(start);
    for (uint32 input = 0; input < at.input_count(); ++input) {
      const std::string port = passed_on(state.registers[state.registers.take(at.operand(input))]);
      line(entry != numbers_.end() ? "r[" : "w.scratch[", input, "] = ", port, ";");
    }
    if (entry == numbers_.end()) return concat("return hand_over(", at.x(), ", ", start, ");");
    if (at.opcode() == Opcode::kCall) return concat("return call(", entry->second, ");");
    return concat("segment = ", entry->second, "; return;");
  }

  bool call(State& state, Instruction at) override {
    Registers after = state.registers;
    for (uint32 input = 0; input < at.input_count(); ++input) after.take(at.operand(input));
    KeptCall call = {function_, numbers_.at(position(at)), position(at),
                     position(at) != in_group_at_, after.live_slots()};
    if (call.words() > kLargestCallWords || at.y() > kMostWaitingCalls) {
      expect(state, "false");
      return false;
    }
    if (state.may_have_redexes) expect(state, "is_settled(w)");
    const std::string jump = pass_arguments(state, at);
    trim_spare(state, at);
    std::vector<uint32> copied_at;
    for (const uint32 slot : call.slots) {
      const Value& value = after[after.take(slot)];
      copied_at.push_back(value.copied_at);
      line("at_top(", copied_at.size(), ") = ", passed_on(value), ";");
    }
    for (const SpareCell& cell : state.registers.spare) {
      if (cell.size_class != 0 || call.words() == kLargestCallWords) {
        line(release_statement(cell));
        continue;
      }
      line("at_top(", call.words(), ") = address_of(", cell.address, ");");
      ++call.spare_count;
    }
    line("push(", call.segment, ", ", call.words(), ", ", at.y() != 0, ");");
    line(jump);
    unwritten_.push_back({std::move(call), std::move(copied_at)});
    return false;
  }

  void tail_call(State& state, Instruction at) override {
    if (state.may_have_redexes) expect(state, "is_settled(w)");
    release_spare(state);
    line("interactions += ", at.y(), ";");
    const std::string jump = pass_arguments(state, at);
    if (in_entry_ && at.x() == function_) line("if (++turns < kLoopTurns) goto again;");
    line(jump);
  }

  void finish(State& state, Instruction at) override {
    release_spare(state);
    line("interactions += ", at.y(), ";");
    for (uint32 input = 0; input < at.input_count(); ++input) {
      line("r[", input, "] = ", take_port(state, at, input), ";");
    }
    use_registers(at.input_count());
    line("return finish();");
  }

  const Numbers& numbers_;
  Parts& parts_;
  std::vector<Continuation> unwritten_;
  std::set<std::string> read_;
  bool in_entry_ = true;
  uint32 in_group_at_ = 0;  // The call that follows another of its group in this segment.
};

// A lane runs segments in the order of their numbers, several in one pass if it can. A function's
// entry comes first and its first call last, which is the way of a lane that leaves a leaf.
Numbers number_segments(const Program& program, const std::vector<bool>& selected) {
  Numbers numbers;
  for (uint32 index = 0; index < selected.size(); ++index) {
    if (!selected[index]) continue;
    std::vector<uint32> positions;
    for_each_expected(program, program.functions[index].start, [&](Instruction at) {
      if (at.opcode() != Opcode::kCall) return;
      positions.push_back(program.position(at));
    });
    positions.push_back(program.functions[index].start);
    for (; !positions.empty(); positions.pop_back())
      numbers.emplace(positions.back(), numbers.size());
  }
  return numbers;
}

std::string dispatch(std::span<const uint32> segments, const std::string& indent) {
  std::size_t step = 1;
  while (step * kRangesInGroup < segments.size()) step *= kRangesInGroup;
  std::string text;
  for (std::size_t first = 0; first < segments.size(); first += step) {
    const auto range = segments.subspan(first, std::min(step, segments.size() - first));
    text += range.size() == 1
                ? concat(indent, "if (segment == ", range[0], ") s", range[0], "(w);\n")
                : concat(indent, "if (segment - ", range[0], " <= ", range.back() - range[0],
                         ") {\n", dispatch(range, indent + "  "), indent, "}\n");
  }
  return text;
}

std::string method(const std::string& head, const std::string& body) {
  return concat("\n  WARPFOLD_NET_INLINE ", head, " {\n", body, "  }\n");
}

std::string array_text(const std::vector<uint32>& words) {
  std::string text;
  for (std::size_t index = 0; index < words.size(); ++index) {
    text += concat(index % 16 == 0 ? "\n   " : "", " ", words[index], ",");
  }
  return text;
}

}  // namespace

EmittedSegments emit_segments(const Program& program, const std::vector<bool>& selected) {
  const NumberTypes types = types_in(program);
  const Numbers numbers = number_segments(program, selected);
  Parts parts;
  uint32 usual_class = kFrameClass;
  for (uint32 index = 0; index < selected.size(); ++index) {
    if (!selected[index]) continue;
    std::set<uint32> numeric_copies;
    Parts draft;
    SegmentWriter(program, index, types, numeric_copies, numbers, draft).write();
    SegmentWriter(program, index, types, numeric_copies, numbers, parts).write();
    const uint32 size_class = program.functions[index].frame_class;
    if (size_class <= kLargestUsualClass) usual_class = std::max(usual_class, size_class);
  }

  CallTable table(program, usual_class);
  std::string functions;
  for (uint32 index = 0; index < selected.size(); ++index) {
    if (!selected[index]) continue;
    const uint32 segment = numbers.at(program.functions[index].start);
    table.add_function(index, segment);
    functions += concat("    if (entry == ", segment, ") return ", index, ";\n");
  }
  uint32 call_words = 0;
  for (const KeptCall& call : parts.calls) {
    table.add_call(call);
    call_words = std::max(call_words, call.words());
  }
  const std::vector<uint32> words = table.words();

  std::string text =
      concat("namespace warpfold::net {\n\nstruct Segments : Lane<", parts.registers,
             "> {\n  static constexpr uint32 kCallWords = ", call_words,
             ", kUsualFrameClass = ", usual_class, ", kIndexSize = ", table.index_size(),
             ", kTableWords = ", words.size(), ";\n");
  std::vector<uint32> written;
  for (const auto& [number, body] : parts.bodies) {
    text += method(concat("void s", number, "(Worker& w)"), body);
    written.push_back(number);
  }
  text += method("void run(Worker& w)", dispatch(written, "    "));
  text +=
      method("static uint32 function_of(uint32 entry)", functions + "    return kNoFunction;\n");
  return {concat(text, "};\n\n__device__ const uint32 kTable[] = {", array_text(words),
                 "\n};\n\n}  // namespace warpfold::net\n"),
          words.size()};
}

}  // namespace warpfold::net
