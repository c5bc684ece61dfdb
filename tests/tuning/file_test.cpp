// The record on disk. None of this needs a GPU.
#include <gtest/gtest.h>

#include <regex>
#include <thread>

#include "base/files.hpp"
#include "emulator/temporary_directory.hpp"
#include "gpu/scoped_variable.hpp"
#include "support/errors.hpp"
#include "tensor/cuda/plan.hpp"
#include "tensor/cuda/tuning_file.hpp"
#include "warpfold/error.hpp"

namespace warpfold::cuda {
namespace {

using test::throws;
using testing::ScopedVariable;

std::string fixture() { return try_read_file(WARPFOLD_FIXTURES "/record-version-1.json").value(); }

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TuningEntry first_entry() {
  return {{Op::kArgmax, DType::kBFloat16, DType::kInt64, {4}, {102400}, {102400}, {1}, 16, false},
          {Strategy::kCluster, 512, 512, 2, 8},
          1,
          2};
}

TuningEntry second_entry() {
  return {{Op::kSum, DType::kFloat32, DType::kFloat64, {3, 64}, {6400, 1}, {100}, {64}, 4, true},
          {Strategy::kColumns, 128, 4, 8, 1},
          3,
          4};
}

class RecordFile : public ::testing::Test {
 protected:
  void write(const std::string& text) const { write_file_atomically(file_.path(), {text}); }
  std::string text() const { return try_read_file(file_.path()).value(); }

  void expect_fixture_entries() const {
    const std::vector<TuningEntry> entries = file_.read();
    ASSERT_EQ(entries.size(), 2);
    EXPECT_TRUE(entries[0].key == first_entry().key && entries[0].tuning == first_entry().tuning);
    EXPECT_TRUE(entries[1].key == second_entry().key && entries[1].tuning == second_entry().tuning);
  }

  void expect_refused(const std::string& contents, std::string_view word) const {
    write(contents);
    const std::string path = file_.path();
    EXPECT_TRUE(throws<FileError>([&] { file_.read(); }, {path, word}));
    EXPECT_TRUE(throws<FileError>([&] { file_.require_writable(); }, {word}));
    EXPECT_TRUE(throws<FileError>([&] { file_.update(first_entry()); }, {word}));
    EXPECT_EQ(text(), contents);
  }

  emulator::TemporaryDirectory folder_;
  ScopedVariable variable_{"WARPFOLD_TUNING_DIR", folder_.path().c_str()};
  TuningFile file_{h100_limits()};
};

TEST_F(RecordFile, VersionOneAlwaysOpens) {
  write(fixture());
  expect_fixture_entries();
}

TEST_F(RecordFile, OpensAfterAnEditorResavedIt) {
  write("\xef\xbb\xbf" + std::regex_replace(fixture(), std::regex("\n *"), "\r\n\t"));
  expect_fixture_entries();
}

TEST_F(RecordFile, AnUpdateAddsReplacesOrRemoves) {
  file_.update({first_entry().key, {}});
  EXPECT_FALSE(exists(file_.path()));
  file_.update({second_entry().key, first_entry().tuning});
  file_.update(first_entry());
  file_.update(second_entry());
  EXPECT_EQ(text(), fixture());
  file_.update({first_entry().key, {}});
  ASSERT_EQ(file_.read().size(), 1);
  EXPECT_TRUE(file_.read()[0].key == second_entry().key);
}

TEST_F(RecordFile, ParametersArePartOfTheKey) {
  TuningEntry entry = first_entry();
  file_.update(entry);
  entry.key.k = 50;
  entry.key.order = -std::numeric_limits<double>::max();
  entry.key.has_lengths = true;
  file_.update(entry);
  EXPECT_TRUE(file_.read().at(1).key == entry.key);
}

TEST_F(RecordFile, KeepsEntriesOfLaterReleases) {
  write(replaced(fixture(), "argmax", "[{\\\"novel"));
  EXPECT_EQ(file_.read().size(), 1);
  file_.update(first_entry());
  EXPECT_EQ(file_.read().size(), 2);
  EXPECT_NE(text().find("novel"), std::string::npos);
}

TEST_F(RecordFile, ADamagedOneIsNeverOverwritten) {
  const std::string good = fixture();
  for (std::size_t size = 0; size < good.size() - 1; size += 37) {
    expect_refused(good.substr(0, size), "damaged");
  }
  for (const char* lanes : {"-4", "4.5", "\"4\"", "null", "4294967300", "1e999"}) {
    expect_refused(replaced(good, "\"lanes\":4", std::string("\"lanes\":") + lanes), "damaged");
  }
  expect_refused(replaced(good, "\"unroll\"", "\"unrol\""), "'unroll'");
  expect_refused(replaced(good, "[4]", "4"), "kept_extents");
  expect_refused("[]", "damaged");
  expect_refused(std::string(100'000, '[') + std::string(100'000, ']'), "nested");
}

TEST_F(RecordFile, ANewerOneOrAnotherCardsIsNeverOverwritten) {
  expect_refused(R"({"version": 2, "anything": "else"})", "upgrade warpfold");
  expect_refused(replaced(fixture(), "132", "114"), "another card");
}

TEST_F(RecordFile, ConcurrentUpdatesAllArrive) {
  constexpr int kWriters = 4;
  constexpr int kEach = 10;
  std::vector<std::jthread> writers;
  for (int writer = 0; writer < kWriters; ++writer) {
    writers.emplace_back([this, writer] {
      for (int i = 0; i < kEach; ++i) {
        TuningEntry entry = first_entry();
        entry.key.kept_extents = {writer, i};
        file_.update(entry);
      }
    });
  }
  writers.clear();
  EXPECT_EQ(file_.read().size(), kWriters * kEach);
}

TEST_F(RecordFile, WhereItLives) {
  const ScopedVariable home("HOME", "/home/a");
  const ScopedVariable data("XDG_DATA_HOME", nullptr);
  const ScopedVariable unset("WARPFOLD_TUNING_DIR", nullptr);
  EXPECT_EQ(TuningFile(h100_limits()).path(),
            "/home/a/.local/share/warpfold/tuning/nvidia-h100-80gb-hbm3-sm90-132.json");
  const ScopedVariable elsewhere("XDG_DATA_HOME", "/data");
  EXPECT_EQ(TuningFile(h100_limits()).path().parent_path(), "/data/warpfold/tuning");

  write("");
  for (const char* folder : {"", file_.path().c_str()}) {
    const ScopedVariable unusable("WARPFOLD_TUNING_DIR", folder);
    const TuningFile file(h100_limits());
    EXPECT_TRUE(file.read().empty());
    EXPECT_TRUE(throws<FileError>([&] { file.require_writable(); }, {"WARPFOLD_TUNING_DIR"}));
  }
}

}  // namespace
}  // namespace warpfold::cuda
