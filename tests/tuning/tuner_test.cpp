// The search and the record's effect on calls, on a real or an emulated GPU.
#include <gtest/gtest.h>

#include "emulator/driver_api.hpp"
#include "emulator/temporary_directory.hpp"
#include "gpu/scoped_variable.hpp"
#include "support/errors.hpp"
#include "tensor/cuda/tuning_bench.hpp"
#include "tensor/cuda/tuning_record.hpp"
#include "warpfold/warpfold.hpp"

namespace warpfold::cuda {
namespace {

using test::throws;

ConstView layout(const Dims& shape, DType dtype = DType::kFloat32) {
  return {nullptr, dtype, shape, contiguous_strides(shape), Device::cuda()};
}

// The emulator takes a while to compile each kernel, and to run each call.
TuneOptions quick(int trials, bool save = false) {
  return {.save = save, .max_trials = trials, .rotation_bytes = 1024};
}

CallLayout row_sums(const Dims& shape) {
  const View output(nullptr, DType::kFloat32, {shape[0]}, {1}, Device::cuda());
  return {Op::kSum, layout(shape), 1, {output}, {}};
}

Problem problem_of(const CallLayout& call) {
  return make_problem(call.op, call.input, 0b10, call.outputs);
}

TEST(Tune, RefusesWhatItCannotSearch) {
  const auto refuses = [](const ConstView& input, const Options& options, const TuneOptions& how,
                          std::string_view word) {
    return throws<ValueError>([&] { tune(Op::kSum, input, 0, {}, options, how); }, {word});
  };
  EXPECT_TRUE(refuses({nullptr, DType::kInt8, {4}, {1}}, {}, {}, "CPU"));
  EXPECT_TRUE(refuses(layout({0, 4}), {}, {}, "no elements"));
  EXPECT_TRUE(refuses(layout({4}), {.tuning = {.unroll = 2}}, {}, "force none"));
  EXPECT_TRUE(refuses(layout({4}), {}, {.max_trials = 0}, "trials"));
  EXPECT_TRUE(refuses(layout({4}), {}, {.rotation_bytes = -1}, "rotation"));
}

TEST(OnGpu, EveryOperationPassesItsCheck) {
  WARPFOLD_SKIP_WITHOUT_GPU();
  for (const OpInfo& info : all_ops()) {
    const Options options{.k = info.takes(Parameter::kK) ? 5 : 0};
    TuneResult result;
    EXPECT_NO_THROW(
        result = tune(info.op, layout({3, 1000}, DType::kBFloat16), 1, {}, options, quick(1)));
    EXPECT_GT(result.planner.microseconds, 0) << info.name;
    EXPECT_FALSE(result.improved());
  }
}

TEST(OnGpu, AReversedMisalignedViewWithGaps) {
  WARPFOLD_SKIP_WITHOUT_GPU();
  alignas(16) const std::array<float, 2> pair{};
  const ConstView input(&pair[1], {5, 300}, {-700, 2}, Device::cuda());
  const TuneResult result = tune(Op::kSum, input, 1, {}, {.invariant = true}, quick(2));
  ASSERT_EQ(result.trials.size(), 2);
  EXPECT_FALSE(result.trials[1].wrong);
}

TEST(OnGpu, ACallThatWritesNothingOrTheWrongThingFailsTheCheck) {
  WARPFOLD_SKIP_WITHOUT_GPU();
  CallLayout call = row_sums({4, 512});
  const Bench bench(call, problem_of(call), 4 * 512 * 4, 1024);
  EXPECT_TRUE(bench.is_right(bench.capture({})));
  EXPECT_FALSE(bench.is_right(gpu::Timer(0).capture([] {})));
  call.op = Op::kMean;
  EXPECT_FALSE(bench.is_right(bench.capture({})));
}

TEST(OnGpu, AWinnerServesLaterCallsOfTheSameProblem) {
  WARPFOLD_SKIP_WITHOUT_GPU();
  if (!testing::on_emulator()) GTEST_SKIP() << "only the emulator's clock makes a winner certain";
  const emulator::TemporaryDirectory folder;
  const testing::ScopedVariable variable("WARPFOLD_TUNING_DIR", folder.path().c_str());
  const ConstView input = layout({6, 512});
  const TuningFile file(gpu::device_limits(0));

  ASSERT_TRUE(tune(Op::kSum, input, 1, {}, {}, quick(4)).improved());
  EXPECT_FALSE(explain(Op::kSum, input, 1).tuned);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));

  const TuneResult result = tune(Op::kSum, input, 1, {}, {}, quick(4, true));
  ASSERT_EQ(result.trials.size(), 4);
  for (const Trial& trial : result.trials) {
    EXPECT_FALSE(trial.wrong);
    EXPECT_TRUE(!trial.skipped.empty() || trial.microseconds >= result.best.microseconds);
  }
  EXPECT_EQ(result.record, file.path());
  EXPECT_EQ(file.read().at(0).tuning, result.best.tuning);
  const Explanation plan = explain(Op::kSum, layout({2, 3, 512}), -1);
  EXPECT_TRUE(plan.tuned);
  EXPECT_EQ(plan.tuning, result.best.tuning);

  const Array ones(DType::kFloat32, {6, 512});
  std::ranges::fill(ones.elements<float>(), 1);
  const Array on_gpu = ones.to(Device::cuda());
  const Array sums(DType::kFloat32, {6}, Device::cuda());
  const gpu::Timer timer(0);
  const gpu::Handle graph =
      timer.capture([&] { sum(on_gpu, 1, sums, {.stream = timer.stream()}); });
  EXPECT_NEAR(timer.time({&graph, 1}, [] {}).at(0), result.best.microseconds, 1e-3);
  EXPECT_EQ(sums.to(Device::cpu()).elements<float>()[5], 512);

  EXPECT_FALSE(explain(Op::kSum, layout({7, 512}), 1).tuned);
  EXPECT_FALSE(explain(Op::kMean, input, 1).tuned);
  EXPECT_FALSE(explain(Op::kSum, input, 1, {}, {.invariant = true}).tuned);
  EXPECT_FALSE(explain(Op::kSum, input, 1, {}, {.tuning = result.planner.tuning}).tuned);
  const ConstView shifted(&ones.elements<float>()[1], input.shape, Device::cuda());
  EXPECT_FALSE(explain(Op::kSum, shifted, 1).tuned);

  // A second search starts from the planner again, and where that wins the entry goes.
  const TuneResult again = tune(Op::kSum, input, 1, {}, {}, quick(1, true));
  EXPECT_EQ(again.planner.microseconds, result.planner.microseconds);
  EXPECT_FALSE(explain(Op::kSum, input, 1).tuned);
  EXPECT_TRUE(file.read().empty());
}

TEST(OnGpu, AnEntryThatNoLongerServesFallsBackToThePlanner) {
  WARPFOLD_SKIP_WITHOUT_GPU();
  const CallLayout call = row_sums({9, 512});
  const Tuning usual = explain(call.op, call.input, 1).tuning;
  set_recorded_tuning(0, tuning_key(problem_of(call), {}), {Strategy::kRows, 48, 48, 3, 1});
  ASSERT_TRUE(recorded_tuning(problem_of(call), {}));
  const Explanation plan = explain(call.op, call.input, 1);
  EXPECT_FALSE(plan.tuned);
  EXPECT_EQ(plan.tuning, usual);
  EXPECT_FALSE(recorded_tuning(problem_of(call), {}));
}

}  // namespace
}  // namespace warpfold::cuda
