// Writes a function's instructions as statements. How it calls and returns is left to the device.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "net/emit/registers.hpp"

namespace warpfold::net {

/// Beside u24, which every program has.
struct NumberTypes {
  bool has_i24 = false;
  bool has_f24 = false;
};

NumberTypes types_in(const Program& program);

class PathWriter {
 public:
  /// Write each function twice with the same `numeric_copies`. The first pass finds the copies of
  /// what is later used as a number. The second checks those at once, so that they need no code.
  PathWriter(const Program& program, uint32 function, NumberTypes types,
             std::set<uint32>& numeric_copies)
      : program_(program), function_(function), types_(types), numeric_copies_(numeric_copies) {}
  virtual ~PathWriter() = default;

 protected:
  struct State {
    Registers registers;
    /// Hands the function to the interpreter as it was after its last effect on the heap.
    std::size_t exit = 0;
    bool polled = false;
    bool may_have_redexes = false;
  };

  /// The start of a call of that function of steps.hpp, up to and with the worker.
  virtual std::string service(const char* name) const = 0;
  /// Statements that go on in the interpreter at `at`, with the slots in `scratch`.
  virtual std::string hand_over(Instruction at) const = 0;
  /// The variable holds a port that was just read from a cell.
  virtual void note_read(const std::string& /*port*/) {}
  /// False if the path ends here.
  virtual bool call(State& state, Instruction at) = 0;
  virtual void tail_call(State& state, Instruction at) = 0;
  virtual void finish(State& state, Instruction at) = 0;

  /// `changed` says that the state needs a new exit.
  void write_path(State state, Instruction at, bool changed);
  /// The declarations, statements and exits that were written since the last call.
  std::string take_text();

  template <class... Parts>
  void line(const Parts&... parts) {
    statements_ += concat("  ", parts..., "\n");
  }
  std::string variable(const std::string& type);
  uint32 position(Instruction at) const { return program_.position(at); }
  void set_exit(State& state, const std::string& statements);
  void expect(const State& state, const std::string& condition);
  static std::string take_port(State& state, Instruction at, uint32 input);
  std::string define(State& state, uint32 slot, const std::string& expression);
  /// Frees the spare cells that no path from here can use.
  void trim_spare(State& state, Instruction from);
  void release_spare(State& state);

  const Program& program_;
  uint32 function_;

 private:
  Value expect_number(State& state, std::size_t index);
  void read_cell(State& state, Operand source, const std::string& address, Instruction outputs);
  void write_cell(State& state, Instruction at, uint32 tag);
  void compute(State& state, uint32 slot, NumberKind operation, const std::string& left,
               const Value& right);
  void choose(State& state, Instruction at);
  void match(State& state, Instruction at);

  // These return whether they had an effect on the heap.
  bool copy(State& state, Instruction at);
  bool erase(State& state, Instruction at);
  bool operate(State& state, Instruction at);
  bool write_step(State& state, Instruction at);

  NumberTypes types_;
  std::set<uint32>& numeric_copies_;
  std::string statements_;
  std::map<std::string, std::string> variables_;  // By type.
  int variable_count_ = 0;
  std::vector<std::string> exits_;
  std::set<std::size_t> used_exits_;
};

}  // namespace warpfold::net
