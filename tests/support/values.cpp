#include "support/values.hpp"

namespace warpfold::test {

// SplitMix64.
std::uint64_t random_bits(std::uint64_t seed, std::int64_t index) {
  std::uint64_t bits = ((seed << 40) + index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

Values uniform(Real low, Real high, std::uint64_t seed) {
  return
      [=](std::int64_t index) { return low + (high - low) * 0x1p-64L * random_bits(seed, index); };
}

Values one_of(std::vector<Real> choices, std::uint64_t seed) {
  return [choices = std::move(choices), seed](std::int64_t index) {
    return choices[random_bits(seed, index) % choices.size()];
  };
}

Values sprinkled(Values common, Values rare, std::int64_t period, std::uint64_t seed) {
  return [common = std::move(common), rare = std::move(rare), period, seed](std::int64_t index) {
    return random_bits(~seed, index) % period == 0 ? rare(index) : common(index);
  };
}

namespace {

Values finite_values(Op op, DType type, std::uint64_t seed) {
  const bool multiplies = op == Op::kProd;
  if (type == DType::kBool) {
    const bool seeks_false = multiplies || op == Op::kArgmin || op == Op::kMin ||
                             op == Op::kMinWithIndex || op == Op::kNanmin || op == Op::kNanargmin;
    return sprinkled(one_of({Real(seeks_false)}), one_of({Real(!seeks_false)}), 50, seed);
  }
  if (!is_floating(type)) {
    // A product of odd numbers never wraps to zero.
    return [=](std::int64_t index) { return wrap(random_bits(seed, index) | multiplies, type); };
  }
  if (multiplies) {
    return sprinkled(uniform(0.985, 1.015, seed), uniform(-1.015, -0.985, seed), 2, seed);
  }
  // Cubed, so that large values are rare and the first of them may lie anywhere in a long row.
  return [even = uniform(-1, 1, seed), other = uniform(0, 2, seed + 1)](std::int64_t index) {
    const Real scale = other(index);
    return even(index) * scale * scale * scale;
  };
}

}  // namespace

Values telling_values(Op op, DType type, std::uint64_t seed) {
  Values finite = finite_values(op, type, seed);
  // Whatever the length of the rows, one of these periods leaves some of them undecided for long.
  const std::int64_t period = std::array{10, 100, 2000}.at(seed % 3);
  switch (op) {
    case Op::kAll:
      return sprinkled(one_of({1, 2, highest(type)}, seed), one_of({0}), period, seed);
    case Op::kAny:
      return sprinkled(one_of({0}), finite, period, seed);
    case Op::kCountNonzero:
      return sprinkled(finite, one_of({0}), 3, seed);
    case Op::kNansum:
    case Op::kNanmean:
    case Op::kNanmax:
    case Op::kNanmin:
    case Op::kNanargmax:
    case Op::kNanargmin:
      return sprinkled(finite, one_of({kNaN, -kNaN}, seed), 10, seed);
    case Op::kDescribe:
      return sprinkled(finite, one_of({kNaN, kInfinity, -kInfinity}, seed), period, seed);
    case Op::kLogsumexp:
    case Op::kLogprobs:
    case Op::kSoftmax:
    case Op::kLogSoftmax:
      // Over an integer's whole range, one element would have all of the weight.
      return is_floating(type) ? finite : uniform(-3, 6, seed);
    default:
      return finite;
  }
}

}  // namespace warpfold::test
