#include "mlir/passes/packing.hpp"

#include <llvm/Support/CheckedArithmetic.h>
#include <mlir/IR/TypeUtilities.h>

#include <algorithm>

namespace warpfold::passes {
namespace {

namespace arith = mlir::arith;

Value to_bits(Emitter& emit, Value piece) {
  const Type bits = emit.getIntegerType(bits_in(piece.getType()));
  if (mlir::isa<VectorType>(piece.getType())) {
    const Value whole = emit.make<mlir::vector::BitCastOp>(VectorType::get({1}, bits), piece);
    return emit.make<mlir::vector::ExtractOp>(whole, 0);
  }
  return piece.getType() == bits ? piece : emit.make<arith::BitcastOp>(bits, piece);
}

Value from_bits(Emitter& emit, Value bits, Type type) {
  if (mlir::isa<VectorType>(type)) {
    const Value whole = emit.from_elements(VectorType::get({1}, bits.getType()), bits);
    return emit.make<mlir::vector::BitCastOp>(type, whole);
  }
  return bits.getType() == type ? bits : emit.make<arith::BitcastOp>(type, bits);
}

Value resize(Emitter& emit, Value integer, Type type) {
  if (integer.getType() == type) return integer;
  if (bits_in(integer.getType()) < bits_in(type)) return emit.make<arith::ExtUIOp>(type, integer);
  return emit.make<arith::TruncIOp>(type, integer);
}

}  // namespace

int64_t bits_in(Type type) {
  auto vector = mlir::dyn_cast<VectorType>(type);
  const int64_t count = vector ? vector.getNumElements() : 1;
  const int64_t each = mlir::getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  return llvm::checkedMul(count, each).value_or(INT64_MAX);
}

Values split_into_pieces(Emitter& emit, Value value) {
  const Type element = mlir::getElementTypeOrSelf(value);
  Values elements = emit.elements_of(value);
  const int64_t length = std::min<int64_t>(kWordBits / bits_in(element), std::ssize(elements));
  if (length <= 1) return elements;

  if (std::ssize(elements) % length != 0) {
    const Value zero = emit.constant(emit.getZeroAttr(element));
    elements.resize(llvm::alignTo(elements.size(), length), zero);
  }
  Values pieces;
  for (llvm::ArrayRef rest(elements); !rest.empty(); rest = rest.drop_front(length)) {
    pieces.push_back(
        emit.from_elements(VectorType::get({length}, element), rest.take_front(length)));
  }
  return pieces;
}

Value join_pieces(Emitter& emit, const Values& pieces, Type type) {
  if (pieces.front().getType() == type) return pieces.front();
  Values elements;
  for (const Value piece : pieces) elements.append(emit.elements_of(piece));
  elements.truncate(mlir::cast<VectorType>(type).getNumElements());
  return emit.from_elements(type, elements);
}

Value exchange(Emitter& emit, Value piece, int offset, int width) {
  const auto shuffle = [&](Value word) {
    return emit.make<mlir::gpu::ShuffleOp>(word, offset, width, mlir::gpu::ShuffleMode::XOR)
        .getShuffleResult();
  };
  if (piece.getType().isF32()) return shuffle(piece);

  const Value sent = to_bits(emit, piece);
  const Type type = sent.getType();
  const auto move_low_word = [&](Value bits) {
    return resize(emit, shuffle(resize(emit, bits, emit.getI32Type())), type);
  };
  Value received = move_low_word(sent);
  for (int64_t low = kWordBits; low < bits_in(type); low += kWordBits) {
    const Value shift = emit.integer(type, low);
    const Value word = move_low_word(emit.make<arith::ShRUIOp>(sent, shift));
    received = emit.make<arith::OrIOp>(received, emit.make<arith::ShLIOp>(word, shift));
  }
  return from_bits(emit, received, piece.getType());
}

}  // namespace warpfold::passes
