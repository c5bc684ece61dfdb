// Functors for every combining kind of MLIR's `gpu.subgroup_reduce`, and for argmax and argmin.
//
// They take integers of 8 to 64 bits, float, double, `__half` and `__nv_bfloat16` (or Half and
// BHalf), and CUDA's vectors of those, such as `__half2` and `float4`, place by place. Integers
// wrap, and floats round in their own type at every step.
#pragma once

#include "warpfold/device/combine_rules.cuh"
#include "warpfold/device/lanes.cuh"
#include "warpfold/device/order.cuh"

namespace warpfold::device {

namespace detail {

template <class T>
struct Places {
  using Element = T;
};

// CUDA's vectors have members x, y and perhaps z and w, of one type, and nothing else.
template <class T>
requires(kSame<decltype(T::x), decltype(T::y)> &&
         (sizeof(T) == 2 * sizeof(T::x) ||
          (sizeof(T) == 3 * sizeof(T::x) &&
           requires { requires kSame<decltype(T::z), decltype(T::x)>; }) ||
          (sizeof(T) == 4 * sizeof(T::x) && requires {
            requires kSame<decltype(T::z), decltype(T::x)> && kSame<decltype(T::w), decltype(T::x)>;
          }))) struct Places<T> {
  using Element = decltype(T::x);
};

template <class T>
using ElementOf = typename Places<T>::Element;

// The T whose every piece is `change` of the same pieces of `a` and `b`.
template <class Piece, class T, class Change>
WARPFOLD_INLINE T piecewise(T a, const T& b, const Change& change) {
  Piece left[sizeof(T) / sizeof(Piece)];
  Piece right[sizeof(T) / sizeof(Piece)];
  copy_bytes<sizeof(T)>(left, &a);
  copy_bytes<sizeof(T)>(right, &b);
  WARPFOLD_UNROLL
  for (int i = 0; i < static_cast<int>(sizeof(T) / sizeof(Piece)); ++i) {
    left[i] = change(left[i], right[i]);
  }
  copy_bytes<sizeof(T)>(&a, left);
  return a;
}

}  // namespace detail

template <CombiningKind kKind>
struct Combining {
  static constexpr bool kCommutative = true;

  template <class T>
  using Rule = detail::Rule<kKind, detail::ElementOf<T>>;

  template <class T>
  WARPFOLD_INLINE T operator()(const T& left, const T& right) const {
    using Number = typename Rule<T>::Number;
    if constexpr (sizeof(Number) < 4 && sizeof(T) % 4 == 0) {
      return detail::piecewise<uint32>(
          left, right, [](uint32 a, uint32 b) { return Rule<T>::apply_packed(a, b); });
    } else {
      return detail::piecewise<Number>(left, right,
                                       [](Number a, Number b) { return Rule<T>::apply(a, b); });
    }
  }

  /// The value that changes no other: -0.0 for a float sum, and NaN for MinNumF and MaxNumF.
  template <class T>
  static WARPFOLD_INLINE T identity() {
    using Number = typename Rule<T>::Number;
    return detail::piecewise<Number>(T{}, T{}, [](Number, Number) { return Rule<T>::identity(); });
  }

  /// Combines two words that are filled with values of the narrow type T.
  template <class T>
  WARPFOLD_INLINE uint32 packed(uint32 left, uint32 right) const {
    return Rule<T>::apply_packed(left, right);
  }

  template <class T>
  requires(sizeof(T) == 4 && Rule<T>::kHasRedux) WARPFOLD_DEVICE T whole_warp(T value)
  const {
    return bit_cast<T>(Rule<T>::redux(kAllLanes, bit_cast<typename Rule<T>::Number>(value)));
  }

  /// Narrower floats have one NaN, but double arithmetic passes on the payload of an operand.
  template <class T>
  requires kSame < detail::ElementOf<T>,
  double > WARPFOLD_INLINE T settled(const T& result) const {
    return detail::piecewise<double>(
        result, result, [](double a, double) { return is_nan(a) ? not_a_number<double>() : a; });
  }
};

using Add = Combining<CombiningKind::kAdd>;
using Mul = Combining<CombiningKind::kMul>;
using And = Combining<CombiningKind::kAnd>;
using Or = Combining<CombiningKind::kOr>;
using Xor = Combining<CombiningKind::kXor>;
/// These four read the bits as unsigned or as signed, whatever the integer's type.
using MinUI = Combining<CombiningKind::kMinUI>;
using MaxUI = Combining<CombiningKind::kMaxUI>;
using MinSI = Combining<CombiningKind::kMinSI>;
using MaxSI = Combining<CombiningKind::kMaxSI>;
/// A NaN loses to a number, as in `fminf` and `fmaxf`.
using MinNumF = Combining<CombiningKind::kMinNumF>;
using MaxNumF = Combining<CombiningKind::kMaxNumF>;
/// Any NaN gives NaN, and -0 is below +0.
using MinimumF = Combining<CombiningKind::kMinimumF>;
using MaximumF = Combining<CombiningKind::kMaximumF>;
/// Integers by their own signedness, and floats as MinimumF and MaximumF.
using Min = Combining<CombiningKind::kMin>;
using Max = Combining<CombiningKind::kMax>;

template <class T, class Index = int32>
struct Indexed {
  using Value = T;

  T value;
  Index index;

  template <class Move>
  WARPFOLD_DEVICE void move_members(const Move& move) {
    value = detail::move_words(value, move);
    index = detail::move_words(index, move);
  }
};

/// Keeps the better of two Indexed values by Kind, one of the minima or maxima, and of equal ones
/// that with the lower index. NaN wins unless Kind ignores it, and the two zeros are equal. Values
/// with one index must have the same bits.
template <class Kind>
struct WithIndex {
  static constexpr bool kCommutative = true;

  template <class T, class Index>
  WARPFOLD_INLINE Indexed<T, Index> operator()(const Indexed<T, Index>& left,
                                               const Indexed<T, Index>& right) const {
    using Rule = typename Kind::template Rule<T>;
    static_assert(!Rule::kArithmetic && !Rule::kBitwise,
                  "only a minimum or a maximum has an index");
    const auto a = bit_cast<typename Rule::Number>(left.value);
    const auto b = bit_cast<typename Rule::Number>(right.value);
    const bool take = Rule::beats(b, a) | (!Rule::beats(a, b) & (right.index < left.index));
    return {select(take, right.value, left.value), select(take, right.index, left.index)};
  }

#if !defined(__CUDACC__) || __CUDA_ARCH__ >= 800
  /// Three `redux` instructions: the best key, its lowest index, and that lane's bits.
  template <class T, class Index>
  requires(sizeof(T) == 4 && kSame<detail::ElementOf<T>, T> &&
           (kSame<Index, int32> || kSame<Index, uint32>))
      WARPFOLD_DEVICE Indexed<T, Index> whole_warp(const Indexed<T, Index>& own)
  const {
    using Rule = typename Kind::template Rule<T>;
    static_assert(!Rule::kArithmetic && !Rule::kBitwise,
                  "only a minimum or a maximum has an index");
    const auto number = bit_cast<typename Rule::Number>(own.value);
    const uint32 key =
        Rule::kIgnoresNan && is_nan(number) ? 0 : winning_key<Rule::kLargest>(number);
    const bool best = key == __reduce_max_sync(kAllLanes, key);
    const Index index = __reduce_min_sync(kAllLanes, best ? own.index : highest<Index>());
    const uint32 bits = best && own.index == index ? bit_cast<uint32>(own.value) : 0;
    return {bit_cast<T>(__reduce_max_sync(kAllLanes, bits)), index};
  }
#endif

  template <class Pair>
  static WARPFOLD_INLINE Pair identity() {
    return {Kind::template identity<typename Pair::Value>(),
            Min::identity<decltype(Pair::index)>()};
  }
};

}  // namespace warpfold::device
