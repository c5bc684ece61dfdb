// The bits of a result depend on its own elements alone.
#include <cmath>

#include "support/backend.hpp"
#include "tensor/cpu/backend.hpp"
#include "warpfold/error.hpp"

namespace warpfold::test {
namespace {

using enum DType;

// A row whose result changes with the order of arithmetic. A sum's is mostly rounding error, so it
// does even when the accumulator is wider than the result.
struct Probe {
  Op op;
  DType type;
  DType result;
  double order = 2;
  std::int64_t length = 0;

  Real operator()(std::int64_t position) const {
    if (op == Op::kProd) return uniform(0.99, 1.01)(position);
    if (op == Op::kNansum && position == length / 2) return kNaN;
    const bool adds = op == Op::kSum || op == Op::kMean || op == Op::kNansum || op == Op::kNanmean;
    if (!adds) return uniform(-3, 4)(position);
    // The second half cancels the first, in an order that no tree of additions mirrors.
    const std::int64_t half = length / 2;
    if (position == 2 * half) return 0.01;
    const std::int64_t pair = position < half ? position : (position * 7919 + 1) % half;
    const int span = type == kFloat16 ? 24 : 70;
    const int exponent = static_cast<int>(random_bits(1, pair) % span) - 10;
    return std::ldexp(uniform(-1, 1)(pair), exponent) * (position < half ? 1 : -1);
  }
};

constexpr std::array kProbes = {Probe{Op::kSum, kFloat32, kFloat32},
                                Probe{Op::kSum, kFloat64, kFloat64},
                                Probe{Op::kSum, kFloat16, kFloat32},
                                Probe{Op::kMean, kBFloat16, kBFloat16},
                                Probe{Op::kNanmean, kFloat64, kFloat64},
                                Probe{Op::kNansum, kFloat32, kFloat32},
                                Probe{Op::kProd, kFloat64, kFloat64},
                                Probe{Op::kVar, kFloat64, kFloat64},
                                Probe{Op::kStd, kFloat16, kFloat64},
                                Probe{Op::kVarMean, kFloat32, kFloat32},
                                Probe{Op::kDescribe, kFloat32, kInt64},
                                Probe{Op::kVectorNorm, kFloat64, kFloat64},
                                Probe{Op::kVectorNorm, kFloat64, kFloat64, 2.5},
                                Probe{Op::kLogsumexp, kFloat64, kFloat64},
                                Probe{Op::kLogprobs, kBFloat16, kFloat32},
                                Probe{Op::kSoftmax, kFloat32, kFloat32},
                                Probe{Op::kSoftmax, kFloat64, kFloat64},
                                Probe{Op::kLogSoftmax, kFloat16, kFloat32}};

// The values of each output.
using Results = std::vector<std::vector<Real>>;

Results values_of(const std::vector<Tensor>& outputs) {
  Results results;
  for (const Tensor& output : outputs) results.push_back(output.values());
  return results;
}

class Invariance : public BackendTest {
 protected:
  std::vector<Probe> probes(Budget budget, std::vector<std::int64_t> lengths) const {
    std::vector<Probe> kinds(kProbes.begin(), kProbes.end());
    std::erase_if(kinds, [](const Probe& kind) { return std::ranges::count(ops(), kind.op) == 0; });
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
    options.order = probe.order;
    Call call{
        probe.op, axes_of((1U << input.layout().shape.size()) - 2), probe.result, {}, options};
    if (probe.op == Op::kLogprobs) call.tokens = {one_of({2})};
    return call;
  }

  Results alone(const Probe& probe) const {
    const Tensor input = batch(probe, dense({1, probe.length}));
    const std::vector<Tensor> outputs = run(call_for(probe, input), input);
    EXPECT_TRUE(are_right(outputs, call_for(probe, input), input));
    return values_of(outputs);
  }

  static testing::AssertionResult gives(const Results& expected, const Call& call,
                                        const Tensor& input) {
    const Results actual = values_of(run(call, input));
    for (std::size_t output = 0; output < actual.size(); ++output) {
      // A softmax with lengths has more results in a row than the probe has alone.
      const std::size_t width = actual[output].size() / input.layout().shape[0];
      for (std::size_t i = 0; i < actual[output].size(); ++i) {
        const std::size_t place = i % width;
        if (place >= expected[output].size() || actual[output][i] == expected[output][place])
          continue;
        return testing::AssertionFailure()
               << info_of(call.op).outputs[output].name << "[" << i << "] is " << actual[output][i]
               << " here, but " << expected[output][place] << " alone\n"
               << describe(call, input);
      }
    }
    return testing::AssertionSuccess();
  }

  static testing::AssertionResult gives(const Results& expected, const Probe& probe,
                                        const Tensor& input, const Options& options = {}) {
    return gives(expected, call_for(probe, input, options), input);
  }
};

// An extreme is exact, so it cannot vary.
#define WARPFOLD_ON_ROUNDING_GROUPS(Suite, names) \
  WARPFOLD_ON_GROUP(sums, Suite, names);          \
  WARPFOLD_ON_GROUP(statistics, Suite, names);    \
  WARPFOLD_ON_GROUP(exponentials, Suite, names)

WARPFOLD_ON_ROUNDING_GROUPS(Invariance, every_backend());

TEST_P(Invariance, AloneAndInBatches) {
  for (const Probe& probe : probes({1, 2}, {11, 100, 1000, 9001})) {
    const Results expected = alone(probe);
    for (const std::int64_t rows :
         {2L, scaled(3, 33, 9), scaled(50000, 300000, 60000) / probe.length}) {
      EXPECT_TRUE(gives(expected, probe, batch(probe, dense({rows, probe.length}))));
    }
  }
}

TEST_P(Invariance, AsARowAndAsAColumn) {
  for (const Probe& probe : probes({1, 2}, {11, 100, 1000, 5003})) {
    const Results expected = alone(probe);
    for (const std::int64_t columns : {3, 36}) {
      const Layout layout = dense({probe.length, columns}).permuted({1, 0});
      EXPECT_TRUE(gives(expected, probe, batch(probe, layout)));
    }
  }
}

TEST_P(Invariance, WithGapsBetweenTheElements) {
  for (const Probe& probe : probes({1, 2}, {21, 7 * 143, 7 * 2048})) {
    const Results expected = alone(probe);
    const std::int64_t run = probe.length / 7;
    for (const Layout& layout :
         {dense({2, 3 * probe.length}).stepped(1, 3), dense({7, 3, run}).permuted({1, 0, 2}),
          dense({2, run, 9}).narrowed(2, 7)}) {
      if (probe.op == Op::kLogprobs && layout.shape.size() > 2) continue;
      EXPECT_TRUE(gives(expected, probe, batch(probe, layout)));
    }
  }
}

TEST_P(Invariance, AtEachAlignment) {
  for (const Probe& probe : probes({1, 2}, {11, 1000, 9001})) {
    const Results expected = alone(probe);
    for (int shift = 1; shift < scaled(16, 16, 32) / size_of(probe.type); ++shift) {
      EXPECT_TRUE(gives(expected, probe, batch(probe, dense({2, probe.length}).shifted(shift))));
    }
  }
}

TEST_P(Invariance, AsTheFirstElementsOfALongerRow) {
  for (const Probe& probe : probes({1, 2}, {3, 100, 1000, 9001})) {
    const Results expected = alone(probe);
    for (const std::int64_t extent : {probe.length + 1, 3 * probe.length + 2000}) {
      const Tensor input = tensor(probe.type, dense({2, extent}), [&](std::int64_t index) {
        return index % extent < probe.length ? probe(index % extent) : 9;
      });
      Call call = call_for(probe, input);
      call.lengths = {one_of({static_cast<Real>(probe.length)})};
      EXPECT_TRUE(gives(expected, call, input));
    }
  }
}

TEST_P(Invariance, TheSameCallGivesTheSameBitsWithoutTheOption) {
  for (const Probe& probe : probes({1, 2, 2}, {scaled(70001, 300007)})) {
    const Tensor input = batch(probe, dense({1, probe.length}));
    Call call = call_for(probe, input);
    call.options.invariant = false;
    const Results first = values_of(run(call, input));
    for (int i = 0; i < scaled(2, 5); ++i) ASSERT_TRUE(gives(first, call, input));
  }
}

class HostInvariance : public Invariance {};
WARPFOLD_ON_ROUNDING_GROUPS(HostInvariance, cpu_backends());

TEST_P(HostInvariance, AtEachThreadCount) {
  for (const Probe& probe : probes({0, 0, 2}, {300007})) {
    const Results expected = alone(probe);
    for (const Layout& layout :
         {dense({1, probe.length}), dense({probe.length, 2}).permuted({1, 0})}) {
      const Tensor input = batch(probe, layout);
      for (const int threads : {1, 3, 64}) {
        EXPECT_TRUE(gives(expected, probe, input, {.threads = threads})) << threads << " threads";
      }
    }
  }
}

TEST_P(HostInvariance, OnEachSimdTarget) {
  const std::string target = cpu::simd_target();
  for (const Probe& probe : probes({}, {5, 31, 100, 1000, 20011})) {
    const Results expected = alone(probe);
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
  void check(Budget budget, const std::vector<std::int64_t>& lengths,
             const std::vector<Tuning>& tunings) {
    int served = 0;
    for (const Probe& probe : probes(budget, lengths)) {
      const Results expected = alone(probe);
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
    EXPECT_GT(2 * served, std::ssize(tunings));
  }
};
WARPFOLD_ON_ROUNDING_GROUPS(GpuInvariance, cuda_backends());

TEST_P(GpuInvariance, WithEachStrategy) {
  std::vector<Tuning> tunings;
  for (const Strategy strategy : all_strategies()) tunings.push_back({strategy});
  check({1, 1}, {20011}, tunings);
}

TEST_P(GpuInvariance, WithEachTuning) {
  check({1, 1}, {40009},
        {{.block_threads = 512},
         {.lanes = 4},

         {.unroll = 1},

         {.split = 5}});
}

}  // namespace
}  // namespace warpfold::test
