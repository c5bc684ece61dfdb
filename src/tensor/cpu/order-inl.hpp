// Turns elements into signed integers of the same width, such that the element that wins has the
// greatest key. An order has:
//   Key          the integer type
//   key_of(x)    of a vector of elements' bits; `value_of` is its inverse
//   level(key)   the least key that ties with this one when an index is chosen
//   least_kept() the least key of an element that is not skipped
#if defined(WARPFOLD_CPU_ORDER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPFOLD_CPU_ORDER_INL
#undef WARPFOLD_CPU_ORDER_INL
#else
#define WARPFOLD_CPU_ORDER_INL
#endif

#include <limits>

#include "tensor/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {

template <class T>
class IntegerOrder {
 public:
  using Key = T;

  constexpr IntegerOrder(DType type, bool smallest, bool /*skips_nan*/ = false)
      : flip_(static_cast<Key>((is_unsigned_integer(type) ? std::numeric_limits<Key>::min() : 0) ^
                               (smallest ? -1 : 0))) {}

  HWY_INLINE Vector<Key> key_of(Vector<Key> bits) const {
    return hn::Xor(bits, hn::Set(Tag<Key>(), flip_));
  }
  HWY_INLINE Vector<Key> value_of(Vector<Key> keys) const { return key_of(keys); }
  static HWY_INLINE Vector<Key> level(Vector<Key> keys) { return keys; }
  static constexpr Key least_kept() { return std::numeric_limits<Key>::min(); }

 private:
  Key flip_;
};

/// Every byte but zero is true.
class BoolOrder : public IntegerOrder<std::int8_t> {
 public:
  using IntegerOrder::IntegerOrder;

  HWY_INLINE Vector<Key> key_of(Vector<Key> bits) const {
    const Tag<std::uint8_t> bytes;
    const auto truth = hn::Min(hn::BitCast(bytes, bits), hn::Set(bytes, 1));
    return IntegerOrder::key_of(hn::BitCast(Tag<Key>(), truth));
  }
};

/// Flipping the magnitude of negative numbers puts the bits in order, from -NaN through -0 (at -1)
/// and +0 to +NaN. Subtracting the number of NaNs of one sign then wraps -NaN round to the top,
/// and adding it wraps +NaN round to the bottom. For the smallest element the signs are swapped
/// first.
template <class T>
class FloatOrder {
 public:
  using Key = T;

  constexpr FloatOrder(DType type, bool smallest, bool skips_nan = false)
      : flip_(smallest ? std::numeric_limits<Key>::min() : 0),
        wrap_(static_cast<Key>(skips_nan ? -nans(type) : nans(type))),
        top_level_(static_cast<Key>(skips_nan ? kMagnitude : kMagnitude - 2 * nans(type) + 1)) {}

  HWY_INLINE Vector<Key> key_of(Vector<Key> bits) const {
    return hn::Sub(mirror_negatives(hn::Xor(bits, constant(flip_))), constant(wrap_));
  }

  HWY_INLINE Vector<Key> value_of(Vector<Key> keys) const {
    return hn::Xor(mirror_negatives(hn::Add(keys, constant(wrap_))), constant(flip_));
  }

  HWY_INLINE Vector<Key> level(Vector<Key> keys) const {
    const auto is_upper_zero = hn::VecFromMask(Tag<Key>(), hn::Eq(keys, constant(-wrap_)));
    return hn::Min(hn::Add(keys, is_upper_zero), constant(top_level_));
  }

  constexpr Key least_kept() const {
    return static_cast<Key>(std::numeric_limits<Key>::min() - (wrap_ < 0 ? 2 * wrap_ : 0));
  }

 private:
  static constexpr Key kMagnitude = std::numeric_limits<Key>::max();

  static constexpr int fraction_bits(DType type) {
    if (type == DType::kFloat16) return 10;
    if (type == DType::kBFloat16) return 7;
    return type == DType::kFloat32 ? 23 : 52;
  }

  static constexpr std::int64_t nans(DType type) {
    return (std::int64_t{1} << fraction_bits(type)) - 1;
  }

  static HWY_INLINE Vector<Key> constant(std::int64_t value) {
    return hn::Set(Tag<Key>(), static_cast<Key>(value));
  }

  static HWY_INLINE Vector<Key> mirror_negatives(Vector<Key> bits) {
    return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), constant(kMagnitude)));
  }

  Key flip_;
  Key wrap_;
  Key top_level_;
};

/// The greatest lane.
template <class D>
HWY_INLINE hn::TFromD<D> greatest_lane(D tag, hn::Vec<D> keys) {
  constexpr std::size_t kKeyBytes = sizeof(hn::TFromD<D>);
  if constexpr (hn::MaxLanes(D()) * kKeyBytes > 16) {
    const hn::Half<D> half;
    return greatest_lane(half, hn::Max(hn::LowerHalf(half, keys), hn::UpperHalf(half, keys)));
  } else {
    keys = hn::Max(keys, hn::ShiftRightBytes<8>(tag, keys));
    if constexpr (kKeyBytes <= 4) keys = hn::Max(keys, hn::ShiftRightBytes<4>(tag, keys));
    if constexpr (kKeyBytes <= 2) keys = hn::Max(keys, hn::ShiftRightBytes<2>(tag, keys));
    if constexpr (kKeyBytes == 1) keys = hn::Max(keys, hn::ShiftRightBytes<1>(tag, keys));
    return hn::GetLane(keys);
  }
}

/// Bit i is set if lane i of `keys` is at least that of `bar`.
template <class Key>
HWY_INLINE std::uint64_t lanes_reaching(Vector<Key> keys, Vector<Key> bar) {
  std::uint64_t below = 0;
  hn::StoreMaskBits(Tag<Key>(), hn::Lt(keys, bar), reinterpret_cast<std::uint8_t*>(&below));
  return ~below & (~std::uint64_t{0} >> (64 - kLanes<Key>));
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
