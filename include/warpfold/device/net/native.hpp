// What generated code is written with. It has code only for the ports that it expects, and hands
// any other to the interpreter, with its slots in `scratch`.
//
// A function for the CPU returns its first result, and leaves the others in `results`. To hand
// over, and when the worker must stop, it returns what `resume` or `suspend` does. kernel_lane.cuh
// describes the code for a GPU.
#pragma once

#include "warpfold/device/net/arithmetic.hpp"
#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {

using Cell = Port*;

/// A CON has no label, so the tag folds into the offsets of its children.
WARPFOLD_NET_INLINE Cell cell_of_con(Port port) {
  return pointer_to(port - static_cast<Port>(Tag::kCon));
}

WARPFOLD_NET_INLINE bool read_u24(Port port, uint32& payload) {
  if (WARPFOLD_NET_RARE(!is_u24(port))) {
    if (tag_of(port) != Tag::kReference || !is_u24(port >> 32)) return false;
    port >>= 32;
  }
  payload = payload_of(static_cast<Number>(port));
  return true;
}

/// True of a u24, an i24 and an f24.
WARPFOLD_NET_INLINE bool read_number(Port port, Number& number) {
  if (WARPFOLD_NET_RARE(tag_of(port) != Tag::kNumber)) port = number_in(port);
  number = static_cast<Number>(port);
  return is_type(kind_of(number));
}

/// Where a program has no number of some type, its case is left out.
template <bool kSigned, bool kFloat>
WARPFOLD_NET_INLINE bool operate_on(NumberKind type, NumberKind operation, uint32 left,
                                    uint32 right, Number& result) {
  if (divides_by_zero(type, operation, left, right)) return false;
  if (type == NumberKind::kU24) {
    result = operate_u24(operation, left, right);
  } else if (kSigned && type == NumberKind::kI24) {
    result = operate_i24(operation, left, right);
  } else if (kFloat && type == NumberKind::kF24) {
    result = operate_f24(operation, left, right);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpfold::net
