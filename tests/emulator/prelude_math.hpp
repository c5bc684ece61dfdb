// The arithmetic built-ins of CUDA, for a host compiler.
#pragma once

// The names are CUDA's.
// NOLINTBEGIN
using size_t = decltype(sizeof(0));

extern "C" void* memcpy(void*, const void*, size_t) noexcept;
extern "C" void* memset(void*, int, size_t) noexcept;

#define WARPFOLD_UNARY(name)                \
  extern "C" double name(double) noexcept;  \
  extern "C" float name##f(float) noexcept; \
  inline float name(float x) { return name##f(x); }
#define WARPFOLD_BINARY(name)                      \
  extern "C" double name(double, double) noexcept; \
  extern "C" float name##f(float, float) noexcept; \
  inline float name(float x, float y) { return name##f(x, y); }
// clang-format off
WARPFOLD_UNARY(fabs) WARPFOLD_UNARY(sqrt) WARPFOLD_UNARY(cbrt)
WARPFOLD_UNARY(exp) WARPFOLD_UNARY(exp2) WARPFOLD_UNARY(expm1)
WARPFOLD_UNARY(log) WARPFOLD_UNARY(log2) WARPFOLD_UNARY(log10) WARPFOLD_UNARY(log1p)
WARPFOLD_UNARY(sin) WARPFOLD_UNARY(cos) WARPFOLD_UNARY(tan)
WARPFOLD_UNARY(asin) WARPFOLD_UNARY(acos) WARPFOLD_UNARY(atan)
WARPFOLD_UNARY(sinh) WARPFOLD_UNARY(cosh) WARPFOLD_UNARY(tanh)
WARPFOLD_UNARY(erf) WARPFOLD_UNARY(erfc)
WARPFOLD_UNARY(floor) WARPFOLD_UNARY(ceil) WARPFOLD_UNARY(trunc)
WARPFOLD_UNARY(round) WARPFOLD_UNARY(rint) WARPFOLD_UNARY(nearbyint)
WARPFOLD_BINARY(fmin) WARPFOLD_BINARY(fmax) WARPFOLD_BINARY(fmod) WARPFOLD_BINARY(pow)
WARPFOLD_BINARY(atan2) WARPFOLD_BINARY(hypot) WARPFOLD_BINARY(copysign) WARPFOLD_BINARY(nextafter)
#undef WARPFOLD_UNARY
#undef WARPFOLD_BINARY

extern "C" double fma(double, double, double) noexcept;
// clang-format on
extern "C" float fmaf(float, float, float) noexcept;
extern "C" double ldexp(double, int) noexcept;
extern "C" float ldexpf(float, int) noexcept;
inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float __expf(float x) { return expf(x); }
inline float __logf(float x) { return logf(x); }
inline float __fdividef(float x, float y) { return x / y; }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline bool isnan(double x) { return __builtin_isnan(x); }
inline bool isinf(double x) { return __builtin_isinf(x); }
inline bool isfinite(double x) { return __builtin_isfinite(x); }
inline bool signbit(double x) { return __builtin_signbit(x); }

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed = (reversed << 1) | ((x >> bit) & 1);
  return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = (static_cast<unsigned long long>(high) << 32) | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= ((bytes >> 8 * ((selector >> 4 * i) & 7)) & 0xff) << 8 * i;
  return result;
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (((static_cast<unsigned long long>(high) << 32) | low) << (shift & 31)) >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return ((static_cast<unsigned long long>(high) << 32) | low) >> (shift & 31);
}

inline unsigned __umulhi(unsigned x, unsigned y) {
  return (static_cast<unsigned long long>(x) * y) >> 32;
}
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (static_cast<__uint128_t>(x) * y) >> 64;
}
// NOLINTEND
