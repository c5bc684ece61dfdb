#include <gmock/gmock.h>

#include <thread>

#include "emulator/driver_api.hpp"
#include "emulator/test_kernel.hpp"

namespace warpfold::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Kernels : public ::testing::Test {
  void SetUp() override { WARPFOLD_SKIP_WITHOUT_GPU(); }
};

gpu::KernelSource fill() { return test_source("out[blockIdx.x * blockDim.x + t] = value;"); }

gpu::cu::Context current_context() {
  gpu::cu::Context context = nullptr;
  gpu::driver().cuCtxGetCurrent(&context);
  return context;
}

TEST_F(Kernels, ArithmeticIsNeitherFusedNorFlushed) {
  // (1 + 2^-12)^2 rounds to 1 + 2^-11; a fused multiply-add would keep the 2^-24.
  const gpu::KernelSource source = test_source(R"(
    const float x = bit_cast<float>(value);
    out[0] = bit_cast<uint32>(x * x - 1.00048828125F);
    out[1] = bit_cast<uint32>(bit_cast<float>(value >> 28) * 2.0F);)");
  EXPECT_THAT(run_kernel(source, {1, 1}, 2, 0x3f800800), ElementsAre(0, 6));
}

TEST_F(Kernels, EveryCardRunsThemAndTheCallersContextIsKept) {
  for (int device = 0; device < gpu::device_count(); ++device) {
    EXPECT_THAT(run_kernel(fill(), {.blocks = 3}, 96, 7, device), Each(7));
    EXPECT_EQ(current_context(), nullptr);
    const gpu::ContextScope scope(0);
    EXPECT_THAT(run_kernel(fill(), {.blocks = 3}, 96, 8, device), Each(8));
    EXPECT_EQ(current_context(), gpu::primary_context(0));
  }
}

TEST_F(Kernels, ErrorsLeaveTheLibraryUsable) {
  for (const int device : {-1, gpu::device_count()}) {
    EXPECT_THAT([&] { gpu::load_kernel(device, fill()); },
                ThrowsMessage<DeviceError>(HasSubstr("there is no GPU cuda:")));
  }
  EXPECT_THROW(gpu::load_kernel(0, test_source("syntax error")), CompileError);
  EXPECT_THAT(
      [] {
        gpu::load_kernel(0, {"absent", fill().text});
      },
      ThrowsMessage<DeviceError>(HasSubstr("'absent'")));
  for (const std::int64_t blocks : {0LL, (1LL << 32) + 1}) {
    EXPECT_THROW(run_kernel(fill(), {.blocks = blocks}, 32), DeviceError);
  }
  EXPECT_THAT([] { run_kernel(fill(), {.block_threads = 2048}, 2048); },
              ThrowsMessage<DeviceError>(HasSubstr("2048 threads")));
  EXPECT_THAT(run_kernel(fill(), {}, 32, 5), Each(5));
}

TEST_F(Kernels, MayUseAllTheSharedMemoryOfABlock) {
  const gpu::KernelSource source = test_source(R"(
    volatile uint32* last = shared_memory<uint32>() + value / 4 - 1;
    *last = 9;
    *out = *last;)");
  const int most = gpu::device_limits(0).shared_bytes_per_block;
  const gpu::LaunchShape shape = {.block_threads = 1, .shared_bytes = most};
  EXPECT_THAT(run_kernel(source, shape, 1, most), ElementsAre(9));
  EXPECT_EQ(gpu::usage_of(gpu::load_kernel(0, source), shape).blocks_per_multiprocessor, 1);
  EXPECT_THAT([&] { run_kernel(source, {.shared_bytes = most + 1}, 1); },
              ThrowsMessage<DeviceError>(HasSubstr("shared memory")));
}

TEST_F(Kernels, EarlyLaunchesKeepTheirOrder) {
  const gpu::Kernel& step = gpu::load_kernel(0, test_source(R"(
    let_next_kernel_launch();
    wait_for_earlier_kernels();
    out[t] = (value == 0 ? 0 : 3 * out[t]) + value;)"));
  const TestStream stream;
  const Array out = device_words(32);
  std::uint32_t expected = 0;
  for (std::uint32_t i = 0; i < 200; ++i) {
    const TestArguments arguments = {.out = out.view().data, .value = i};
    gpu::launch(step, {.early_launch = true}, &arguments, stream);
    expected = 3 * expected + i;
  }
  EXPECT_THAT(read_words(out, stream), Each(expected));
}

TEST_F(Kernels, ThreadsShareOneCopyOfEachKernel) {
  std::array<const gpu::Kernel*, 8> kernels{};
  std::vector<std::jthread> threads;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    threads.emplace_back([&kernels, i] {
      const gpu::KernelSource source = test_source("out[t] = " + std::to_string(i % 2) + ";");
      kernels[i] = &gpu::load_kernel(0, source);
      EXPECT_THAT(run_kernel(source, {}, 32), Each(i % 2));
    });
  }
  threads.clear();
  EXPECT_NE(kernels[0], kernels[1]);
  for (std::size_t i = 2; i < kernels.size(); ++i) EXPECT_EQ(kernels[i], kernels[i % 2]);
}

}  // namespace
}  // namespace warpfold::testing
