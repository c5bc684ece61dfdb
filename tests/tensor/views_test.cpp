// Axes, strides, alignment and rank, of the input and of the outputs.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/backend.hpp"

namespace warpfold::test {
namespace {

using enum DType;

class Views : public BackendTest {
 protected:
  /// Reduces each layout over each subset of its axes.
  void check_every_subset(Budget budget, const std::vector<Layout>& layouts) {
    std::vector<Shape> shapes;
    for (const Layout& layout : layouts) {
      for (std::uint64_t mask = 1; mask < 1U << layout.shape.size(); ++mask) {
        shapes.push_back({layout, axes_of(mask)});
      }
    }
    for (const auto& [kind, shape] : cases(budget, kinds(), shapes)) {
      ASSERT_TRUE(is_right_on(kind, shape));
    }
  }
};
WARPFOLD_ON_EVERY_GROUP(Views, every_backend());

TEST_P(Views, Sliced) {
  const Layout matrix = dense({38, 272});
  check_every_subset({2, 4}, {matrix.narrowed(1, 256), matrix.narrowed(1, 131),
                              matrix.narrowed(1, 3), matrix.narrowed(1, 1), matrix.stepped(0, 3),
                              matrix.stepped(1, 2), matrix.stepped(0, 2).stepped(1, 5),
                              dense({6, 9, 70}).narrowed(1, 7).narrowed(2, 65)});
}

TEST_P(Views, Reversed) {
  const Layout matrix = dense({21, 150});
  check_every_subset({2, 4}, {dense({3001}).reversed(0), matrix.reversed(0), matrix.reversed(1),
                              matrix.reversed(0).reversed(1), matrix.stepped(1, 3).reversed(1),
                              dense({5, 6, 40}).permuted({2, 0, 1}).reversed(1)});
}

TEST_P(Views, Broadcast) {
  const Layout matrix = dense({37, 90});
  check_every_subset(
      {2, 4}, {dense({1}).broadcast(0, 1000), matrix.broadcast(0, 19), matrix.broadcast(1, 19),
               matrix.broadcast(0, 3).broadcast(1, 50), dense({4, 1, 70}).broadcast(1, 5)});
}

TEST_P(Views, SlidingWindows) {
  check_every_subset({1, 2}, {{{100, 33}, {1, 1}}, {{40, 64}, {3, 1}}, {{20, 30}, {-2, 3}}});
}

TEST_P(Views, MisalignedByEveryNumberOfElements) {
  const std::vector<Shape> shapes = {
      {dense({3, 515}), 1}, {dense({70, 5}), 1}, {dense({9, 64}), 0}, {dense({13}), 0}};
  for (const auto& [kind, shape] : cases({1, 3}, kinds(), shapes)) {
    for (int shift = 0; shift < scaled(16, 16, 64) / size_of(kind.type); ++shift) {
      ASSERT_TRUE(is_right_on(kind, {shape.layout.shifted(shift), shape.axes}));
    }
  }
}

std::vector<Layout> layouts_of(const Dims& shape) {
  const int last = shape.size() - 1;
  Dims backwards = axes_of((1U << shape.size()) - 1);
  std::ranges::reverse(backwards);
  Dims wider = shape;
  wider[last] *= 3;
  return {dense(shape).shifted(1),
          dense(dense(shape).permuted(backwards).shape).permuted(backwards),
          dense(wider).stepped(last, 3),
          dense(shape).reversed(0),
          dense(shape).reversed(last),
          dense(wider).narrowed(last, shape[last])};
}

TEST_P(Views, OutputsWithAnyStrides) {
  const std::vector<Shape> shapes = {{dense({6, 40, 5}), 2},
                                     {dense({6, 7, 130}), 2},
                                     {dense({11, 6, 40}), 0},
                                     {dense({6, 11, 40}).reversed(2), 1}};
  for (const auto& [kind, shape] : cases({1, 2}, kinds(), shapes)) {
    for (const Layout& output : layouts_of(result_shape(kind.op, shape.layout.shape, shape.axes))) {
      ASSERT_TRUE(is_right_on({kind.op, shape.axes, {}, output}, kind.type, shape.layout));
    }
  }
}

TEST_P(Views, OutputsMayKeepTheReducedAxes) {
  const Layout layout = dense({3, 4, 5});
  for (const auto& [kind, mask] : cases({1, 2}, kinds(), std::array{0, 1, 2, 3, 4, 5, 6, 7})) {
    Call call = call_for(kind.op, {layout, axes_of(mask)});
    call.output = dense(result_shape(kind.op, layout.shape, call.axes, true)).reversed(2);
    EXPECT_TRUE(is_right_on(call, kind.type, layout));
  }
}

TEST_P(Views, RankZero) {
  for (const auto& [op, type] : cases({1, 2}, ops(), kAllDTypes)) {
    EXPECT_TRUE(is_right_on({op, type}, {dense({}), Axes::all()}));
  }
}

TEST_P(Views, HighRank) {
  // Sixty-four axes, of which twelve are longer than one and no two of those can be merged.
  Layout layout;
  std::int64_t stride = 1;
  for (int axis = 0; axis < kMaxRank; ++axis) {
    const bool is_long = axis % 5 == 3 && axis != 8;
    layout.shape.push_back(is_long ? 2 : 1);
    layout.strides.push_back(axis % 3 == 0 ? -stride : stride);
    if (is_long) stride = 2 * stride + 1;
  }
  const std::array<std::uint64_t, 4> masks = {~0ULL, 0x5555555555555555, 1ULL << 63, 0xffffffff};
  for (const auto& [kind, mask] : cases({1, 2}, kinds(), masks)) {
    EXPECT_TRUE(is_right_on(kind, {layout, axes_of(mask)}));
  }
}

TEST_P(Views, AnEmptyKeptAxisGivesAnEmptyResult) {
  for (const Op op : ops()) {
    EXPECT_TRUE(is_right_on({op, 1}, kFloat32, dense({0, 5})));
    Options options;
    if (op == Op::kLogprobs) options.tokens = ConstView(nullptr, kInt64, {4, 0}, {0, 0}, device());
    const ConstView nothing(nullptr, kFloat32, {4, 5, 0}, {0, 0, 0}, device());
    const Dims shape = info_of(op).family == Family::kSoftmax ? Dims{4, 5, 0} : Dims{4, 0};
    EXPECT_EQ(reduce(op, nothing, 1, options).front().view().shape, shape);
  }
}

class AxisSets : public BackendTest {
 protected:
  // Few distinct values: sums are exact in any order, and every maximum is a tie.
  void check_every_permutation(const Kind& kind, const Dims& shape) {
    Dims order = axes_of((1U << shape.size()) - 1);
    do {
      const Tensor input = tensor(kind.type, dense(shape).permuted(order), one_of({-2, 1, 3, 4}));
      for (std::uint64_t mask = 0; mask < 1U << shape.size(); ++mask) {
        ASSERT_TRUE(is_right({kind.op, axes_of(mask)}, input));
      }
    } while (std::next_permutation(order.begin(), order.end()));
  }

  void check_every_permutation(const Kind& kind) {
    check_every_permutation(kind, is_slow() ? Dims{4, 5} : Dims{3, 4, 5});
    if (device().is_cuda()) return;
    check_every_permutation(kind, {2, 3, 4, 5});
    check_every_permutation(kind, {9, 33, 40});
  }
};
WARPFOLD_ON_BACKENDS(AxisSets, every_backend());

TEST_P(AxisSets, ArgmaxOverEverySubsetOfEveryPermutation) { check_every_permutation(kKinds[0]); }

TEST_P(AxisSets, SumOverEverySubsetOfEveryPermutation) { check_every_permutation(kKinds[1]); }

TEST_P(AxisSets, SoftmaxOverEverySubsetOfEveryPermutation) {
  check_every_permutation({Op::kSoftmax, kFloat32});
}

TEST_P(AxisSets, AnOutputMayLieBetweenTheInputsElements) {
  Tensor table = tensor(kFloat32, dense({50, 4}), [](std::int64_t index) { return index; });
  View input = table.view();
  input.shape[1] = 3;
  sum(input, 1, View(static_cast<float*>(input.data) + 3, {50}, {4}, device()));
  table.fetch();
  for (int i = 0; i < 200; ++i) EXPECT_EQ(table.at(i), i % 4 == 3 ? 3 * (i - 2) : i);
}

TEST_P(AxisSets, TheOrderAndSignOfAxesDoNotMatter) {
  const Tensor input = tensor(kFloat16, dense({3, 4, 5}), uniform(-1, 1));
  const std::vector<Real> expected = results({Op::kArgmax, {0, 2}}, input);
  EXPECT_EQ(results({Op::kArgmax, {2, 0}}, input), expected);
  EXPECT_EQ(results({Op::kArgmax, {-1, -3}}, input), expected);
}

TEST_P(AxisSets, AnEmptyAxisGivesTheIdentity) {
  const Tensor input = full(kFloat32, dense({2, 0}), 0);
  EXPECT_EQ(results({Op::kSum, 1}, input), (std::vector<Real>{0, 0}));
  EXPECT_EQ(results({Op::kProd, 1}, input), (std::vector<Real>{1, 1}));
  EXPECT_TRUE(std::isnan(results({Op::kMean}, input).front()));

  std::vector<Op> ops = every_op();
  std::erase_if(ops, [](Op op) { return info_of(op).needs_elements; });
  const std::vector<Shape> shapes = {
      {dense({0}), 0}, {dense({0, 300}), 0}, {dense({300, 0}), 1}, {dense({3, 0, 4}), {0, 1}}};
  for (const auto& [op, type, shape] : cases({6, 17}, ops, kAllDTypes, shapes)) {
    EXPECT_TRUE(is_right_on({op, type}, shape));
  }
}

// What only host memory can show.
class HostViews : public BackendTest {};
WARPFOLD_ON_EVERY_GROUP(HostViews, cpu_backends());

TEST_P(HostViews, AnyByteAddressWorks) {
  for (const auto& [op, type] : cases({}, ops(), kAllDTypes)) {
    for (const int axis : {0, 1}) {
      const Layout output = dense(result_shape(op, {19, 130}, axis)).shifted(0, 1);
      ASSERT_TRUE(is_right_on({op, axis, {}, output}, type, dense({19, 130}).shifted(0, 3)));
    }
  }
}

TEST_P(HostViews, NothingIsReadBeyondTheEndsOfAMapping) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  void* const mapping = mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(mapping, MAP_FAILED);
  std::byte* const first = static_cast<std::byte*>(mapping) + page;
  ASSERT_EQ(mprotect(first, page, PROT_READ | PROT_WRITE), 0);

  for (const auto& [kind, axis] : cases({}, kinds(), std::array{0, 1})) {
    for (std::int64_t length = 1; length <= 140; ++length) {
      const Call call{kind.op, axis};
      const Tensor input =
          tensor(kind.type, dense({3, length}), telling_values(kind.op, kind.type));
      const std::int64_t bytes = 3 * length * size_of(kind.type);
      for (std::byte* const start : {first, first + page - bytes}) {
        View view = input.view();
        view.data = std::memcpy(start, view.data, bytes);
        const std::vector<Tensor> outputs = make_outputs(call, input);
        reduce(call.op, view, call.axes, views_of(outputs), Arguments(call, input).options());
        ASSERT_TRUE(are_right(outputs, call, input));
      }
    }
  }
  munmap(mapping, 3 * page);
}

}  // namespace
}  // namespace warpfold::test
