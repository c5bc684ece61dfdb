#include "base/files.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "emulator/temporary_directory.hpp"
#include "gpu/scoped_variable.hpp"
#include "warpfold/error.hpp"

namespace warpfold::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Files, WritingFollowsLinksAndKeepsPermissions) {
  const emulator::TemporaryDirectory folder;
  const fs::path file = folder.path() / "file";
  const fs::path link = folder.path() / "link";
  fs::create_symlink("file", link);
  write_file_atomically(link, {"one", "", "two"});
  EXPECT_EQ(try_read_file(file), "onetwo");

  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(file, private_file);
  write_file_atomically(link, {"3"});
  EXPECT_EQ(try_read_file(file), "3");
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(fs::status(file).permissions(), private_file);
}

TEST(Files, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const emulator::TemporaryDirectory folder;
  const fs::path file = folder.path() / "file";
  write_file_atomically(file, {"old"});

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight = {4, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THROW(write_file_atomically(file, {"more than four bytes"}), FileError);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(try_read_file(file), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, ErrorsNameThePathAndTheCause) {
  const emulator::TemporaryDirectory folder;
  EXPECT_THAT([&] { write_file_atomically(folder.path() / "no" / "file", {}); },
              ThrowsMessage<FileError>(HasSubstr("no/file': No such file")));
  EXPECT_THAT([&] { write_file_atomically(folder.path(), {}); },
              ThrowsMessage<FileError>(HasSubstr("Is a directory")));
  EXPECT_EQ(try_read_file(folder.path()), std::nullopt);
}

TEST(Files, TheCacheDirectoryFollowsTheEnvironment) {
  const auto directory = [](const char* chosen, const char* xdg, const char* home) {
    const ScopedVariable first("WARPFOLD_CACHE_DIR", chosen);
    const ScopedVariable second("XDG_CACHE_HOME", xdg);
    const ScopedVariable third("HOME", home);
    return cache_directory().string();
  };
  EXPECT_EQ(directory("/a", "/b", "/c"), "/a");
  EXPECT_EQ(directory("", "/b", "/c"), "");
  EXPECT_EQ(directory(nullptr, "/b", "/c"), "/b/warpfold");
  EXPECT_EQ(directory(nullptr, "relative", "/c"), "/c/.cache/warpfold");
  EXPECT_EQ(directory(nullptr, nullptr, nullptr), "");
}

}  // namespace
}  // namespace warpfold::testing
