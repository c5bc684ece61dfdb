// The code of `warpfold layout --emit cuda`, compiled and run on the tile x[i][j] = i * columns +
// j.
#include "layout/cuda_text.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

#include "base/text.hpp"
#include "emulator/driver_api.hpp"
#include "emulator/test_kernel.hpp"
#include "gpu/nvrtc.hpp"

namespace warpfold::testing {
namespace {

struct Example {
  layout::Preset source;
  device::IntList axes;
  std::string kind = "add";

  device::ReductionPlan plan() const {
    return device::plan_reduction(device::nested_layout(source.form), axes, source.width);
  }
};

std::vector<Example> examples(int width) {
  using layout::find_preset;
  if (width == 64) {
    return {{find_preset("quad"), {0, 1}},
            {find_preset("mfma-16x16"), {0}},
            {find_preset("mfma-32x32"), {1}, "maxui"}};
  }
  // Lanes that differ only in bit 2 hold copies.
  const device::NestedForm gapped = {.subgroup_tile = {1, 3},
                                     .batch_tile = {3, 1},
                                     .thread_tile = {4, 4},
                                     .subgroup_strides = {0, 1},
                                     .thread_strides = {1, 8}};
  return {{find_preset("mma.sync"), {1}},
          {find_preset("wgmma:64x32"), {0}},
          {find_preset("quad", 32), {0}, "maxui"},
          {{gapped, 32, layout::nested_expression(gapped)}, {0, 1}}};
}

// Writes, for each element, the result that the broadcast brought to it.
gpu::KernelSource kernel_of(const Example& example) {
  const device::ReductionPlan plan = example.plan();
  const std::string body = concat(R"(
    const auto number = [](int reg) {
      return tile_index<tile::kLayout, 0>(reg) * )",
                                  plan.source.extent(1), R"( + tile_index<tile::kLayout, 1>(reg);
    };
    uint32 registers[tile::Reduction::kRegisters];
    uint32 results[tile::Reduction::kValues];
    for (int reg = 0; reg < tile::Reduction::kRegisters; ++reg) registers[reg] = number(reg);
    tile::reduce(registers, results)",
                                  plan.warp_parts > 1 ? ", shared_memory<uint32>()" : "", R"();
    tile::broadcast(results, registers);
    for (int reg = 0; reg < tile::Reduction::kRegisters; ++reg) out[number(reg)] = registers[reg];)");
  return test_source(body, concat("#define WARPFOLD_WARP_SIZE ", example.source.width, '\n',
                                  layout::print_cuda(example.source, plan, example.kind)));
}

void check(const Example& example) {
  SCOPED_TRACE(example.source.expression);
  const device::ReductionPlan plan = example.plan();
  const int columns = plan.source.extent(1);
  const int count = plan.source.extent(0) * columns;
  Words expected(count);
  for (int i = 0; i < count; ++i) {
    for (int other = 0; other < count; ++other) {
      if (!plan.reduces(0) && other / columns != i / columns) continue;
      if (!plan.reduces(1) && other % columns != i % columns) continue;
      expected[i] = example.kind == "add" ? expected[i] + other : other;
    }
  }
  const gpu::LaunchShape shape = {.block_threads = plan.source.warps * example.source.width,
                                  .shared_bytes = 4 * plan.shared_elements()};
  EXPECT_EQ(run_kernel(kernel_of(example), shape, count), expected);
}

bool emulated() {
  const char* compiler = std::getenv("WARPFOLD_NVRTC");
  return compiler != nullptr && std::string_view(compiler).ends_with("libemulated_nvrtc.so");
}

TEST(CudaText, ComputesTheReductionOver32Lanes) {
  WARPFOLD_SKIP_WITHOUT_GPU();
  for (const Example& example : examples(32)) check(example);
}

TEST(CudaText, ComputesTheReductionOver64Lanes) {
  if (!emulated()) GTEST_SKIP() << "only the emulator has warps of 64 lanes";
  for (const Example& example : examples(64)) check(example);
}

TEST(CudaText, CompilesWithNvrtc) {
  if (emulated() || gpu::nvrtc_version().empty()) GTEST_SKIP() << "this needs NVRTC itself";
  for (const Example& example : examples(32)) {
    EXPECT_EQ(gpu::compile(kernel_of(example), 90).spill_bytes, 0) << example.source.expression;
  }
}

}  // namespace
}  // namespace warpfold::testing
