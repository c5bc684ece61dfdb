// The real compiler takes every kind of sorting kernel, for old and new cards, without a spill.
#include <gtest/gtest.h>

#include "gpu/nvrtc.hpp"
#include "tensor/cuda/sort/kernels.hpp"
#include "tensor_cuda/sort_planning.hpp"

namespace warpfold::test {
namespace {

using cuda::sort::Stage;

class SortNvrtc : public ::testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (gpu::nvrtc_version().empty()) GTEST_SKIP() << "NVRTC is not installed";
  }

  static void expect_clean(DType type, const Layout& layout, std::int64_t k, bool descending) {
    const gpu::DeviceLimits limits = GetParam() >= 90 ? cuda::h100_limits() : t4_limits();
    const Problem problem = sort_problem(type, layout, k, descending);
    const cuda::sort::Plan plan = cuda::sort::make_plan(problem, limits, {});
    expect_clean(type, plan);
    if (plan.method != cuda::sort::Method::kSelect) return;
    expect_clean(type, plan_survivors(cuda::sort::survivors_of(problem, nullptr), plan, limits));
  }

  static void expect_clean(DType type, const cuda::sort::Plan& plan) {
    for (const Stage stage : {Stage::kSort, Stage::kCount, Stage::kScan}) {
      if (stage == Stage::kCount && plan.passes == 0) continue;
      if (stage == Stage::kScan && !plan.scans()) continue;
      const gpu::KernelSource source = kernel_source(type, plan, stage);
      const gpu::Compilation compiled = gpu::compile(source, GetParam());
      EXPECT_EQ(compiled.spill_bytes, 0) << source.text;
      EXPECT_EQ(compiled.stack_bytes, 0) << source.text;
      EXPECT_EQ(compiled.log.find("warning"), std::string::npos) << compiled.log;
    }
  }

  static std::vector<std::pair<Layout, std::int64_t>> shapes() {
    return {{dense({9000, 256}), 8},    {dense({9000, 1001}), 30},  {dense({9000, 1024}), 0},
            {dense({9000, 20}), 0},     {dense({900, 2100}), 0},    {dense({9, 500, 900}), 0},
            {dense({60, 150000}), 50},  {dense({900, 30001}), 500}, {dense({3, 90000, 2}), 9},
            {dense({1, 1LL << 33}), 5}, {dense({3, 150000}), 0},    {dense({9, 150000}), 1500},
            {dense({1, 5000000}), 0}};
  }
};
INSTANTIATE_TEST_SUITE_P(, SortNvrtc, ::testing::Values(75, 80, 90), [](const auto& instance) {
  return "sm_" + std::to_string(instance.param);
});

TEST_P(SortNvrtc, EveryMethod) {
  for (const auto& [layout, k] : shapes()) expect_clean(DType::kFloat32, layout, k, k > 0);
}

TEST_P(SortNvrtc, RadixKernelsFitTheirRegisters) {
  for (const DType type : {DType::kUInt8, DType::kBFloat16, DType::kFloat64}) {
    expect_clean(type, dense({1, 5000000}), 0, false);
    expect_clean(type, dense({1, 5000000}), 20000, true);
  }
  expect_clean(DType::kFloat32, dense({2, 5000000, 3}), 20000, true);
  expect_clean(DType::kInt8, dense({1, 1LL << 33}), 3000, true);
}

TEST_P(SortNvrtc, EveryType) {
  const auto all = shapes();
  std::size_t i = GetParam();
  for (const DType type : kAllDTypes) {
    const auto& [layout, k] = all[++i % all.size()];
    expect_clean(type, layout, k, i % 2 == 0);
  }
}

}  // namespace
}  // namespace warpfold::test
