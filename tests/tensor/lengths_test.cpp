// Rows of different lengths.
#include "support/backend.hpp"
#include "support/errors.hpp"
#include "warpfold/error.hpp"

namespace warpfold::test {
namespace {

using enum DType;

constexpr std::array kNumberTypes = {kInt32, kInt64};

// Both ends of the range first, then anything.
Values any_lengths(std::int64_t extent) {
  return [extent](std::int64_t row) -> Real {
    const std::array<std::int64_t, 5> first = {extent / 3, 0, extent, 1, extent - 1};
    return row < std::ssize(first) ? first.at(row) : random_bits(7, row) % (extent + 1);
  };
}

class Lengths : public BackendTest {
 protected:
  /// Tries both what would win and what would spoil the result beyond each length.
  void check(const Kind& kind, const Layout& layout, const PerRow& lengths,
             const Options& options = {}) {
    const Call call{.op = kind.op, .axes = -1, .options = options, .lengths = lengths};
    const std::int64_t extent = layout.shape.back();
    const Values within = telling_values(kind.op, kind.type);
    for (const Values& beyond : {one_of({kNaN}), one_of({lowest(kind.type), highest(kind.type)})}) {
      EXPECT_TRUE(is_right(call, tensor(kind.type, layout, [&](std::int64_t index) {
                             return index % extent < lengths.values(index / extent) ? within(index)
                                                                                    : beyond(index);
                           })));
    }
  }

  void check(Budget budget, const std::vector<Layout>& layouts) {
    for (const auto& [kind, layout, type] : cases(budget, kinds(), layouts, kNumberTypes)) {
      check(kind, layout, {any_lengths(layout.shape.back()), type});
    }
  }
};
WARPFOLD_ON_EVERY_GROUP(Lengths, every_backend());

TEST_P(Lengths, ForEveryOperationAndType) {
  for (const auto& [op, type] : cases({ops().size() / 2, ops().size() + 1}, ops(), kAllDTypes)) {
    check({op, type}, dense({9, 300}), {any_lengths(300)});
  }
}

TEST_P(Lengths, OfShortRowsAndColumns) {
  check({1, 4},
        {dense({301, 7}), dense({130, 8}), dense({40, 1}), dense({67, 48}).permuted({1, 0})});
}

TEST_P(Lengths, OfLongRowsAndColumns) {
  check({1, 3, 4}, {dense({3, 70001}), dense({6, 9000}), dense({9001, 6}).permuted({1, 0})});
}

TEST_P(Lengths, CountFromTheStartOfAnyView) {
  const Layout cube = dense({4, 5, 130});
  check({1, 4},
        {cube.reversed(2), cube.reversed(0).shifted(1), cube.permuted({1, 0, 2}).reversed(1),
         cube.stepped(2, 3).reversed(2), cube.broadcast(1, 6), cube.broadcast(2, 50),
         cube.permuted({2, 0, 1}), dense({300}).reversed(0)});
}

TEST_P(Lengths, OutOfRangeAreRefusedOnTheCpuAndClampedOnAGpu) {
  const Kind kind = kinds().front();
  for (const DType type : kNumberTypes) {
    const Real wraps = type == kInt64 ? 0x1p32 + 2 : 1000;
    for (const Real length : {Real{-1}, Real{301}, wraps, lowest(type), highest(type)}) {
      const PerRow lengths{[=](std::int64_t row) { return row == 4 ? length : 7; }, type};
      const auto action = [&] { check(kind, dense({9, 300}), lengths); };
      if (device().is_cuda()) {
        action();
      } else {
        EXPECT_TRUE(throws<ValueError>(action, {"row 4", "0 to 300"}));
      }
    }
  }
}

class GpuLengths : public Lengths {};
WARPFOLD_ON_GROUP(statistics, GpuLengths, cuda_backends());
WARPFOLD_ON_GROUP(exponentials, GpuLengths, cuda_backends());

// Blocks whose share lies beyond the length must still arrive.
TEST_P(GpuLengths, WithEachStrategyThatSplitsARow) {
  for (const Strategy strategy : {Strategy::kGrid, Strategy::kIterative, Strategy::kTwoPass}) {
    check(kinds().front(), dense({5, 20011}), {any_lengths(20011)}, {.tuning = {strategy}});
  }
}

}  // namespace
}  // namespace warpfold::test
