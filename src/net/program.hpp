// A book in the form that the engines run.
#pragma once

#include <cstdint>
#include <vector>

#include "net/book.hpp"
#include "warpfold/device/net/code.hpp"

namespace warpfold::net {

/// Owns the tables that `Code` points to. Lowering adds definitions after the book's own.
struct Program {
  std::vector<uint32> words;
  std::vector<Port> constants;
  std::vector<Function> functions;
  std::vector<Constructor> constructors = {{}};
  std::vector<Template> templates;
  std::vector<Port> template_ports;
  uint64 late_rules = 0;

  std::vector<Port> references;  ///< By definition.

  Program();

  Code code() const;
  Instruction at(uint32 position) const { return {words.data() + position}; }
  uint32 position(Instruction at) const { return static_cast<uint32>(at.words - words.data()); }

  /// The port of a tree that is a reference, a number or the eraser.
  Port leaf(Tree tree) const;

  /// Appends the next definition's template. `origin` is the definition to blame for its faults.
  void add_template(const Net& net, uint32 origin, uint32 entry);
};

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

constexpr Tag tag_for(Kind kind) {
  return static_cast<Tag>(static_cast<int>(kind) - static_cast<int>(Kind::kCon) +
                          static_cast<int>(Tag::kCon));
}

constexpr Kind kind_for(Tag tag) {
  return static_cast<Kind>(static_cast<int>(tag) - static_cast<int>(Tag::kCon) +
                           static_cast<int>(Kind::kCon));
}

/// The tree of a port for which `is_leaf` holds.
Tree leaf_tree(Port port);

/// Templates alone, with the rules in the order of HVM2's Rust runtime.
Program plain_program(const Book& book);

}  // namespace warpfold::net
