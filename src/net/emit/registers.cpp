#include "net/emit/registers.hpp"

#include <utility>

#include "base/text.hpp"

namespace warpfold::net {

std::size_t Registers::take(Operand operand) {
  if (operand < kConstantBit) return std::exchange(slots_[operand], kDead);
  const Port port = program_->constants[operand - kConstantBit];
  Value& value = values_.emplace_back();
  value.port = concat(port, "ULL");
  if (const Number number = number_in(port); is_type(kind_of(number))) {
    value.number = concat(number, "U");
    value.type = kind_of(number);
  }
  return values_.size() - 1;
}

void Registers::put(uint32 slot, Value value) {
  slots_[slot] = values_.size();
  values_.push_back(std::move(value));
}

std::vector<uint32> Registers::live_slots() const {
  std::vector<uint32> live;
  for (uint32 slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot] != kDead) live.push_back(slot);
  }
  return live;
}

std::string Registers::save() const {
  std::string text;
  for (const SpareCell& cell : spare) text += release_statement(cell) + " ";
  for (const uint32 slot : live_slots()) {
    text += concat("w.scratch[", slot, "] = ", values_[slots_[slot]].port, "; ");
  }
  return text;
}

std::string release_statement(const SpareCell& cell) {
  return concat("release(w, ", cell.address, ", ", cell.size_class, ");");
}

}  // namespace warpfold::net
