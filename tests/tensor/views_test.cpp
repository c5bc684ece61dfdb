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
    for (const auto& [kind, shape] : cases(budget, kKinds, shapes)) {
      ASSERT_TRUE(is_right_on({kind.op, shape.axes}, kind.type, shape.layout));
    }
  }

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
};
WARPFOLD_ON_BACKENDS(Views, every_backend());

TEST_P(Views, ArgmaxOverEverySubsetOfEveryPermutation) {
  check_every_permutation(kKinds[0], {2, 3, 4, 5});
  if (!is_slow()) check_every_permutation(kKinds[0], {9, 33, 40});
}

TEST_P(Views, SumOverEverySubsetOfEveryPermutation) {
  check_every_permutation(kKinds[1], {2, 3, 4, 5});
  if (!is_slow()) check_every_permutation(kKinds[1], {9, 33, 40});
}

TEST_P(Views, Sliced) {
  const Layout matrix = dense({38, 272});
  check_every_subset({8, 24}, {matrix.narrowed(1, 256), matrix.narrowed(1, 131),
                               matrix.narrowed(1, 3), matrix.narrowed(1, 1), matrix.stepped(0, 3),
                               matrix.stepped(1, 2), matrix.stepped(0, 2).stepped(1, 5),
                               dense({6, 9, 70}).narrowed(1, 7).narrowed(2, 65)});
}

TEST_P(Views, Reversed) {
  const Layout matrix = dense({21, 150});
  check_every_subset({8, 24}, {dense({3001}).reversed(0), matrix.reversed(0), matrix.reversed(1),
                               matrix.reversed(0).reversed(1), matrix.stepped(1, 3).reversed(1),
                               dense({5, 6, 40}).permuted({2, 0, 1}).reversed(1)});
}

TEST_P(Views, Broadcast) {
  const Layout matrix = dense({37, 90});
  check_every_subset(
      {8, 24}, {dense({1}).broadcast(0, 1000), matrix.broadcast(0, 19), matrix.broadcast(1, 19),
                matrix.broadcast(0, 3).broadcast(1, 50), dense({4, 1, 70}).broadcast(1, 5)});
}

TEST_P(Views, SlidingWindows) {
  check_every_subset({3, 16}, {{{100, 33}, {1, 1}}, {{40, 64}, {3, 1}}, {{20, 30}, {-2, 3}}});
}

TEST_P(Views, MisalignedByEveryNumberOfElements) {
  const std::vector<Shape> shapes = {
      {dense({3, 515}), 1}, {dense({70, 5}), 1}, {dense({9, 64}), 0}, {dense({13}), 0}};
  for (const auto& [kind, shape] : cases({4, 16}, kKinds, shapes)) {
    for (int shift = 0; shift < scaled(16, 64) / size_of(kind.type); ++shift) {
      ASSERT_TRUE(is_right_on({kind.op, shape.axes}, kind.type, shape.layout.shifted(shift)));
    }
  }
}

TEST_P(Views, OutputsWithAnyStrides) {
  const Layout result = dense({6, 40});
  const std::vector<Layout> outputs = {result.shifted(1),
                                       dense({40, 6}).permuted({1, 0}),
                                       dense({6, 120}).stepped(1, 3),
                                       result.reversed(0),
                                       result.reversed(1),
                                       dense({6, 43}).narrowed(1, 40)};
  const std::vector<Shape> shapes = {{dense({6, 40, 5}), 2},
                                     {dense({6, 40, 130}), 2},
                                     {dense({11, 6, 40}), 0},
                                     {dense({6, 11, 40}).reversed(2), 1}};
  for (const auto& [kind, shape] : cases({4, 16}, kKinds, shapes)) {
    for (const Layout& output : outputs) {
      ASSERT_TRUE(is_right_on({kind.op, shape.axes, {}, output}, kind.type, shape.layout));
    }
  }
}

TEST_P(Views, OutputsMayKeepTheReducedAxes) {
  for (const auto& [kind] : cases({1, 3}, kKinds)) {
    for (std::uint64_t mask = 0; mask < 8; ++mask) {
      const Dims shape = result_shape(kind.op, {3, 4, 5}, axes_of(mask), true);
      EXPECT_TRUE(is_right_on({kind.op, axes_of(mask), {}, dense(shape).reversed(2)}, kind.type,
                              dense({3, 4, 5})));
    }
  }
}

TEST_P(Views, AnOutputMayLieBetweenTheInputsElements) {
  Tensor table = tensor(kFloat32, dense({50, 4}), [](std::int64_t index) { return index; });
  View input = table.view();
  input.shape[1] = 3;
  sum(input, 1, View(static_cast<float*>(input.data) + 3, {50}, {4}, device()));
  table.fetch();
  for (int i = 0; i < 200; ++i) EXPECT_EQ(table.at(i), i % 4 == 3 ? 3 * (i - 2) : i);
}

TEST_P(Views, TheOrderAndSignOfAxesDoNotMatter) {
  const Tensor input = tensor(kFloat16, dense({3, 4, 5}), uniform(-1, 1));
  const std::vector<Real> expected = results({Op::kArgmax, {0, 2}}, input);
  EXPECT_EQ(results({Op::kArgmax, {2, 0}}, input), expected);
  EXPECT_EQ(results({Op::kArgmax, {-1, -3}}, input), expected);
}

TEST_P(Views, RankZero) {
  for (const auto& [op, type] : cases({3, 18}, every_op(), kAllDTypes)) {
    EXPECT_TRUE(is_right_on({op}, type, dense({})));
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
  for (const auto& [kind, mask] : cases({4, 12}, kKinds, masks)) {
    EXPECT_TRUE(is_right_on({kind.op, axes_of(mask)}, kind.type, layout));
  }
}

TEST_P(Views, AnEmptyAxisGivesTheIdentity) {
  const Tensor input = full(kFloat32, dense({2, 0}), 0);
  EXPECT_EQ(results({Op::kSum, 1}, input), (std::vector<Real>{0, 0}));
  EXPECT_EQ(results({Op::kProd, 1}, input), (std::vector<Real>{1, 1}));
  EXPECT_TRUE(std::isnan(results({Op::kMean}, input).front()));

  const std::array ops = {Op::kSum, Op::kProd, Op::kMean};
  const std::vector<Shape> shapes = {
      {dense({0}), 0}, {dense({0, 300}), 0}, {dense({300, 0}), 1}, {dense({3, 0, 4}), {0, 1}}};
  for (const auto& [op, type, shape] : cases({4, 20}, ops, kAllDTypes, shapes)) {
    EXPECT_TRUE(is_right_on({op, shape.axes}, type, shape.layout));
  }
}

TEST_P(Views, AnEmptyKeptAxisGivesAnEmptyResult) {
  for (const Op op : every_op()) {
    EXPECT_TRUE(is_right_on({op, 1}, kFloat32, dense({0, 5})));
    const ConstView nothing(nullptr, kFloat32, {4, 5, 0}, {0, 0, 0}, device());
    EXPECT_EQ(reduce(op, nothing, 1).front().view().shape, (Dims{4, 0}));
  }
}

// What only host memory can show.
class HostViews : public BackendTest {};
WARPFOLD_ON_BACKENDS(HostViews, cpu_backends());

TEST_P(HostViews, AnyByteAddressWorks) {
  for (const auto& [op, type] : cases({}, every_op(), kAllDTypes)) {
    for (const int axis : {0, 1}) {
      const Layout output = dense({axis == 0 ? 130 : 19}).shifted(0, 1);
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

  for (const auto& [kind, axis] : cases({}, kKinds, std::array{0, 1})) {
    for (std::int64_t length = 1; length <= 140; ++length) {
      const Call call{kind.op, axis};
      const Tensor input =
          tensor(kind.type, dense({3, length}), telling_values(kind.op, kind.type));
      const std::int64_t bytes = 3 * length * size_of(kind.type);
      for (std::byte* const start : {first, first + page - bytes}) {
        View view = input.view();
        view.data = std::memcpy(start, view.data, bytes);
        const std::vector<Tensor> outputs = make_outputs(call, input);
        reduce(call.op, view, call.axes, views_of(outputs));
        ASSERT_TRUE(are_right(outputs, call, input));
      }
    }
  }
  munmap(mapping, 3 * page);
}

}  // namespace
}  // namespace warpfold::test
