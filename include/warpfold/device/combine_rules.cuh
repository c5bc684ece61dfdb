// What each combining kind of MLIR's `gpu.subgroup_reduce` does to two numbers, and to two 32-bit
// words of narrow numbers. combine.cuh makes functors of these.
#pragma once

#include "warpfold/device/numeric.cuh"

// Declared only, so that these headers serve CUDA's types without including their definitions.
struct __half;         // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier)

namespace warpfold::device {

enum class CombiningKind {
  kAdd,
  kMul,
  kMinUI,
  kMaxUI,
  kMinSI,
  kMaxSI,
  kAnd,
  kOr,
  kXor,
  kMinNumF,
  kMaxNumF,
  kMinimumF,
  kMaximumF,
  kMin,  ///< Whichever of kMinUI, kMinSI and kMinimumF suits the type.
  kMax,
};

namespace detail {

template <class T, class... Choices>
inline constexpr bool kOneOf = (kSame<T, Choices> || ...);

template <class T>
inline constexpr bool kIsInteger = kOneOf<T, bool, char, int8, uint8, int16, uint16, int32, uint32,
                                          long, unsigned long, int64, uint64>;

template <class T>
using OwnType = If<kSame<T, __half>, Half, If<kSame<T, __nv_bfloat16>, BHalf, T>>;

template <class T>
inline constexpr bool kIsNumber = kIsInteger<T> || kIsFloating<OwnType<T>>;

template <class T>
using SignedOf =
    If<sizeof(T) == 1, int8, If<sizeof(T) == 2, int16, If<sizeof(T) == 4, int32, int64>>>;

// Rule<kind, T> computes in `Number`, which has T's bits and the signedness that the kind asks for.
template <CombiningKind kKind, class T>
struct Rule {
  using K = CombiningKind;
  static constexpr bool kFloating = kIsFloating<OwnType<T>>;
  static constexpr bool kByType = kKind == K::kMin || kKind == K::kMax;
  static constexpr bool kIgnoresNan = kKind == K::kMinNumF || kKind == K::kMaxNumF;
  static constexpr bool kForFloats = kIgnoresNan || kKind == K::kMinimumF || kKind == K::kMaximumF;
  static constexpr bool kArithmetic = kKind == K::kAdd || kKind == K::kMul;
  static constexpr bool kBitwise = kKind == K::kAnd || kKind == K::kOr || kKind == K::kXor;
  static constexpr bool kLargest = kKind == K::kMaxUI || kKind == K::kMaxSI || kKind == K::kMax ||
                                   kKind == K::kMaxNumF || kKind == K::kMaximumF;
  static constexpr bool kSigned = kKind == K::kMinSI || kKind == K::kMaxSI ||
                                  (kByType && (kIsSigned<T> || (kSame<T, char> && '\xff' < 0)));
  using Number = If<kFloating, OwnType<T>, If<kSigned, SignedOf<T>, BitsOf<T>>>;

  static_assert(kIsNumber<T>,
                "the built-in kinds combine numbers and CUDA's vectors of them: give any other "
                "type a functor of its own");
  static_assert(!kIsNumber<T> || kFloating || !kForFloats,
                "this kind is for floating-point types: use Min or Max for integers");
  static_assert(!kFloating || kForFloats || kArithmetic || kByType,
                "this kind is for integers: use Add, Mul, Min, Max or a kind that ends in F");
  static_assert(!kSame<T, bool> || kBitwise, "combine bool with And, Or or Xor");

  static WARPFOLD_INLINE Number identity() {
    if constexpr (kKind == K::kAdd && kFloating) {
      return cast<Number>(-0.0F);
    } else if constexpr (kKind == K::kMul || (kKind == K::kAnd && kSame<T, bool>)) {
      return cast<Number>(1);
    } else if constexpr (kIgnoresNan) {
      return not_a_number<Number>();
    } else if constexpr (kLargest || kKind == K::kAdd || kKind == K::kOr || kKind == K::kXor) {
      return lowest<Number>();
    } else {
      return highest<Number>();
    }
  }

  static WARPFOLD_INLINE Number apply(Number a, Number b) {
    if constexpr (kIsHalf<Number>) {
      return halves(a, b);
    } else if constexpr (kFloating) {
      return floats(a, b);
    } else {
      return static_cast<Number>(integers<Wide<Number>>(a, b));
    }
  }

  // Combines the 1- or 2-byte numbers in two words, place by place.
  static WARPFOLD_INLINE uint32 apply_packed(uint32 a, uint32 b) {
    if constexpr (kBitwise) return integers(a, b);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (kHasInstruction) return half_instruction(a, b);
#endif
#ifdef __CUDA_ARCH__
    if constexpr (!kFloating && !kBitwise && kKind != K::kMul) return integer_intrinsic(a, b);
#endif
    uint32 word = 0;
    WARPFOLD_UNROLL
    for (int shift = 0; shift < 32; shift += 8 * sizeof(T)) {
      const auto part = [shift](uint32 whole) {
        return bit_cast<Number>(static_cast<BitsOf<T>>(whole >> shift));
      };
      word |= uint32{bit_cast<BitsOf<T>>(apply(part(a), part(b)))} << shift;
    }
    return word;
  }

  // For the minima and maxima: whether `a` is strictly better. The two zeros are equal.
  static WARPFOLD_INLINE bool beats(Number a, Number b) {
    const auto x = widen(a);
    const auto y = widen(b);
    return !(kLargest ? x <= y : x >= y) && !is_nan(kIgnoresNan ? x : y);
  }

#if !defined(__CUDACC__) || __CUDA_ARCH__ >= 800
  static constexpr bool kHasRedux = !kFloating && sizeof(T) == 4 && kKind != K::kMul;

  template <class Mask>
  static WARPFOLD_DEVICE Number redux(Mask lanes, Number value) {
    if constexpr (kKind == K::kAdd) return __reduce_add_sync(lanes, value);
    if constexpr (kKind == K::kAnd) return __reduce_and_sync(lanes, value);
    if constexpr (kKind == K::kOr) return __reduce_or_sync(lanes, value);
    if constexpr (kKind == K::kXor) return __reduce_xor_sync(lanes, value);
    return kLargest ? __reduce_max_sync(lanes, value) : __reduce_min_sync(lanes, value);
  }
#else
  static constexpr bool kHasRedux = false;
#endif

 private:
  template <class Integer>
  static WARPFOLD_INLINE Integer integers(Integer a, Integer b) {
    if constexpr (kKind == K::kAdd) return a + b;
    if constexpr (kKind == K::kMul) return a * b;
    if constexpr (kKind == K::kAnd) return a & b;
    if constexpr (kKind == K::kOr) return a | b;
    if constexpr (kKind == K::kXor) return a ^ b;
    return kLargest ? greater(a, b) : lesser(a, b);
  }

  // An explicit rounding mode keeps the compiler from fusing a lane's own product into the sum,
  // which would give that lane other bits than its partner.
  template <class Real>
  static WARPFOLD_INLINE Real floats(Real a, Real b) {
#ifdef __CUDA_ARCH__
    if constexpr (kArithmetic && kSame<Real, float>) {
      return kKind == K::kAdd ? __fadd_rn(a, b) : __fmul_rn(a, b);
    } else if constexpr (kArithmetic) {
      return kKind == K::kAdd ? __dadd_rn(a, b) : __dmul_rn(a, b);
    } else if constexpr (!kIgnoresNan && kSame<Real, float> && __CUDA_ARCH__ >= 800) {
      return extreme<kLargest>(a, b);
    } else {
      const Real best = kLargest ? ::fmax(a, b) : ::fmin(a, b);
      return select(!kIgnoresNan & (is_nan(a) | is_nan(b)), not_a_number<Real>(), best);
    }
#else
    if (kIgnoresNan && is_nan(a) != is_nan(b)) return is_nan(a) ? b : a;
    const Real result = !kArithmetic ? extreme<kLargest>(a, b) : kKind == K::kAdd ? a + b : a * b;
    return is_nan(result) ? not_a_number<Real>() : result;
#endif
  }

  // A float has over twice a half's digits, so rounding twice gives what rounding once would.
  static WARPFOLD_INLINE Number halves(Number a, Number b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (kHasInstruction) return {half_instruction(a.bits, b.bits)};
#endif
    return cast<Number>(floats(widen(a), widen(b)));
  }

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  static constexpr bool kHasInstruction =
      kIsHalf<Number> && (kSame<Number, Half> || !kArithmetic || __CUDA_ARCH__ >= 900);

// clang-format off
#define WARPFOLD_HALVES(name)                                                                   \
  if constexpr (sizeof(a) == 2 && kSame<Number, Half>) {                                        \
    asm(name ".f16 %0, %0, %1;" : "+h"(a) : "h"(b));                                            \
  } else if constexpr (sizeof(a) == 2) {                                                        \
    asm(name ".bf16 %0, %0, %1;" : "+h"(a) : "h"(b));                                           \
  } else if constexpr (kSame<Number, Half>) {                                                   \
    asm(name ".f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));                                          \
  } else {                                                                                      \
    asm(name ".bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));                                         \
  }
  // clang-format on

  template <class Bits>
  static WARPFOLD_DEVICE Bits half_instruction(Bits a, Bits b) {
    if constexpr (kKind == K::kAdd) {
      WARPFOLD_HALVES("add.rn")
    } else if constexpr (kKind == K::kMul) {
      WARPFOLD_HALVES("mul.rn")
    } else if constexpr (kKind == K::kMaxNumF) {
      WARPFOLD_HALVES("max")
    } else if constexpr (kKind == K::kMinNumF) {
      WARPFOLD_HALVES("min")
    } else if constexpr (kLargest) {
      WARPFOLD_HALVES("max.NaN")
    } else {
      WARPFOLD_HALVES("min.NaN")
    }
    return a;
  }
#undef WARPFOLD_HALVES
#endif

#ifdef __CUDA_ARCH__
  static WARPFOLD_DEVICE uint32 integer_intrinsic(uint32 a, uint32 b) {
    if constexpr (sizeof(T) == 2) {
      if (kKind == K::kAdd) return __vadd2(a, b);
      if (kSigned) return kLargest ? __vmaxs2(a, b) : __vmins2(a, b);
      return kLargest ? __vmaxu2(a, b) : __vminu2(a, b);
    } else {
      if (kKind == K::kAdd) return __vadd4(a, b);
      if (kSigned) return kLargest ? __vmaxs4(a, b) : __vmins4(a, b);
      return kLargest ? __vmaxu4(a, b) : __vminu4(a, b);
    }
  }
#endif
};

}  // namespace detail
}  // namespace warpfold::device
