// What the generated code holds in variables at one point of a function.
#pragma once

#include <string>
#include <vector>

#include "net/program.hpp"

namespace warpfold::net {

struct Value {
  std::string port;    ///< An expression.
  std::string number;  ///< Also one, once the port is known to be a u24, an i24 or an f24.
  NumberKind type = NumberKind::kSymbol;  ///< That number's, if it is known.
  uint32 copied_at = 0;                   ///< The first of the copies that led to it, if any.
};

/// A cell whose node has been read. It is kept for the next node of its size, which saves two trips
/// to the free list, and keeps a tree that is rebuilt where it was.
struct SpareCell {
  std::string address;
  uint32 size_class;
  Operand source = 0;  ///< Where its port was.
};

class Registers {
 public:
  explicit Registers(const Program& program, uint32 slot_count)
      : program_(&program), slots_(slot_count, kDead) {}

  std::vector<SpareCell> spare;

  /// Uses the operand up. Returns an index that stays valid, and that copies of a number share.
  std::size_t take(Operand operand);
  Value& operator[](std::size_t index) { return values_[index]; }

  void put(uint32 slot, std::size_t index) { slots_[slot] = index; }
  void put(uint32 slot, Value value);

  /// The slots that hold something, in order.
  std::vector<uint32> live_slots() const;

  /// Statements that free the spare cells, and put the live slots in `scratch`.
  std::string save() const;

 private:
  static constexpr std::size_t kDead = SIZE_MAX;

  const Program* program_;
  std::vector<std::size_t> slots_;
  std::vector<Value> values_;
};

std::string release_statement(const SpareCell& cell);

}  // namespace warpfold::net
