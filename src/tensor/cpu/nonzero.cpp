// count_nonzero, any and all, on the bits of the elements.
#include <algorithm>
#include <cstring>
#include <span>

#include "base/math.hpp"
#include "tensor/cpu/kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cpu/nonzero.cpp"
#include <hwy/foreach_target.h>

#include "tensor/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {
namespace {

// The state is the number of hits: zeros for `all`, and the other elements otherwise. Unless that
// number is the result, counting stops soon after the first.
template <class Bits>
class Nonzero final : public Kernel {
 public:
  Nonzero(DType type, Op op)
      : Kernel({.input = type,
                .result = DType::kInt64,
                .fields = 1,
                .lanes = kLanes<Bits>,
                .scratch_bytes = sizeof(Bits),
                .most_columns = 2048,
                .column_block = sizeof(Bits) == 1 ? 248 : kBlockBytes,
                .short_count = std::max<std::int64_t>(64, 128 / kSize<Bits>),
                .takes_any_blocks = true}),
        significant_(std::numeric_limits<Bits>::max() >> (is_floating(type) ? 1 : 0)),
        seeks_zeros_(op == Op::kAll),
        stops_early_(op == Op::kAll || op == Op::kAny) {}

  void row(const Row& row, States states, std::int64_t output) const override {
    const Tag<std::uint64_t> words;
    const std::int64_t whole = row.count / kLanes<Bits> * kLanes<Bits>;
    Vector<std::uint64_t> total = hn::Zero(words);
    std::int64_t at = 0;
    const auto hits = [&](std::int64_t zeros) { return seeks_zeros_ ? zeros : at - zeros; };
    const auto zeros_so_far = [&]() WARPFOLD_INLINE_LAMBDA {
      return static_cast<std::int64_t>(hn::GetLane(hn::SumOfLanes(words, total)));
    };
    // No lane's count outgrows its lowest byte.
    const auto add_vectors = [&](std::int64_t count) WARPFOLD_INLINE_LAMBDA {
      Vector<Bits> zeros = hn::Zero(Tag<Bits>());
      for (std::int64_t i = 0; i < count; i += kLanes<Bits>) {
        zeros = count_zeros(zeros, row.data + (at + i) * kSize<Bits>);
      }
      total = hn::Add(total, hn::SumsOf8(hn::BitCast(Tag<std::uint8_t>(), zeros)));
      at += count;
    };
    std::int64_t& result = states.field<std::int64_t>(0)[output];
    while (at + kStretch <= whole) {
      prefetch<kStretch * kSize<Bits>>(row.next + at * kSize<Bits>);
      add_vectors(kStretch);
      if (stops_early_ && hits(zeros_so_far()) > 0) {
        result = 1;
        return;
      }
    }
    add_vectors(whole - at);
    std::int64_t zeros = zeros_so_far();
    for (; at < row.count; ++at) {
      Bits bits;
      std::memcpy(&bits, row.data + at * kSize<Bits>, sizeof(Bits));
      zeros += (bits & significant_) == 0 ? 1 : 0;
    }
    result = hits(zeros);
  }

  void columns(Columns& columns, States states) const override {
    const std::int64_t width = columns.width;
    const std::int64_t steps = ceil_div(width, kLanes<Bits>);
    auto* const zeros = reinterpret_cast<Vector<Bits>*>(columns.scratch);
    for (std::int64_t step = 0; step < steps; ++step) zeros[step] = hn::Zero(Tag<Bits>());
    Columns::Lines lines;
    for (std::int64_t start = 0; start < columns.count; start += Columns::kMostFetched) {
      const int fetched = columns.fetch(start, 1, lines);
      // The last step overlaps the one before it.
      for (std::int64_t step = 0; step < steps; ++step) {
        const std::int64_t column = std::min(step * kLanes<Bits>, width - kLanes<Bits>);
        Vector<Bits> counts = zeros[step];
        for (int i = 0; i < fetched; ++i) {
          counts = count_zeros(counts, lines[i] + column * kSize<Bits>);
        }
        zeros[step] = counts;
      }
    }
    const std::int64_t count = columns.count;
    const bool seeks_zeros = seeks_zeros_;
    for (std::int64_t step = 0; step < steps; ++step) {
      Bits counts[kLanes<Bits>];
      hn::StoreU(zeros[step], Tag<Bits>(), counts);
      std::int64_t* const hits =
          states.field<std::int64_t>(0) + std::min(step * kLanes<Bits>, width - kLanes<Bits>);
      for (int i = 0; i < kLanes<Bits>; ++i) hits[i] = seeks_zeros ? counts[i] : count - counts[i];
    }
  }

  void merge(States states, States later, std::int64_t width) const override {
    for (std::int64_t i = 0; i < width; ++i) {
      states.field<std::int64_t>(0)[i] += later.field<std::int64_t>(0)[i];
    }
  }

  void finish(States states, std::int64_t width, std::int64_t /*count*/) const override {
    if (!seeks_zeros_) return;
    for (std::int64_t& hits : std::span(states.field<std::int64_t>(0), width)) {
      hits = hits == 0 ? 1 : 0;
    }
  }

  bool is_settled(States states, std::int64_t width) const override {
    const std::int64_t* const hits = states.field<std::int64_t>(0);
    return stops_early_ && std::find(hits, hits + width, 0) == hits + width;
  }

 private:
  static constexpr std::int64_t kStretch = 512 / kSize<Bits>;

  HWY_INLINE Vector<Bits> count_zeros(Vector<Bits> counts, const std::byte* address) const {
    const Tag<Bits> tag;
    const auto bits = hn::And(load(tag, address), hn::Set(tag, significant_));
    return hn::Sub(counts, hn::VecFromMask(tag, hn::Eq(bits, hn::Zero(tag))));
  }

  Bits significant_;  // All but a float's sign.
  bool seeks_zeros_;
  bool stops_early_;
};

}  // namespace

std::shared_ptr<const Kernel> make_nonzero(DType type, Op op) {
  if (size_of(type) == 1) return std::make_shared<Nonzero<std::uint8_t>>(type, op);
  if (size_of(type) == 2) return std::make_shared<Nonzero<std::uint16_t>>(type, op);
  if (size_of(type) == 4) return std::make_shared<Nonzero<std::uint32_t>>(type, op);
  return std::make_shared<Nonzero<std::uint64_t>>(type, op);
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfold::cpu {

std::shared_ptr<const Kernel> nonzero_kernel(Target target, DType type, Op op) {
  return WARPFOLD_FOR_TARGET(target, make_nonzero)(type, op);
}

}  // namespace warpfold::cpu
#endif
