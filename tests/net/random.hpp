// Seeded choices, for the generators of nets.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "warpfold/device/net/number.hpp"

namespace warpfold::net::testing {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed * 0xD1342543DE82EF95) {}

  /// SplitMix64.
  std::uint64_t bits() {
    std::uint64_t value = state_ += 0x9E3779B97F4A7C15;
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
    value = (value ^ value >> 27) * 0x94D049BB133111EB;
    return value ^ value >> 31;
  }

  std::uint32_t below(std::uint64_t limit) { return bits() % limit; }
  bool percent(std::uint32_t chance) { return below(100) < chance; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  /// A u24, an i24 or an f24: mostly small, sometimes at an edge of its type, sometimes any.
  Number number(NumberKind type);

  /// Also symbols, casts and partial applications.
  Number any_number();

 private:
  std::uint64_t state_;
};

}  // namespace warpfold::net::testing
