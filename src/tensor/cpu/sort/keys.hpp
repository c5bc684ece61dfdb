// Turns elements into signed integer keys, such that the element that comes first has the least
// key and elements that tie have equal ones.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/cpu/target.hpp"
#include "warpfold/dtype.hpp"

namespace warpfold::cpu::sorting {

/// A block's length is a multiple of this, which fills whole vectors of any type.
inline constexpr std::int64_t kLeastBlock = 64;

/// Keys are int64 for elements of eight bytes, and otherwise int32. The elements are dense, at any
/// alignment.
struct KeyKernels {
  void (*convert)(const std::byte* elements, std::int64_t count, bool descending, void* keys);

  /// The least key of each of `blocks` blocks.
  void (*block_minima)(const std::byte* elements, std::int64_t blocks, std::int64_t block,
                       bool descending, void* keys);

  /// The inverse of `convert`, except that every zero is positive and every NaN the same.
  void (*restore)(const void* keys, std::int64_t count, bool descending, std::byte* elements);

  /// Copies the zeros of either sign, and returns the end of the copy. For floating types.
  std::byte* (*copy_zeros)(const std::byte* elements, std::int64_t count, std::byte* zeros);
};

KeyKernels key_kernels(Target target, DType type);

}  // namespace warpfold::cpu::sorting
