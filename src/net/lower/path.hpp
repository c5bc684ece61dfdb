// One path through a function that is being lowered: the net that is left, and the slots in use.
// Reducing the net writes the instructions for whatever involves a port that is not known yet.
#pragma once

#include <unordered_map>
#include <vector>

#include "net/lower/directions.hpp"
#include "net/lower/symbolic.hpp"

namespace warpfold::net::lower {

/// What all the paths of one function share.
struct Workshop {
  Program& program;
  Survey& survey;
  Directions& directions;
  std::unordered_map<Port, Operand>& constants;
  bool profile;

  uint32 start = 0;
  uint32 slot_count = 0;
  int64 effort = 0;  ///< What is left.

  /// Throws TooMuchEffort.
  void spend(std::size_t steps);
};

/// The function is left to the general rules.
struct TooMuchEffort {};

class Path {
 public:
  explicit Path(Workshop& shop) : shop_(&shop) {}

  SymbolicNet net;
  std::vector<Term> results;

  /// Pairs that `reduce` leaves, since they need the whole net to be in view: a reference with a
  /// node, and a value with a switch or a CON.
  std::vector<Pair> pending;
  uint32 interactions = 0;
  uint32 current = kNoDefinition;  ///< The last definition that was unfolded.

  /// Empties `net.active`.
  void reduce();

  bool may_unfold(uint32 definition) const;
  void unfold(uint32 definition, Term tree);

  /// `head` is a value, and `tree` a CON.
  void split(Pair pair);

  /// Leaves the pair to the general rules.
  void give_up(Pair pair);

  /// Writes the instructions that make the tree. Its loose wires become values.
  Term build(Term term);

  Term add_value();
  std::vector<Term> add_values(std::size_t count);
  void use(const std::vector<Term>& terms);

  struct Header {
    Opcode opcode;
    uint32 detail = 0;
    uint32 x = 0;
    uint32 y = 0;
  };

  /// Returns the position. Leaves the slots as they are.
  uint32 write(Header header, const std::vector<Term>& inputs, const std::vector<Term>& outputs);

  /// Uses the inputs up, and returns the outputs.
  std::vector<Term> emit(Header header, const std::vector<Term>& inputs, std::size_t outputs);

 private:
  void meet(Term a, Term b);
  void meet_nodes(Term a, Term b);
  void meet_constant(Term leaf, Term tree);
  void meet_value(Term value, Term tree);
  void operate(Term first, Term tree);
  uint32 label(const SymbolicNode& node) const;
  void push(Term a, Term b) { net.active.push_back({a, b}); }

  Workshop* shop_;
  std::vector<uint32> free_slots_;
  uint32 next_slot_ = 0;
  std::vector<uint32> recursive_unfolded_;
  int64 node_allowance_ = 400;
  int commutations_left_ = 128;
};

}  // namespace warpfold::net::lower
