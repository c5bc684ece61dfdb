// A forced choice gives the right answer or a ValueError, and serves at least one call.
#include "gpu/device.hpp"
#include "support/backend.hpp"
#include "support/errors.hpp"
#include "warpfold/error.hpp"
#include "warpfold/explain.hpp"

namespace warpfold::test {
namespace {

using enum Strategy;

std::vector<Shape> tuning_shapes() {
  return {{dense({200, 6}), 1},          {dense({5, 1003}).shifted(1), 1},
          {dense({3, 20011}), 1},        {dense({50021}).reversed(0), 0},
          {dense({700, 48}), 0},         {dense({301, 35}), 0},
          {dense({6, 3, 1001}), {0, 2}}, {dense({50, 90}).permuted({1, 0}), Axes::all()}};
}

class Forced : public BackendTest {
 protected:
  static Tuning planned(const Call& call, const Tensor& input) {
    return explain(call.op, input.view(), call.axes, {}, Arguments(call, input).options()).tuning;
  }

  bool serves(const Tuning& tuning, const Kind& kind, const Shape& shape) const {
    Call call = call_for(kind.op, shape);
    call.options.tuning = tuning;
    try {
      planned(call, Tensor::input(device(), kind.type, shape.layout));
      return true;
    } catch (const ValueError&) {
      return false;
    }
  }

  void expect_obeyed(const Call& call, const Tensor& input) const {
    const Tuning& asked = call.options.tuning;
    const Tuning made = planned(call, input);
    EXPECT_TRUE(asked.strategy == kAuto || made.strategy == asked.strategy)
        << describe(call, input);
    for (const auto field :
         {&Tuning::block_threads, &Tuning::lanes, &Tuning::unroll, &Tuning::split}) {
      EXPECT_TRUE(asked.*field == 0 || made.*field == asked.*field) << describe(call, input);
    }
  }

  void check(Budget budget, const Tuning& tuning, const std::vector<Kind>& kinds) {
    // To explain a call that is served is to compile it, so the search stops at the budget.
    const std::int64_t wanted = scaled(budget.slow, budget.card);
    const std::size_t candidates = kinds.size() * tuning_shapes().size();
    int calls = 0;
    for (const auto& [kind, shape] : cases({candidates, candidates}, kinds, tuning_shapes())) {
      if (!serves(tuning, kind, shape)) continue;
      Call call = call_for(kind.op, shape);
      call.options.tuning = tuning;
      const Tensor input = tensor(kind.type, shape.layout, telling_values(kind.op, kind.type));
      EXPECT_TRUE(is_right(call, input));
      const Values ties = sprinkled(one_of({1}), one_of({-1, 3, kNaN}), 2000);
      EXPECT_TRUE(is_right(call, tensor(kind.type, shape.layout, ties)));
      if (device().is_cuda()) expect_obeyed(call, input);
      if (++calls == wanted) break;
    }
    EXPECT_GT(calls, 0) << name_of(tuning.strategy) << " with block_threads "
                        << tuning.block_threads << ", lanes " << tuning.lanes << ", unroll "
                        << tuning.unroll << " and split " << tuning.split << " serves no call";
  }

  void check(Strategy strategy) { check({1, 2}, {.strategy = strategy}, kinds()); }

  void check(int Tuning::*field, std::initializer_list<int> values) {
    for (const int value : values) {
      Tuning tuning;
      tuning.*field = value;
      check({1, 1}, tuning, {kinds().front()});
    }
  }
};
WARPFOLD_ON_EVERY_GROUP(Forced, cuda_backends());

TEST_P(Forced, ShortRows) { check(kShortRows); }
TEST_P(Forced, Rows) { check(kRows); }
TEST_P(Forced, Grid) { check(kGrid); }
TEST_P(Forced, Columns) { check(kColumns); }
TEST_P(Forced, Iterative) { check(kIterative); }
TEST_P(Forced, TwoPass) { check(kTwoPass); }

TEST_P(Forced, Cluster) {
  if (gpu::device_limits(device().index).cluster_blocks > 1) {
    check(kCluster);
  } else {
    for (const Shape& shape : tuning_shapes())
      EXPECT_FALSE(serves({kCluster}, kinds().front(), shape));
  }
}

TEST_P(Forced, ThePlannersOwnChoicesCanBeForced) {
  for (const auto& [kind, shape] : cases({1, 2}, kinds(), tuning_shapes())) {
    const Tensor input = tensor(kind.type, shape.layout, telling_values(kind.op, kind.type));
    Call call = call_for(kind.op, shape);
    call.options.tuning = planned(call, input);
    EXPECT_TRUE(is_right(call, input));
    expect_obeyed(call, input);
  }
}

// The reductions share one kernel, so one group of them stands for all.
class ForcedSizes : public Forced {};
WARPFOLD_ON_GROUP(extremes, ForcedSizes, cuda_backends());
WARPFOLD_ON_GROUP(exponentials, ForcedSizes, cuda_backends());

TEST_P(ForcedSizes, BlockThreads) { check(&Tuning::block_threads, {32, 512, 1024}); }
TEST_P(ForcedSizes, Lanes) { check(&Tuning::lanes, {1, 8, 128}); }
TEST_P(ForcedSizes, Unroll) { check(&Tuning::unroll, {1, 8}); }
TEST_P(ForcedSizes, Split) { check(&Tuning::split, {1, 3, 40}); }

TEST_P(ForcedSizes, AChoiceThatCannotServeIsRefused) {
  const Tensor input = full(DType::kFloat32, dense({4, 5000}), 1);
  const auto refuses = [&](const Tuning& tuning, std::string_view word) {
    return throws<ValueError>(
        [&] { reduce(kinds().front().op, input.view(), 1, {.tuning = tuning}); }, {word});
  };
  for (const int threads : {-32, 16, 48, 2048}) {
    EXPECT_TRUE(refuses({.block_threads = threads}, "block_threads"));
  }
  for (const int lanes : {-1, 3, 2048}) EXPECT_TRUE(refuses({.lanes = lanes}, "lanes"));
  for (const int unroll : {-1, 3, 1 << 20}) EXPECT_TRUE(refuses({.unroll = unroll}, "unroll"));
  EXPECT_TRUE(refuses({.split = -1}, "split"));
  EXPECT_TRUE(refuses({.block_threads = 64, .lanes = 128}, "lanes"));
  EXPECT_TRUE(refuses({.strategy = kCluster, .split = 1000}, "cluster"));
  EXPECT_TRUE(is_right({Op::kSum, 1}, input));
}

class HostTuning : public BackendTest {};
WARPFOLD_ON_BACKENDS(HostTuning, cpu_backends());

TEST_P(HostTuning, IsIgnored) {
  for (const auto& [strategy, shape] : cases({}, all_strategies(), tuning_shapes())) {
    const Options options{.tuning = {strategy, 48, 3, 3, 7}};
    EXPECT_TRUE(
        is_right_on({Op::kSum, shape.axes, {}, {}, options}, DType::kFloat32, shape.layout));
  }
}

}  // namespace
}  // namespace warpfold::test
