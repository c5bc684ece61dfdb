// Streams and graphs: scratch memory and counters are neither shared nor left in the wrong state.
#include <thread>

#include "emulator/driver_api.hpp"
#include "support/backend.hpp"

namespace warpfold::test {
namespace {

using enum DType;
using testing::TestGraph;
using testing::TestStream;
using Reals = std::vector<Real>;

// The planner's own choice, and every strategy that passes partial results through scratch memory.
constexpr std::array kStrategies = {Strategy::kAuto, Strategy::kGrid, Strategy::kIterative,
                                    Strategy::kTwoPass};

Reals fetched(Tensor& output, Stream stream) {
  output.fetch(stream);
  return output.values();
}

// As `tensor[index]` in NumPy.
View entry(const Tensor& tensor, std::int64_t index) {
  View view = tensor.view();
  view.data = static_cast<std::byte*>(view.data) + index * view.strides[0] * size_of(view.dtype);
  view.shape = Dims(view.shape.begin() + 1, view.shape.end());
  view.strides = Dims(view.strides.begin() + 1, view.strides.end());
  return view;
}

class Streams : public BackendTest {
 protected:
  Tensor with_peak(std::int64_t length, std::int64_t peak) const {
    Tensor input = full(kFloat32, dense({length}), 0);
    input.set(peak, 1);
    return input;
  }

  Tensor output(DType type, const Dims& shape) const {
    return Tensor::output(device(), type, dense(shape));
  }
};
WARPFOLD_ON_BACKENDS(Streams, cuda_backends());

TEST_P(Streams, TwoStreamsDoNotShareScratch) {
  const std::int64_t length = scaled(1 << 16, 1 << 20);
  const std::int64_t calls = scaled(3, 1000);
  const std::array peaks = {std::int64_t{11}, std::min<std::int64_t>(999999, length - 1)};
  const std::array inputs = {with_peak(length, peaks[0]), with_peak(length, peaks[1])};
  const std::array streams = {TestStream(0, false), TestStream(0, false)};
  for (const Strategy strategy : {Strategy::kAuto, Strategy::kGrid}) {
    std::array indices = {output(kInt64, {calls}), output(kInt64, {calls})};
    for (std::int64_t call = 0; call < calls; ++call) {
      for (const int i : {0, 1}) {
        argmax(inputs[i].view(), 0, entry(indices[i], call),
               {.stream = streams[i], .tuning = {strategy}});
      }
    }
    for (const int i : {0, 1}) {
      EXPECT_EQ(fetched(indices[i], streams[i]), Reals(calls, peaks[i])) << name_of(strategy);
    }
  }
}

TEST_P(Streams, ThreadsMayUseTheirOwnStreamsOrShareOne) {
  const std::int64_t calls = scaled(2, 100);
  const TestStream shared(0, false);
  for (const Strategy strategy : {Strategy::kGrid, Strategy::kTwoPass}) {
    std::vector<std::jthread> callers;
    for (int caller = 0; caller < 4; ++caller) {
      callers.emplace_back([&, caller] {
        const TestStream own(0, false);
        const Stream stream = caller < 2 ? own.get() : shared.get();
        const Tensor input = with_peak(scaled(1 << 16, 1 << 20), 9000 * caller);
        Tensor indices = output(kInt64, {calls});
        for (std::int64_t call = 0; call < calls; ++call) {
          argmax(input.view(), 0, entry(indices, call), {.stream = stream, .tuning = {strategy}});
        }
        EXPECT_EQ(fetched(indices, stream), Reals(calls, 9000 * caller)) << name_of(strategy);
      });
    }
  }
}

TEST_P(Streams, ManyCallsWithoutWaitingAllFinish) {
  const std::int64_t rows = scaled(4, 64);
  const std::int64_t length = scaled(20000, 151936);
  const std::int64_t calls = scaled(5, 10000);
  Tensor input = full(kFloat32, dense({rows, length}), 0);
  for (std::int64_t row = 0; row < rows; ++row) input.set(row * length + row, 1);
  Tensor indices = output(kInt64, {calls, rows});
  const TestStream stream;
  for (std::int64_t call = 0; call < calls; ++call) {
    argmax(input.view(), 1, entry(indices, call), {.stream = stream});
  }
  const Reals actual = fetched(indices, stream);
  for (std::int64_t i = 0; i < calls * rows; ++i) ASSERT_EQ(actual[i], i % rows) << i / rows;
}

// Each call reads what the one before it writes, and overwrites what that one reads.
TEST_P(Streams, ACallWaitsForTheOneBeforeIt) {
  const std::int64_t length = scaled(3000, 1 << 18) + 1;  // Odd, so nothing wraps to zero.
  const int rounds = static_cast<int>(scaled(3, 40));
  Tensor row = full(kInt64, dense({length}), 1);
  Tensor total = output(kInt64, {});
  const ConstView repeated(total.view().data, kInt64, {length, 3}, {0, 0}, device());
  const TestStream stream(0, false);
  row.set(0, 2);
  std::uint64_t expected = length + 1;
  for (int round = 0; round < rounds; ++round) {
    if (round > 0) expected *= length;
    sum(row.view(), 0, total.view(), {.stream = stream});
    sum(repeated, 1, row.view(), {.stream = stream});
    expected *= 3;
  }
  EXPECT_EQ(fetched(row, stream), Reals(length, wrap(expected, kInt64)));
}

TEST_P(Streams, AGraphIsRightOnEveryReplay) {
  const std::int64_t length = scaled(1 << 16, 1 << 22);
  const TestStream stream(0, false);
  Tensor input = full(kFloat32, dense({length}), 1);
  for (const Strategy strategy : kStrategies) {
    Tensor total = output(kFloat32, {});
    const ConstView from = input.view();
    const View to = total.view();
    const TestGraph graph(stream,
                          [&] { sum(from, 0, to, {.stream = stream, .tuning = {strategy}}); });
    for (const int value : {1, 2, 3}) {
      input.fill(value);
      input.upload();
      graph.replay(stream);
      EXPECT_EQ(fetched(total, stream).front(), value * length) << name_of(strategy);
    }
  }
}

// The types are unusual ones, so that the kernels are first loaded inside the capture.
TEST_P(Streams, TheFirstCallMayBeCaptured) {
  const std::vector<Shape> shapes = {
      {dense({600, 5}), 1}, {dense({60, 3000}), 1}, {dense({2, 70001}), 1}, {dense({9000, 8}), 0}};
  for (const auto& [shape] : cases({2, 4}, shapes)) {
    const TestStream stream;
    const Call call{Op::kProd, shape.axes, kUInt16, {}, {.stream = stream, .invariant = true}};
    const Tensor input = tensor(kInt16, shape.layout, telling_values(call.op, kInt16));
    std::vector<Tensor> outputs = make_outputs(call, input);
    const ConstView from = input.view();
    const std::vector<View> to = views_of(outputs);
    const TestGraph graph(stream, [&] { reduce(call.op, from, call.axes, to, call.options); });
    outputs[0].fetch(stream);
    EXPECT_FALSE(are_right(outputs, call, input)) << "the capture itself did the work";
    graph.replay(stream);
    outputs[0].fetch(stream);
    EXPECT_TRUE(are_right(outputs, call, input));
  }
}

// Rows that do not fit on chip take several launches, which pass states through scratch memory.
TEST_P(Streams, ASoftmaxGraphIsRightOnEveryReplay) {
  const TestStream stream(0, false);
  const Call call{Op::kSoftmax, 1, {}, {}, {.stream = stream, .tuning = {Strategy::kGrid}}};
  Tensor input = full(kFloat32, dense({2, 50021}), 0);
  std::vector<Tensor> outputs = make_outputs(call, input);
  const ConstView from = input.view();
  const std::vector<View> to = views_of(outputs);
  const TestGraph graph(stream, [&] { reduce(call.op, from, call.axes, to, call.options); });
  for (const int seed : {1, 2, 3}) {
    input.fill(uniform(-seed, seed, seed));
    input.upload();
    graph.replay(stream);
    outputs[0].fetch(stream);
    EXPECT_TRUE(are_right(outputs, call, input));
  }
}

TEST_P(Streams, AGraphReplaysElsewhereWhileItsStreamIsBusy) {
  const std::int64_t length = scaled(1 << 16, 1 << 20);
  const std::int64_t calls = scaled(2, 100);
  const Tensor early = with_peak(length, 11);
  const Tensor late = with_peak(length, length - 1);
  Tensor replayed = output(kInt64, {calls});
  Tensor eager = output(kInt64, {calls});
  const TestStream captured(0, false);
  const TestStream other(0, false);
  const Options options{.stream = captured, .tuning = {Strategy::kGrid}};

  const ConstView from = early.view();
  replayed.upload();
  const TestGraph graph(captured, [&] {
    for (std::int64_t call = 0; call < calls; ++call)
      argmax(from, 0, entry(replayed, call), options);
  });
  late.upload();
  eager.upload();
  for (std::int64_t call = 0; call < calls; ++call) {
    if (call % 50 == 0) graph.replay(other);
    argmax(late.view(), 0, entry(eager, call), options);
  }
  EXPECT_EQ(fetched(replayed, other), Reals(calls, 11));
  EXPECT_EQ(fetched(eager, captured), Reals(calls, length - 1));
}

}  // namespace
}  // namespace warpfold::test
