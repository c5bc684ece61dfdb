#include "gpu/scratch.hpp"

#include <gmock/gmock.h>

#include <future>
#include <set>
#include <thread>

#include "emulator/driver_api.hpp"
#include "emulator/test_kernel.hpp"
#include "gpu/scoped_variable.hpp"

namespace warpfold::testing {
namespace {

constexpr int kBlocks = 8;
constexpr std::size_t kLeastBytes = 256;
constexpr std::size_t kFixedBytes = (1 << 20) - 4 * gpu::Scratch::kCounters;

class Scratch : public ::testing::Test {
  void SetUp() override { WARPFOLD_SKIP_WITHOUT_GPU(); }
};

// Each block leaves `value` in the scratch, and the last to arrive adds them all to `*out`.
gpu::KernelSource last_block_sum(const std::string& preamble = "") {
  return test_source(R"(
    volatile uint32* partials = scratch;
    partials[blockIdx.x] = value;
    __threadfence();
    if (atomicInc(counters + 2047, gridDim.x - 1) != gridDim.x - 1) return;
    __threadfence();
    for (uint32 i = 0; i < gridDim.x; ++i) *out += partials[i];)",
                     preamble);
}

class Total {
 public:
  explicit Total(Stream stream) {
    const std::uint32_t zero = 0;
    copy_bytes(out_.view().data, Device::cuda(), &zero, Device::cpu(), sizeof(zero), stream);
  }

  // Uses the very end of the scratch. Returns where the scratch starts.
  std::byte* add(Stream stream, std::uint32_t value, std::size_t bytes = kLeastBytes,
                 const gpu::KernelSource& source = last_block_sum()) const {
    const gpu::Kernel& kernel = gpu::load_kernel(0, source);
    const gpu::Scratch scratch(0, stream, bytes);
    EXPECT_EQ(gpu::cu::address_of(scratch.data()) % 256, 0);
    const TestArguments arguments = {out_.view().data,
                                     scratch.data() + bytes - sizeof(value) * kBlocks,
                                     scratch.counters(), value};
    gpu::launch(kernel, {kBlocks, 1}, &arguments, stream);
    return scratch.data();
  }

  std::uint32_t read(Stream stream) const { return read_words(out_, stream)[0]; }

 private:
  Array out_ = device_words(1);
};

TEST_F(Scratch, AStreamKeepsItsOwnBlock) {
  const TestStream first;
  const TestStream second;
  const Total total(first);
  const Total other(second);
  const std::byte* block = total.add(first, 1);
  EXPECT_NE(other.add(second, 1), block);
  EXPECT_EQ(total.add(first, 1, kFixedBytes), block);
  EXPECT_NE(total.add(first, 1, kFixedBytes + 4), block);
  EXPECT_EQ(total.read(first), 3 * kBlocks);
  EXPECT_EQ(other.read(second), kBlocks);
}

TEST_F(Scratch, TooMuchIsAnErrorThatPasses) {
  const Total total(nullptr);
  for (const std::size_t bytes : {gpu::device_limits(0).memory_bytes * std::size_t{4}, SIZE_MAX}) {
    EXPECT_THROW(gpu::Scratch(0, nullptr, bytes), OutOfMemoryError);
  }
  total.add(nullptr, 2, 5 << 20);
  EXPECT_EQ(total.read(nullptr), 2 * kBlocks);
}

TEST_F(Scratch, ThreadsMayShareAStreamOrHaveTheirOwn) {
  const TestStream shared;
  std::vector<std::jthread> threads;
  for (std::uint32_t i = 1; i <= 6; ++i) {
    threads.emplace_back([&shared, i] {
      const TestStream own;
      const Stream stream = i % 2 == 0 ? shared.get() : own.get();
      const Total total(stream);
      for (int call = 0; call < 200; ++call) total.add(stream, i);
      EXPECT_EQ(total.read(stream), 200 * kBlocks * i);
    });
  }
}

TEST_F(Scratch, AColdCallIsCapturedAsOneNodeAndReplaysAnywhere) {
  const ScopedVariable no_cache("WARPFOLD_CACHE_DIR", "");
  const TestStream stream;
  const TestStream other;
  const Total total(stream);
  const TestGraph graph(stream, [&] { total.add(stream, 1, 3 << 20, last_block_sum("// cold")); });
  EXPECT_EQ(graph.node_count(), 1);
  EXPECT_EQ(total.read(stream), 0);
  std::uint32_t expected = 0;
  for (const Stream on : {stream.get(), other.get(), Stream()}) {
    graph.replay(on);
    graph.replay(on);
    EXPECT_EQ(total.read(on), expected += 2 * kBlocks);
  }
}

TEST_F(Scratch, CapturedCallsShareNoBlock) {
  const TestStream stream;
  const Total total(stream);
  std::set<std::byte*> blocks = {total.add(stream, 0)};
  const auto calls = [&] {
    for (int call = 0; call < 50; ++call) blocks.insert(total.add(stream, 1));
  };
  const TestGraph first(stream, calls);
  const TestGraph second(stream, calls);
  EXPECT_EQ(blocks.size(), 101);
  first.replay(stream);
  second.replay(stream);
  EXPECT_EQ(total.read(stream), 100 * kBlocks);
}

TEST_F(Scratch, AGraphGivesItsBlocksBack) {
  constexpr std::uint32_t kMostGraphs = 200;
  const TestStream stream;
  const Total total(stream);
  std::set<std::byte*> blocks;
  // A real driver gives a block back on another thread, some time after the graph has gone.
  std::uint32_t graphs = 0;
  for (; graphs == blocks.size() && graphs < kMostGraphs; ++graphs) {
    const TestGraph graph(stream, [&] { blocks.insert(total.add(stream, 1, 600 << 10)); });
    graph.replay(stream);
    EXPECT_EQ(total.read(stream), (graphs + 1) * kBlocks);
  }
  EXPECT_LT(blocks.size(), graphs);
}

TEST_F(Scratch, AnotherThreadsFirstCallLeavesACaptureIntact) {
  const TestStream stream;
  const Total total(stream);
  const TestGraph graph(stream, [&] {
    total.add(stream, 1);
    std::async(std::launch::async, [] {
      const TestStream own;
      const Total other(own);
      other.add(own, 3, 2 << 20, last_block_sum("// on another thread"));
      EXPECT_EQ(other.read(own), 3 * kBlocks);
    }).get();
    total.add(stream, 1);
  });
  graph.replay(stream);
  EXPECT_EQ(total.read(stream), 2 * kBlocks);
}

TEST_F(Scratch, WaitingInACaptureIsRefusedWithoutSpoilingIt) {
  const TestStream stream;
  const Total total(stream);
  const TestGraph graph(stream, [&] {
    total.add(stream, 1);
    EXPECT_THROW(total.read(stream), ValueError);
    EXPECT_THROW(synchronize(Device::cuda(), stream), ValueError);
  });
  EXPECT_EQ(graph.node_count(), 1);
}

// This uses up the blocks for streams, so it runs in a process of its own.
[[noreturn]] void use_many_streams() {
  bool right = true;
  for (std::uint32_t i = 0; i < 140; ++i) {
    const TestStream stream;
    const Total total(stream);
    total.add(stream, i);
    total.add(stream, 1);
    right = right && total.read(stream) == (i + 1) * kBlocks;
  }
  std::_Exit(right ? 0 : 1);
}

TEST_F(Scratch, ThereMayBeMoreStreamsThanBlocks) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(use_many_streams(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace warpfold::testing
