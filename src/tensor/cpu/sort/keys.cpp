#include "tensor/cpu/sort/keys.hpp"

#include <array>
#include <cstring>
#include <limits>

#include "tensor/cpu/copy.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cpu/sort/keys.cpp"
#include <hwy/foreach_target.h>

#include "tensor/cpu/order-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {
namespace {

template <DType kType>
class SortKeys {
 public:
  static constexpr sorting::KeyKernels kernels() {
    return {convert, block_minima, restore, copy_zeros};
  }

 private:
  using Bits = hwy::SignedFromSize<size_of(kType)>;
  using Key = std::conditional_t<sizeof(Bits) == 8, std::int64_t, std::int32_t>;

  static constexpr Bits kSign = std::numeric_limits<Bits>::min();
  static constexpr std::int64_t kPrefetchBytes = 2048;

  static constexpr Bits infinity() {
    if (kType == DType::kFloat16) return static_cast<Bits>(0x7c00);
    if (kType == DType::kBFloat16) return static_cast<Bits>(0x7f80);
    return static_cast<Bits>(kType == DType::kFloat32 ? 0x7f800000 : 0x7ff0000000000000);
  }

  // `flip` is all ones for the opposite order, and otherwise zero. A float's key is its magnitude
  // with its sign, so the zeros meet; every NaN is taken as the first positive one.
  template <class D>
  static HWY_INLINE hn::Vec<D> load_keys(D tag, const std::byte* address, hn::Vec<D> flip) {
    const auto bits = load(tag, address);
    if constexpr (is_floating(kType)) {
      const auto magnitude =
          hn::Min(hn::AndNot(hn::Set(tag, kSign), bits), hn::Set(tag, infinity() + 1));
      const auto is_negative = hn::Lt(bits, hn::Set(tag, kSign + infinity() + 1));
      const auto negate = hn::Xor(hn::VecFromMask(tag, is_negative), flip);
      return hn::Sub(hn::Xor(magnitude, negate), negate);
    } else if constexpr (kType == DType::kBool) {
      return hn::Xor(hn::VecFromMask(tag, hn::Eq(bits, hn::Zero(tag))), flip);
    } else {
      return hn::Xor(bits, hn::Xor(flip, hn::Set(tag, is_unsigned_integer(kType) ? kSign : 0)));
    }
  }

  static HWY_INLINE void convert_vector(const std::byte* elements, bool descending, Key* keys) {
    const hn::Rebind<Bits, Tag<Key>> tag;
    const auto narrow = load_keys(tag, elements, hn::Set(tag, descending ? -1 : 0));
    if constexpr (std::is_same_v<Bits, Key>) {
      hn::StoreU(narrow, tag, keys);
    } else {
      hn::StoreU(hn::PromoteTo(Tag<Key>(), narrow), Tag<Key>(), keys);
    }
  }

  static void convert(const std::byte* elements, std::int64_t count, bool descending, void* to) {
    auto* keys = static_cast<Key*>(to);
    if (count < kLanes<Key>) {
      std::array<std::byte, kLanes<Key> * sizeof(Bits)> padded{};
      std::array<Key, kLanes<Key>> converted;
      std::memcpy(padded.data(), elements, count * sizeof(Bits));
      convert_vector(padded.data(), descending, converted.data());
      std::memcpy(keys, converted.data(), count * sizeof(Key));
      return;
    }
    const std::int64_t last = count - kLanes<Key>;
    for (std::int64_t i = 0; i < last; i += kLanes<Key>) {
      prefetch<1>(beyond(elements + i * kSize<Bits>, kPrefetchBytes));
      convert_vector(elements + i * kSize<Bits>, descending, keys + i);
    }
    convert_vector(elements + last * kSize<Bits>, descending, keys + last);
  }

  // At the elements' own width. The least key is found as the greatest of the opposite order.
  static void block_minima(const std::byte* elements, std::int64_t blocks, std::int64_t block,
                           bool descending, void* keys) {
    const Tag<Bits> tag;
    const auto flip = hn::Set(tag, descending ? 0 : -1);
    for (std::int64_t number = 0; number < blocks; ++number) {
      auto best = hn::Set(tag, kSign);
      for (std::int64_t done = 0; done < block * kSize<Bits>; done += kCacheLineBytes) {
        prefetch<1>(beyond(elements, kPrefetchBytes));
        for (std::int64_t byte = 0; byte < kCacheLineBytes; byte += HWY_MAX_BYTES) {
          best = hn::Max(best, load_keys(tag, elements + byte, flip));
        }
        elements += kCacheLineBytes;
      }
      const Key opposite = greatest_lane(tag, best);
      static_cast<Key*>(keys)[number] = is_floating(kType) ? -opposite : ~opposite;
    }
  }

  static HWY_INLINE Bits element_of(Key key, Key flip) {
    if constexpr (is_floating(kType)) {
      const Key value = (key ^ flip) - flip;
      constexpr Key kQuietNaN = infinity() | infinity() >> 1;
      return static_cast<Bits>(value < 0 ? -value | kSign : value > infinity() ? kQuietNaN : value);
    } else if constexpr (kType == DType::kBool) {
      return static_cast<Bits>((key ^ flip) + 1);
    } else {
      return static_cast<Bits>(key ^ flip ^ (is_unsigned_integer(kType) ? kSign : 0));
    }
  }

  static void restore(const void* keys, std::int64_t count, bool descending, std::byte* elements) {
    for (std::int64_t i = 0; i < count; ++i) {
      const Bits bits = element_of(static_cast<const Key*>(keys)[i], descending ? -1 : 0);
      std::memcpy(elements + i * kSize<Bits>, &bits, sizeof(Bits));
    }
  }

  // Zeros may be half of the elements, so they are collected without a branch.
  static std::byte* copy_zeros(const std::byte* elements, std::int64_t count, std::byte* zeros) {
    constexpr std::int64_t kStretch = 256;
    std::array<Bits, kStretch> found;
    for (; count > 0; count -= kStretch, elements += kStretch * kSize<Bits>) {
      std::int64_t used = 0;
      for (std::int64_t i = 0; i < std::min(count, kStretch); ++i) {
        Bits bits;
        std::memcpy(&bits, elements + i * kSize<Bits>, sizeof(Bits));
        found[used] = bits;
        used += (bits & ~kSign) == 0;
      }
      std::memcpy(zeros, found.data(), used * sizeof(Bits));
      zeros += used * kSize<Bits>;
    }
    return zeros;
  }
};

}  // namespace

sorting::KeyKernels find_key_kernels(DType type) {
  return visit_dtype(
      type, []<class T>(std::type_identity<T>) { return SortKeys<dtype_of<T>()>::kernels(); });
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfold::cpu::sorting {

KeyKernels key_kernels(Target target, DType type) {
  return WARPFOLD_FOR_TARGET(target, find_key_kernels)(type);
}

}  // namespace warpfold::cpu::sorting
#endif
