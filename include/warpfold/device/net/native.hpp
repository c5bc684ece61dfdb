// What generated functions are written with.
//
// Such a function returns its first result, and leaves the others in `results`. It has code only
// for the ports that it expects. For any other, and when the worker must stop, it puts its slots in
// `scratch` and returns what `resume` or `suspend` does.
//
// In a kernel the functions are compiled together with the runtime.
#pragma once

#include "warpfold/device/net/arithmetic.hpp"
#include "warpfold/device/net/worker.hpp"

#ifdef WARPFOLD_NET_KERNEL
#include "warpfold/device/net/run.hpp"
#define WARPFOLD_NET_SERVICE(name) name
#else
#define WARPFOLD_NET_SERVICE(name) w.services->name
#endif

#ifdef __CUDACC__
#define WARPFOLD_NET_FUNCTION static __device__
#else
#define WARPFOLD_NET_FUNCTION static
#endif

namespace warpfold::net {

WARPFOLD_NET_INLINE bool interrupted(Worker& worker) { return reached_limit(worker); }

/// A lane's worker is in local memory. Saying so makes each access to it one instruction.
WARPFOLD_NET_INLINE void locate([[maybe_unused]] Worker& worker) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isLocal(&worker));
#endif
}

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
