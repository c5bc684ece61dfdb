// Sharded reductions, held to the reference and the error bounds of the whole ones.
#include "warpfold/partial.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "support/backend.hpp"
#include "warpfold/error.hpp"

namespace warpfold::test {
namespace {

using enum Op;
using enum DType;
using Extents = std::vector<std::int64_t>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

View narrowed(View view, int axis, std::int64_t start, std::int64_t extent) {
  view.data = static_cast<std::byte*>(view.data) + start * view.strides[axis] * size_of(view.dtype);
  view.shape[axis] = extent;
  return view;
}

// Cuts the first reduced axis into `extents`, and judges what the shards give together.
testing::AssertionResult is_right_in_shards(const Call& call, const Tensor& input,
                                            const Extents& extents) {
  const View whole = input.view();
  const int axis = std::countr_zero(call.axes.mask("test", whole.shape));
  const Arguments arguments(call, input);
  const PartialReduction reduction(call.op, whole.dtype, whole.shape, call.axes,
                                   arguments.options(), call.result);
  Extents starts(extents.size());
  std::exclusive_scan(extents.begin(), extents.end(), starts.begin(), std::int64_t{0});
  const auto part = [&](const View& view, std::size_t rank) {
    return narrowed(view, axis, starts[rank], extents[rank]);
  };

  std::vector<PartialState> states;
  PartialState gathered;
  for (std::size_t rank = 0; rank < extents.size(); ++rank) {
    const PartialState& own =
        states.emplace_back(reduction.reduce(part(whole, rank), starts[rank]));
    EXPECT_EQ(own.size(), reduction.state_bytes());
    gathered.insert(gathered.end(), own.begin(), own.end());
  }
  const PartialState merged = reduction.merge(gathered);

  std::vector<Tensor> outputs = make_outputs(call, input);
  if (info_of(call.op).family == Family::kSoftmax) {
    for (std::size_t rank = 0; rank < extents.size(); ++rank) {
      reduction.normalize(part(whole, rank), states[rank], merged, part(outputs[0].view(), rank));
    }
  } else {
    const std::vector<Array> results = reduction.finish(merged);
    for (std::size_t number = 0; number < outputs.size(); ++number) {
      const View to = outputs[number].view();
      const View& from = results.at(number).view();
      EXPECT_TRUE(from.dtype == to.dtype && from.shape == to.shape);
      copy_bytes(to.data, to.device, from.data, from.device,
                 element_count(to.shape) * size_of(to.dtype));
    }
  }
  for (Tensor& output : outputs) output.fetch();
  return are_right(outputs, call, input) << "\nshards: " << testing::PrintToString(extents);
}

std::vector<Op> ops_with_elements_or_not(bool needs_elements) {
  std::vector<Op> ops = every_op();
  std::erase_if(ops, [&](Op op) { return info_of(op).needs_elements != needs_elements; });
  return ops;
}

// The shards' own reductions are tested on every SIMD target elsewhere.
class Shards : public BackendTest {};
class HostShards : public BackendTest {};
WARPFOLD_ON_BACKENDS(Shards, std::vector<std::string>({cpu_backends().front(), "cuda"}));
WARPFOLD_ON_BACKENDS(HostShards, std::vector<std::string>({cpu_backends().front()}));

TEST_P(Shards, EachKindOfStateIsRight) {
  for (const Op op : {kArgmax, kSum, kLogprobs, kSoftmax}) {
    const Tensor input = tensor(kFloat32, dense({3, 48}), telling_values(op, kFloat32));
    EXPECT_TRUE(is_right_in_shards({op, -1}, input, {16, 0, 32}));
  }
  const Tensor far = tensor(kFloat64, dense({3, 48}), uniform(1e15, 1e15 + 4));
  EXPECT_TRUE(is_right_in_shards({kVar, -1}, far, {16, 0, 32}));
}

TEST_P(HostShards, EveryOperationTypeAndLayoutIsRight) {
  const std::vector<Shape> shapes = {{dense({3, 41}), 1},
                                     {dense({41, 5}).reversed(0), 0},
                                     {dense({4, 2, 41}).permuted({2, 1, 0}), {0, 2}},
                                     {dense({0, 41}), 1}};
  const std::vector<Extents> cuts = {{41}, {0, 1, 0, 23, 17, 0}, {20, 21}};
  std::uint64_t seed = 0;
  for (const auto& [op, type, shape] : cases({300, 300}, every_op(), kAllDTypes, shapes)) {
    ++seed;
    const Tensor input = tensor(type, shape.layout, telling_values(op, type, seed));
    ASSERT_TRUE(is_right_in_shards(call_for(op, shape), input, cuts[seed % cuts.size()]));
  }
}

TEST_P(HostShards, TiesAndSpecialValuesCrossShards) {
  const std::vector<std::vector<Real>> alphabets = {{kNaN, kInfinity, -kInfinity, 0.0, -0.0L, 1, 2},
                                                    {-kInfinity, -kInfinity, 1},
                                                    {kNaN, kNaN, -kInfinity},
                                                    {0.0, -0.0L}};
  for (const auto& [op, type, alphabet] : cases({100, 100}, every_op(), kFloatTypes, alphabets)) {
    const Tensor input = tensor(type, dense({scaled(40, 200), 4}), one_of(alphabet));
    ASSERT_TRUE(is_right_in_shards({op, 1}, input, {1, 0, 2, 1}));
  }
}

TEST_P(HostShards, ParametersAndResultTypesHold) {
  std::vector<Call> calls;
  for (const double order : {0.0, 1.0, 0.5, 3.0, -2.0, HUGE_VAL, -HUGE_VAL}) {
    calls.push_back({.op = kVectorNorm, .axes = 1, .options = {.order = order}});
  }
  for (const double correction : {1.0, -0.5, 9.0, 12.0}) {
    calls.push_back({.op = kStd, .axes = 1, .options = {.correction = correction}});
  }
  for (const Op op : {kSum, kNansum, kProd, kMean, kVarMean, kVectorNorm, kLogsumexp, kSoftmax}) {
    for (const DType result : kFloatTypes) calls.push_back({op, 1, result});
  }
  for (const Op op : {kSum, kNansum, kProd}) {
    for (const DType result : {kBool, kInt8, kUInt64}) calls.push_back({op, 1, result});
  }
  calls.push_back({.op = kLogprobs, .axes = 1, .tokens = {{one_of({-100, 0, 8, 9}), kInt32}}});
  for (const auto& [call, type] : cases({100, 100}, calls, std::array{kFloat32, kInt16})) {
    ASSERT_TRUE(is_right_in_shards(call, tensor(type, dense({8, 9}), uniform(-9, 9)), {2, 3, 4}));
  }
  const Tensor masked = tensor(kFloat32, dense({40, 3}), one_of({-kInfinity, -kInfinity, 1}));
  for (const Op op : {kSoftmax, kLogSoftmax}) {
    EXPECT_TRUE(
        is_right_in_shards({.op = op, .axes = 1, .options = {.safe = true}}, masked, {1, 2}));
  }
}

TEST_P(HostShards, NothingOverflowsOrCancelsOnTheWay) {
  const struct {
    std::vector<Op> ops;
    DType type;
    Values values;
  } hard[] = {
      {{kSum, kMean}, kFloat32, [](std::int64_t i) { return i % 600 < 300 ? 3e38 : -3e38; }},
      {{kSum}, kFloat16, [](std::int64_t i) { return i % 600 < 299 ? 6e4 : -59600; }},
      {{kMean, kNanmean, kVarMean}, kFloat64, one_of({1.7e308, -1.7e308})},
      {{kStd, kVectorNorm, kDescribe}, kFloat32, uniform(-1e30, 1e30)},
      {{kVectorNorm}, kFloat64, uniform(1e200, 1e201)},
      {{kVarMean, kDescribe}, kFloat32, uniform(1e7, 1e7 + 2)},
      {{kVarMean, kDescribe}, kFloat64, uniform(1e15, 1e15 + 2)},
      {{kVarMean, kDescribe}, kInt32, uniform(2e9, 2e9 + 3)},
      {{kDescribe}, kFloat64, sprinkled(uniform(1e15, 1e15 + 2), one_of({kNaN, kInfinity}), 9)},
      {{kLogsumexp, kLogprobs, kSoftmax, kLogSoftmax}, kFloat32, one_of({1e30, 1e30, -1e30})},
      {{kLogsumexp, kLogprobs, kSoftmax, kLogSoftmax}, kFloat32, uniform(1e5, 1e5 + 30)},
      {{kLogsumexp, kLogprobs, kSoftmax, kLogSoftmax}, kFloat64, uniform(1e14, 1e14 + 30)},
  };
  for (const auto& [ops, type, values] : hard) {
    const Tensor input = tensor(type, dense({4, 600}), values);
    for (const Op op : ops) EXPECT_TRUE(is_right_in_shards({op, 1}, input, {1, 170, 129, 300}));
  }
}

TEST_P(HostShards, AnEmptyWholeIsAsAnEmptyAxis) {
  const Tensor input = full(kFloat32, dense({2, 0}), 0);
  for (const Op op : ops_with_elements_or_not(false)) {
    EXPECT_TRUE(is_right_in_shards({op, 1}, input, {0, 0}));
  }
  for (const Op op : ops_with_elements_or_not(true)) {
    const PartialReduction reduction(op, kFloat32, {2, 0}, 1);
    EXPECT_THAT([&] { reduction.finish(reduction.reduce(input.view())); },
                ThrowsMessage<ValueError>(HasSubstr("is empty")));
  }
}

TEST_P(HostShards, TopkIsTheStartOfAStableSort) {
  const Tensor input =
      tensor(kFloat16, dense({2, 12, 3}), one_of({kNaN, -kInfinity, 0.0, -0.0L, 1}));
  for (const auto& [k, largest] : cases({10, 10}, Extents{0, 1, 5, 12}, std::array{true, false})) {
    const PartialReduction reduction(kTopk, kFloat16, {2, 0, 3}, 1, {.k = k, .largest = largest});
    PartialState state = reduction.reduce(narrowed(input.view(), 1, 0, 0));
    for (const auto& [start, extent] : {std::pair{0, 2}, {2, 7}, {9, 0}, {9, 3}}) {
      state = reduction.merge(state, reduction.reduce(narrowed(input.view(), 1, start, extent)));
    }
    const std::vector<Array> found = reduction.finish(state);
    ASSERT_EQ(found[1].view().shape, Dims({2, k, 3}));

    for (int row = 0; row < 6; ++row) {
      const auto at = [&](std::int64_t index) {
        return input.at(row / 3 * 36 + index * 3 + row % 3);
      };
      const auto key = [&](std::int64_t index) { return std::isnan(at(index)) ? 9 : at(index); };
      Extents order(12);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {},
                               [&, sign = largest ? -1 : 1](auto i) { return sign * key(i); });
      for (std::int64_t place = 0; place < k; ++place) {
        const std::int64_t offset = (row / 3 * k + place) * 3 + row % 3;
        ASSERT_EQ(found[1].elements<std::int64_t>()[offset], order[place]);
        const auto value = static_cast<float>(found[0].elements<Float16>()[offset]);
        ASSERT_THAT(value, testing::NanSensitiveFloatEq(static_cast<float>(at(order[place]))));
      }
    }
  }
}

TEST(PartialStates, IndicesGoBeyond32Bits) {
  const PartialReduction reduction(kArgmax, kFloat32, {0}, 0);
  const float low = 1;
  const float high = 2;
  PartialState state = reduction.reduce({&low, {1}});
  for (int doubling = 0; doubling < 40; ++doubling) state = reduction.merge(state, state);
  state = reduction.merge(state, reduction.reduce({&high, {1}}));
  EXPECT_THAT(reduction.finish(state)[0].elements<std::int64_t>(), ElementsAre(1LL << 40));
}

TEST(PartialStates, ArgmaxTakesAtMost16BytesARowBesideTheCount) {
  for (const DType type : kAllDTypes) {
    EXPECT_LE(PartialReduction(kArgmax, type, {100, 7}, 1).state_bytes(), 8U + 100 * 16);
  }
}

TEST(PartialStates, BadArgumentsAreNamed) {
  const auto refusal = [](const char* text) { return ThrowsMessage<Error>(HasSubstr(text)); };
  const Array shard(kFloat32, {2, 0});
  const Array numbers(kInt64, {2});
  std::ranges::fill(numbers.elements<std::int64_t>(), 0);
  const auto make = [](Op op, const Options& options = {}) {
    return PartialReduction(op, kFloat32, {2, 3}, 1, options);
  };
  EXPECT_THAT([&] { make(kSort); }, refusal("no partial state"));
  EXPECT_THAT([&] { make(kSum, {.lengths = numbers}); }, refusal("no lengths"));
  EXPECT_THAT([&] { make(kSum, {.correction = 1}); }, refusal("takes no 'correction'"));
  EXPECT_THAT([&] { make(kTopk, {.k = -1}); }, refusal("k is -1"));
  EXPECT_THAT([&] { make(kLogprobs, {.tokens = numbers}).reduce(shard); }, refusal("shard starts"));

  const PartialReduction sum = make(kSum);
  PartialState state = sum.reduce(shard);
  EXPECT_THAT([&] { sum.reduce(Array(kInt8, {2, 0})); }, refusal("holds int8, not float32"));
  EXPECT_THAT([&] { sum.reduce(Array(kFloat32, {3, 0})); }, refusal("only along axes (1,)"));
  EXPECT_THAT([&] { sum.reduce(Array(kFloat32, {2})); }, refusal("only along axes (1,)"));
  EXPECT_THAT([&] { sum.merge({}); }, refusal("24 bytes, not 0"));
  EXPECT_THAT([&] { sum.merge(PartialState(50)); }, refusal("24 bytes, not 26"));
  EXPECT_THAT([&] { sum.finish(PartialState(24, std::byte{255})); }, refusal("damaged"));
  EXPECT_THAT([&] { sum.share(state, state); }, refusal("call finish"));
  EXPECT_THAT([&] { make(kSoftmax).finish(state); }, refusal("call normalize"));
  const PartialReduction best = make(kTopk, {.k = 1});
  EXPECT_THAT([&] { best.finish(best.reduce(shard)); }, refusal("k is 1"));
}

}  // namespace
}  // namespace warpfold::test
