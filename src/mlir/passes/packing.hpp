// Moving values of any type through 32-bit shuffles.
#pragma once

#include "mlir/passes/emitter.hpp"

namespace warpfold::passes {

inline constexpr int kWordBits = 32;

/// The bits in an integer or a float, or in a vector of them. At most INT64_MAX.
int64_t bits_in(Type type);

/// Cuts a value into pieces of one type: vectors of as many elements as fit a word, the last one
/// padded with zeros, or scalars where only one fits.
Values split_into_pieces(Emitter& emit, Value value);

/// The inverse of `split_into_pieces` for a value of `type`.
Value join_pieces(Emitter& emit, const Values& pieces, Type type);

/// The piece that lane `own ^ offset` holds. Takes one shuffle for each word of it.
Value exchange(Emitter& emit, Value piece, int offset, int width);

}  // namespace warpfold::passes
