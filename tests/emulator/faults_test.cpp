// The emulator must catch what a card would get wrong, hang on or refuse.
#include <gmock/gmock.h>

#include <algorithm>

#include "emulator/driver_api.hpp"
#include "emulator/test_kernel.hpp"

namespace warpfold::testing {
namespace {

using ::testing::AnyOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Faults : public ::testing::Test {
  void SetUp() override {
    WARPFOLD_SKIP_WITHOUT_GPU();
    if (!on_emulator()) GTEST_SKIP() << "these faults would hang or poison a real card";
  }
};

std::string fault_of(const std::string& body, const gpu::LaunchShape& shape = {},
                     std::int64_t words = 1024) {
  try {
    run_kernel(test_source(body), shape, words);
    return "no fault";
  } catch (const DeviceError& error) {
    return error.what();
  }
}

TEST_F(Faults, DeadlockAndDivergence) {
  EXPECT_THAT(fault_of("if (t < 16) __syncthreads(); else __syncwarp();"), HasSubstr("deadlock"));
  EXPECT_THAT(fault_of("if (t < 16) __any_sync(kAll, 1); else __syncwarp();"),
              HasSubstr("different collectives"));
  EXPECT_THAT(
      fault_of("if (t < 32) __syncthreads();\nelse __syncthreads();", {.block_threads = 64}),
      HasSubstr("different calls"));
  EXPECT_THAT(fault_of("__syncwarp(kAll - 8);"),
              HasSubstr("leaves it out, at thread 3 of block 0"));
}

TEST_F(Faults, AccessesOutsideMemory) {
  EXPECT_THAT(fault_of("out[0] = out[1024];"), HasSubstr("illegal memory access"));
  EXPECT_THAT(fault_of("out[0] = out[-1];"), HasSubstr("illegal memory access"));
  EXPECT_THAT(fault_of("out[5] = 0;", {}, 5), HasSubstr("just outside"));
  EXPECT_THAT(fault_of("shared_memory<int>()[t] = 0;", {.shared_bytes = 112}),
              HasSubstr("illegal memory access"));
  EXPECT_EQ(fault_of("out[1023] = out[0];"), "no fault");
}

TEST_F(Faults, MisalignedVectors) {
  const gpu::KernelSource source = test_source(R"(
    struct alignas(16) Vector { uint32 words[4]; };
    const Vector loaded = *reinterpret_cast<const Vector*>(out + value);
    out[0] = loaded.words[1];)");
  EXPECT_THAT([&] { run_kernel(source, {}, 16, 2); },
              ThrowsMessage<DeviceError>(HasSubstr("misaligned")));
  EXPECT_NO_THROW(run_kernel(source, {}, 16, 4));
}

TEST_F(Faults, SharedMemoryOfABlockThatIsNotRunning) {
  const gpu::LaunchShape shape = {.blocks = 64, .cluster_blocks = 2, .shared_bytes = 16};
  const std::string write = "if (blockIdx.x % 2) *in_cluster_block(shared_memory<int>(), 0) = 1;";
  EXPECT_THAT(fault_of(write, shape), AnyOf(HasSubstr("not started"), HasSubstr("had ended")));
  EXPECT_THAT(fault_of("cluster_arrive(); cluster_wait();" + write, shape), HasSubstr("had ended"));
}

TEST_F(Faults, LaunchShapes) {
  EXPECT_THAT(fault_of("", {.block_threads = 1025}), HasSubstr("1 to 1024"));
  EXPECT_THAT(fault_of("", {.block_threads = 513}), HasSubstr("__launch_bounds__"));
  EXPECT_THAT(fault_of("", {.blocks = 3, .cluster_blocks = 2}), HasSubstr("whole number"));
  EXPECT_THAT(fault_of("", {.blocks = 16, .cluster_blocks = 16}), HasSubstr("1 to 8"));
}

TEST_F(Faults, AMissingBarrierReadsPoison) {
  const gpu::KernelSource source = test_source(R"(
    shared_memory<uint32>()[t] = 1;
    out[t] = shared_memory<uint32>()[t ^ value];)");
  for (const std::uint32_t partner : {1, 32}) {
    EXPECT_THAT(run_kernel(source, {.block_threads = 64, .shared_bytes = 256}, 64, partner),
                Contains(~0U));
  }
  EXPECT_THAT(read_words(device_words(100)), Each(~0U));
}

TEST_F(Faults, BlocksRunOutOfOrder) {
  // The poison in the last word makes the count start at zero.
  Words order = run_kernel(test_source("out[++out[50]] = blockIdx.x;"), {50, 1}, 51);
  order.pop_back();
  EXPECT_FALSE(std::ranges::is_sorted(order));
  std::ranges::sort(order);
  for (std::uint32_t i = 0; i < 50; ++i) EXPECT_EQ(order[i], i);
}

TEST_F(Faults, ForbiddenCallsSpoilACapture) {
  const TestStream stream;
  const auto expect_spoiled = [&](auto call) {
    EXPECT_THAT([&] { TestGraph(stream, [&] { EXPECT_NE(call(), gpu::cu::Result::kSuccess); }); },
                ThrowsMessage<DeviceError>(HasSubstr("spoiled")));
  };
  gpu::cu::Address address = 0;
  expect_spoiled([&] { return gpu::driver().cuMemAlloc(&address, 16); });
  expect_spoiled([&] { return gpu::driver().cuStreamSynchronize(stream); });
  expect_spoiled([&] { return gpu::driver().cuMemsetD32Async(address, 0, 0, nullptr); });
}

}  // namespace
}  // namespace warpfold::testing
