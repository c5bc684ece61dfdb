// What surrounds a call: the SIMD target, the floating-point mode and unmapped memory.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>
#include <cstring>

#include "tensor/cpu/backend.hpp"
#include "warpfold/error.hpp"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace warpfold {
namespace {

float sum_of(const std::vector<float>& values) {
  float result = 0;
  sum(ConstView(values.data(), DType::kFloat32, {std::ssize(values)}, {1}), 0,
      View(&result, DType::kFloat32, {}, {}));
  return result;
}

TEST(SimdTarget, AnUnknownOneIsRefusedWithTheChoices) {
  const std::string before = cpu::simd_target();
  EXPECT_THAT([] { cpu::use_simd_target("mmx"); },
              testing::ThrowsMessage<ValueError>(testing::HasSubstr(cpu::simd_targets().back())));
  EXPECT_EQ(cpu::simd_target(), before);
}

TEST(SimdTargetDeathTest, TheEnvironmentChoosesIt) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, which has not chosen yet.
  const std::string baseline = cpu::simd_targets().back();
  EXPECT_EXIT(
      {
        setenv("WARPFOLD_SIMD", baseline.c_str(), 1);
        _exit(cpu::simd_target() == baseline ? 0 : 1);
      },
      testing::ExitedWithCode(0), "");
}

TEST(FloatMode, TheCallersRoundingIsIgnoredAndKept) {
  std::fesetround(FE_UPWARD);
  const float total = sum_of({1, 0x1p-30F});
  const int rounding = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(total, 1);
  EXPECT_EQ(rounding, FE_UPWARD);
}

#if defined(__x86_64__)
TEST(FloatMode, SubnormalsSurviveACallerThatFlushesThem) {
  constexpr unsigned kFlush = 0x8040;
  const unsigned before = _mm_getcsr();
  _mm_setcsr(before | kFlush);
  const float total = sum_of({0x1p-149F, 0x1p-149F});
  const unsigned after = _mm_getcsr();
  _mm_setcsr(before);
  EXPECT_EQ(total, 0x1p-148F);
  EXPECT_EQ(after & kFlush, kFlush);
}
#endif

TEST(Memory, NothingIsReadBeyondEitherEndOfTheInput) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  const std::int64_t usable = 4 * page;
  void* mapping = mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(mapping, MAP_FAILED);
  std::byte* const begin = static_cast<std::byte*>(mapping) + page;
  ASSERT_EQ(mprotect(begin, usable, PROT_READ | PROT_WRITE), 0);
  std::memset(begin, 1, usable);

  const std::string before = cpu::simd_target();
  for (const std::string& target : cpu::simd_targets()) {
    cpu::use_simd_target(target);
    for (const std::int64_t rows : {1, 2, 31, 32, 47, 70}) {
      for (std::int64_t length = 1; length <= 70; ++length) {
        for (const std::byte* data : {begin, begin + usable - rows * length}) {
          const ConstView input(data, DType::kUInt8, {rows, length}, {length, 1});
          for (const int axis : {0, 1}) {
            std::vector<std::int64_t> result(input.shape[1 - axis]);
            const View output(result.data(), DType::kInt64, {std::ssize(result)}, {1});
            sum(input, axis, output);
            ASSERT_EQ(result.back(), input.shape[axis]);
            argmax(input, axis, output);
            ASSERT_EQ(result.back(), 0);
          }
        }
      }
    }
  }
  cpu::use_simd_target(before);
  munmap(mapping, usable + 2 * page);
}

}  // namespace
}  // namespace warpfold
