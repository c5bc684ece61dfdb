// Callers on many threads, and use after a fork.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "support/backend.hpp"
#include "warpfold/error.hpp"

namespace warpfold::test {
namespace {

using enum DType;

class Threads : public BackendTest {};
WARPFOLD_ON_BACKENDS(Threads, every_backend());

TEST_P(Threads, ConcurrentCallersGetTheirOwnResults) {
  const std::int64_t length = scaled(1 << 16, 1 << 20, 1 << 20);
  const std::int64_t repeats = scaled(2, device().is_cuda() ? 5 : 30);
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 6; ++caller) {
    callers.emplace_back([&, caller] {
      const std::int64_t peak = caller * (length / 6) + 11;
      Tensor input = full(kFloat32, dense({length}), 1);
      input.set(peak, 2 + caller);
      const Options options{.threads = caller % 4};
      for (int i = 0; i < repeats; ++i) {
        ASSERT_EQ(results({.op = Op::kArgmax, .options = options}, input).front(), peak);
        ASSERT_EQ(results({.op = Op::kSum, .options = options}, input).front(),
                  length + 1 + caller);
      }
    });
  }
}

TEST_P(Threads, AnErrorOnOneThreadLeavesTheOthersAlone) {
  const Tensor input = full(kFloat32, dense({1 << 16}), 1);
  const ConstView view = input.view();
  const std::jthread careless([&] {
    for (int i = 0; i < 200; ++i) EXPECT_THROW(sum(view, 1), AxisError);
  });
  for (int i = 0; i < scaled(2, 20, 200); ++i)
    ASSERT_EQ(results({Op::kSum}, input).front(), 1 << 16);
}

// Whether `action` returns true in a child process, which a hang kills.
bool holds_after_fork(const std::function<bool()>& action) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    try {
      _exit(action() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

Tensor host_ones() {
  Tensor ones = Tensor::input(Device::cpu(), kFloat32, dense({1 << 21}));
  ones.fill(1);
  return ones;
}

bool sums_on_four_threads(const Tensor& ones) {
  return results({.op = Op::kSum, .options = {.threads = 4}}, ones).front() == 1 << 21;
}

TEST_P(Threads, TheCpuWorksAfterAFork) {
  const Tensor input = full(kFloat32, dense({1 << 16}), 1);
  const Tensor ones = host_ones();
  ASSERT_TRUE(is_right({Op::kSum}, input));
  ASSERT_TRUE(sums_on_four_threads(ones));
  EXPECT_TRUE(holds_after_fork([&] {
    return sums_on_four_threads(ones) &&
           holds_after_fork([&] { return sums_on_four_threads(ones); });
  }));
  EXPECT_TRUE(is_right({Op::kSum}, input));
  EXPECT_TRUE(sums_on_four_threads(ones));
}

class HostThreads : public BackendTest {};
WARPFOLD_ON_BACKENDS(HostThreads, cpu_backends());

TEST_P(HostThreads, AForkDuringAnotherThreadsCallIsSafe) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer stops a child that reuses the identity of a parent's thread";
#endif
  const Tensor ones = host_ones();
  const ConstView view = ones.view();
  float total = 0;
  const View output(&total, {});
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) sum(view, 0, output, {.threads = 4});
  });
  for (int i = 0; i < 10; ++i) {
    ASSERT_TRUE(holds_after_fork([&] { return sums_on_four_threads(ones); }));
  }
}

TEST_P(HostThreads, AnyThreadCountIsRight) {
  const std::vector<Shape> shapes = {
      {dense({5, 100003}), 1}, {dense({4001, 130}), 0}, {dense({70, 3, 2500}).reversed(0), {0, 2}}};
  const std::array kinds = {kKinds[2], kKinds[1], statistics().kinds[0], exponentials().kinds[0]};
  for (const auto& [kind, shape] : cases({0, 0, 6}, kinds, shapes)) {
    const Tensor input = tensor(kind.type, shape.layout, telling_values(kind.op, kind.type));
    for (const int threads : {3, 1000}) {
      EXPECT_TRUE(is_right({kind.op, shape.axes, {}, {}, {.threads = threads}}, input)) << threads;
    }
  }
}

}  // namespace
}  // namespace warpfold::test
