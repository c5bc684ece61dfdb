// Working memory, cut from one allocation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/math.hpp"
#include "tensor/cpu/kernel.hpp"

namespace warpfold::cpu {

/// An odd number of cache lines, so that a buffer's lines fall into different cache sets.
constexpr std::int64_t pitch_for(std::int64_t bytes) {
  return (ceil_div(bytes, kVectorBytes) | 1) * kVectorBytes;
}

/// Kernels compute on the padding of their buffers and discard the outcome, so the memory is
/// always initialised, though not always to zero.
class Arena {
 public:
  /// Pieces of at least the given sizes, aligned for any vector. They last until the next call.
  template <std::size_t kCount>
  std::array<std::byte*, kCount> divide(const std::int64_t (&sizes)[kCount]) {
    std::size_t total = 0;
    for (const std::int64_t bytes : sizes) total += ceil_div(bytes, kVectorBytes);
    if (memory_.size() < total) memory_ = std::vector<Unit>(total);
    std::array<std::byte*, kCount> pieces{};
    Unit* next = memory_.data();
    for (std::size_t i = 0; i < kCount; ++i) {
      pieces[i] = reinterpret_cast<std::byte*>(next);
      next += ceil_div(sizes[i], kVectorBytes);
    }
    return pieces;
  }

 private:
  struct alignas(kVectorBytes) Unit {
    std::array<std::byte, kVectorBytes> bytes;
  };

  std::vector<Unit> memory_;
};

}  // namespace warpfold::cpu
