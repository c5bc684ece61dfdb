// What the expressions of a reduction that is compiled at run time may call, on either device.
#pragma once

#include "warpfold/device/reducer.cuh"

namespace warpfold::device::expressions {

/// An element as an expression sees it: promoted as C++ would, and float for the 16-bit floats.
template <class T>
using Value = If<kSame<T, Bool>, bool, If<(sizeof(T) >= 4), T, If<kIsHalf<T>, float, int32>>>;

/// The type that a math function works in.
template <class... Types>
using Real = If<(kSame<Types, double> || ...) || !(kSame<Types, float> || ...), double, float>;

/// Converts as `cast` does, so floats saturate when they become integers. No name of a user's
/// starts with an underscore, and so none can hide this.
template <class To, class From>
WARPFOLD_INLINE void _assign(To& to, From value) {  // NOLINT(readability-identifier-naming)
  if constexpr (!requires { value * 1; }) {
    static_assert(sizeof(From) == 0, "the expression must give a number");
  } else if constexpr (kSame<To, bool>) {
    to = value != 0;
  } else {
    to = cast<To>(+value);
  }
}

#ifdef __CUDACC__
#define WARPFOLD_MATH_NAME(name) ::name
#else
#define WARPFOLD_MATH_NAME(name) __builtin_##name
#endif

#define WARPFOLD_MATH(name)                                         \
  template <class... Types>                                         \
  WARPFOLD_INLINE Real<Types...> name(Types... x) {                 \
    if constexpr (kSame<Real<Types...>, float>) {                   \
      return WARPFOLD_MATH_NAME(name##f)(static_cast<float>(x)...); \
    } else {                                                        \
      return WARPFOLD_MATH_NAME(name)(static_cast<double>(x)...);   \
    }                                                               \
  }

// clang-format off
WARPFOLD_MATH(sqrt) WARPFOLD_MATH(cbrt) WARPFOLD_MATH(pow) WARPFOLD_MATH(hypot) WARPFOLD_MATH(fma)
WARPFOLD_MATH(exp) WARPFOLD_MATH(exp2) WARPFOLD_MATH(expm1)
WARPFOLD_MATH(log) WARPFOLD_MATH(log2) WARPFOLD_MATH(log10) WARPFOLD_MATH(log1p)
WARPFOLD_MATH(sin) WARPFOLD_MATH(cos) WARPFOLD_MATH(tan)
WARPFOLD_MATH(asin) WARPFOLD_MATH(acos) WARPFOLD_MATH(atan) WARPFOLD_MATH(atan2)
WARPFOLD_MATH(sinh) WARPFOLD_MATH(cosh) WARPFOLD_MATH(tanh) WARPFOLD_MATH(erf) WARPFOLD_MATH(erfc)
WARPFOLD_MATH(floor) WARPFOLD_MATH(ceil) WARPFOLD_MATH(trunc) WARPFOLD_MATH(round)
WARPFOLD_MATH(rint) WARPFOLD_MATH(fmod) WARPFOLD_MATH(copysign)
WARPFOLD_MATH(fabs) WARPFOLD_MATH(fmin) WARPFOLD_MATH(fmax)
// clang-format on

#undef WARPFOLD_MATH
#undef WARPFOLD_MATH_NAME

    /// NaN wins, as in the built-in operations.
    template <class A, class B>
    WARPFOLD_INLINE auto max(A a, B b) -> decltype(a + b) {
  return extreme<true, decltype(a + b)>(a, b);
}

template <class A, class B>
WARPFOLD_INLINE auto min(A a, B b) -> decltype(a + b) {
  return extreme<false, decltype(a + b)>(a, b);
}

template <class T>
WARPFOLD_INLINE T abs(T x) {
  if constexpr (kIsSigned<T>) return x < 0 ? -x : x;
  if constexpr (kIsFloating<T>) return magnitude(x);
  return x;
}

template <class T>
WARPFOLD_INLINE bool isnan(T x) {
  return is_nan(x);
}

template <class T>
WARPFOLD_INLINE bool isinf(T x) {
  return kIsFloating<T> && abs(x) == highest<T>();
}

template <class T>
WARPFOLD_INLINE bool isfinite(T x) {
  return !kIsFloating<T> || abs(x) < highest<T>();
}

}  // namespace warpfold::device::expressions
