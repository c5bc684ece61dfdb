// What the other device headers need from the compiler. No header here includes one of NVIDIA's or
// the standard library's, so NVRTC compiles them quickly and without a toolkit.
//
// Inline PTX stands only under `#ifdef __CUDA_ARCH__`, beside portable code of the same meaning.
// A host compiler can therefore take every header, given definitions of CUDA's built-ins.
#pragma once

#ifdef __CUDACC__
#define WARPFOLD_DEVICE __device__ __forceinline__
#define WARPFOLD_INLINE __host__ __device__ __forceinline__
#define WARPFOLD_UNROLL _Pragma("unroll")
#define WARPFOLD_UNROLL_TWICE _Pragma("unroll 2")
#define WARPFOLD_NO_UNROLL _Pragma("unroll 1")
#else
#define WARPFOLD_DEVICE inline
#define WARPFOLD_INLINE inline
#define WARPFOLD_UNROLL
#define WARPFOLD_UNROLL_TWICE
#define WARPFOLD_NO_UNROLL
#endif

// Only tests change this, to check the layouts of 64-lane hardware.
#ifndef WARPFOLD_WARP_SIZE
#define WARPFOLD_WARP_SIZE 32
#endif

namespace warpfold::device {

using int8 = signed char;
using int16 = short;
using int32 = int;
using int64 = long long;
using uint8 = unsigned char;
using uint16 = unsigned short;
using uint32 = unsigned int;
using uint64 = unsigned long long;

inline constexpr int kWarpSize = WARPFOLD_WARP_SIZE;

template <class A, class B>
inline constexpr bool kSame = false;
template <class A>
inline constexpr bool kSame<A, A> = true;

template <bool kCondition, class Then, class Else>
struct Choose {
  using Type = Then;
};
template <class Then, class Else>
struct Choose<false, Then, Else> {
  using Type = Else;
};
template <bool kCondition, class Then, class Else>
using If = typename Choose<kCondition, Then, Else>::Type;

template <int kBytes>
WARPFOLD_INLINE void copy_bytes(void* to, const void* from) {
#ifdef __CUDACC__
  memcpy(to, from, kBytes);
#else
  __builtin_memcpy(to, from, kBytes);
#endif
}

template <class To, class From>
WARPFOLD_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "bit_cast needs types of one size");
  To to;
  copy_bytes<sizeof(To)>(&to, &from);
  return to;
}

/// Chooses between values. `?:` on two structs chooses between their addresses, which forces them
/// out of registers.
template <class T>
WARPFOLD_INLINE T select(bool condition, T then, T otherwise) {
  if (condition) otherwise = then;
  return otherwise;
}

template <class T>
WARPFOLD_INLINE constexpr T lesser(T left, T right) {
  return right < left ? right : left;
}

template <class T>
WARPFOLD_INLINE constexpr T greater(T left, T right) {
  return left < right ? right : left;
}

WARPFOLD_INLINE constexpr bool is_power_of_two(int64 value) {
  return value > 0 && (value & (value - 1)) == 0;
}

}  // namespace warpfold::device
