// Addresses in a net are always the host's, so a heap moves between devices as plain bytes. A
// kernel adds the distance to the card's copy each time that it follows one.
#pragma once

#include "warpfold/device/net/number.hpp"

namespace warpfold::net {

/// The heap as a kernel sees it. kernel_heap.cuh describes the shelves.
struct Arena {
  uint64 shift;
  uint64 start;  ///< An address.
  uint64 bytes;
  uint64 low_memory_address;  ///< The slice ends once fresh cells come from here.
  uint64* used_bytes;         ///< It passes `bytes` when the memory runs out.
  uint32* stop;
  uint64* shelves;  ///< `shelf_count` for each size class.
  uint32 shelf_count;
};

#ifdef WARPFOLD_NET_KERNEL
// Unlike a kernel's parameter, every function can read this, and at no cost.
extern "C" {
__constant__ Arena warpfold_net_arena;
}
WARPFOLD_INLINE uint64 heap_shift() { return warpfold_net_arena.shift; }
#else
inline constexpr const char* kArenaVariable = "warpfold_net_arena";
constexpr uint64 heap_shift() { return 0; }
#endif

template <class Object = uint64>
WARPFOLD_INLINE Object* pointer_to(uint64 address) {
#ifdef __CUDA_ARCH__
  return static_cast<Object*>(__cvta_global_to_generic(address + heap_shift()));
#else
  return reinterpret_cast<Object*>(address + heap_shift());
#endif
}

WARPFOLD_INLINE uint64 address_of(const void* pointer) {
  return reinterpret_cast<uint64>(pointer) - heap_shift();
}

/// A pointer, or null, that is kept as an address.
template <class Object>
class Link {
 public:
  Link() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  WARPFOLD_INLINE Link(Object* pointer) : address_(pointer == nullptr ? 0 : address_of(pointer)) {}
  // NOLINTNEXTLINE(google-explicit-constructor)
  WARPFOLD_INLINE operator Object*() const { return address_ == 0 ? nullptr : operator->(); }
  WARPFOLD_INLINE Object* operator->() const { return pointer_to<Object>(address_); }

 private:
  uint64 address_;
};

}  // namespace warpfold::net
