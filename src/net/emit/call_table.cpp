#include "net/emit/call_table.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "warpfold/device/net/kernel_table.cuh"

namespace warpfold::net {

template <class Record>
void CallTable::append(const Record& record) {
  const auto words = std::bit_cast<std::array<uint32, sizeof(Record) / sizeof(uint32)>>(record);
  records_.insert(records_.end(), words.begin(), words.end());
}

void CallTable::add_function(uint32 function, uint32 segment) {
  const uint32 count = program_.functions[function].parameter_count;
  keyed_[key_of_entrance(program_.functions[function].start)] = here();
  append(Entrance{segment, count, 0, 0});
  for (uint32 slot = 0; slot < count; ++slot) records_.push_back(slot);
}

void CallTable::add_outputs(Instruction call) {
  for (uint32 index = 0; index < call.output_count(); ++index)
    records_.push_back(call.output(index));
}

void CallTable::add_call(const KeptCall& call) {
  const Instruction at = program_.at(call.position);
  add_promotion(call);
  keyed_[key_of_delivery(call.position)] = here();
  append(Delivery{at.output_count(), call.first_of_group && at.y() == 0 ? 1U : 0U});
  add_outputs(at);
  if (at.y() != 0) return;

  keyed_[key_of_entrance(program_.position(at.next()))] = here();
  append(Entrance{call.segment, at.output_count(), call.words(), call.spare_count});
  add_outputs(at);
  records_.insert(records_.end(), call.slots.begin(), call.slots.end());
}

void CallTable::add_promotion(const KeptCall& call) {
  std::map<uint32, uint32> words;  // By slot.
  for (const uint32 slot : call.slots) words.emplace(slot, 1 + words.size());
  std::vector<Instruction> waiting;
  Instruction after = program_.at(call.position);
  promotions_[call.segment] = here();
  append(Promotion{call.words(), call.spare_count, after.y()});
  for (uint32 left = after.y(); left > 0; --left) waiting.push_back(after = after.next());

  std::map<uint32, uint32> own = words;
  for (const Instruction other : waiting) {
    for (uint32 input = 0; input < other.input_count(); ++input) own.erase(other.operand(input));
  }
  const auto class_of = [this](uint32 function) {
    return std::max(program_.functions[function].frame_class, usual_class_);
  };
  append(FramePlan{class_of(call.function), program_.position(after.next()), call.position,
                   static_cast<uint32>(own.size())});
  for (const auto& [slot, word] : own) records_.push_back(word << 16 | slot);

  for (; !waiting.empty(); waiting.pop_back()) {
    const Instruction other = waiting.back();
    append(FramePlan{class_of(other.x()), program_.functions[other.x()].start,
                     program_.position(other), other.input_count()});
    for (uint32 input = 0; input < other.input_count(); ++input) {
      const Operand operand = other.operand(input);
      const bool constant = operand >= kConstantBit;
      records_.push_back((constant ? kConstantWord : words.at(operand)) << 16 | input);
      if (constant) records_.push_back(operand - kConstantBit);
    }
  }
}

uint32 CallTable::index_size() const {
  return static_cast<uint32>(std::bit_ceil(3 * keyed_.size() + 1));
}

std::vector<uint32> CallTable::words() const {
  const std::size_t size = index_size();
  const std::size_t segments = promotions_.empty() ? 0 : promotions_.rbegin()->first + 1;
  std::vector<uint32> table(2 * size + segments);
  const auto start = static_cast<uint32>(table.size());
  for (const auto& [key, place] : keyed_) {
    std::size_t pair = first_pair_for(key, index_size());
    while (table[2 * pair] != 0) pair = (pair + 1) % size;
    table[2 * pair] = key;
    table[2 * pair + 1] = start + place;
  }
  for (const auto& [segment, place] : promotions_) table[2 * size + segment] = start + place;
  table.insert(table.end(), records_.begin(), records_.end());
  return table;
}

}  // namespace warpfold::net
