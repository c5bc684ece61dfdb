// Copies between strided elements and dense buffers. No address needs any alignment.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/cpu/target.hpp"

namespace warpfold::cpu {

/// Strides count elements, and have either sign.
struct Span {
  std::int64_t extent;
  std::int64_t stride;
};

/// For prefetching, which may name any address.
inline const std::byte* beyond(const std::byte* address, std::int64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic must stay inside the array
  return reinterpret_cast<const std::byte*>(reinterpret_cast<std::uintptr_t>(address) + bytes);
}

/// Copies a matrix, so that each of its lines is dense and starts `pitch_bytes` after the last.
/// It may also read, and ignore, gaps of less than a page between the matrix's elements.
using Gather = void(const std::byte* source, Span lines, Span along, std::byte* buffer,
                    std::int64_t pitch_bytes);

Gather* gather_for(Target target, int element_bytes);

/// The inverse, for one line.
void scatter(const std::byte* buffer, int element_bytes, Span along, std::byte* destination);

}  // namespace warpfold::cpu
