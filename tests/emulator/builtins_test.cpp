// The expected values come from CUDA's documentation. The tests run on a real card too, which holds
// the emulator to the hardware.
#include <gmock/gmock.h>

#include <algorithm>

#include "emulator/driver_api.hpp"
#include "emulator/test_kernel.hpp"

namespace warpfold::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

class Builtins : public ::testing::Test {
  void SetUp() override { WARPFOLD_SKIP_WITHOUT_GPU(); }
};

Words slice(const Words& words, int first, int count) {
  return {words.begin() + first, words.begin() + first + count};
}

TEST_F(Builtins, ShufflesStayWithinTheirWidth) {
  const Words out = run_kernel(test_source(R"(
    out[5 * t] = __shfl_sync(kAll, t, 11, 8);
    out[5 * t + 1] = __shfl_up_sync(kAll, t, 3, 8);
    out[5 * t + 2] = __shfl_down_sync(kAll, t, 3, 8);
    out[5 * t + 3] = __shfl_xor_sync(kAll, t, 8, 8);
    out[5 * t + 4] = __shfl_xor_sync(kAll, t + 1e10, 1) - 1e10;)"),
                               {.block_threads = 64}, 320);
  for (int t = 0; t < 64; ++t) {
    EXPECT_THAT(slice(out, 5 * t, 5),
                ElementsAre(t / 8 * 8 + 3, t % 8 < 3 ? t : t - 3, t % 8 > 4 ? t : t + 3,
                            t % 16 < 8 ? t : t - 8, t ^ 1));
  }
}

TEST_F(Builtins, VotesHonourMasksAndEndedThreads) {
  const Words out = run_kernel(test_source(R"(
    if (t >= 24) return;
    const uint32 mask = t < 8 ? 0xff : 0xffff00;
    out[5 * t] = __ballot_sync(mask, t % 2);
    out[5 * t + 1] = __any_sync(mask, t == 3);
    out[5 * t + 2] = __all_sync(mask, t != 3);
    out[5 * t + 3] = __match_any_sync(mask, t / 4);
    out[5 * t + 4] = __ballot_sync(kAll, 1);)"),
                               {}, 120);
  for (int t = 0; t < 24; ++t) {
    EXPECT_THAT(slice(out, 5 * t, 5),
                ElementsAre(t < 8 ? 0xaa : 0xaaaa00, t < 8, t >= 8, 0xf << (t / 4 * 4), 0xffffff));
  }
}

TEST_F(Builtins, WarpReductionsKnowTheirSign) {
  if (gpu::device_limits(0).architecture < 80) GTEST_SKIP() << "these need sm_80";
  const Words out = run_kernel(test_source(R"(
    const int x = int(t) - 5;
    const uint32 results[] = {
        uint32(__reduce_add_sync(kAll, x)), uint32(__reduce_min_sync(kAll, x)),
        uint32(__reduce_max_sync(kAll, x)), __reduce_min_sync(kAll, uint32(x)),
        __reduce_max_sync(kAll, uint32(x)), __reduce_and_sync(kAll, t | 64),
        __reduce_or_sync(kAll, t), __reduce_xor_sync(kAll, t + 1)};
    if (t < 8) out[t] = results[t];)"),
                               {}, 8);
  EXPECT_THAT(out, ElementsAre(336, -5U, 26, 0, -1U, 64, 31, 32));
}

TEST_F(Builtins, BarriersCountVotesAndOrderSharedMemory) {
  const Words out = run_kernel(test_source(R"(
    uint32* shared = shared_memory<uint32>();
    shared[t] = t;
    out[4 * t] = __syncthreads_count(t % 3 == 0);
    out[4 * t + 1] = shared[99 - t];
    out[4 * t + 2] = (__syncthreads_or(t == 70) != 0) + 2 * (__syncthreads_or(0) != 0);
    out[4 * t + 3] = (__syncthreads_and(t != 70) != 0) + 2 * (__syncthreads_and(1) != 0);)"),
                               {.block_threads = 100, .shared_bytes = 400}, 400);
  for (int t = 0; t < 100; ++t) EXPECT_THAT(slice(out, 4 * t, 4), ElementsAre(34, 99 - t, 1, 2));
}

TEST_F(Builtins, AtomicsAndBitOperations) {
  const Words out = run_kernel(test_source(R"(
    if (t < 5) out[t] = t == 2 ? 99 : 0;
    __syncthreads();
    atomicAdd(out, t);
    atomicInc(out + 1, 9);
    atomicMin(out + 2, t + 7);
    atomicOr(out + 3, 1U << t % 8);
    atomicCAS(out + 4, t == 5 ? 0 : 1, 55);
    if (t != 0) return;
    out[5] = __popc(value) + 100 * __clz(value) + 10000 * __ffs(value) + 1000000 * __clzll(0);
    out[6] = __brev(value);
    out[7] = __byte_perm(0x33221100, 0x77665544, 0x5072);
    out[8] = __funnelshift_l(0xab000000, value, 8);
    out[9] = __funnelshift_r(value, 0xab, 40);
    out[10] = __umulhi(value, 0x80000000);
    out[11] = __umul64hi(uint64(value) << 32, 3ULL << 32);
    out[12] = sqrtf(value + 16);)"),
                               {.block_threads = 64}, 13, 0xf0);
  EXPECT_THAT(out, ElementsAre(2016, 4, 7, 255, 55, 64052404, 0x0f000000, 0x55007722, 0xf0ab,
                               0xab000000, 0x78, 0x2d0, 16));
}

TEST_F(Builtins, BlocksOfAClusterShareMemory) {
  if (gpu::device_limits(0).cluster_blocks < 4) GTEST_SKIP() << "the card has no clusters";
  const Words out =
      run_kernel(test_source(R"(
    uint32* shared = shared_memory<uint32>();
    cluster_arrive<false>();
    cluster_wait();
    if (t == 0) in_cluster_block(shared, 0)[blockIdx.x % 4] = blockIdx.x;
    cluster_arrive();
    if (blockIdx.x % 4 != 0) return;
    cluster_wait();
    if (t == 0) out[blockIdx.x / 4] = shared[0] + shared[1] + shared[2] + shared[3];)"),
                 {.blocks = 12, .block_threads = 64, .cluster_blocks = 4, .shared_bytes = 16}, 3);
  EXPECT_THAT(out, ElementsAre(6, 22, 38));
}

TEST_F(Builtins, WarpsMayHaveSixtyFourLanes) {
  if (!on_emulator()) GTEST_SKIP() << "only the emulator has such warps";
  const Words out = run_kernel(
      test_source("out[t] = __popcll(__ballot_sync(~0ULL, __shfl_xor_sync(~0ULL, t, 32) != t));",
                  "#define WARPFOLD_WARP_SIZE 64\n"),
      {.block_threads = 128}, 128);
  EXPECT_THAT(out, Each(64));
}

}  // namespace
}  // namespace warpfold::testing
