// The planner and the presets, run on the host.
#include <gmock/gmock.h>

#include <set>

#include "device/reference.hpp"
#include "layout/nested_text.hpp"
#include "warpfold/device/layout_plan.cuh"
#include "warpfold/device/presets.cuh"

namespace warpfold::device {
namespace {

using Position = std::vector<int>;
using Clusters = std::vector<std::pair<int, int>>;

Position position_in(const Layout& layout, Slot slot) {
  Position where(layout.rank);
  for (int d = 0; d < layout.rank; ++d) where[d] = layout.index(d, slot);
  return where;
}

Clusters clusters_of(const ReductionPlan& plan) {
  Clusters clusters;
  for (int i = 0; i < plan.cluster_count; ++i) {
    clusters.emplace_back(plan.clusters[i].size, plan.clusters[i].stride);
  }
  return clusters;
}

TEST(Presets, HoldWhatTheInstructionsLeave) {
  const auto expect_map = [](const Layout& layout, int width, int warps, int registers, auto map) {
    ASSERT_EQ(layout.registers, registers);
    ASSERT_EQ(layout.warps, warps);
    ASSERT_EQ(layout.lanes(), width);
    for (int i = 0; i < warps * width * registers; ++i) {
      const Slot slot = {i / registers / width, i / registers % width, i % registers};
      ASSERT_EQ(position_in(layout, slot), map(slot.warp, slot.lane, slot.reg));
    }
  };
  expect_map(quad_layout(64), 64, 1, 4, [](int, int l, int r) {
    return Position{l / 4, 4 * (l % 4) + r};
  });
  expect_map(quad_layout(32), 32, 2, 4, [](int w, int l, int r) {
    return Position{8 * w + l / 4, 4 * (l % 4) + r};
  });
  expect_map(mfma_16x16_layout(), 64, 1, 4, [](int, int l, int r) {
    return Position{4 * (l / 16) + r, l % 16};
  });
  expect_map(mfma_32x32_layout(), 64, 1, 16, [](int, int l, int r) {
    return Position{8 * (r / 4) + 4 * (l / 32) + r % 4, l % 32};
  });
  const auto fragments = [](int w, int l, int r) {
    return Position{16 * w + l / 4 + 8 * (r / 2 % 2), 8 * (r / 4) + 2 * (l % 4) + r % 2};
  };
  expect_map(mma_sync_layout(), 32, 1, 4, fragments);
  expect_map(wgmma_layout(24), 32, 4, 12, fragments);
  expect_map(wgmma_layout(256, 2), 32, 8, 128, fragments);
  expect_map(bit_layout({.registers = {{0, 1}, {8, 0}},
                         .lanes = {{0, 2}, {0, 4}, {1, 0}, {2, 0}, {4, 0}}}),
             32, 1, 4, fragments);
  expect_map(mma_sync_layout(32, 24, 2, 3), 32, 6, 4,
             [&](int w, int l, int r) { return fragments(w / 3, l, r + w % 3 * 4); });
}

TEST(Plans, OfTheWorkedExamples) {
  const auto expect = [](const Layout& layout, IntList axes, int folded, int values,
                         const Clusters& clusters, int shuffles, int warp_parts = 1) {
    const ReductionPlan plan = plan_reduction(layout, axes, layout.lanes());
    EXPECT_EQ(std::tuple(plan.folded, plan.values, clusters_of(plan), plan.butterfly_shuffles(),
                         plan.warp_parts),
              std::tuple(folded, values, clusters, shuffles, warp_parts));
  };
  expect(quad_layout(64), {1}, 4, 1, {{4, 1}}, 2);
  expect(quad_layout(64), {0}, 1, 4, {{16, 4}}, 16);
  expect(quad_layout(64), {1, 0}, 4, 1, {{16, 4}, {4, 1}}, 6);
  expect(quad_layout(32), {0}, 1, 4, {{8, 4}}, 12, 2);
  expect(mfma_16x16_layout(), {1}, 1, 4, {{16, 1}}, 16);
  expect(mfma_16x16_layout(), {0}, 4, 1, {{4, 16}}, 2);
  expect(mfma_32x32_layout(), {1}, 1, 16, {{32, 1}}, 80);
  expect(mfma_32x32_layout(), {0}, 16, 1, {{2, 32}}, 1);
  expect(mma_sync_layout(), {-1}, 2, 2, {{4, 1}}, 4);
  expect(mma_sync_layout(), {0}, 2, 2, {{8, 4}}, 6);
  expect(wgmma_layout(128), {1}, 32, 2, {{4, 1}}, 4);
  expect(wgmma_layout(128), {0}, 2, 32, {{8, 4}}, 96, 4);
  expect(nested_layout({.thread_tile = {16, 4}, .thread_strides = {1, 16}}), {1}, 1, 1, {{4, 16}},
         2);
  expect(nested_layout({.thread_tile = {32, 2}, .thread_strides = {1, 32}}), {1}, 1, 1, {{2, 32}},
         1);
  expect(bit_layout({.lanes = {{1}, {2}, {0}, {4}}}), {0}, 1, 1, {{4, 1}, {2, 8}}, 3);
  EXPECT_EQ(plan_reduction(wgmma_layout(128), {0}).shared_elements(), 4 * 128);
  EXPECT_EQ(plan_reduction(wgmma_layout(128), {1}).shared_elements(), 0);
  EXPECT_EQ(plan_reduction(wgmma_layout(128), {0}).shuffles(), 56);
  EXPECT_EQ(plan_reduction(wgmma_layout(128), {0}).shuffles(2), 28);
  EXPECT_EQ(plan_reduction(wgmma_layout(128), {0}).shuffles(8), 112);
}

TEST(Plans, CountShuffles) {
  const auto counts = [](int words, int size) {
    return Position{butterfly_shuffles(words, size), scatter_shuffles(words, size),
                    scatter_shuffles(words, size) + gather_shuffles(words, size),
                    every_lane_shuffles(words, size)};
  };
  EXPECT_EQ(counts(2, 4), (Position{4, 2, 3, 4}));
  EXPECT_EQ(counts(4, 16), (Position{16, 5, 8, 8}));
  EXPECT_EQ(counts(32, 8), (Position{96, 28, 56, 56}));
  EXPECT_EQ(counts(32, 32), (Position{160, 31, 62, 62}));
}

// Follows the plan with lists of positions in place of numbers.
TEST(Plans, BringEachElementToItsResultExactlyOnce) {
  std::mt19937_64 random(5);
  for (int trial = 0; trial < 300; ++trial) {
    const int rank = 1 + trial % 4;
    const int width = trial / 4 % 2 == 0 ? 32 : 64;
    const std::vector<int> axes = testing::random_axes(random, rank);
    const testing::Nested form = testing::random_nested(random, rank, axes, width, 12);
    SCOPED_TRACE(form.text() + " over " + testing::joined(axes));
    IntList axis_list;
    std::size_t terms = 1;
    for (const int axis : axes) {
      axis_list.push_back(axis);
      terms *= form.extent(axis);
    }
    const NestedForm parsed = layout::parse_nested(form.text());
    ASSERT_EQ(layout::print_nested(parsed), form.text());
    const ReductionPlan plan = plan_reduction(nested_layout(parsed), axis_list, width);
    ASSERT_TRUE(plan.valid()) << fault_message(plan.fault);
    ASSERT_EQ(plan.folded * plan.values, form.registers());

    const Slot slot = {static_cast<int>(random() % form.warps()),
                       static_cast<int>(random() % width),
                       static_cast<int>(random() % form.registers())};
    const Position own = form.position(slot.warp, slot.lane, slot.reg);
    ASSERT_EQ(position_in(plan.source, slot), own);
    const Slot result = {slot.warp, slot.lane, plan.result_register(slot.reg)};
    ASSERT_EQ(position_in(plan.result, result), testing::kept(own, axes));
    ASSERT_EQ(position_in(nested_layout(layout::without_axes(parsed, plan.axes)), result),
              testing::kept(own, axes));

    std::vector<int> lanes = {slot.lane};
    for (const auto& [size, stride] : clusters_of(plan)) {
      for (int bit = stride; bit < size * stride; bit *= 2) {
        for (const int lane : std::vector(lanes)) lanes.push_back(lane ^ bit);
      }
    }
    std::set<Position> seen;
    for (int part = 0; part < plan.warp_parts; ++part) {
      const int warp =
          plan.compose(Level::kWarp, plan.extract(Level::kWarp, false, slot.warp), part);
      ASSERT_EQ(plan.warp_part(warp), part);
      for (const int lane : lanes) {
        for (int term = 0; term < plan.folded; ++term) {
          const Position where = form.position(warp, lane, plan.source_register(result.reg, term));
          ASSERT_EQ(testing::kept(where, axes), testing::kept(own, axes));
          ASSERT_TRUE(seen.insert(where).second);
        }
      }
    }
    ASSERT_EQ(seen.size(), terms);
  }
}

TEST(Plans, NameWhatIsImpossible) {
  using enum LayoutFault;
  const auto fault = [](const Layout& layout, IntList axes = {0}, int width = 32) {
    return plan_reduction(layout, axes, width).fault;
  };
  const auto lanes = [](IntList counts, IntList strides) {
    return nested_layout({.thread_tile = counts, .thread_strides = strides});
  };
  constexpr int kHuge = 2147483647;
  EXPECT_EQ(fault(lanes({24}, {1})), kClusterSize);
  EXPECT_EQ(fault(lanes({4, 3}, {3, 1})), kClusterStride);
  EXPECT_EQ(fault(lanes({4, 3}, {1, 4})), kNone);
  EXPECT_EQ(fault(lanes({4}, {16})), kTooWide);
  EXPECT_EQ(fault(lanes({4}, {16}), {0}, 64), kNone);
  EXPECT_EQ(fault(lanes({kHuge}, {kHuge})), kTooWide);
  EXPECT_EQ(fault(lanes({4, 4}, {1, 2})), kOverlap);
  EXPECT_EQ(fault(lanes({2, 2}, {1, 1})), kOverlap);
  EXPECT_EQ(fault(lanes({2, 2}, {1, 3})), kOverlap);
  EXPECT_EQ(fault(lanes({4}, {0})), kZeroStride);
  EXPECT_EQ(fault(lanes({1, 1}, {1, 1})), kNone);
  EXPECT_EQ(fault(lanes({0}, {1})), kCountBelowOne);
  EXPECT_EQ(fault(lanes({2}, {-1})), kNegativeStride);
  EXPECT_EQ(fault(lanes({2, 2}, {1})), kRanksDiffer);
  EXPECT_EQ(fault(lanes({1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}, {})), kRankTooHigh);
  EXPECT_EQ(fault(nested_layout({.batch_tile = {kHuge, kHuge}})), kTooManyRegisters);
  EXPECT_EQ(fault(nested_layout({.subgroup_tile = {65}, .subgroup_strides = {1}})), kTooManyWarps);
  EXPECT_EQ(fault(bit_layout({.lanes = {{1, 1}}})), kDiagonalBasis);
  EXPECT_EQ(fault(bit_layout({.lanes = {{1}, {2}, {3}}})), kDependentBases);
  EXPECT_EQ(fault(bit_layout({.lanes = {{1}, {4}}})), kHoles);
  EXPECT_EQ(fault(bit_layout({.lanes = {{1}, {2, 0}}})), kRanksDiffer);
  EXPECT_EQ(fault(wgmma_layout(12)), kPresetShape);
  EXPECT_EQ(fault(mma_sync_layout(16, 8, 0)), kPresetShape);
  EXPECT_EQ(fault(mfma_16x16_layout()), kTooWide);
  EXPECT_EQ(fault(mma_sync_layout(), {0}, 48), kBadWidth);
  EXPECT_EQ(fault(mma_sync_layout(), {2}), kAxisOutOfRange);
  EXPECT_EQ(fault(mma_sync_layout(), {-3}), kAxisOutOfRange);
  EXPECT_EQ(fault(mma_sync_layout(), {1, -1}), kAxisRepeated);
  EXPECT_EQ(plan_reduction(lanes({4, 3}, {1, 4}), {1}).fault_axis, 1);
}

}  // namespace
}  // namespace warpfold::device
