// softmax, log_softmax, logsumexp and logprobs: magnitudes, masks, tokens and the size of a row.
#include <cmath>

#include "support/backend.hpp"

namespace warpfold::test {
namespace {

using enum DType;
using Reals = std::vector<Real>;

constexpr std::array kSoftmaxes = {Op::kSoftmax, Op::kLogSoftmax};

std::vector<Shape> shapes() {
  return {{dense({3, 1501}), 1}, {dense({130, 5}), 1}, {dense({67, 48}), 0}, {dense({40009}), 0}};
}

class Softmax : public BackendTest {
 protected:
  void check_lengths(Budget budget, const std::vector<std::int64_t>& lengths) {
    const std::array types = {kBFloat16, kFloat32};
    for (const auto& [op, type, length] : cases(budget, kSoftmaxes, types, lengths)) {
      EXPECT_TRUE(is_right_on({op, 1}, type, dense({2, length})));
    }
  }
};
WARPFOLD_ON_BACKENDS(Softmax, every_backend());

TEST_P(Softmax, LargeInputsNeitherOverflowNorCancel) {
  const Tensor input = row(kFloat32, {1e30, 1e30});
  EXPECT_EQ(results({Op::kSoftmax}, input), Reals(2, 0.5));
  EXPECT_FLOAT_EQ(results({Op::kLogSoftmax}, input).front(), -std::log(2.0));
  EXPECT_FLOAT_EQ(results({Op::kLogprobs, 0}, input).front(), -std::log(2.0));
  EXPECT_EQ(results({Op::kLogsumexp}, input).front(), 1e30F);
}

TEST_P(Softmax, AtAnyMagnitudeAndSpread) {
  for (const auto& [op, type, shape] :
       cases({6, 16, 24}, exponentials().ops, kFloatTypes, shapes())) {
    const Real step = 300.0 / element_count(shape.layout.shape);
    // Down to the logits whose probabilities are subnormal, and beyond.
    const Real reach = 5 - std::log(tiniest(type));
    int number = 0;
    for (const Values& values : std::vector<Values>{
             uniform(-reach, 0), sprinkled(uniform(-reach, 20 - reach), one_of({0}), 500),
             uniform(1e4, 1e4 + 30), uniform(-1e4 - 30, -1e4), uniform(-1e-6, 1e-6),
             uniform(lowest(type), highest(type)),
             // The maximum changes at every element.
             [&](std::int64_t index) { return step * index; },
             [&](std::int64_t index) { return step * index / 300; }}) {
      EXPECT_TRUE(is_right({op, shape.axes}, tensor(type, shape.layout, values)))
          << "on input " << number;
      ++number;
    }
  }
}

TEST_P(Softmax, SafeChangesOnlyRowsOfMinusInfinity) {
  const Values masked = one_of({-kInfinity});
  for (const auto& [op, type, shape] : cases({4, 8, 16}, kSoftmaxes, kFloatTypes, shapes())) {
    for (const Values& values : {masked, sprinkled(masked, uniform(-5, 5), 60),
                                 sprinkled(masked, one_of({kNaN, kInfinity}), 60)}) {
      const Call call{op, shape.axes, {}, {}, {.safe = true}};
      EXPECT_TRUE(is_right(call, tensor(type, shape.layout, values)));
    }
  }
}

TEST_P(Softmax, RowsThatFitInABlock) {
  check_lengths({3, 8, 16}, {32, 200, 1024, 4096, 4100, 16384, 16391, 32768});
}

TEST_P(Softmax, RowsThatFitInACluster) { check_lengths({2, 4, 4}, {50257, 65536, 151936, 262144}); }

TEST_P(Softmax, RowsThatDoNotFitOnChip) {
  check_lengths({1, 2, 1}, {scaled(600011, 1 << 21, 600011)});
}

TEST_P(Softmax, TheInputAndTheOutputMayBeAlignedDifferently) {
  const std::array layouts = {dense({70, 8}), dense({5, 1024}), dense({3, 1027}),
                              dense({2, 20000})};
  for (const auto& [type, result, layout] : cases({2, 6, 16}, kFloatTypes, kFloatTypes, layouts)) {
    for (const auto& [from, to] : {std::pair{0, 1}, {1, 0}, {3, 3}, {2, 7}}) {
      const Call call{Op::kSoftmax, 1, result, layout.shifted(to)};
      EXPECT_TRUE(is_right_on(call, type, layout.shifted(from)));
    }
  }
}

class Tokens : public BackendTest {};
WARPFOLD_ON_BACKENDS(Tokens, every_backend());

TEST_P(Tokens, CountAlongTheAxisInAnyView) {
  const Layout cube = dense({4, 9, 70});
  const std::vector<Shape> views = {{cube, 1},
                                    {cube.reversed(2), 2},
                                    {cube.reversed(0).reversed(1), 1},
                                    {cube.permuted({2, 0, 1}).reversed(1), 2},
                                    {cube.stepped(2, 3).broadcast(0, 5), 2},
                                    {cube.narrowed(1, 1), 1},
                                    {dense({2, 70001}).reversed(1), 1}};
  for (const auto& [shape, type] : cases({4, 7}, views, std::array{kInt32, kInt64})) {
    const Dims rows = result_shape(Op::kSum, shape.layout.shape, shape.axes);
    const std::int64_t extent = element_count(shape.layout.shape) / element_count(rows);
    Call call{Op::kLogprobs, shape.axes};
    call.tokens = {uniform(0, extent), type};
    EXPECT_TRUE(is_right_on(call, kFloat32, shape.layout));
  }
}

TEST_P(Tokens, OneOutOfRangeGivesNaNAndLeavesTheOtherOutputs) {
  for (const DType type : {kInt32, kInt64}) {
    const Reals tokens = {-1, -100,         300,           299,
                          0,  lowest(type), highest(type), type == kInt64 ? 0x1p32 + 1 : 301};
    Call call{Op::kLogprobs, 1};
    call.tokens = {[&](std::int64_t row) { return tokens[row]; }, type};
    const Tensor input = tensor(kBFloat16, dense({std::ssize(tokens), 300}), uniform(-5, 5));
    EXPECT_TRUE(is_right(call, input));
    EXPECT_TRUE(std::isnan(results(call, input).front()));
  }
}

}  // namespace
}  // namespace warpfold::test
