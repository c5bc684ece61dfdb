// topk, sort, argsort and sort_with_index, against std::stable_sort.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "emulator/driver_api.hpp"
#include "support/backend.hpp"
#include "support/cover.hpp"
#include "support/errors.hpp"
#include "warpfold/error.hpp"
#include "warpfold/explain.hpp"

namespace warpfold::test {
namespace {

using enum DType;
using testing::TestGraph;
using testing::TestStream;
using Reals = std::vector<Real>;
using Sizes = std::vector<std::int64_t>;
using Verdict = ::testing::AssertionResult;

constexpr std::array kDirections = {false, true};
constexpr std::array kWidths = {kFloat32, kBFloat16, kInt64, kUInt8};

struct Sorting {
  Op op;
  bool descending;
  std::int64_t k = 0;
  int axis = -1;
  std::optional<Layout> output{};  // Dense by default.
  const Tensor* lengths = nullptr;
  int threads = 0;

  int axis_of(const Tensor& input) const {
    return axis < 0 ? axis + input.layout().shape.size() : axis;
  }

  Call call(const Tensor& input) const {
    Options options{.k = k, .threads = threads};
    (op == Op::kTopk ? options.largest : options.descending) = descending;
    if (lengths != nullptr) options.lengths = lengths->view();
    Dims shape = input.layout().shape;
    if (op == Op::kTopk) shape[axis_of(input)] = k;
    return {op, axis, {}, output.value_or(dense(shape)), options};
  }
};

bool is_less(Real left, Real right) {
  return !std::isnan(left) && (std::isnan(right) || left < right);
}

bool is_same(Real left, Real right) {
  if (std::isnan(left)) return std::isnan(right);
  return left == right && std::signbit(left) == std::signbit(right);
}

Sizes stable_order(const Reals& row, bool descending) {
  Sizes order(row.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::int64_t left, std::int64_t right) {
    return descending ? is_less(row[right], row[left]) : is_less(row[left], row[right]);
  });
  return order;
}

Real last_value(DType type, bool descending) {
  if (is_floating(type)) return descending ? -kInfinity : kInfinity;
  return descending ? lowest(type) : highest(type);
}

std::string first_fault(const std::vector<Tensor>& outputs, const Sorting& sorting,
                        const Tensor& input) {
  const int axis = sorting.axis_of(input);
  const std::uint64_t others = ~(std::uint64_t{1} << axis);
  const Layout& from = input.layout();
  const Layout& to = outputs.front().layout();
  const Sizes starts = from.selected(others).offsets();
  const Sizes output_starts = to.selected(others).offsets();
  for (std::int64_t number = 0; number < std::ssize(starts); ++number) {
    Reals row(sorting.lengths != nullptr ? static_cast<std::int64_t>(sorting.lengths->at(number))
                                         : from.shape[axis]);
    for (std::int64_t i = 0; i < std::ssize(row); ++i) {
      row[i] = input.at_offset(starts[number] + i * from.strides[axis]);
    }
    const Sizes order = stable_order(row, sorting.descending);
    for (std::int64_t place = 0; place < to.shape[axis]; ++place) {
      const std::int64_t index = place < std::ssize(row) ? order[place] : -1;
      const Real value = index < 0 ? last_value(input.dtype(), sorting.descending) : row[index];
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        const bool holds_indices = i == 1 || sorting.op == Op::kArgsort;
        const Real expected = holds_indices ? index : value;
        const Real actual = outputs[i].at_offset(output_starts[number] + place * to.strides[axis]);
        if (is_same(actual, expected)) continue;
        return concat(holds_indices ? "index " : "value ", place, " of row ", number, " is ",
                      actual, ", not ", expected);
      }
    }
  }
  for (const Tensor& output : outputs) {
    if (std::string damage = output.damage(); !damage.empty()) return damage;
  }
  return "";
}

Verdict is_sorted_right(const Sorting& sorting, const Tensor& input) {
  const Call call = sorting.call(input);
  const std::string fault = first_fault(run(call, input), sorting, input);
  if (fault.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << fault << "\n"
                                       << (sorting.descending ? "descending" : "ascending")
                                       << ", k = " << sorting.k << ", " << describe(call, input);
}

Values varied(DType type, std::uint64_t seed = 0) {
  return type == kBool ? one_of({0, 1}, seed) : telling_values(Op::kMax, type, seed);
}

Values extreme_values(DType type) {
  if (!is_floating(type)) return one_of({lowest(type), highest(type), 0, 1});
  return one_of({kNaN, -kNaN, kInfinity, -kInfinity, 0.0L, -0.0L, tiniest(type), -tiniest(type),
                 lowest(type), highest(type)});
}

// The powers of two from `low` to `high`, and their neighbours.
Sizes around_powers(std::int64_t low, std::int64_t high) {
  Sizes sizes;
  for (std::int64_t power = low; power <= high; power *= 2) {
    sizes.insert(sizes.end(), {power - 1, power, power + 1});
  }
  return sizes;
}

class Sorts : public BackendTest {
 protected:
  // A covering sample on the CPU too, for cases that are too long to take every combination.
  template <class... Lists>
  auto some_cases(std::size_t count, std::size_t slow, const Lists&... lists) const {
    std::vector<std::tuple<typename Lists::value_type...>> sample;
    // On a card most cases compile a kernel.
    const std::size_t wanted = is_slow() ? slow : device().is_cuda() ? count / 3 : count;
    for (const auto& choice : cover({lists.size()...}, wanted, count)) {
      auto index = choice.begin();
      sample.push_back({lists[*index++]...});
    }
    return sample;
  }
};
WARPFOLD_ON_BACKENDS(Sorts, every_backend());

TEST_P(Sorts, TiesKeepTheLowestIndexFirst) {
  const Tensor input = row(kFloat32, {4, 9, 4, 9, 4});
  const std::vector<Tensor> top = run(Sorting{Op::kTopk, true, 3}.call(input), input);
  EXPECT_EQ(top[0].values(), Reals({9, 9, 4}));
  EXPECT_EQ(top[1].values(), Reals({1, 3, 0}));
  EXPECT_EQ(results(Sorting{Op::kArgsort, true}.call(input), input), Reals({1, 3, 0, 2, 4}));
}

TEST_P(Sorts, NaNIsTheLargestAndTheZerosAreEqual) {
  const Tensor input = row(kFloat32, {0.0L, -kNaN, kInfinity, -0.0L, kNaN, -kInfinity, 0.0L});
  EXPECT_EQ(results(Sorting{Op::kArgsort, false}.call(input), input), Reals({5, 0, 3, 6, 2, 1, 4}));
  EXPECT_EQ(results(Sorting{Op::kArgsort, true}.call(input), input), Reals({1, 4, 2, 0, 3, 6, 5}));
}

TEST_P(Sorts, EveryOperationTakesEveryType) {
  const std::array ops = {Op::kTopk, Op::kSort, Op::kArgsort, Op::kSortWithIndex};
  for (const auto& [type, op, descending, length] :
       cases({13, 30}, kAllDTypes, ops, kDirections, Sizes{7, 300, 2500})) {
    const Sorting sorting{op, descending, op == Op::kTopk ? 5 : 0};
    const Layout layout = dense({length < 10 ? 19 : 3, length});
    for (const Values& values :
         {varied(type), extreme_values(type), sprinkled(varied(type), extreme_values(type), 100)}) {
      ASSERT_TRUE(is_sorted_right(sorting, tensor(type, layout, values)));
    }
  }
}

TEST_P(Sorts, ShortRowsOfAnyLengthAndCount) {
  Sizes lengths(70);
  std::iota(lengths.begin(), lengths.end(), 1);
  for (const auto& [length, type, rows] : some_cases(140, 3, lengths, kWidths, Sizes{1, 5, 67})) {
    const Tensor input = tensor(type, dense({rows, length}), varied(type, length));
    ASSERT_TRUE(is_sorted_right({Op::kSortWithIndex, length % 2 == 0}, input));
    ASSERT_TRUE(is_sorted_right({Op::kTopk, length % 3 != 0, (length + 3) / 4}, input));
  }
}

TEST_P(Sorts, SortsAroundPowersOfTwo) {
  const Sizes lengths = around_powers(128, scaled(1 << 14, 1 << 18));
  for (const auto& [length, type, descending] : some_cases(40, 4, lengths, kWidths, kDirections)) {
    const Tensor input = tensor(type, dense({length < 20000 ? 3 : 1, length}), varied(type));
    ASSERT_TRUE(
        is_sorted_right({length % 3 == 0 ? Op::kSort : Op::kSortWithIndex, descending}, input));
  }
}

TEST_P(Sorts, TopkAroundPowersOfTwo) {
  Sizes counts = around_powers(2, 4096);
  counts.insert(counts.end(), {50, 20000});
  const Sizes lengths = around_powers(64, scaled(1 << 15, 1 << 17));
  for (const auto& [length, k, type] : some_cases(100, 6, lengths, counts, kWidths)) {
    const Tensor input = tensor(type, dense({length < 10000 ? 5 : 1, length}), varied(type, k));
    ASSERT_TRUE(is_sorted_right({Op::kTopk, (length + k) % 3 != 0, std::min(k, length)}, input));
  }
}

TEST_P(Sorts, AnyOrderOfTheInputIsRight) {
  struct Size {
    std::int64_t length, k;
  };
  const std::vector<Size> sizes = {{256, 8}, {1000, 0}, {20011, 50}, {9001, 1500}, {20011, 0}};
  const std::array types = {kFloat32, kFloat64, kFloat16};
  for (const auto& [size, type, descending] : some_cases(15, 3, sizes, types, kDirections)) {
    const std::int64_t length = size.length;
    const std::vector<Values> orders = {
        [](std::int64_t i) { return i; }, [](std::int64_t i) { return -i; },
        [](std::int64_t i) { return i / 37; }, [](std::int64_t i) { return -(i / 37); },
        [](std::int64_t i) { return i % 64; }, [](std::int64_t i) { return i % 32 == 5 ? i : -i; },
        [=](std::int64_t i) { return std::min(i, length - i); },
        [=](std::int64_t i) { return i + 1 == length ? -1 : i; },
        // Values that differ only in their last bits, with and without a few far from them.
        uniform(1, 1 + 0x1p-18L), sprinkled(uniform(1, 1 + 0x1p-44L), uniform(-1e4, 1e4), 50),
        sprinkled(uniform(1, 1 + 0x1p-15L), uniform(-1e4, 1e4), 50), one_of({7}),
        one_of({0.0L, -0.0L}), one_of({kNaN, -kNaN}), one_of({-kInfinity}),
        sprinkled(one_of({-kInfinity}), uniform(0, 1), 700)};
    const Sorting sorting{size.k > 0 ? Op::kTopk : Op::kSortWithIndex, descending, size.k};
    for (std::size_t i = 0; i < orders.size(); i += scaled(3, 1)) {
      const Tensor input = tensor(type, dense({length}), orders[i]);
      ASSERT_TRUE(is_sorted_right(sorting, input)) << i;
      if (size.k > 0 || is_slow()) continue;
      ASSERT_TRUE(is_sorted_right({Op::kSort, descending}, input)) << i;
    }
  }
}

TEST_P(Sorts, AnyAxisAndStrides) {
  const Layout box = dense({3, 150, 21});
  const std::vector<Layout> layouts = {box,
                                       box.shifted(1, device().is_cuda() ? 0 : 1),
                                       box.permuted({2, 0, 1}),
                                       box.reversed(1).reversed(2),
                                       box.stepped(1, 2).stepped(2, 3).reversed(0),
                                       box.broadcast(1, 40),
                                       box.narrowed(2, 1),
                                       dense({2, 5001, 3}).reversed(1)};
  const std::array ops = {Op::kTopk, Op::kSortWithIndex, Op::kSort};
  for (const auto& [layout, axis, op, type, output] :
       some_cases(96, 8, layouts, std::array{0, 1, 2}, ops, kWidths, std::array{0, 1, 2})) {
    Sorting sorting{op, (axis + output) % 2 == 0, 0, axis};
    Dims shape = layout.shape;
    if (op == Op::kTopk) shape[axis] = sorting.k = std::min<std::int64_t>(shape[axis], 6);
    if (output == 1) {
      sorting.output = dense({shape[2], shape[1], shape[0]}).permuted({2, 1, 0}).reversed(axis);
    } else if (output == 2) {
      shape[2] *= 2;
      sorting.output = dense(shape).stepped(2, 2).shifted(1, device().is_cuda() ? 0 : 3);
    }
    ASSERT_TRUE(is_sorted_right(sorting, tensor(type, layout, varied(type))));
  }
}

TEST_P(Sorts, TopkSeesOnlyARowsLength) {
  for (const auto& [length, k, type, largest] :
       some_cases(16, 4, Sizes{40, 700, 20001}, Sizes{1, 8, 40}, kWidths, kDirections)) {
    const Reals counts(
        {0, 1, Real(k - 1), Real(k), Real(length >> 1), Real(length - 1), Real(length)});
    const Tensor lengths = row(largest ? kInt32 : kInt64, counts);
    const Tensor input = tensor(type, dense({std::ssize(counts), length}).reversed(0),
                                sprinkled(varied(type), extreme_values(type), 30));
    ASSERT_TRUE(is_sorted_right({Op::kTopk, largest, k, -1, {}, &lengths}, input));
  }
}

TEST_P(Sorts, EveryByteButZeroIsTheSameTrue) {
  Tensor input = tensor(kBool, dense({500}), varied(kBool));
  for (int i = 0; i < 500; i += 3) input.set_byte(i, 255 - i / 3);
  EXPECT_TRUE(is_sorted_right({Op::kSortWithIndex, true}, input));
  EXPECT_TRUE(is_sorted_right({Op::kTopk, true, 9}, input));
}

TEST_P(Sorts, EmptyResultsWriteNothing) {
  EXPECT_TRUE(is_sorted_right({Op::kTopk, true, 0}, full(kFloat32, dense({3, 5}), 1)));
  EXPECT_TRUE(is_sorted_right({Op::kTopk, true, 2}, full(kFloat32, dense({0, 5}), 1)));
  EXPECT_TRUE(is_sorted_right({Op::kSortWithIndex, false}, full(kFloat32, dense({3, 0}), 1)));
}

TEST_P(Sorts, BadCallsAreRefused) {
  const Tensor input = full(kFloat32, dense({3, 5}), 1);
  const ConstView view = input.view();
  EXPECT_TRUE(throws<ValueError>([&] { topk(view, 6); }, {"topk", "6", "5"}));
  EXPECT_TRUE(throws<ValueError>([&] { topk(view, -1); }, {"topk", "-1"}));
  EXPECT_TRUE(throws<AxisError>([&] { topk(view, 1, 2); }, {"topk", "axis 2"}));
  EXPECT_TRUE(throws<AxisError>([&] { reduce(Op::kSort, view, {0, 1}); }, {"sort", "one"}));
  EXPECT_TRUE(throws<ValueError>([&] { reduce(Op::kSort, view, 1, {.k = 2}); }, {"sort", "'k'"}));
  EXPECT_TRUE(throws<ValueError>([&] { sort(view, 1, input.view()); }, {"overlaps"}));
  const Tensor lengths = row(kInt32, {1, 2});
  EXPECT_TRUE(throws<ValueError>([&] { topk(view, 1, 1, {.lengths = lengths.view()}); },
                                 {"lengths", "shape"}));
}

class SortThreads : public BackendTest {};
WARPFOLD_ON_BACKENDS(SortThreads, cpu_backends());

TEST_P(SortThreads, ThreadsShareRowsAndPartsOfOne) {
  for (const auto& [type, shape] : {std::pair{kFloat32, Dims{1, 270007}},
                                    {kInt64, Dims{2, 100001}},
                                    {kFloat16, Dims{101, 777}}}) {
    const Tensor input = tensor(type, dense(shape), sprinkled(varied(type), uniform(2, 2.01), 2));
    for (const std::int64_t k : {0, 20, 700}) {
      const Sorting sorting{k > 0 ? Op::kTopk : Op::kSortWithIndex, k != 20, k, -1, {}, nullptr, 5};
      ASSERT_TRUE(is_sorted_right(sorting, input));
    }
    ASSERT_TRUE(is_sorted_right({Op::kSort, false, 0, -1, {}, nullptr, 3}, input));
  }
}

TEST_P(SortThreads, ExplainTellsOfTheParts) {
  const ConstView input(nullptr, kFloat32, {1 << 22}, {1}, device());
  const Explanation plan = explain(Op::kTopk, input, 0, {}, {.k = 10, .threads = 4});
  EXPECT_EQ(plan.method, "blocks");
  EXPECT_NE(plan.reason.find("4 parts"), std::string::npos) << plan.reason;
}

class SortStreams : public BackendTest {};
WARPFOLD_ON_BACKENDS(SortStreams, cuda_backends());

// Run alone, this test also loads its kernels inside the capture.
TEST_P(SortStreams, TheFirstCallMayBeCaptured) {
  struct Case {
    Sorting sorting;
    std::int64_t rows, length;
  };
  for (const Case& each : {Case{{Op::kTopk, true, 4}, scaled(6, 600), 3000},
                           Case{{Op::kTopk, true, 50}, 2, scaled(30000, 500000)},
                           Case{{Op::kSortWithIndex, true}, 1, scaled(20000, 300000)}}) {
    const TestStream stream;
    const Tensor input = tensor(kInt32, dense({each.rows, each.length}),
                                [&](std::int64_t i) { return i % each.length; });
    Call call = each.sorting.call(input);
    call.options.stream = stream;
    std::vector<Tensor> outputs = make_outputs(call, input);
    const ConstView from = input.view();
    const std::vector<View> to = views_of(outputs);
    const TestGraph graph(stream, [&] { reduce(call.op, from, call.axes, to, call.options); });
    for (int replay = 0; replay < 2; ++replay) {
      graph.replay(stream);
      for (Tensor& output : outputs) output.fetch(stream);
      EXPECT_EQ(first_fault(outputs, each.sorting, input), "");
    }
  }
}

TEST_P(SortStreams, ManyCallsWithoutWaitingAllFinish) {
  const std::int64_t rows = scaled(3, 64);
  const std::int64_t length = scaled(20000, 151936);
  const std::int64_t calls = scaled(3, 10000);
  constexpr std::int64_t kCount = 2;
  Tensor input = full(kBFloat16, dense({rows, length}), 0);
  for (std::int64_t row = 0; row < rows; ++row) input.set(row * length + row, 1);
  const Tensor values = Tensor::output(device(), kBFloat16, dense({rows, kCount}));
  Tensor indices = Tensor::output(device(), kInt64, dense({calls, rows, kCount}));
  const TestStream stream;
  for (std::int64_t call = 0; call < calls; ++call) {
    const View entry(static_cast<std::int64_t*>(indices.view().data) + call * rows * kCount, kInt64,
                     {rows, kCount}, {kCount, 1}, device());
    reduce(Op::kTopk, input.view(), 1, std::array{values.view(), entry},
           {.k = kCount, .stream = stream});
  }
  indices.fetch(stream);
  const Reals actual = indices.values();
  for (std::int64_t i = 0; i < calls * rows; ++i) {
    ASSERT_EQ(actual[i * kCount], i % rows) << i / rows;
    ASSERT_EQ(actual[i * kCount + 1], i % rows == 0 ? 1 : 0) << i / rows;
  }
}

}  // namespace
}  // namespace warpfold::test
