#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "base/text.hpp"
#include "tensor/cuda/kernels.hpp"
#include "tensor_cuda/planning.hpp"
#include "warpfold/custom.hpp"
#include "warpfold/device/kernels/arguments.cuh"
#include "warpfold/error.hpp"

namespace warpfold::test {
namespace {

using cuda::h100_limits;
using device::Access;
using device::Finisher;

cuda::Plan plan_argmax(const Layout& layout, const Axes& axes,
                       const gpu::DeviceLimits& limits = h100_limits(), const Tuning& tuning = {}) {
  return cuda::make_plan(problem_of(Op::kArgmax, DType::kFloat16, layout, axes), limits,
                         {.tuning = tuning});
}

TEST(Plan, EachKindOfShapeGetsItsStrategy) {
  EXPECT_EQ(plan_argmax(dense({100000, 12}), 1).tuning.strategy, Strategy::kShortRows);
  EXPECT_EQ(plan_argmax(dense({3000, 5000}), 1).tuning.strategy, Strategy::kRows);
  EXPECT_EQ(plan_argmax(dense({3, 150000}), 1).tuning.strategy, Strategy::kCluster);
  EXPECT_EQ(plan_argmax(dense({50000000}), 0).tuning.strategy, Strategy::kGrid);
  EXPECT_EQ(plan_argmax(dense({3000, 5000}), 0).tuning.strategy, Strategy::kColumns);
  EXPECT_EQ(plan_argmax(dense({3000, 5000}).permuted({1, 0}), 0).tuning.strategy, Strategy::kRows);
}

TEST(Plan, OddAndMisalignedRowsKeepWideLoads) {
  EXPECT_EQ(plan_argmax(dense({3000, 4096}), 1).settings.access, Access::kAligned);
  EXPECT_EQ(plan_argmax(dense({3000, 4097}), 1).settings.access, Access::kPeeled);
  EXPECT_EQ(plan_argmax(dense({3000, 4096}).shifted(1), 1).settings.access, Access::kPeeled);
  EXPECT_EQ(plan_argmax(dense({30, 40, 3025}), {0, 2}).settings.access, Access::kShifted);
  EXPECT_EQ(plan_argmax(dense({100000, 11}), 1).settings.access, Access::kStaged);
}

TEST(Plan, ACardWithoutClustersSplitsOverTheGrid) {
  EXPECT_EQ(plan_argmax(dense({3, 150000}), 1, t4_limits()).settings.finisher,
            Finisher::kLastBlock);
  EXPECT_THROW(plan_argmax(dense({3, 150000}), 1, t4_limits(), {.strategy = Strategy::kCluster}),
               ValueError);
}

TEST(Plan, TheClassicStrategiesLaunchAgain) {
  const auto merges = [](Strategy strategy) {
    return plan_argmax(dense({1 << 26}), 0, h100_limits(),
                       {.strategy = strategy, .block_threads = 64})
        .merges;
  };
  EXPECT_EQ(merges(Strategy::kTwoPass).size(), 1);
  EXPECT_EQ(merges(Strategy::kIterative).size(), 2);
  EXPECT_EQ(merges(Strategy::kIterative).back().parts, 1);
}

TEST(Plan, ASplitThatWouldOverflowPositionsIsRefused) {
  EXPECT_THROW(plan_argmax(dense({1 << 20}), 0, h100_limits(), {.split = 1 << 24}), ValueError);
}

TEST(Plan, NearbySizesShareAKernel) {
  const auto source = [](std::int64_t rows, std::int64_t columns) {
    const Problem problem = problem_of(Op::kSum, DType::kFloat32, dense({rows, columns}), 1);
    return kernel_source(problem, cuda::make_plan(problem, h100_limits(), {}),
                         cuda::Stage::kElements)
        .text;
  };
  EXPECT_EQ(source(3000, 4096), source(3001, 4096));
  EXPECT_EQ(source(3000, 4096), source(3500, 4000));
}

Layout random_layout(std::mt19937_64& random) {
  const auto rank = static_cast<int>(1 + random() % 4);
  double bits_left = std::uniform_real_distribution(0.0, 34.0)(random);
  Dims shape;
  for (int axis = 0; axis < rank; ++axis) {
    const double bits =
        axis + 1 == rank ? bits_left : std::uniform_real_distribution(0.0, bits_left)(random);
    bits_left -= bits;
    shape.push_back(std::llround(std::exp2(random() % 2 == 0 ? bits : std::floor(bits))));
  }
  std::shuffle(shape.begin(), shape.end(), random);
  const Layout layout = dense(shape).shifted(random() % 4 == 0 ? 1 : 0);
  const auto axis = static_cast<int>(random() % rank);
  switch (random() % 8) {
    case 0:
    case 1:
      return layout.stepped(axis, 2);
    case 2:
      return layout.reversed(axis);
    case 3:
      return layout.broadcast(axis, shape[axis]);
    default:
      return layout;
  }
}

// Each generation's limits, a small slice of an H100, and one with its clusters switched off.
std::vector<gpu::DeviceLimits> cards() {
  const auto card = [](int architecture, int multiprocessors, int threads, int kib, int cluster) {
    return gpu::DeviceLimits{.name = concat("sm_", architecture, " x ", multiprocessors),
                             .architecture = architecture,
                             .multiprocessors = multiprocessors,
                             .threads_per_multiprocessor = threads,
                             .shared_bytes_per_block = (kib - 1) << 10,
                             .shared_bytes_per_multiprocessor = kib << 10,
                             .cluster_blocks = cluster};
  };
  return {t4_limits(),
          card(80, 108, 2048, 164, 1),
          card(86, 82, 1536, 100, 1),
          h100_limits(),
          card(90, 16, 2048, 228, 8),
          card(90, 132, 2048, 228, 1),
          card(100, 148, 2048, 228, 8),
          card(120, 170, 1536, 100, 8)};
}

void expect_sound_plan(const Problem& problem, const gpu::DeviceLimits& limits, bool invariant) {
  SCOPED_TRACE(concat(problem.name(), " on ", limits.name, ": ", to_string(problem)));
  cuda::Plan plan;
  ASSERT_NO_THROW(plan = cuda::make_plan(problem, limits, {.invariant = invariant}));

  const int element_bytes = size_of(problem.input_type);
  const std::int64_t covered = plan.tuning.split * plan.steps * plan.tuning.lanes *
                               plan.settings.unroll * (16 / element_bytes);
  const std::int64_t input_bytes = problem.output_count * problem.reduced_count * element_bytes;
  EXPECT_GE(covered, problem.reduced_count);
  EXPECT_LE(plan.scratch_bytes, std::max<std::int64_t>(input_bytes / 100, 1 << 20));
  EXPECT_LE(plan.shape.cluster_blocks, limits.cluster_blocks);
  EXPECT_LE(plan.shape.shared_bytes, limits.shared_bytes_per_block);

  const cuda::Plan again =
      cuda::make_plan(problem, limits, {.invariant = invariant, .tuning = plan.tuning});
  EXPECT_TRUE(again.settings == plan.settings && again.steps == plan.steps);
}

TEST(Plan, AnyProblemGetsAPlanWithinTheCardsLimits) {
  std::mt19937_64 random(1);
  const std::vector<gpu::DeviceLimits> limits = cards();
  for (int round = 0; round < 60000 && !HasFailure(); ++round) {
    const Layout layout = random_layout(random);
    const Op op = all_ops()[random() % all_ops().size()].op;
    if (info_of(op).family == Family::kSort) continue;
    const int rank = layout.shape.size();
    const std::uint64_t mask = op == Op::kLogprobs ? 1 << random() % rank : random() % (1 << rank);
    const DType type = kAllDTypes.at(random() % kAllDTypes.size());
    expect_sound_plan(problem_of(op, type, layout, axes_of(mask)), limits[round % limits.size()],
                      random() % 2 == 0);
  }
}

TEST(Plan, ManyInputsAndLargeStatesGetAPlanWithinTheCardsLimits) {
  std::mt19937_64 random(3);
  const std::vector<gpu::DeviceLimits> limits = cards();
  for (int round = 0; round < 40000 && !HasFailure(); ++round) {
    const Layout layout = random_layout(random);
    const Dims axes = axes_of(random() % (1 << layout.shape.size()));
    const DType type = kAllDTypes.at(random() % kAllDTypes.size());
    Problem problem = problem_of(Op::kSum, type, layout, axes);
    const std::vector<Problem> inputs(1 + random() % device::kMaxInputs, problem);
    const auto state_bytes = static_cast<int>(4 + random() % (kMaxStateBytes / 4) * 4);
    const std::string name = concat(inputs.size(), " inputs, a state of ", state_bytes, " bytes");
    const UserReduction user{name, state_bytes, {}, inputs};
    problem.user = &user;
    expect_sound_plan(problem, limits[round % limits.size()], random() % 2 == 0);
  }
}

TEST(Plan, AForcedBlockThatNeedsTooMuchSharedMemoryIsRefused) {
  EXPECT_THROW(plan_argmax(dense({100000, 151}), 1, t4_limits(), {.block_threads = 1024}),
               ValueError);
}

TEST(Divisor, EqualsDivision) {
  std::mt19937 random(2);
  for (int round = 0; round < 200000; ++round) {
    const std::uint32_t divisor = std::max<std::uint32_t>(random() >> (1 + random() % 31), 1);
    const std::uint32_t multiple = (random() >> 1) / divisor * divisor;
    for (const std::uint32_t value : {multiple, std::max(multiple, 1U) - 1, 0x7fffffffU}) {
      ASSERT_EQ(device::Divisor::of(divisor).divide(value), value / divisor)
          << value << " / " << divisor;
    }
  }
}

}  // namespace
}  // namespace warpfold::test
