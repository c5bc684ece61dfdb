// The bits of a result depend on its own elements alone.
#include <cmath>

#include "support/backend.hpp"
#include "tensor/cpu/backend.hpp"
#include "warpfold/error.hpp"

namespace warpfold::test {
namespace {

using enum DType;

// A row whose result is mostly rounding error, so that it changes with the order of arithmetic
// even when the accumulator is wider than the result.
struct Probe {
  Op op;
  DType type;
  DType result;
  std::int64_t length;

  Real operator()(std::int64_t position) const {
    if (op == Op::kProd) return uniform(0.99, 1.01)(position);
    // The second half cancels the first, in an order that no tree of additions mirrors.
    const std::int64_t half = length / 2;
    if (position == 2 * half) return 0.01;
    const std::int64_t pair = position < half ? position : (position * 7919 + 1) % half;
    const int span = type == kFloat16 ? 24 : 70;
    const int exponent = static_cast<int>(random_bits(1, pair) % span) - 10;
    return std::ldexp(uniform(-1, 1)(pair), exponent) * (position < half ? 1 : -1);
  }
};

class Invariance : public BackendTest {
 protected:
  std::vector<Probe> probes(Budget budget, std::vector<std::int64_t> lengths) const {
    const std::array kinds = {
        Probe{Op::kSum, kFloat32, kFloat32, 0},  Probe{Op::kSum, kFloat64, kFloat64, 0},
        Probe{Op::kSum, kFloat16, kFloat32, 0},  Probe{Op::kMean, kBFloat16, kBFloat16, 0},
        Probe{Op::kMean, kFloat64, kFloat64, 0}, Probe{Op::kProd, kFloat64, kFloat64, 0}};
    std::vector<Probe> probes;
    for (const auto& [kind, length] : cases(budget, kinds, lengths)) {
      probes.emplace_back(kind).length = length;
    }
    return probes;
  }

  /// The probe in each row of `layout`, whose first axis is the batch.
  Tensor batch(const Probe& probe, const Layout& layout) const {
    std::vector<Real> values(probe.length);
    for (std::int64_t i = 0; i < probe.length; ++i) values[i] = probe(i);
    return tensor(probe.type, layout,
                  [&](std::int64_t index) { return values[index % probe.length]; });
  }

  static Call call_for(const Probe& probe, const Tensor& input, Options options = {}) {
    options.invariant = true;
    return {probe.op, axes_of((1U << input.layout().shape.size()) - 2), probe.result, {}, options};
  }

  Real alone(const Probe& probe) const {
    const Tensor input = batch(probe, dense({1, probe.length}));
    const std::vector<Tensor> outputs = run(call_for(probe, input), input);
    EXPECT_TRUE(are_right(outputs, call_for(probe, input), input));
    return outputs.front().at(0);
  }

  static testing::AssertionResult gives(Real expected, const Probe& probe, const Tensor& input,
                                        const Options& options = {}) {
    const Call call = call_for(probe, input, options);
    for (const Real actual : results(call, input)) {
      if (actual == expected) continue;
      return testing::AssertionFailure() << actual << " here, but " << expected << " alone\n"
                                         << describe(call, input);
    }
    return testing::AssertionSuccess();
  }
};
WARPFOLD_ON_BACKENDS(Invariance, every_backend());

TEST_P(Invariance, AloneAndInBatches) {
  for (const Probe& probe : probes({3, 12}, {11, 100, 1000, 9001})) {
    const Real expected = alone(probe);
    for (const std::int64_t rows : {2L, 33L, scaled(50000, 300000) / probe.length}) {
      EXPECT_TRUE(gives(expected, probe, batch(probe, dense({rows, probe.length}))));
    }
  }
}

TEST_P(Invariance, AsARowAndAsAColumn) {
  for (const Probe& probe : probes({3, 12}, {11, 100, 1000, 5003})) {
    const Real expected = alone(probe);
    for (const std::int64_t columns : {3, 35, 64}) {
      const Layout layout = dense({probe.length, columns}).permuted({1, 0});
      EXPECT_TRUE(gives(expected, probe, batch(probe, layout)));
    }
  }
}

TEST_P(Invariance, WithGapsBetweenTheElements) {
  for (const Probe& probe : probes({2, 6}, {21, 7 * 143, 7 * 2048})) {
    const Real expected = alone(probe);
    const std::int64_t run = probe.length / 7;
    for (const Layout& layout :
         {dense({2, 3 * probe.length}).stepped(1, 3), dense({7, 3, run}).permuted({1, 0, 2}),
          dense({2, run, 9}).narrowed(2, 7)}) {
      EXPECT_TRUE(gives(expected, probe, batch(probe, layout)));
    }
  }
}

TEST_P(Invariance, AtEachAlignment) {
  for (const Probe& probe : probes({3, 12}, {11, 1000, 9001})) {
    const Real expected = alone(probe);
    for (int shift = 1; shift < scaled(16, 64) / size_of(probe.type); ++shift) {
      EXPECT_TRUE(gives(expected, probe, batch(probe, dense({2, probe.length}).shifted(shift))));
    }
  }
}

TEST_P(Invariance, TheSameCallGivesTheSameBitsWithoutTheOption) {
  for (const Probe& probe : probes({1, 6}, {scaled(70001, 300007)})) {
    const Tensor input = batch(probe, dense({1, probe.length}));
    const Call call{probe.op, 1, probe.result};
    const std::vector<Real> first = results(call, input);
    for (int i = 0; i < scaled(2, 20); ++i) ASSERT_EQ(results(call, input), first);
  }
}

class HostInvariance : public Invariance {};
WARPFOLD_ON_BACKENDS(HostInvariance, cpu_backends());

TEST_P(HostInvariance, AtEachThreadCount) {
  for (const Probe& probe : probes({}, {400009})) {
    const Real expected = alone(probe);
    for (const Layout& layout :
         {dense({1, probe.length}), dense({probe.length, 2}).permuted({1, 0})}) {
      const Tensor input = batch(probe, layout);
      for (const int threads : {1, 2, 3, 7, 64}) {
        EXPECT_TRUE(gives(expected, probe, input, {.threads = threads})) << threads << " threads";
      }
    }
  }
}

TEST_P(HostInvariance, OnEachSimdTarget) {
  const std::string target = cpu::simd_target();
  for (const Probe& probe : probes({}, {5, 31, 100, 1000, 70001})) {
    const Real expected = alone(probe);
    const Tensor input = batch(probe, dense({1, probe.length}));
    for (const std::string& other : cpu::simd_targets()) {
      cpu::use_simd_target(other);
      EXPECT_TRUE(gives(expected, probe, input));
    }
    cpu::use_simd_target(target);
  }
}

class GpuInvariance : public Invariance {
 protected:
  void check(Budget budget, const std::vector<Tuning>& tunings) {
    int served = 0;
    for (const Probe& probe : probes(budget, {13, 3001, 40009})) {
      const Real expected = alone(probe);
      const Tensor rows = batch(probe, dense({3, probe.length}));
      const Tensor columns = batch(probe, dense({probe.length, 4}).permuted({1, 0}));
      for (const Tuning& tuning : tunings) {
        const Tensor& input = tuning.strategy == Strategy::kColumns ? columns : rows;
        try {
          EXPECT_TRUE(gives(expected, probe, input, {.tuning = tuning}));
          ++served;
        } catch (const ValueError&) {
          // Not every choice suits every length.
        }
      }
    }
    EXPECT_GE(served, std::ssize(tunings));
  }
};
WARPFOLD_ON_BACKENDS(GpuInvariance, cuda_backends());

TEST_P(GpuInvariance, WithEachStrategy) {
  std::vector<Tuning> tunings;
  for (const Strategy strategy : all_strategies()) tunings.push_back({strategy});
  check({3, 6}, tunings);
}

TEST_P(GpuInvariance, WithEachTuning) {
  check({2, 4}, {{.block_threads = 64},
                 {.block_threads = 512},
                 {.lanes = 4},
                 {.lanes = 128},
                 {.unroll = 1},
                 {.unroll = 8},
                 {.split = 2},
                 {.split = 5}});
}

}  // namespace
}  // namespace warpfold::test
