// The real compiler takes every kind of kernel, for old and new cards, without a spill.
#include <gtest/gtest.h>

#include "gpu/nvrtc.hpp"
#include "support/backend.hpp"
#include "tensor/cuda/kernels.hpp"
#include "tensor_cuda/planning.hpp"

namespace warpfold::test {
namespace {

class Nvrtc : public ::testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (gpu::nvrtc_version().empty()) GTEST_SKIP() << "NVRTC is not installed";
  }

  static void expect_clean(Op op, DType type, const Shape& shape, const Options& options = {}) {
    const Problem problem = problem_of(op, type, shape.layout, shape.axes);
    const cuda::Plan plan =
        cuda::make_plan(problem, GetParam() >= 90 ? cuda::h100_limits() : t4_limits(), options);
    const gpu::KernelSource source = kernel_source(
        problem, plan, plan.merges.empty() ? cuda::Stage::kElements : cuda::Stage::kPartials);
    const gpu::Compilation compiled = gpu::compile(source, GetParam());
    EXPECT_EQ(compiled.spill_bytes, 0) << source.text;
    EXPECT_EQ(compiled.log.find("warning"), std::string::npos) << compiled.log;
    if (!plan.settings.pairwise) {
      EXPECT_EQ(compiled.stack_bytes, 0) << source.text;
    }
  }

  static std::vector<Shape> shapes() {
    return {{dense({100000, 11}), 1},
            {dense({100000, 32}), 1},
            {dense({100000, 101}), 1},
            {dense({3000, 4096}), 1},
            {dense({3000, 4097}), 1},
            {dense({3, 150000}), 1},
            {dense({1LL << 33}), 0},
            {dense({30, 40, 3025}), {0, 2}},
            {dense({9000, 2048}), 0},
            {dense({3000000, 3}), 0},
            {dense({900, 900}).permuted({1, 0}), Axes::all()}};
  }
};
INSTANTIATE_TEST_SUITE_P(, Nvrtc, ::testing::Values(75, 80, 90), [](const auto& instance) {
  return "sm_" + std::to_string(instance.param);
});

TEST_P(Nvrtc, EveryLayout) {
  for (const Shape& shape : shapes()) {
    expect_clean(Op::kArgmax, DType::kBFloat16, shape);
    expect_clean(Op::kSum, DType::kFloat32, shape, {.invariant = true});
  }
  expect_clean(Op::kSum, DType::kFloat32, {dense({1 << 24}), 0},
               {.tuning = {.strategy = Strategy::kTwoPass}});
}

TEST_P(Nvrtc, EveryOperationAndType) {
  const std::vector<Shape> all = shapes();
  for (std::size_t i = GetParam() == 90 ? 1 : GetParam(); const OpInfo& info : all_ops()) {
    // Each card takes another third of the operations. The sorts have tests of their own.
    if (++i % 3 != 0 || info.family == Family::kSort) continue;
    const Shape& shape = info.takes(Parameter::kTokens) ? all[4] : all[i % all.size()];
    expect_clean(info.op, kAllDTypes.at(i * 5 % kAllDTypes.size()), shape);
  }
}

}  // namespace
}  // namespace warpfold::test
