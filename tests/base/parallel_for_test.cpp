#include "base/parallel_for.hpp"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "warpfold/error.hpp"

namespace warpfold {
namespace {

using namespace std::chrono_literals;

bool visits_each_index_once(std::int64_t count, int threads) {
  std::vector<int> visits(count);
  parallel_for(count, threads, [&](std::int64_t index) { ++visits[index]; });
  return visits == std::vector<int>(count, 1);
}

// Whether that many calls were ever running together.
bool runs_together(int threads) {
  std::atomic<int> arrived = 0;
  std::atomic<bool> met = true;
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  parallel_for(threads, threads, [&](std::int64_t) {
    for (++arrived; arrived < threads && met; std::this_thread::sleep_for(100us)) {
      if (std::chrono::steady_clock::now() > deadline) met = false;
    }
  });
  return met;
}

TEST(ParallelFor, VisitsEachIndexOnce) {
  for (const std::int64_t count : {0, 1, 2, 7, 1000}) {
    for (const int threads : {0, 1, 2, 5}) EXPECT_TRUE(visits_each_index_once(count, threads));
  }
}

TEST(ParallelFor, UsesTheThreadsAskedForAndNoMore) {
  EXPECT_TRUE(runs_together(4));
  std::mutex mutex;
  std::set<std::thread::id> threads;
  parallel_for(50, 2, [&](std::int64_t) {
    std::this_thread::sleep_for(200us);
    const std::lock_guard lock(mutex);
    threads.insert(std::this_thread::get_id());
  });
  EXPECT_LE(threads.size(), 2);
}

TEST(ParallelFor, NestsAndServesManyCallers) {
  std::atomic<int> correct = 0;
  {
    std::vector<std::jthread> callers;
    for (int caller = 0; caller < 4; ++caller) {
      callers.emplace_back([&] {
        parallel_for(50, 3, [&](std::int64_t) { correct += visits_each_index_once(20, 3); });
      });
    }
  }
  EXPECT_EQ(correct, 200);
}

TEST(ParallelFor, PassesAnExceptionOnAndStaysUsable) {
  const auto fails = [](std::int64_t index) {
    if (index >= 10) throw ValueError("no");
  };
  EXPECT_THROW(parallel_for(std::int64_t{1} << 50, 3, fails), ValueError);
  EXPECT_TRUE(runs_together(3));
}

TEST(ParallelFor, StartsNewThreadsAfterAFork) {
#if defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "ThreadSanitizer does not allow threads in the child of a threaded process";
#endif
  ASSERT_TRUE(runs_together(3));
  const pid_t child = fork();
  if (child == 0) _exit(runs_together(3) ? 0 : 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

class DefaultThreadCount : public testing::Test {
 protected:
  static constexpr const char* kVariable = "WARPFOLD_THREADS";

  void SetUp() override {
    if (const char* value = std::getenv(kVariable)) saved_ = value;
  }
  void TearDown() override { setenv(kVariable, saved_.c_str(), 1); }

 private:
  std::string saved_;
};

TEST_F(DefaultThreadCount, FollowsTheEnvironment) {
  setenv(kVariable, "7", 1);
  EXPECT_EQ(default_thread_count(), 7);
  for (const char* bad : {"-1", "two", "2x", "99999999999"}) {
    setenv(kVariable, bad, 1);
    EXPECT_THROW(default_thread_count(), ValueError) << bad;
  }
}

#if defined(__linux__)
TEST_F(DefaultThreadCount, FollowsTheAffinity) {
  unsetenv(kVariable);
  std::jthread([] {
    cpu_set_t one_core{};
    CPU_SET(sched_getcpu(), &one_core);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one_core), &one_core), 0);
    EXPECT_EQ(default_thread_count(), 1);
  }).join();
}
#endif

}  // namespace
}  // namespace warpfold
