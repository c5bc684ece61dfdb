// Which SIMD targets are compiled, and which one runs. Include this before any Highway header.
#pragma once

// Highway's own dispatch and assertions live in libhwy, which is not linked.
#define HWY_IS_DEBUG_BUILD 0
#if defined(__x86_64__)
#define HWY_WANT_SSSE3 1
#define HWY_DISABLE_PCLMUL_AES
#define HWY_DISABLED_TARGETS (~(HWY_SSSE3 | HWY_AVX2 | HWY_AVX3))
#else
// The kernels need vectors of a fixed size, 128 bits or more.
#define HWY_COMPILE_ONLY_STATIC
#define HWY_BROKEN_EMU128 0
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif

namespace warpfold::cpu {

enum class Target { kBaseline, kAvx2, kAvx512 };

/// Throws ValueError if WARPFOLD_SIMD names a target that cannot be used.
Target active_target();

template <class Function>
Function* choose_version(Target target, Function* baseline, decltype(baseline) avx2,
                         decltype(baseline) avx512) {
  if (target == Target::kAvx512) return avx512;
  return target == Target::kAvx2 ? avx2 : baseline;
}

}  // namespace warpfold::cpu

/// The version of `function` that was compiled for `target`.
#define WARPFOLD_FOR_TARGET(target, function)                                       \
  choose_version(target, &HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), \
                 HWY_CHOOSE_AVX3(function))
