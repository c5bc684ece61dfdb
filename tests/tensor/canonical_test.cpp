// The canonical problem, the overlap tests and `explain`, none of which touches an element.
#include <set>

#include "support/backend.hpp"
#include "tensor/overlap.hpp"
#include "tensor/problem.hpp"
#include "warpfold/explain.hpp"

namespace warpfold::test {
namespace {

using enum DType;

std::array<std::int64_t, 4096> memory;
std::byte* const kMiddle = reinterpret_cast<std::byte*>(&memory[2048]);

View view_of(const Layout& layout, DType type = kFloat32, std::int64_t offset_bytes = 0) {
  return {kMiddle + offset_bytes, type, layout.shape, layout.strides};
}

Problem problem_of(Op op, const Layout& layout, std::uint64_t mask) {
  const Layout result = dense(result_shape(op, layout.shape, axes_of(mask)));
  const View output = view_of(result, default_result_type(op, kFloat32));
  return make_problem(op, view_of(layout), mask, {&output, 1});
}

// Up to three axes of up to four elements, with strides from -12 to 12.
Layout random_layout(std::uint64_t seed) {
  Layout layout;
  for (int axis = 0; axis < 1 + static_cast<int>(seed % 3); ++axis) {
    layout.shape.push_back(1 + static_cast<int>(random_bits(seed, axis) % 4));
    layout.strides.push_back(static_cast<int>(random_bits(seed, axis + 3) % 25) - 12);
  }
  return layout;
}

TEST(Problem, MergesAxesThatAdvanceEvenly) {
  EXPECT_EQ(to_string(problem_of(Op::kSum, dense({2, 3, 1, 4, 5}), 0b11100)),
            "6 outputs (6:20) of 20 float32 elements each (20:1)");
  EXPECT_EQ(to_string(problem_of(Op::kSum, dense({2, 3, 4}), 0b101)),
            "3 outputs (3:4) of 8 float32 elements each (2:12 x 4:1)");
  EXPECT_EQ(to_string(problem_of(Op::kSum, dense({}), 0)),
            "1 output (1:0) of 1 float32 elements each (1:1)");
}

TEST(Problem, MergesTransposedAxesOnlyWhereNoIndexIsReturned) {
  const Layout transposed = dense({3, 4}).permuted({1, 0});
  EXPECT_EQ(problem_of(Op::kSum, transposed, 0b11).reduced.size(), 1);
  EXPECT_EQ(problem_of(Op::kArgmax, transposed, 0b11).reduced.size(), 2);
  EXPECT_FALSE(problem_of(Op::kArgmax, transposed, 0b11).index_is_position());
  EXPECT_TRUE(problem_of(Op::kArgmax, dense({3, 4}), 0b11).index_is_position());
}

TEST(Problem, StartsAtTheLowestAddress) {
  const Problem problem = problem_of(Op::kArgmax, dense({10}).reversed(0), 1);
  EXPECT_EQ(problem.input, kMiddle - 9 * sizeof(float));
  EXPECT_EQ(problem.index_origin, 9);
  EXPECT_EQ(problem.input_span_bytes(), 40);
}

TEST(Problem, GivesEachElementItsOwnOutputAndIndex) {
  using Visit = std::array<std::int64_t, 3>;  // The element's offset, its output and its index.
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    const Layout layout = random_layout(seed);
    const std::uint64_t mask = random_bits(seed, 9) % (1U << layout.shape.size());

    std::multiset<Visit> expected;
    const std::vector<std::int64_t> row = layout.selected(mask).offsets();
    const std::vector<std::int64_t> starts = layout.selected(~mask).offsets();
    for (std::int64_t output = 0; output < std::ssize(starts); ++output) {
      for (std::int64_t index = 0; index < std::ssize(row); ++index) {
        expected.insert({starts[output] + row[index], output, index});
      }
    }

    const Problem problem = problem_of(Op::kArgmax, layout, mask);
    std::multiset<Visit> actual;
    for (std::int64_t i = 0; i < problem.output_count * problem.reduced_count; ++i) {
      Visit visit = {(problem.input - kMiddle) / 4, (problem.outputs[0] - kMiddle) / 8,
                     problem.index_origin};
      std::int64_t rest = i;
      for (const KeptDim& dim : problem.kept) {
        visit[0] += rest % dim.extent * dim.stride;
        visit[1] += rest % dim.extent * dim.output_stride;
        rest /= dim.extent;
      }
      for (const ReducedDim& dim : problem.reduced) {
        visit[0] += rest % dim.extent * dim.stride;
        visit[2] += rest % dim.extent * dim.index_stride;
        rest /= dim.extent;
      }
      actual.insert(visit);
    }
    ASSERT_TRUE(actual == expected) << to_string(layout) << " over " << to_string(axes_of(mask));
  }
}

TEST(Overlap, IsNeverMissed) {
  int shared = 0;
  for (std::uint64_t seed = 0; seed < 20000; seed += 2) {
    const Layout left = random_layout(seed);
    const Layout right = random_layout(seed + 1);
    const std::int64_t gap = static_cast<int>(random_bits(seed, 9) % 129) - 64;
    const std::vector<std::int64_t> offsets = left.offsets();
    if (std::set(offsets.begin(), offsets.end()).size() < offsets.size()) {
      ASSERT_TRUE(may_overlap_itself(view_of(left))) << to_string(left);
    }
    bool touches = false;
    for (const std::int64_t second : right.offsets()) {
      for (const std::int64_t first : offsets) {
        touches |= 4 * first < gap + 2 * second + 2 && gap + 2 * second < 4 * first + 4;
      }
    }
    if (!touches) continue;
    ++shared;
    ASSERT_TRUE(may_overlap(view_of(left), view_of(right, kInt16, gap)))
        << to_string(left) << " and " << to_string(right) << ", " << gap << " bytes apart";
  }
  EXPECT_GT(shared, 1000);
}

TEST(Overlap, NeighboursAndInterleavedViewsAreApart) {
  EXPECT_FALSE(may_overlap(view_of(dense({8})), view_of(dense({8}), kFloat32, 32)));
  EXPECT_FALSE(may_overlap(view_of({{8, 3}, {4, 1}}), view_of({{8}, {4}}, kFloat32, 12)));
  EXPECT_FALSE(may_overlap(view_of(dense({0})), view_of(dense({8}))));
  EXPECT_FALSE(may_overlap_itself(view_of(dense({4, 5, 6}).permuted({2, 0, 1}).reversed(1))));
  EXPECT_FALSE(may_overlap_itself(view_of({{1, 5}, {0, 2}})));
}

TEST(ResultShape, DropsOrKeepsTheReducedAxes) {
  EXPECT_EQ(result_shape(Op::kSum, {2, 3, 4}, {0, -1}), (Dims{3}));
  EXPECT_EQ(result_shape(Op::kSum, {2, 3, 4}, {0, -1}, true), (Dims{1, 3, 1}));
  EXPECT_EQ(result_shape(Op::kSum, {2, 3, 4}, Axes::all()), Dims{});
  EXPECT_EQ(result_shape(Op::kSum, {2, 3, 4}, Dims{}), (Dims{2, 3, 4}));
}

TEST(Explain, NeedsNeitherMemoryNorAGpu) {
  for (const Device device : {Device::cpu(), Device::cuda()}) {
    const Explanation plan =
        explain(Op::kArgmax, {nullptr, kBFloat16, {4, 102400}, {102400, 1}, device}, -1);
    EXPECT_EQ(plan.read_bytes, 4 * 102400 * 2);
    EXPECT_EQ(plan.written_bytes, 4 * 8);
    EXPECT_EQ(plan.launches.empty(), !device.is_cuda());
    EXPECT_FALSE(plan.reason.empty());
    EXPECT_NE(to_string(plan).find("strategy: " + plan.method), std::string::npos);
  }
}

}  // namespace
}  // namespace warpfold::test
