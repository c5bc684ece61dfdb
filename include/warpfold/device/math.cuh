// Elementary functions on float and double, for the host and the device.
#pragma once

#include "warpfold/device/numeric.cuh"

#ifdef __CUDACC__
#define WARPFOLD_MATH(name, value) \
  (kSame<T, float> ? ::name##f(value) : ::name(static_cast<double>(value)))
#else
#define WARPFOLD_MATH(name, value) \
  (kSame<T, float> ? __builtin_##name##f(value) : __builtin_##name(value))
#endif

namespace warpfold::device {

inline constexpr float kLog2E = 1.44269504088896340736F;

template <class T>
WARPFOLD_INLINE T square_root(T value) {
  return WARPFOLD_MATH(sqrt, value);
}

template <class T>
WARPFOLD_INLINE T natural_log(T value) {
  return WARPFOLD_MATH(log, value);
}

template <class T>
WARPFOLD_INLINE T binary_log(T value) {
  return WARPFOLD_MATH(log2, value);
}

template <class T>
WARPFOLD_INLINE T binary_exp(T value) {
  return WARPFOLD_MATH(exp2, value);
}

/// 2^value within two ulps, in one instruction. A result below 2^-126 may be flushed to zero.
WARPFOLD_INLINE float quick_binary_exp(float value) {
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return value < -126 ? 0 : binary_exp(value);
#endif
}

/// e^value, for a term of a sum that is at least one, so that flushing does no harm.
template <class T>
WARPFOLD_INLINE T exp_term(T value) {
  if constexpr (kSame<T, float>) {
    return quick_binary_exp(value * kLog2E);
  } else {
    return WARPFOLD_MATH(exp, value);
  }
}

}  // namespace warpfold::device

#undef WARPFOLD_MATH
