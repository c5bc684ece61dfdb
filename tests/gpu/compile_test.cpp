// NVRTC and the disk cache. These need no GPU.
#include <gmock/gmock.h>

#include <functional>

#include "base/files.hpp"
#include "emulator/temporary_directory.hpp"
#include "emulator/test_kernel.hpp"
#include "gpu/disk_cache.hpp"
#include "gpu/nvrtc.hpp"
#include "gpu/scoped_variable.hpp"
#include "warpfold/error.hpp"

namespace warpfold::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Cache : public ::testing::Test {
 protected:
  fs::path only_entry() const {
    EXPECT_EQ(gpu::cache_usage().entries, 1);
    return fs::directory_iterator(folder_.path())->path();
  }

  const emulator::TemporaryDirectory folder_;
  const ScopedVariable variable_{"WARPFOLD_CACHE_DIR", folder_.path().c_str()};
};

class Compile : public Cache {
  void SetUp() override {
    if (gpu::nvrtc_version().empty()) GTEST_SKIP() << "NVRTC was not found";
  }
};

TEST_F(Cache, EveryTruncationAndEveryChangedByteIsAMiss) {
  const gpu::Digest key = gpu::Digest().add("key");
  const std::string payload("two\nlines\0and a null", 20);
  EXPECT_EQ(gpu::read_cache(key), std::nullopt);
  gpu::write_cache(key, payload);
  EXPECT_EQ(gpu::read_cache(key), payload);

  const fs::path path = only_entry();
  const std::string entry = try_read_file(path).value();
  for (std::size_t i = 0; i < entry.size(); ++i) {
    std::string changed = entry;
    changed[i] ^= 1;
    for (const std::string& damaged : {changed, entry.substr(0, i)}) {
      write_file_atomically(path, {damaged});
      EXPECT_EQ(gpu::read_cache(key), std::nullopt) << "at byte " << i;
    }
  }
}

TEST_F(Cache, AnEntryUnderAnotherNameIsAMiss) {
  gpu::write_cache(gpu::Digest().add("ab").add("c"), "payload");
  const gpu::Digest other = gpu::Digest().add("a").add("bc");
  fs::rename(only_entry(), folder_.path() / (other.hex() + ".kernel"));
  EXPECT_EQ(gpu::read_cache(other), std::nullopt);
}

TEST_F(Cache, AFolderThatCannotBeWrittenIsNoError) {
  for (const char* folder : {"/dev/null/cache", ""}) {
    const ScopedVariable variable("WARPFOLD_CACHE_DIR", folder);
    gpu::write_cache({}, "payload");
    EXPECT_EQ(gpu::read_cache({}), std::nullopt);
    EXPECT_EQ(gpu::cache_usage().entries, 0);
  }
}

TEST_F(Compile, AHitIsReadFromDiskAndDamageIsRepaired) {
  const gpu::KernelSource source = test_source("out[t] = 1;");
  const std::string cubin = gpu::cached_cubin(source, 90);
  const fs::path path = only_entry();
  const fs::file_time_type long_ago = fs::last_write_time(path) - std::chrono::hours(1);
  fs::last_write_time(path, long_ago);
  EXPECT_EQ(gpu::cached_cubin(source, 90), cubin);
  EXPECT_EQ(fs::last_write_time(path), long_ago);

  const std::uintmax_t size = fs::file_size(path);
  fs::resize_file(path, size / 2);
  EXPECT_EQ(gpu::cached_cubin(source, 90), cubin);
  EXPECT_EQ(fs::file_size(path), size);
}

TEST_F(Compile, SourceAndArchitectureArePartOfTheKey) {
  gpu::cached_cubin(test_source("out[t] = 1;"), 90);
  gpu::cached_cubin(test_source("out[t] = 1;"), 75);
  gpu::cached_cubin(test_source("out[t] = 2;"), 90);
  EXPECT_EQ(gpu::cache_usage().entries, 3);
}

TEST_F(Compile, AnErrorCarriesTheDiagnosticsAndIsNotCached) {
  EXPECT_THAT([] { gpu::cached_cubin(test_source("out[t] = misspelt;"), 90); },
              ThrowsMessage<CompileError>(AllOf(HasSubstr("test_kernel"), HasSubstr("misspelt"))));
  EXPECT_THAT([] { gpu::compile(test_source(""), 12); },
              ThrowsMessage<CompileError>(HasSubstr("sm_12")));
  EXPECT_EQ(gpu::cache_usage().entries, 0);
}

TEST_F(Compile, ReportsRegistersAndSpills) {
  const gpu::Compilation small = gpu::compile(test_source("out[t] = 1;"), 90);
  if (!small.cubin.starts_with("\177ELF")) GTEST_SKIP() << "the emulator has no ptxas";
  EXPECT_GT(small.registers, 0);
  EXPECT_EQ(small.spill_bytes, 0);
  EXPECT_EQ(small.stack_bytes, 0);

  // A block of 512 threads has at most 128 registers for each.
  const gpu::Compilation large = gpu::compile(test_source(R"(
    volatile uint32* words = out;
    uint32 held[160];
    WARPFOLD_UNROLL for (int i = 0; i < 160; ++i) held[i] = words[t];
    WARPFOLD_UNROLL for (int i = 0; i < 160; ++i) words[t] = held[i];)"),
                                              90);
  EXPECT_GT(large.spill_bytes, 0) << large.log;
  EXPECT_GT(large.stack_bytes, 0);
}

}  // namespace
}  // namespace warpfold::testing
